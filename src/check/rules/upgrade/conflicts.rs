//! Objects that a first install creates, but that collide with what the old version left.

use std::collections::BTreeMap;

use super::Upgrade;
use crate::check::findings::Finding;
use crate::check::rules::object::REMOVE_EXPORTED;
use crate::olm::bundle::Footprint;
use crate::olm::kinds::CRD;
use crate::olm::target::Olm;
use crate::report::codes::upgrades as codes;

pub fn check(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    let mut holders = BTreeMap::new();
    for (index, (_, old)) in upgrade.old.objects.iter().enumerate() {
        for claim in &old.claims {
            holders.insert(claim.value.as_str(), index);
        }
    }
    for (file, new) in &upgrade.new.objects {
        if upgrade.olm == Olm::V1 && new.is_hook {
            continue;
        }
        findings.extend(exported(upgrade, new).map(|finding| finding.in_file(file)));
        for claim in &new.claims {
            let Some(&index) = holders.get(claim.value.as_str()) else { continue };
            let (_, holder) = &upgrade.old.objects[index];
            if let Some((cause, fix)) = taken(upgrade, new, holder, &claim.value) {
                let message = upgrade.fails(format_args!("{cause}"));
                let finding = claim.place.finding(codes::UPGRADE_CONFLICTS, message, fix);
                findings.push(finding.in_file(file));
            }
        }
    }
}

/// The cause and the fix, if `new` cannot have what `holder` has in the old bundle.
fn taken(
    upgrade: &Upgrade,
    new: &Footprint,
    holder: &Footprint,
    claim: &str,
) -> Option<(String, &'static str)> {
    let (kind, name) = (new.kind.name, &new.name);
    let fix = match kind {
        "Service" => "leave the field out, so that the cluster assigns a value",
        _ => "leave globalDefault out, and name the class in the pods that need it",
    };
    if holder.id() == new.id() {
        // The API server refuses that before it sees that the object exists, and OLM gives up.
        let cause = format!(
            "OLM tries to create the {kind} {name} before it updates it, and {claim} is taken by \
             the {kind} itself"
        );
        return (upgrade.olm == Olm::Classic).then_some((cause, fix));
    }
    // An update of the holder may come first, and free it.
    let is_dropped = upgrade.new.is_complete && upgrade.new.counterpart(holder).is_none();
    let cause = format!("the {kind} {name} needs {claim}, which {} still has", holder.name);
    is_dropped.then_some((cause, fix))
}

/// To create an object, the API server ignores its UID, and Helm clears its resource version. An
/// update takes both for preconditions.
fn exported(upgrade: &Upgrade, new: &Footprint) -> Option<Finding> {
    let (kind, name, old) = (new.kind.name, &new.name, upgrade.old);
    let exists = old.counterpart(new).is_some() || kind == CRD && old.crd(name).is_some();
    // OLM never updates a Subscription.
    if !exists || kind == "Subscription" {
        return None;
    }
    // Classic OLM fails on a resource version in a first install too, which is reported already.
    let version = new.resource_version.as_ref().filter(|_| upgrade.olm == Olm::V1);
    let place = &new.uid.as_ref().or(version)?.place;
    let message = upgrade.fails(format_args!(
        "the {kind} {name} has the {} of another cluster's object, so it cannot be updated",
        place.field
    ));
    Some(place.finding(codes::UPGRADE_CONFLICTS, message, REMOVE_EXPORTED))
}
