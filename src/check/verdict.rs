//! The outcome for one bundle.

use std::collections::BTreeSet;

use serde::Serialize;

use super::findings::{Finding, brief};
use super::judge::Judge;
use super::rules::bundle::Checked;
use crate::olm::target::{Olm, OpenShiftVersion, Releases, Targets};
use crate::report::codes::{Code, Severity};

#[derive(Default, Serialize)]
pub struct Verdict {
    pub bundle: String,
    pub package: Option<String>,
    pub version: Option<String>,
    /// The oldest and the newest release of OpenShift that it was judged for.
    pub openshift_versions: Option<[OpenShiftVersion; 2]>,
    #[serde(skip)]
    pub releases: Option<Releases>,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Each once, the most severe first.
    pub codes: Vec<Code>,
    /// What it has that no rule judges.
    pub not_judged: BTreeSet<&'static str>,
    pub olm_v1: Option<OnV1>,
}

/// What `--olm v1` would say of a bundle that is checked for classic OLM.
#[derive(Serialize)]
pub struct OnV1 {
    pub installs: bool,
    /// Of the errors, each once.
    pub codes: Vec<Code>,
    /// The message of the first error that is v1's alone.
    pub reason: Option<String>,
    /// One for each code, until the grading is known, with its message if it is v1's alone.
    #[serde(skip)]
    errors: Vec<(Code, Option<String>)>,
}

impl Verdict {
    pub fn new(bundle: String) -> Self {
        Self { bundle, ..Self::default() }
    }

    pub(super) fn describe(&mut self, checked: &Checked) {
        let package = checked.bundle.annotations.package().trim();
        self.package = (!package.is_empty()).then(|| brief(package));
        self.version =
            checked.contents.csv().and_then(|(_, csv)| csv.version.as_deref()).map(brief);
        self.not_judged.clone_from(&checked.not_judged);
    }

    pub(super) fn judged_for(&mut self, releases: Releases) {
        let ends = releases.oldest.openshift_version().zip(releases.newest.openshift_version());
        self.openshift_versions = ends.map(Into::into);
        self.releases = Some(releases);
    }

    pub(super) fn tally(&mut self, findings: &[&Finding], ignored: &[Code]) {
        for finding in findings {
            match finding.severity {
                Severity::Error => self.errors += 1,
                Severity::Warning => self.warnings += 1,
                Severity::Note => self.notes += 1,
            }
            if !self.codes.contains(&finding.code) {
                self.codes.push(finding.code);
            }
        }
        if let Some(on_v1) = &mut self.olm_v1 {
            on_v1.settle(findings, ignored);
        }
    }
}

impl OnV1 {
    pub(super) fn new(judge: Judge, findings: &[Finding]) -> Self {
        let mut errors: Vec<(Code, Option<String>)> = Vec::new();
        for error in findings.iter().filter(|finding| judge.fails(finding)) {
            if errors.iter().any(|(code, _)| *code == error.code) {
                continue;
            }
            let is_on_classic_too = |other: &Finding| {
                (other.code, other.line, &other.file) == (error.code, error.line, &error.file)
                    && other.severity == Severity::Error
                    && other.facts.targets.has_olm(Olm::Classic)
            };
            let is_own = !findings.iter().any(is_on_classic_too);
            errors.push((error.code, is_own.then(|| error.message.clone())));
        }
        Self { installs: false, codes: Vec::new(), reason: None, errors }
    }

    /// `graded` also has the errors of the package's rules, and those that were denied.
    fn settle(&mut self, graded: &[&Finding], ignored: &[Code]) {
        for (code, message) in std::mem::take(&mut self.errors) {
            if !ignored.contains(&code) {
                self.codes.push(code);
                self.reason = self.reason.take().or(message);
            }
        }
        for Finding { severity, code, facts, .. } in graded {
            let is_everywhere = *severity == Severity::Error && facts.targets == Targets::ALL;
            if is_everywhere && !self.codes.contains(code) {
                self.codes.push(*code);
            }
        }
        self.installs = self.codes.is_empty();
    }
}
