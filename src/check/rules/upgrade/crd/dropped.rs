//! CRDs, and versions of them, that the new bundle no longer has.

use std::collections::BTreeSet;

use crate::check::findings::{Finding, brief};
use crate::check::rules::upgrade::Upgrade;
use crate::olm::crd::{Crd, RESOURCE_POLICY};
use crate::olm::outline::Outline;
use crate::olm::target::Olm;
use crate::report::codes::{Code, Severity, check, upgrades as codes};

pub fn crds(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    let Upgrade { old, new, olm, .. } = upgrade;
    if old.apis.is_none() && new.is_complete {
        for (_, crd) in old.crds.iter().filter(|(_, crd)| new.crd(&crd.name).is_none()) {
            let subject = format!("the CRD {}", crd.name);
            let is_deleted = *olm == Olm::V1 && !crd.outlives_release;
            findings.push(dropped(upgrade, &crd.name, &subject, is_deleted));
        }
        return;
    }
    // Manifests do not tell the kinds of APIServices here, but OLM v1 installs none.
    if new.apis.is_none() && !(new.is_complete && *olm == Olm::V1) {
        return;
    }
    for (group, kind) in kinds(old).difference(&kinds(new)) {
        let name = brief(&format!("{kind}.{group}"));
        let subject = format!("the API {name}");
        let mut finding = dropped(upgrade, &name, &subject, *olm == Olm::V1);
        finding.message += match olm {
            Olm::Classic => " (by the catalog's olm.gvk properties, so it may be an APIService)",
            Olm::V1 => {
                " (by the catalog's olm.gvk properties, if it is a CRD that Helm may delete)"
            }
        };
        findings.push(finding);
    }
}

/// Each with its group.
fn kinds(bundle: &Outline) -> BTreeSet<(&str, &str)> {
    let mut kinds = BTreeSet::new();
    for api in bundle.apis.iter().flatten() {
        kinds.insert((&*api.group, &*api.kind));
    }
    for (_, crd) in &bundle.crds {
        kinds.insert((&*crd.group, &*crd.kind));
    }
    kinds
}

fn dropped(upgrade: &Upgrade, name: &str, subject: &str, is_deleted: bool) -> Finding {
    let opening = format!("an upgrade from {} drops {subject}", upgrade.old.name);
    let mut finding: Finding = if is_deleted {
        let message = format!(
            "{opening}: OLM v1 deletes it with all its custom resources, and reports success"
        );
        let fix = format!(
            "keep the CRD in the bundle; or, before the upgrade, an admin can annotate it with \
             {RESOURCE_POLICY}=keep"
        );
        codes::UPGRADE_DROPS_CRD.finding(message, fix)
    } else {
        let message = format!("{opening}: its custom resources stay, but lose this operator");
        let fix = "keep the CRD in the bundle, or tell users what becomes of those resources";
        codes::UPGRADE_DROPS_CRD.finding(message, fix).with_severity(Severity::Warning)
    };
    finding.facts.field = Some(format!("spec.customresourcedefinitions.owned[{name}]"));
    finding.in_file(&upgrade.new.csv_file)
}

/// By the list that the cluster has. `old` may be unknown.
pub fn seen_version(upgrade: &Upgrade, old: Option<&Crd>, new: &Crd) -> Option<Finding> {
    let mut stored = upgrade.stored.seen_of(&new.name)?.iter();
    let version = brief(stored.find(|version| new.is_complete && new.version(version).is_none())?);
    let ((code, fails), name) = (refusal(upgrade), &new.name);
    let message = format!(
        "{fails}: this cluster has {version} in the status.storedVersions of {name}, and the new \
         CRD drops it"
    );
    let fix = match old.and_then(Crd::stored_version).map(|stored| &stored.name) {
        Some(current) if *current == version => format!(
            "ask its author for a version that has {version} but stores another; go through that"
        ),
        _ => format!(
            "rewrite each of its resources, so that it is stored in the CRD's storage version; \
             only then take {version} out of status.storedVersions"
        ),
    };
    Some(new.versions_place.finding(code, message, fix))
}

/// The code for a dropped stored version, and how its message starts.
fn refusal(Upgrade { old, olm, .. }: &Upgrade) -> (Code, String) {
    let from = &old.name;
    match olm {
        Olm::Classic => (check::UPGRADE_DROPS_VERSION, format!("an upgrade from {from} fails")),
        Olm::V1 => (codes::CRD_UPGRADE_REFUSED, format!("OLM v1 refuses an upgrade from {from}")),
    }
}

/// By what the bundles store: the one that is most certain to stop the upgrade.
pub fn version<'u>(upgrade: &Upgrade<'u>, old: &Crd, new: &'u Crd) -> Option<Finding> {
    let (from, name) = (&upgrade.old.name, &new.name);
    if upgrade.stored.seen_of(name).is_some() {
        return None;
    }
    let is_dropped = |version: &str| new.version(version).is_none();
    let (code, fails) = refusal(upgrade);
    let fix = |version: &str| {
        format!(
            "keep {version} in spec.versions, with `served: false` if need be, until a release has \
             migrated its objects and taken it out of status.storedVersions"
        )
    };
    if let Some(stored) = old.stored_version().filter(|stored| is_dropped(&stored.name)) {
        let version = &stored.name;
        let message = format!("{fails}: it stores {name} as {version}, which this CRD drops");
        return Some(new.versions_place.finding(code, message, fix(version)));
    }
    if let Some((version, by)) = upgrade.stored.of(name).find(|(version, _)| is_dropped(version)) {
        let message = format!(
            "{fails} on a cluster that once ran {by}: that stored {name} as {version}, which this \
             CRD drops, and only a migration takes it out of status.storedVersions"
        );
        return Some(new.versions_place.finding(code, message, fix(version)));
    }
    if upgrade.knows_history {
        return None;
    }
    let version = &old.versions.iter().find(|version| is_dropped(&version.name))?.name;
    let message = format!(
        "an upgrade from {from} fails if an earlier release stored {name} as {version}, which this \
         CRD drops, and no migration has taken it out of status.storedVersions"
    );
    let finding = new.versions_place.finding(check::UPGRADE_DROPS_VERSION, message, fix(version));
    Some(finding.with_severity(Severity::Warning))
}
