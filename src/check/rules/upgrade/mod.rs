//! Rules that see two bundles: whether the upgrade from one to the other works.

mod accounts;
mod conflicts;
mod crd;
mod immutable;
mod install_modes;
mod selectors;

use std::fmt;

use crate::check::findings::Finding;
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::{Olm, Releases};

pub struct Upgrade<'u> {
    pub old: &'u Outline,
    pub new: &'u Outline,
    /// On a cluster that runs `old`.
    pub stored: &'u StoredVersions<'u>,
    /// Whether `stored` also has what the bundles before `old` store.
    pub knows_history: bool,
    pub olm: Olm,
    pub releases: Releases,
}

/// An error is certain to fail, or to lose data, wherever this upgrade is made. Each finding is in
/// a file of the new bundle, and its code, file and field tell it from the others.
pub fn check(upgrade: &Upgrade) -> Vec<Finding> {
    let mut findings = Vec::new();
    selectors::check(upgrade, &mut findings);
    immutable::check(upgrade, &mut findings);
    conflicts::check(upgrade, &mut findings);
    accounts::check(upgrade, &mut findings);
    findings.extend(install_modes::check(upgrade));
    crd::check(upgrade, &mut findings);
    findings
}

impl Upgrade<'_> {
    fn fails(&self, cause: fmt::Arguments) -> String {
        format!("an upgrade from {} fails: {cause}", self.old.name)
    }
}
