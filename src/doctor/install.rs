//! Traces a bundle back to the operator and the Subscriptions that wait on it.

use super::objects::{Id, InstallPlan, Subscription};
use super::snapshot::Snapshot;
use super::unpack::{Progress, Unpack};

#[derive(Default)]
pub struct Install<'s> {
    pub package: Option<&'s str>,
    pub csv: Option<&'s str>,
    /// The name of the CatalogSource, which is in the Job's namespace.
    pub catalog: Option<&'s str>,
    /// Those that wait on it, or once it is unpacked, those that it served.
    pub subscriptions: Vec<&'s Subscription>,
    /// OLM before 0.25 never takes these up again.
    pub failed_plans: Vec<&'s Id>,
}

impl<'s> Install<'s> {
    /// `is_alone` if no other bundle in its namespace is still to be unpacked.
    pub fn of(unpack: &Unpack<'s>, is_alone: bool, snapshot: &'s Snapshot) -> Self {
        let mut install = Self {
            package: unpack.configmap.and_then(|it| it.package.as_deref()),
            catalog: unpack.configmap.and_then(|it| it.catalog.as_deref()),
            ..Self::default()
        };
        if unpack.progress == Progress::Unpacked {
            let served = snapshot.subscriptions.values().filter(|it| {
                it.catalog.namespace == unpack.namespace && install.package == Some(&it.package)
            });
            return Self { subscriptions: served.collect(), ..install };
        }
        for plan in snapshot.install_plans.values() {
            install.follow(plan, unpack, snapshot);
        }
        let mut is_theirs = true;
        if install.subscriptions.is_empty() {
            let (waiting, are_named) = install.waiting_on_catalog(unpack, snapshot);
            (install.subscriptions, is_theirs) = (waiting, are_named || is_alone);
        }
        if let [first, rest @ ..] = install.subscriptions[..].as_ref()
            && is_theirs
            && rest.iter().all(|other| other.package == first.package)
        {
            install.package.get_or_insert(&first.package);
            install.catalog.get_or_insert(&first.catalog.name);
        }
        install
    }

    /// Before 0.25, a plan names each bundle image that it waits for.
    fn follow(&mut self, plan: &'s InstallPlan, unpack: &Unpack, snapshot: &'s Snapshot) {
        let Some(lookup) = plan.lookups.iter().find(|lookup| {
            unpack.bundle_image() == Some(&lookup.bundle_image)
                && ["", unpack.namespace].contains(&lookup.catalog.namespace.as_str())
        }) else {
            return;
        };
        self.csv = Some(lookup.csv.as_str()).filter(|name| !name.is_empty());
        self.failed_plans.extend(plan.has_failed.then_some(&plan.id));
        let owners = snapshot.subscriptions.values().filter(|it| {
            it.id.namespace == plan.id.namespace && it.install_plan.as_ref() == Some(&plan.id.name)
        });
        self.subscriptions.extend(narrowed(owners.collect(), |it| it.csvs.contains(&lookup.csv)));
    }

    /// Later releases mark every Subscription of a namespace as waiting, and never say for what.
    /// So it prefers those whose package the image is named after, and tells whether it found any.
    fn waiting_on_catalog(
        &self,
        unpack: &Unpack,
        snapshot: &'s Snapshot,
    ) -> (Vec<&'s Subscription>, bool) {
        let waiting = snapshot.subscriptions.values().filter(|it| {
            it.is_waiting
                && it.catalog.namespace == unpack.namespace
                && self.catalog.is_none_or(|name| name == it.catalog.name)
        });
        let image = unpack.bundle_image().unwrap_or_default();
        let repository = image.split_once('/').map_or(image, |(_registry, rest)| rest);
        let repository = repository.split([':', '@']).next().unwrap_or_default();
        let named =
            |it: &Subscription| repository.contains(&it.package).then_some(it.package.len());
        let best = waiting.clone().filter_map(named).max();
        (waiting.filter(|it| named(it) == best).collect(), best.is_some())
    }
}

/// Those that pass the test, or all if none does.
fn narrowed(all: Vec<&Subscription>, test: impl Fn(&Subscription) -> bool) -> Vec<&Subscription> {
    let any_passes = all.iter().any(|it| test(it));
    all.into_iter().filter(|it| !any_passes || test(it)).collect()
}
