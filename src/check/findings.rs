//! `check`'s findings: how they are made, and collected.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

use crate::olm::catalog::Origin;
use crate::olm::field::Place;
pub use crate::olm::shown::{brief, kind_of, shown};
use crate::olm::target::Targets;
use crate::report::codes::{Code, Severity, check as codes};
use crate::report::{self, Describe};

pub type Finding = report::Finding<Facts>;

#[derive(Clone, Default, Serialize)]
pub struct Facts {
    pub bundle: String,
    /// The path within the object, such as `spec.ports[0].name`.
    pub field: Option<String>,
    #[serde(flatten)]
    pub subject: Option<Box<Subject>>,
    /// Where it holds. Rules say so whatever the target, and [`super::judge`] applies it.
    #[serde(skip)]
    pub targets: Targets,
    #[serde(skip)]
    pub mention: Mention,
}

/// The part of a catalog, or of a package's graph, that a finding is about.
#[derive(Clone, Default, Serialize)]
pub struct Subject {
    pub package: Option<String>,
    pub channel: Option<String>,
    pub versions: Vec<String>,
    /// What would mend it.
    pub edge: Option<MissingEdge>,
    /// The name of the bundle in whose entry it is mended.
    #[serde(skip)]
    pub entry: String,
}

#[derive(Clone, Serialize)]
pub struct MissingEdge {
    pub entry: String,
    /// To add to those that it has.
    pub skips: Vec<String>,
    /// In place of the one that it has.
    pub skip_range: Option<String>,
}

/// What the text says of the bundle that a finding is about.
#[derive(Clone, Default, PartialEq, Eq)]
pub enum Mention {
    /// Its file tells, or there is no other bundle.
    #[default]
    Nothing,
    Bundle,
    /// The name of a catalog's bundle, or the versions or catalogs that have the same finding.
    Text(String),
    /// That of another version stands for it.
    Folded,
}

impl Describe for Facts {
    fn lines(&self) -> Vec<String> {
        match &self.mention {
            Mention::Nothing | Mention::Folded => Vec::new(),
            Mention::Bundle => vec![format!("in:  {}", self.bundle)],
            Mention::Text(text) => vec![format!("in:  {text}")],
        }
    }

    fn is_folded(&self) -> bool {
        self.mention == Mention::Folded
    }
}

impl Place {
    pub fn finding(&self, code: Code, message: impl Display, fix: impl Display) -> Finding {
        let field = (!self.field.is_empty()).then(|| self.field.clone());
        let facts = Facts { field, ..Facts::default() };
        Finding { line: Some(self.line), facts, ..code.finding(message, fix) }
    }
}

impl Origin {
    pub fn finding(&self, code: Code, message: impl Display, fix: impl Display) -> Finding {
        code.finding(message, fix).at(&self.file, self.line)
    }
}

impl Finding {
    /// Whether `opm` would not serve the catalog for it, or cpb could not read all of that.
    pub fn is_flaw(&self) -> bool {
        [codes::INVALID_CATALOG, codes::UNREADABLE, codes::PAST_LIMIT].contains(&self.code)
    }

    pub fn about(mut self, subject: Subject) -> Self {
        self.facts.subject = Some(Box::new(subject));
        self
    }

    /// Narrows where it holds.
    pub(super) fn on(mut self, targets: Targets) -> Self {
        self.facts.targets = self.facts.targets.and(targets);
        self
    }

    /// Keeps its line.
    pub(super) fn in_file(self, file: &Path) -> Self {
        let line = self.line;
        self.at(file, line)
    }

    pub fn in_bundle(mut self, name: &str) -> Self {
        name.clone_into(&mut self.facts.bundle);
        self
    }

    pub(super) fn on_annotation(mut self, key: &str) -> Self {
        self.facts.field = Some(format!("annotations[{key}]"));
        self
    }
}

/// Keeps only so many findings of each code, which bounds memory and never changes the verdict.
pub struct Findings {
    list: Vec<Finding>,
    max_per_code: usize,
    /// By severity and targets too, so that nothing crowds out an error that holds.
    counts: BTreeMap<(&'static str, Severity, Targets), usize>,
}

impl Findings {
    pub fn new(max_per_code: usize) -> Self {
        Self { list: Vec::new(), max_per_code, counts: BTreeMap::new() }
    }

    pub fn push(&mut self, finding: Finding) {
        if self.count(finding.code, finding.severity, finding.facts.targets) {
            self.list.push(finding);
        }
    }

    /// `finding` is called only if there is room, and has the code's own severity.
    pub fn push_with(&mut self, code: Code, targets: Targets, finding: impl FnOnce() -> Finding) {
        if self.count(code, code.severity, targets) {
            self.list.push(finding().on(targets));
        }
    }

    pub fn extend(&mut self, findings: impl IntoIterator<Item = Finding>) {
        for finding in findings {
            self.push(finding);
        }
    }

    /// Tells whether there is room for one more.
    fn count(&mut self, code: Code, severity: Severity, targets: Targets) -> bool {
        let count = self.counts.entry((code.name, severity, targets)).or_default();
        *count += 1;
        *count <= self.max_per_code
    }

    pub fn list(&self) -> &[Finding] {
        &self.list
    }

    /// The last of each code tells how many were left out.
    pub fn into_list(mut self) -> Vec<Finding> {
        for finding in self.list.iter_mut().rev() {
            let key = (finding.code.name, finding.severity, finding.facts.targets);
            let count = self.counts.get_mut(&key).map(std::mem::take);
            if let more @ 1.. = count.unwrap_or_default().saturating_sub(self.max_per_code) {
                finding.message += &format!(" (and {more} more of this kind, not listed)");
            }
        }
        self.list
    }
}
