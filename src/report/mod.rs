//! The findings of `check`, `audit` and `doctor`: their codes, their grading and their formats.

pub mod codes;
mod github;
mod grading;
pub mod json;
pub mod left_out;
mod sarif;
pub mod size_table;
pub mod text;

use std::fmt::Display;
use std::path::Path;

use serde::{Serialize, Serializer};

pub use grading::Grading;
pub use text::Describe;

use crate::base::text::printable;
use codes::{Code, Severity};

/// `Summary` tells what was examined. `Facts` are the fields that this command adds to a finding.
/// These structs are also the JSON output.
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

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum OutputFormat {
    Text,
    Json,
    Github,
    Sarif,
    /// Only a command that draws offers it. The report is then text, and goes to standard error.
    #[value(skip)]
    Mermaid,
}

impl<Summary: Describe, Facts: Describe> Report<Summary, Facts> {
    /// The whole report, safe to print.
    pub fn render(&self, format: OutputFormat, has_passed: bool, colour: bool) -> String {
        let findings = self.findings.iter();
        let mut output: String = match format {
            OutputFormat::Text | OutputFormat::Mermaid => {
                let shown = findings.filter(|finding| !finding.facts.is_folded());
                shown.map(|finding| text::render(finding, colour)).collect()
            }
            OutputFormat::Github => findings.map(github::render).collect(),
            OutputFormat::Json => return json::pretty(self),
            OutputFormat::Sarif => return json::pretty(&sarif::log(&self.findings)),
        };
        let last = self.summary.last_line(has_passed.then(|| grading::counts(&self.findings)));
        output.extend(
            self.summary.lines().into_iter().chain(last).map(|line| printable(line) + "\n"),
        );
        output
    }
}
