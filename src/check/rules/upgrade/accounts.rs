//! A ServiceAccount that OLM made for the old bundle, and that the new one has as a manifest.
//!
//! Classic OLM makes a ClusterServiceVersion the owner of each account that it gives permissions
//! to, unless the bundle has a manifest of that name. An update from a manifest keeps the owners,
//! and adds none. So the account goes on belonging to the old version alone.

use super::Upgrade;
use crate::check::findings::Finding;
use crate::olm::target::Olm;
use crate::report::codes::upgrades as codes;

const FIX: &str = "give the account a new name; or remove this manifest, and list the account in \
                   the ClusterServiceVersion's permissions, if need be with `rules: []`";

pub fn check(upgrade @ Upgrade { old, new, olm, .. }: &Upgrade, findings: &mut Vec<Finding>) {
    if *olm != Olm::Classic || !old.is_complete {
        return;
    }
    for (file, object) in &new.objects {
        let name = &object.name;
        let is_owned_by_old = object.kind.name == "ServiceAccount"
            && name != "default"
            && old.accounts.binary_search(name).is_ok()
            && old.counterpart(object).is_none();
        if !is_owned_by_old {
            continue;
        }
        let finding: Finding = if new.accounts.binary_search(name).is_ok() {
            let message = upgrade.fails(format_args!(
                "the ServiceAccount {name} is now a manifest, so it stays owned by the old \
                 ClusterServiceVersion, and the new one stays Pending"
            ));
            codes::UPGRADE_CONFLICTS.finding(message, FIX)
        } else {
            let message = format!(
                "after an upgrade from {}, the ServiceAccount {name} is deleted with the old \
                 ClusterServiceVersion, which stays its only owner",
                old.name
            );
            codes::UPGRADE_DELETES_ACCOUNT.finding(message, FIX)
        };
        findings.push(finding.at(file, None));
    }
}
