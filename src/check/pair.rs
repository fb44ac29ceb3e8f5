//! Judges the upgrade between two bundles, whether or not an edge joins them.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use super::Checker;
use super::bundle::{Examined, Role};
use super::findings::{Finding, Findings, Mention};
use super::judge::Judge;
use super::rules::upgrade::{self, Upgrade};
use crate::base::failure::Failure;
use crate::base::limits;
use crate::image::source::Opened;
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::Releases;
use crate::report::codes::{Severity, check as codes};

pub struct Pair {
    pub old: Rc<Outline>,
    pub new: Rc<Outline>,
    /// Those that the new bundle was judged for.
    pub releases: Releases,
    /// The upgrade's, and the new bundle's errors. Among them is an error unless both are complete.
    pub findings: Vec<Finding>,
    /// What the new bundle has that no rule judges.
    pub not_judged: BTreeSet<&'static str>,
}

/// One bundle, as much of it as an upgrade needs.
pub struct Assessed {
    pub outline: Rc<Outline>,
    pub findings: Vec<Finding>,
    pub not_judged: BTreeSet<&'static str>,
    name: String,
    judge: Judge,
}

impl Checker {
    /// The old bundle comes first.
    pub fn pair(mut self, bundles: [(&str, &Opened); 2]) -> Result<Pair, Failure> {
        let [(old_name, old_source), (new_name, new_source)] = bundles;
        let (old, new) = (self.assess(old_name, old_source)?, self.assess(new_name, new_source)?);
        // It runs somewhere, so its faults matter only if they hide a part of it.
        let mut findings = if old.outline.is_complete { Vec::new() } else { old.errors() };
        for finding in &mut findings {
            finding.facts.mention = Mention::Bundle;
        }
        findings.extend(new.errors());
        findings.extend(new.upgrade_from(&old.outline, &StoredVersions::new(&old.outline)));
        let Assessed { outline, judge: Judge { releases, .. }, not_judged, .. } = new;
        Ok(Pair { old: old.outline, new: outline, releases, findings, not_judged })
    }

    pub fn assess(&mut self, name: &str, source: &Opened) -> Result<Assessed, Failure> {
        let Examined { outline, judge, .. } = self.check_bundle(name, source, Role::Named)?;
        self.check_folders();
        let not_judged = self.verdicts.pop().map(|verdict| verdict.not_judged).unwrap_or_default();
        let findings = mem::take(&mut self.findings);
        Ok(Assessed { outline, findings, not_judged, name: name.to_owned(), judge })
    }
}

impl Assessed {
    /// By the rules for two bundles.
    pub fn upgrade_from(&self, old: &Outline, stored: &StoredVersions) -> Vec<Finding> {
        let (new, Judge { olm, releases, .. }) = (&*self.outline, self.judge);
        let upgrade = Upgrade { old, new, stored, knows_history: false, olm, releases };
        let mut findings = Findings::new(limits::MAX_FINDINGS_IN_A_BUNDLE);
        findings.extend(upgrade::check(&upgrade));
        let graded = findings.into_list().into_iter().filter_map(|own| self.judge.grade(own));
        graded.map(|finding| finding.in_bundle(&self.name)).collect()
    }

    fn errors(&self) -> Vec<Finding> {
        let mut errors = self.findings.clone();
        errors.retain(|finding| finding.severity == Severity::Error);
        if !self.outline.is_complete {
            let name = &self.name;
            let message = format!("not all of {name} could be read, so the upgrade is not judged");
            let fix = "mend what `cpb check` says of that bundle";
            let finding: Finding = codes::UNREADABLE.finding(message, fix);
            errors.push(finding.in_bundle(name));
        }
        errors
    }
}
