//! Judges the upgrade between two bundles that the user named, whether or not an edge joins them.

use std::collections::BTreeSet;
use std::mem;
use std::rc::Rc;

use super::Checker;
use super::bundle::{Examined, Role};
use super::findings::{Finding, Findings, Mention};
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

impl Checker {
    /// The old bundle comes first.
    pub fn pair(mut self, bundles: [(&str, &Opened); 2]) -> Result<Pair, Failure> {
        let [(old_name, old_source), (new_name, new_source)] = bundles;
        let (Examined { outline: old, .. }, mut findings) = self.examine(old_name, old_source)?;
        // It runs somewhere, so its faults matter only if they hide a part of it.
        if old.is_complete {
            findings.clear();
        }
        for finding in &mut findings {
            finding.facts.mention = Mention::Bundle;
        }
        let (Examined { outline: new, judge, .. }, errors) = self.examine(new_name, new_source)?;
        findings.extend(errors);
        let upgrade = Upgrade {
            old: &old,
            new: &new,
            stored: &StoredVersions::new(&old),
            knows_history: false,
            olm: judge.olm,
            releases: judge.releases,
        };
        let mut own = Findings::new(limits::MAX_FINDINGS_IN_A_BUNDLE);
        own.extend(upgrade::check(&upgrade));
        for finding in own.into_list() {
            findings.extend(judge.grade(finding).map(|finding| finding.in_bundle(new_name)));
        }
        let not_judged = self.verdicts.pop().map(|verdict| verdict.not_judged).unwrap_or_default();
        Ok(Pair { old, new, releases: judge.releases, findings, not_judged })
    }

    /// With its errors.
    fn examine(
        &mut self,
        name: &str,
        source: &Opened,
    ) -> Result<(Examined, Vec<Finding>), Failure> {
        let examined = self.check_bundle(name, source, Role::Named)?;
        self.check_folders();
        let mut errors = mem::take(&mut self.findings);
        errors.retain(|finding| finding.severity == Severity::Error);
        if !examined.outline.is_complete {
            let message = format!("not all of {name} could be read, so the upgrade is not judged");
            let fix = "mend what `cpb check` says of that bundle";
            let finding: Finding = codes::UNREADABLE.finding(message, fix);
            errors.push(finding.in_bundle(name));
        }
        Ok((examined, errors))
    }
}
