//! A report and its findings. These structs are the JSON output.

use std::fmt::Display;
use std::path::Path;

use serde::{Serialize, Serializer};

use super::codes::{Code, Severity};

/// `Summary` tells what was examined. `Facts` are the fields that this command adds to a finding.
#[derive(Debug, Serialize)]
pub struct Report<Summary, Facts> {
    #[serde(flatten)]
    pub summary: Summary,
    pub findings: Vec<Finding<Facts>>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding<Facts> {
    pub severity: Severity,
    pub code: Code,
    /// The cause, in one sentence.
    pub message: String,
    /// It may run over several lines, such as commands to paste.
    #[serde(serialize_with = "join_lines")]
    pub fix: Vec<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    #[serde(flatten)]
    pub facts: Facts,
}

impl Code {
    pub fn finding<Facts: Default>(
        self,
        message: impl Display,
        fix: impl Display,
    ) -> Finding<Facts> {
        Finding {
            severity: self.severity,
            code: self,
            message: message.to_string(),
            fix: vec![fix.to_string()],
            file: None,
            line: None,
            facts: Facts::default(),
        }
    }
}

impl<Facts> Finding<Facts> {
    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn at(self, file: &Path, line: Option<usize>) -> Self {
        Self { file: Some(file.to_string_lossy().into_owned()), line, ..self }
    }
}

fn join_lines<S: Serializer>(lines: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&lines.join("\n"))
}
