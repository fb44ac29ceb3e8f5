//! What `check` adds to a report and to each of its findings.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Size;
use crate::olm::release::KubeVersion;
use crate::olm::unpacker::Unpacker;
use crate::report;
use crate::report::codes::{Code, Severity};

pub type Report = report::Report<Summary, Facts>;
pub type Finding = report::Finding<Facts>;

#[derive(Serialize)]
pub struct Summary {
    /// None for several bundles, and for one that does not unpack.
    pub size: Option<Size>,
    pub kube_version: KubeVersion,
    pub unpacker: Unpacker,
    /// The API server that was asked.
    pub cluster: Option<String>,
    pub bundles: Vec<Verdict>,
}

#[derive(Default, Serialize)]
pub struct Verdict {
    pub bundle: String,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Each once, the gravest first.
    pub codes: Vec<Code>,
}

impl Summary {
    /// Fills the verdicts in, once the findings have been graded and sorted.
    pub fn tally(&mut self, findings: &[Finding]) {
        let mut by_bundle: BTreeMap<_, Vec<_>> = BTreeMap::new();
        findings.iter().for_each(|it| by_bundle.entry(&it.facts.bundle).or_default().push(it));
        for verdict in &mut self.bundles {
            for finding in by_bundle.remove(&verdict.bundle).unwrap_or_default() {
                *match finding.severity {
                    Severity::Error => &mut verdict.errors,
                    Severity::Warning => &mut verdict.warnings,
                    Severity::Note => &mut verdict.notes,
                } += 1;
                if !verdict.codes.contains(&finding.code) {
                    verdict.codes.push(finding.code);
                }
            }
        }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Facts {
    pub bundle: String,
    /// The path within the object, such as `spec.ports[0].name`.
    pub field: Option<String>,
    /// Whether a reader needs `bundle` to tell which one the finding is about.
    #[serde(skip)]
    pub is_ambiguous: bool,
}
