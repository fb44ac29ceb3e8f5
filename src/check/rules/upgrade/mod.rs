//! Rules that see two bundles: whether the upgrade from one to the other works.

mod crd;
mod immutable;

use crate::check::findings::Finding;
use crate::olm::outline::Outline;
use crate::olm::stored_versions::StoredVersions;
use crate::olm::target::{Olm, Releases};

#[allow(dead_code)]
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
    immutable::check(upgrade, &mut findings);
    crd::check(upgrade, &mut findings);
    findings
}
