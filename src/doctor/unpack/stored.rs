//! The bundles that are in their ConfigMaps, and the installs that each may be for.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use super::Unpack;
use super::owners::packages_in;
use crate::cluster::Snapshot;
use crate::cluster::objects::Id;
use crate::doctor::finding::{Progress, Stage};
use crate::doctor::install::Subscribed;

/// Of those that may be a dependency's.
const MAX_OTHER_BUNDLES: usize = 3;

#[derive(Clone, Copy)]
pub struct UnpackedBundle<'s> {
    pub namespace: &'s str,
    configmap: &'s str,
    pub image: Option<&'s str>,
    package: Option<&'s str>,
    pub job: Option<&'s str>,
    pub since: Option<SystemTime>,
}

impl UnpackedBundle<'_> {
    pub fn configmap(&self) -> Id {
        Id::new(self.namespace, self.configmap)
    }
}

#[derive(Default)]
pub struct UnpackedBundles<'s> {
    /// The newest, by namespace and by each package that it may be of.
    by_package: BTreeMap<(&'s str, &'s str), UnpackedBundle<'s>>,
    /// The newest that no plan names, by namespace.
    unplanned: BTreeMap<&'s str, Vec<UnpackedBundle<'s>>>,
    /// By image: the namespaces in which a plan names it.
    planned: BTreeMap<&'s str, BTreeSet<&'s str>>,
    /// When the newest ConfigMap of each catalog was made that nothing has filled.
    unfilled: BTreeMap<Id, Option<SystemTime>>,
}

impl<'s> UnpackedBundles<'s> {
    pub fn new(cluster: &'s Snapshot, unpacks: &[Unpack<'s>]) -> Self {
        let mut stored = Self::default();
        for plan in cluster.plans().seen() {
            for bundle in &plan.bundles {
                stored.planned.entry(&bundle.image).or_default().insert(&plan.id.namespace);
            }
        }
        let mut bundles = BTreeMap::new();
        for found in cluster.configmaps().seen() {
            let (namespace, configmap) = (found.id.namespace.as_str(), found.id.name.as_str());
            let (image, package) = (found.bundle_image.as_deref(), found.package.as_deref());
            let (job, since) = (None, found.created);
            if package.is_some() {
                let bundle = UnpackedBundle { namespace, configmap, image, package, job, since };
                bundles.insert((namespace, configmap), bundle);
            } else if let Some(catalog) = &found.catalog {
                let newest = stored.unfilled.entry(Id::new(namespace, catalog)).or_default();
                *newest = since.max(*newest);
            }
        }
        for unpack in unpacks.iter().filter(|unpack| unpack.progress == Progress::Complete) {
            let Some(job) = unpack.job() else { continue };
            let bundle = UnpackedBundle {
                namespace: unpack.namespace,
                configmap: unpack.name,
                image: unpack.bundle_image(),
                package: unpack.owners.package,
                job: Some(&job.id.name),
                since: job.completed.or(unpack.since()),
            };
            bundles.insert((unpack.namespace, unpack.name), bundle);
        }
        let mut bundles: Vec<_> = bundles.into_values().collect();
        bundles.sort_by_key(|bundle| Reverse(bundle.since));
        for bundle in bundles {
            stored.add(bundle);
        }
        stored
    }

    fn add(&mut self, bundle: UnpackedBundle<'s>) {
        let packages = match bundle.package {
            Some(package) => vec![package],
            None => packages_in(bundle.image.unwrap_or_default()).collect(),
        };
        for package in packages {
            self.by_package.entry((bundle.namespace, package)).or_insert(bundle);
        }
        let is_unplanned = bundle.image.is_some_and(|image| !self.planned.contains_key(image));
        let others = self.unplanned.entry(bundle.namespace).or_default();
        if is_unplanned && others.len() < MAX_OTHER_BUNDLES {
            others.push(bundle);
        }
    }

    /// Its own bundle, and those that were unpacked since it asked, which may be its dependencies.
    pub fn candidates(&self, install: &Subscribed<'s>) -> Vec<UnpackedBundle<'s>> {
        let subscription = install.subscription;
        let namespace = subscription.catalog.namespace.as_str();
        let is_unplanned = |image| {
            let planned_in = self.planned.get(image);
            planned_in.is_none_or(|namespaces| !namespaces.contains(&*subscription.id.namespace))
        };
        let mut candidates = Vec::new();
        if let Some(own) = self.by_package.get(&(namespace, &subscription.package))
            && install
                .csv
                .is_none_or(|csv| own.since > csv.created && own.image.is_some_and(is_unplanned))
        {
            candidates.push(*own);
        }
        if install.is_at(Stage::Unpack) {
            let others = self.unplanned.get(namespace).into_iter().flatten();
            candidates.extend(others.filter(|other| other.since >= subscription.created));
        }
        candidates
    }

    /// The Job may have expired. The ConfigMap that it did not fill is still there.
    pub fn has_failed_upgrade(&self, install: &Subscribed) -> bool {
        let unfilled = self.unfilled.get(&install.subscription.catalog).copied().flatten();
        install.subscription.unpack_failure().is_some()
            && install.csv.is_some_and(|csv| install.is_installed() && unfilled > csv.created)
    }
}
