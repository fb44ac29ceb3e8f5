//! The upgrade from one bundle to another: will it work, and what changes?

mod change;
mod crds;
mod inventory;
mod profile;
mod relation;
mod rights;
mod summary;
mod text;

pub(super) use change::{Action, Change, Topic};
pub(super) use profile::Profile;
pub(super) use text::lines;

use super::Side;
use crate::base::failure::Failure;
use crate::check::{Checker, Facts, Finding, Options, diagram};
use crate::olm::outline::Outline;
use crate::olm::target::Target;
use crate::report::Report;
use crate::report::codes::check as codes;
use change::PastLimit;
use summary::{Identity, Summary, Verdict};

pub(super) const EXISTING_RESOURCES: &str = "existing custom resources";

/// With `is_verbose`, the text cuts no list.
pub fn compare(
    old: &Side,
    new: &Side,
    target: Target,
    is_verbose: bool,
) -> Result<Report<Summary, Facts>, Failure> {
    let checker = Checker::new(Options::offline(target));
    let mut pair = checker.pair([(&old.name, &old.source), (&new.name, &new.source)])?;
    let before = Profile::read(&old.source, target.olm)?;
    let after = Profile::read(&new.source, target.olm)?;
    let is_read = pair.old.is_complete && pair.new.is_complete;
    let mut changes = Vec::new();
    if is_read {
        let mut own = Vec::from_iter(relation::finding(&before, &after));
        match list_changes(Some([&before, &after]), [&pair.old, &pair.new]) {
            Ok(listed) => changes = listed,
            Err(finding) => own.push(*finding),
        }
        for mut finding in own {
            finding.facts.bundle.clone_from(&new.name);
            pair.findings.push(finding.at(&pair.new.csv_file, None));
        }
    }
    let mut not_judged = Vec::from_iter(pair.not_judged);
    if !pair.old.crds.is_empty() {
        not_judged.insert(0, EXISTING_RESOURCES);
    }
    let summary = Summary {
        old: Identity::new(&old.name, &before),
        new: Identity::new(&new.name, &after),
        edge: relation::edge(&before, &after),
        verdict: Verdict::of(&pair.findings),
        olm: target.olm,
        kube_version: pair.releases.newest.kube_version(),
        openshift_version: pair.releases.newest.openshift_version(),
        unpacker: target.unpacker,
        not_judged,
        changes,
        releases: pair.releases,
        is_verbose,
    };
    Ok(Report { summary, findings: pair.findings })
}

pub fn draw(Report { summary, findings }: &Report<Summary, Facts>) -> String {
    let Summary { old, new, edge, .. } = summary;
    let versions = [old, new].map(|bundle| bundle.version.as_deref());
    diagram::of_pair(new.package.as_deref().unwrap_or_default(), versions, *edge, findings)
}

/// The old one comes first in each. Without profiles, only the CRDs are compared.
pub(super) fn list_changes(
    profiles: Option<[&Profile; 2]>,
    [old, new]: [&Outline; 2],
) -> Result<Vec<Change>, Box<Finding>> {
    let mut changes = crds::changes(old, new);
    if let Some([old, new]) = profiles {
        let rights = rights::changes(&old.grants.resolve()?, &new.grants.resolve()?);
        changes.splice(..0, rights);
        changes.extend(inventory::changes(&old.inventory, &new.inventory)?);
    }
    Ok(changes)
}

impl From<PastLimit> for Box<Finding> {
    fn from(PastLimit(what): PastLimit) -> Self {
        let message = format!("a bundle has too many {what} to compare, so no change is listed");
        let fix = "compare the two bundles' manifests with another tool";
        Self::new(codes::PAST_LIMIT.finding(message, fix))
    }
}
