//! The versions that a cluster may have in its CRDs' `status.storedVersions`. The API server adds
//! each storage version to that list, and only a migration takes one out.

use std::collections::BTreeMap;

use super::outline::Outline;

/// For a cluster that runs some bundle.
#[derive(Default, Clone)]
pub struct StoredVersions<'o> {
    /// The key is a CRD's name and one of its versions, and the value the name of a bundle that
    /// stores it.
    by_bundles: BTreeMap<(&'o str, &'o str), &'o str>,
    /// The CRDs whose list was read from the cluster, with that list.
    pub seen: Vec<(&'o str, &'o [String])>,
}

impl<'o> StoredVersions<'o> {
    /// After a first install.
    pub fn new(bundle: &'o Outline) -> Self {
        let mut stored = BTreeMap::new();
        for (_, crd) in &bundle.crds {
            for version in crd.versions.iter().filter(|version| version.is_stored) {
                stored.insert((&*crd.name, &*version.name), &*bundle.name);
            }
        }
        Self { by_bundles: stored, seen: Vec::new() }
    }

    /// Adds what is left of `earlier` after an upgrade to `bundle`. A cluster that got past a
    /// dropped version has migrated it.
    pub fn inherit(&mut self, earlier: &Self, bundle: &Outline) {
        for (&(crd, version), &by) in &earlier.by_bundles {
            if bundle.crd(crd).is_some_and(|crd| crd.version(version).is_some()) {
                self.by_bundles.entry((crd, version)).or_insert(by);
            }
        }
    }

    pub fn seen_of(&self, crd: &str) -> Option<&'o [String]> {
        self.seen.iter().find(|(name, _)| *name == crd).map(|&(_, versions)| versions)
    }

    /// Each version of a CRD, with a bundle that stores it.
    pub fn of(&self, crd: &'o str) -> impl Iterator<Item = (&'o str, &'o str)> {
        let own = self.by_bundles.range((crd, "")..).take_while(move |((name, _), _)| *name == crd);
        own.map(|(&(_, version), &by)| (version, by))
    }
}
