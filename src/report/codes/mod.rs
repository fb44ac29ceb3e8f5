//! The registry of finding codes. A code's name is public, and stays once it is released.

/// Declares one command's codes, and lists them as `ALL`. The first paragraph of a code's comment
/// is its summary. The rest explains it, and gives the remedy.
macro_rules! codes {
    ($($(#[doc = $line:literal])+ $severity:ident $constant:ident = $name:literal;)*) => {
        $(
            $(#[doc = $line])+
            pub const $constant: super::Code = super::Code {
                name: $name,
                severity: super::Severity::$severity,
                comment: concat!($($line, "\n"),+),
            };
        )*
        pub const ALL: &[super::Code] = &[$($constant),*];
    };
}

pub mod audit;
pub mod check;
pub mod doctor;
pub mod upgrades;

use serde::{Serialize, Serializer};

/// Each command that has findings, with its codes.
pub const BY_COMMAND: [(&str, &[Code]); 4] = [
    ("doctor", doctor::ALL),
    ("check", check::ALL),
    ("audit", audit::ALL),
    ("upgrades", upgrades::ALL),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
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

/// A kind of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    pub name: &'static str,
    /// The severity of its findings, unless a rule or a flag says otherwise.
    pub severity: Severity,
    comment: &'static str,
}

impl Code {
    pub fn all() -> impl Iterator<Item = Self> {
        BY_COMMAND.into_iter().flat_map(|(_, codes)| codes).copied()
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|code| code.name == name)
    }

    /// One sentence.
    pub fn summary(self) -> String {
        self.paragraphs().next().unwrap_or_default()
    }

    /// What follows from it, and the remedy, in paragraphs of one line each.
    pub fn explanation(self) -> String {
        self.paragraphs().skip(1).collect::<Vec<_>>().join("\n\n")
    }

    fn paragraphs(self) -> impl Iterator<Item = String> {
        self.comment.split("\n\n").map(|lines| lines.replace('\n', "").trim().to_owned())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_has_a_name_of_its_own_and_is_explained() {
        for code in Code::all() {
            assert_eq!(Code::from_name(code.name), Some(code));
            assert!(code.summary().ends_with('.'), "{} has no summary", code.name);
            assert!(code.explanation().ends_with('.'), "{} has no explanation", code.name);
        }
    }

    /// With `CPB_WRITE_DOCS=1` it writes the tables instead.
    #[test]
    fn the_docs_have_the_same_codes() {
        let row = |code: &Code| {
            let cell = code.summary().replace('|', "\\|");
            format!("| `{}` | {} | {cell} |\n", code.name, code.severity.name())
        };
        let tables = BY_COMMAND.map(|(command, codes)| {
            let rows = String::from_iter(codes.iter().map(row));
            format!("\n## {command}\n\n| Code | Severity | Meaning |\n|---|---|---|\n{rows}")
        });
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/codes.md");
        let page = std::fs::read_to_string(path).unwrap();
        let expected = [page.split("\n## ").next().unwrap(), &tables.concat()].concat();
        if std::env::var_os("CPB_WRITE_DOCS").is_some() {
            std::fs::write(path, expected).unwrap();
        } else {
            assert!(
                page == expected,
                "docs/codes.md is outdated: run this test with CPB_WRITE_DOCS=1"
            );
        }
    }
}
