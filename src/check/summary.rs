//! What `check` examined, as JSON and as text.

use std::collections::BTreeMap;

use serde::Serialize;

use super::findings::{Facts, Finding};
use super::rules::bundle::size::Size;
use crate::base::text::{counted, listed};
use crate::olm::target::{KubeVersion, Unpacker};
use crate::report::codes::{Code, Severity};
use crate::report::{self, Describe, size_table};

const FILES_SHOWN: usize = 5;
const CODES_SHOWN: usize = 5;
const BAR_CELLS: u64 = 20;

pub type Report = report::Report<Summary, Facts>;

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
    /// Each once, the most severe first.
    pub codes: Vec<Code>,
}

impl Verdict {
    pub fn new(bundle: String) -> Self {
        Self { bundle, ..Self::default() }
    }
}

impl Summary {
    /// Fills the verdicts in, once the findings have been graded and sorted.
    pub fn tally(&mut self, findings: &[Finding]) {
        let mut by_bundle: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for finding in findings {
            by_bundle.entry(&finding.facts.bundle).or_default().push(finding);
        }
        for verdict in &mut self.bundles {
            for finding in by_bundle.remove(&verdict.bundle).unwrap_or_default() {
                match finding.severity {
                    Severity::Error => verdict.errors += 1,
                    Severity::Warning => verdict.warnings += 1,
                    Severity::Note => verdict.notes += 1,
                }
                if !verdict.codes.contains(&finding.code) {
                    verdict.codes.push(finding.code);
                }
            }
        }
    }
}

impl Describe for Summary {
    fn lines(&self) -> Vec<String> {
        let mut lines = match (&self.size, self.bundles.len()) {
            (_, 0) => return vec!["None of these files belongs to a bundle.".to_owned()],
            (Some(size), _) => size_lines(size),
            (None, 1) => vec!["The size is unknown until the bundle unpacks.".to_owned()],
            (None, _) => verdict_lines(&self.bundles),
        };
        let job = match self.unpacker {
            Unpacker::Stock => "stock OLM's unpack Job",
            Unpacker::Cpb => "cpb's unpack Job",
        };
        let release = self.kube_version;
        lines.push(match &self.cluster {
            Some(server) => format!(
                "Tried on Kubernetes {release} at {server}, for {job}; nothing was changed."
            ),
            None => format!("Checked offline, for Kubernetes {release} and {job}."),
        });
        lines
    }
}

fn verdict_lines(verdicts: &[Verdict]) -> Vec<String> {
    let mut lines = Vec::new();
    for verdict in verdicts.iter().filter(|verdict| !verdict.codes.is_empty()) {
        let outcome = if verdict.errors > 0 { "fails " } else { "passes" };
        let codes = listed(verdict.codes.iter().map(|code| code.name), CODES_SHOWN);
        lines.push(format!("{outcome}  {}: {codes}", verdict.bundle));
    }
    let passing = || verdicts.iter().filter(|verdict| verdict.errors == 0);
    let (total, passed) = (verdicts.len(), passing().count());
    let (failed, warned) =
        (total - passed, passing().filter(|verdict| verdict.warnings > 0).count());
    lines.push(format!(
        "Of {total} bundles, {failed} failed and {passed} passed, {warned} of those with a warning."
    ));
    lines
}

fn size_lines(size: &Size) -> Vec<String> {
    let (files, limit) = (counted(size.files.len(), "file"), size.limit);
    let mut lines = vec![format!("Size of {files}, against the limit of {limit} bytes:")];
    for (label, bytes) in [
        ("raw", size.raw_bytes),
        ("stored by stock OLM", size.stock_bytes),
        ("stored by cpb", size.stored_bytes),
    ] {
        let filled = (bytes * BAR_CELLS).div_ceil(size.limit).min(BAR_CELLS) as usize;
        let bar = format!("{:.<width$}", "#".repeat(filled), width = BAR_CELLS as usize);
        let headroom = size_table::headroom(bytes, limit);
        lines.push(format!("  {label:<19} {bytes:>9}  [{bar}]  {headroom}"));
    }
    lines.push("Largest files, as stored by stock OLM:".to_owned());
    let row = |bytes: u64, name: &str| format!("  {bytes:>9}  {name}");
    lines.extend(size.files.iter().take(FILES_SHOWN).map(|file| row(file.stock_bytes, &file.name)));
    if size.icon_bytes > 0 {
        lines.push(row(size.icon_bytes, "(the icon, within the ClusterServiceVersion)"));
    }
    lines
}
