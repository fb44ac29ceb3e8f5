//! The outcome for one bundle, or one catalog.

use std::collections::BTreeSet;

use serde::Serialize;

use super::findings::{Finding, brief};
use super::judge::Judge;
use super::rules::bundle::Checked;
use crate::base::text::listed;
use crate::olm::catalog::Catalog;
use crate::olm::target::{Olm, OpenShiftVersion, Releases, Targets};
use crate::report::codes::{Code, Severity, check as codes};

pub const CODES_SHOWN: usize = 5;

#[derive(Default, Serialize)]
pub struct Verdict {
    pub bundle: String,
    /// The one that embeds it.
    pub catalog: Option<String>,
    pub package: Option<String>,
    pub version: Option<String>,
    /// The oldest and the newest release of OpenShift that it was judged for.
    pub openshift_versions: Option<[OpenShiftVersion; 2]>,
    #[serde(skip)]
    pub releases: Option<Releases>,
    #[serde(flatten)]
    pub tally: Tally,
    /// What it has that no rule judges.
    pub not_judged: BTreeSet<&'static str>,
    pub olm_v1: Option<OnV1>,
}

#[derive(Serialize)]
pub struct CatalogVerdict {
    pub catalog: String,
    pub openshift_version: Option<OpenShiftVersion>,
    #[serde(skip)]
    pub releases: Releases,
    pub packages: usize,
    #[serde(skip)]
    pub package_names: Vec<String>,
    pub channels: usize,
    pub bundles: usize,
    /// Those whose manifests it holds.
    pub embedded_bundles: usize,
    #[serde(skip)]
    pub has_judged_dependencies: bool,
    /// With those of its embedded bundles.
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    /// Each once, the most severe first.
    pub codes: Vec<Code>,
}

/// What `--olm v1` would say of a bundle that is checked for classic OLM.
#[derive(Serialize)]
pub struct OnV1 {
    pub installs: bool,
    /// Of the errors, each once.
    pub codes: Vec<Code>,
    /// The message of the first error that is v1's alone.
    pub reason: Option<String>,
    /// Completes "OLM v1 would take it".
    #[serde(skip)]
    pub caveat: String,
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

    pub(super) fn tally(&mut self, findings: &[&Finding]) {
        for finding in findings {
            self.tally.add(finding);
        }
        if let Some(on_v1) = &mut self.olm_v1 {
            on_v1.add(findings);
        }
    }
}

impl CatalogVerdict {
    pub(super) fn new(name: &str, catalog: &Catalog, Judge { releases, .. }: Judge) -> Self {
        let bundles = || catalog.packages.iter().flat_map(|package| &package.bundles);
        Self {
            catalog: name.to_owned(),
            openshift_version: releases.newest.openshift_version(),
            releases,
            packages: catalog.packages.len(),
            package_names: catalog.packages.iter().map(|package| package.name.clone()).collect(),
            channels: catalog.packages.iter().map(|package| package.channels.len()).sum(),
            bundles: bundles().count(),
            embedded_bundles: bundles().filter(|bundle| bundle.has_objects).count(),
            has_judged_dependencies: true,
            tally: Tally::default(),
        }
    }
}

impl Tally {
    pub fn add(&mut self, finding: &Finding) {
        match finding.severity {
            Severity::Error => self.errors += 1,
            Severity::Warning => self.warnings += 1,
            Severity::Note => self.notes += 1,
        }
        if !self.codes.contains(&finding.code) {
            self.codes.push(finding.code);
        }
    }

    /// "fails   NAME: CODES".
    pub fn line(&self, name: &str) -> String {
        let outcome = if self.errors > 0 { "fails " } else { "passes" };
        match listed(self.codes.iter().map(|code| code.name), CODES_SHOWN) {
            codes if codes.is_empty() => format!("{outcome}  {name}"),
            codes => format!("{outcome}  {name}: {codes}"),
        }
    }
}

impl OnV1 {
    /// `classic` are the releases that the rest of the report is about.
    pub(super) fn new(judge: Judge, classic: Releases, findings: &[Finding]) -> Self {
        let (mut codes, mut reason) = (Vec::new(), None);
        for error in findings.iter().filter(|finding| judge.fails(finding)) {
            if codes.contains(&error.code) {
                continue;
            }
            codes.push(error.code);
            if reason.is_none() && is_only_on_v1(error, findings) {
                reason = Some(error.message.clone());
            }
        }
        Self { installs: codes.is_empty(), codes, reason, caveat: caveat(judge, classic, findings) }
    }

    /// The package's rules run last. Those that are for one OLM say so.
    fn add(&mut self, graded: &[&Finding]) {
        for Finding { severity, code, facts, .. } in graded {
            let is_everywhere = *severity == Severity::Error && facts.targets == Targets::ALL;
            if is_everywhere && !self.codes.contains(code) {
                self.codes.push(*code);
                self.installs = false;
            }
        }
    }
}

fn is_only_on_v1(finding: &Finding, all: &[Finding]) -> bool {
    !all.iter().any(|other| {
        (other.code, other.severity, other.line) == (finding.code, finding.severity, finding.line)
            && other.file == finding.file
            && other.facts.targets.has_olm(Olm::Classic)
    })
}

fn caveat(judge: Judge, classic: Releases, findings: &[Finding]) -> String {
    let (mut refusing, mut needs) = (None::<Releases>, "");
    for finding in findings.iter().filter(|finding| finding.facts.targets.has_olm(Olm::V1)) {
        let Some(affected) = judge.releases.within(finding.facts.targets) else { continue };
        if finding.severity == Severity::Error {
            let is_newer =
                |known: Releases| known.newest.kube_version() < affected.newest.kube_version();
            if refusing.is_none_or(is_newer) {
                refusing = Some(affected);
            }
        } else if finding.code == codes::NEEDS_API && is_only_on_v1(finding, findings) {
            needs = " where the apiVersion of each object is served";
        } else if finding.code == codes::NEEDS_CERT_MANAGER && needs.is_empty() {
            needs = " where cert-manager is";
        }
    }
    match refusing {
        Some(older) => format!("{needs}, though not on {older}"),
        None if judge.releases.newest != classic.newest => {
            format!(" on {}{needs}; {} has no v1", judge.releases, classic.newest)
        }
        None => needs.to_owned(),
    }
}
