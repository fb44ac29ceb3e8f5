//! What `check`, `audit` and `doctor` have to say.

use std::fmt::Display;
use std::path::Path;

use serde_json::{Map, Value as Json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// A kind of finding. Its name is public: programs match on it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Code {
    pub severity: Severity,
    pub name: &'static str,
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub code: Code,
    /// The cause, in one sentence.
    pub message: String,
    /// It may run over several lines, such as commands to paste.
    pub fix: Vec<String>,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// Further fields, for programs alone.
    pub fields: Map<String, Json>,
    /// Further lines, for people alone.
    pub details: Vec<String>,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

impl Code {
    pub const fn error(name: &'static str) -> Self {
        Self { severity: Severity::Error, name }
    }

    pub const fn warning(name: &'static str) -> Self {
        Self { severity: Severity::Warning, name }
    }

    pub const fn note(name: &'static str) -> Self {
        Self { severity: Severity::Note, name }
    }

    pub fn finding(self, message: impl Display, fix: impl Display) -> Finding {
        Finding {
            code: self,
            message: message.to_string(),
            fix: vec![fix.to_string()],
            file: None,
            line: None,
            fields: Map::new(),
            details: Vec::new(),
        }
    }
}

impl Finding {
    pub fn at(self, file: &Path, line: Option<usize>) -> Self {
        Self { file: Some(file.to_string_lossy().into_owned()), line, ..self }
    }
}
