//! What becomes of a finding on the OLM and the releases that a bundle is judged for.

use super::findings::Finding;
use crate::olm::bundle::OPENSHIFT_KEY;
use crate::olm::target::{Olm, Release, Releases, Target, table};
use crate::report::codes::{Severity, check as codes};

#[derive(Clone, Copy)]
pub struct Judge {
    pub olm: Olm,
    pub releases: Releases,
    /// Whether the releases are the bundle's own choice.
    is_from_bundle: bool,
}

impl Judge {
    /// `named` are the releases that the bundle names.
    pub fn new(target: &Target, olm: Olm, named: Option<Releases>) -> Self {
        let is_from_bundle = target.release.is_none() && named.is_some();
        Self { olm, releases: target.releases(olm, named), is_from_bundle }
    }

    /// Whether it is an error on the newest of the releases.
    pub fn fails(&self, finding: &Finding) -> bool {
        let targets = finding.facts.targets;
        finding.severity == Severity::Error
            && targets.has_olm(self.olm)
            && Releases::only(self.releases.newest).within(targets).is_some()
    }

    /// `None` if it does not hold here.
    pub fn grade(&self, mut finding: Finding) -> Option<Finding> {
        let targets = finding.facts.targets;
        if !targets.has_olm(self.olm) {
            return None;
        }
        let Some(affected) = self.releases.within(targets) else { return self.outlook(finding) };
        if affected.newest != self.releases.newest {
            finding.severity = finding.severity.max(Severity::Warning);
            finding.message += &format!("; of the bundle's releases, that affects {affected}");
        }
        Some(finding)
    }

    /// An author wants to know what ends the bundle's range of releases.
    fn outlook(&self, mut finding: Finding) -> Option<Finding> {
        let newest = Releases::only(Release::Kubernetes(table::NEWEST));
        let is_ahead = self.is_from_bundle
            && [codes::REMOVED_API, codes::CRD_NOT_ESTABLISHED].contains(&finding.code)
            && newest.within(finding.facts.targets).is_some();
        finding.severity = Severity::Note;
        finding.message += &format!("; {OPENSHIFT_KEY} ends before that");
        is_ahead.then_some(finding)
    }
}
