//! What an upgrade does to the CRDs of the old bundle.

mod constraints;
mod dropped;
mod edits;
mod preflight;
mod pruning;
mod served;
#[cfg(test)]
mod tests;
mod tightening;

use std::rc::Rc;

use super::Upgrade;
use crate::check::findings::Finding;
use crate::olm::crd::Crd;
use crate::olm::field::Place;
use crate::olm::target::{KubeVersion, Olm, Platform, table};
use crate::report::codes::upgrades as codes;
use preflight::Preflight;

pub fn check(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    dropped::crds(upgrade, findings);
    for (file, new) in &upgrade.new.crds {
        let old = upgrade.old.crd(&new.name).map(Rc::as_ref);
        let mut own = Vec::from_iter(dropped::seen_version(upgrade, old, new));
        if let Some(old) = old {
            own.append(&mut compare(upgrade, old, new));
        }
        findings.extend(own.into_iter().map(|finding| finding.in_file(file)));
    }
    findings.extend(before_crdify(upgrade));
}

fn compare<'u>(upgrade: &Upgrade<'u>, old: &Crd, new: &'u Crd) -> Vec<Finding> {
    let mut findings = immutable_fields(upgrade, old, new);
    if !old.is_complete || !new.is_complete {
        findings.push(edits::past_limit());
        return findings;
    }
    findings.extend(dropped::version(upgrade, old, new));
    let from = &upgrade.old.name;
    let is_converted =
        new.has_conversion_webhook || upgrade.new.converted_crds.binary_search(&new.name).is_ok();
    match upgrade.olm {
        Olm::Classic => {
            findings.extend(tightening::check(from, old, new));
            findings.extend(pruning::check(from, old, new, is_converted));
        }
        // The check passes it by, and no cluster that has OLM v1 serves it.
        Olm::V1 if new.is_v1beta1 => {}
        Olm::V1 => {
            let knows_one_of = !is_openshift_before(upgrade, table::ONE_OF_RULE_ON_OPENSHIFT);
            let preflight = Preflight { knows_one_of };
            findings.extend(preflight.same_versions(from, old, new));
            if !is_converted {
                findings.extend(served::check(preflight, from, old, new));
            }
        }
    }
    findings
}

/// The group and the plural cannot change either, but others make another CRD.
fn immutable_fields(upgrade: &Upgrade, old: &Crd, new: &Crd) -> Vec<Finding> {
    let (from, mut findings) = (&upgrade.old.name, Vec::new());
    for (field, line, before, after) in [
        ("spec.scope", new.scope_line, old.scope(), new.scope()),
        ("spec.names.kind", new.names_line, &old.kind, &new.kind),
    ] {
        if before == after {
            continue;
        }
        let (code, opening) = if upgrade.olm == Olm::V1 && field == "spec.scope" {
            (codes::CRD_UPGRADE_REFUSED, format!("OLM v1 refuses an upgrade from {from}"))
        } else {
            (codes::UPGRADE_CHANGES_IMMUTABLE, format!("an upgrade from {from} fails"))
        };
        let message = format!(
            "{opening}: {field} of the CRD {} cannot be changed, but goes from {before} to {after}",
            new.name
        );
        let fix = format!("keep {before}, and add a CRD of another name and kind beside this one");
        findings.push(Place { line, field: field.to_owned() }.finding(code, message, fix));
    }
    findings
}

/// The check that OLM v1 had before refuses all that crdify does, and more.
fn before_crdify(upgrade: &Upgrade) -> Option<Finding> {
    if upgrade.olm != Olm::V1 || !is_openshift_before(upgrade, table::CRDIFY_ON_OPENSHIFT) {
        return None;
    }
    let (file, _) = upgrade.new.crds.iter().find(|(_, new)| {
        let served = new.versions.iter().filter(|version| version.is_served).count();
        upgrade.old.crd(&new.name).is_some_and(|old| served > 1 || !Rc::ptr_eq(old, new))
    })?;
    let message = format!(
        "on {}, OLM v1 also refuses an upgrade from {} if a field's description changes, or if \
         served versions differ as they did before; neither was compared",
        upgrade.releases.newest, upgrade.old.name
    );
    let fix = format!("try the upgrade on that release; {}", preflight::ADMINS_WAY);
    let finding: Finding = codes::CRD_NOT_COMPARED.finding(message, fix);
    Some(finding.in_file(file))
}

fn is_openshift_before(Upgrade { releases, .. }: &Upgrade, release: KubeVersion) -> bool {
    releases.platform() == Platform::OpenShift && releases.newest.kube_version() < release
}
