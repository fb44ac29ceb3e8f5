//! An install mode that an upgrade takes from those who use it.
//!
//! On classic OLM no mode stands in for another: an OperatorGroup needs AllNamespaces for no
//! target, OwnNamespace or SingleNamespace for one, and MultiNamespace for several, together with
//! OwnNamespace if its own is among them. OLM v1 installs in AllNamespaces alone.

use super::Upgrade;
use crate::check::findings::Finding;
use crate::olm::csv::ALL_NAMESPACES;
use crate::olm::target::Olm;
use crate::report::codes::upgrades as codes;

pub fn check(Upgrade { old, new, olm, .. }: &Upgrade) -> Option<Finding> {
    let (mut used, kept) = (old.install_modes.clone()?, new.install_modes.as_ref()?);
    used.retain(|mode| *olm == Olm::Classic || *mode == ALL_NAMESPACES);
    let dropped: Vec<_> = used.iter().copied().filter(|mode| !kept.contains(mode)).collect();
    if dropped.is_empty() {
        return None;
    }
    let is_for_all = dropped.len() == used.len();
    let whom = if is_for_all { "for every user" } else { "where the OperatorGroup needs that" };
    let modes = dropped.join(" and ");
    let message =
        format!("an upgrade from {} drops the install mode {modes}, so it fails {whom}", old.name);
    let way_out = if is_for_all {
        "publish this version in a new channel, with no edge from the old one, and tell users to \
         install it anew"
    } else {
        "tell users to change their OperatorGroup to a mode of both versions before they upgrade"
    };
    let fix = if !new.converted_crds.is_empty() && !dropped.contains(&ALL_NAMESPACES) {
        format!("a conversion webhook allows only {ALL_NAMESPACES}, so {way_out}")
    } else {
        format!("keep {modes} supported if the operator still works that way; otherwise {way_out}")
    };
    let mut finding: Finding = codes::UPGRADE_DROPS_INSTALL_MODE.finding(message, fix);
    finding.facts.field = Some("spec.installModes".to_owned());
    Some(finding.at(&new.csv_file, new.install_modes_line))
}
