//! Collects findings, and only so many of each code, which bounds memory and never the verdict.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::Finding;
use crate::base::credentials::masked;
use crate::base::text::shortened;
use crate::base::yaml::{Kind, Value};
use crate::olm::field::Place;
use crate::report::codes::{Code, Severity};

const MOST_VALUE_BYTES: usize = 100;

pub struct Findings {
    list: Vec<Finding>,
    most_of_a_code: usize,
    /// By severity too, so that no number of warnings crowds out an error.
    counts: BTreeMap<(&'static str, Severity), usize>,
}

impl Findings {
    pub fn new(most_of_a_code: usize) -> Self {
        Self { list: Vec::new(), most_of_a_code, counts: BTreeMap::new() }
    }

    /// `finding` is called only if there is room, and has the code's own severity.
    pub fn add(&mut self, code: Code, finding: impl FnOnce() -> Finding) {
        if self.count(code, code.severity) {
            self.list.push(finding());
        }
    }

    /// Tells whether there is room for one more.
    fn count(&mut self, code: Code, severity: Severity) -> bool {
        let count = self.counts.entry((code.name, severity)).or_default();
        *count += 1;
        *count <= self.most_of_a_code
    }

    pub fn list(&self) -> &[Finding] {
        &self.list
    }

    /// The last of each code tells how many were left out.
    pub fn into_list(mut self) -> Vec<Finding> {
        for finding in self.list.iter_mut().rev() {
            let count =
                self.counts.remove(&(finding.code.name, finding.severity)).unwrap_or_default();
            if count > self.most_of_a_code {
                let more = count - self.most_of_a_code;
                finding.message += &format!(" (and {more} more of this kind, not listed)");
            }
        }
        self.list
    }
}

impl Extend<Finding> for Findings {
    fn extend<I: IntoIterator<Item = Finding>>(&mut self, findings: I) {
        for finding in findings {
            if self.count(finding.code, finding.severity) {
                self.list.push(finding);
            }
        }
    }
}

impl Place {
    pub fn finding(&self, code: Code, message: impl Display, fix: impl Display) -> Finding {
        let mut finding: Finding = code.finding(message, fix);
        finding.line = Some(self.line);
        finding.facts.field = Some(self.field.clone()).filter(|path| !path.is_empty());
        finding
    }
}

/// Text from a manifest, short enough to keep and to print.
pub fn brief(text: &str) -> String {
    shortened(text, 253).into_owned()
}

/// For a value that is not to be printed.
pub fn kind_of(value: Value) -> &'static str {
    match value.kind() {
        Kind::Null => "empty",
        Kind::Bool => "a boolean",
        Kind::Int | Kind::Float => "a number",
        Kind::String => "some other text",
        Kind::List => "a list",
        Kind::Map => "a map",
    }
}

/// A value as a message names it.
pub fn shown(value: Value) -> String {
    let written = masked(value.as_written().unwrap_or_default());
    let written = shortened(&written, MOST_VALUE_BYTES);
    match value.kind() {
        Kind::Bool => format!("the boolean {written}"),
        Kind::Int | Kind::Float => format!("the number {written}"),
        Kind::String => format!("{written:?}"),
        Kind::Null | Kind::List | Kind::Map => kind_of(value).to_owned(),
    }
}
