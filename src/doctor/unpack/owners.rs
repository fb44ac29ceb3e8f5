//! Traces a bundle back to the operator and the Subscriptions that wait on it.
//!
//! Before 0.25, a plan names each bundle image that it waits for. Later releases mark every
//! Subscription of a namespace as waiting, and never say for what.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::Unpack;
use crate::cluster::Coverage;
use crate::cluster::objects::Id;
use crate::doctor::finding::Progress;
use crate::doctor::install::Subscribed;

/// No Subscription is taken to wait for more bundles than this. A guess among more would tell
/// nothing, and would make the report grow as Jobs times Subscriptions.
const MAX_GUESSES: usize = 8;
/// A package's name has no more words than this, and an image's name is read no further.
const MAX_WORDS: usize = 12;
/// Until a Subscription has waited this long, it is not taken to wait for a Job from before it.
const TIME_TO_UNPACK: Duration = Duration::from_secs(120);

/// Installs by their catalog's namespace, and by a name within it.
#[derive(Default)]
struct Index<'i, 's>(BTreeMap<(&'i str, &'i str), Entry<'i, 's>>);

#[derive(Default)]
struct Entry<'i, 's> {
    installs: Vec<&'i Subscribed<'s>>,
    guesses: usize,
}

impl<'i, 's> Index<'i, 's> {
    fn add(&mut self, name: &'i str, install: &'i Subscribed<'s>) {
        let namespace = &install.subscription.catalog.namespace;
        self.0.entry((namespace, name)).or_default().installs.push(install);
    }

    /// Those under this name that may wait for the unpack.
    fn take(&mut self, unpack: &Unpack<'s>, name: &'i str) -> Vec<&'i Subscribed<'s>> {
        let Some(entry) = self.0.get_mut(&(unpack.namespace, name)) else { return Vec::new() };
        entry.guesses += 1;
        if entry.guesses > MAX_GUESSES {
            return Vec::new();
        }
        let mut installs = entry.installs.clone();
        if let Some(catalog) = unpack.owners.catalog {
            installs.retain(|install| install.subscription.catalog.name == catalog);
        }
        installs
    }

    /// Those of the package that the image is named after.
    fn take_by_image(&mut self, unpack: &Unpack<'s>, image: &'i str) -> Vec<&'i Subscribed<'s>> {
        let package =
            packages_in(image).find(|name| self.0.contains_key(&(unpack.namespace, name)));
        package.map_or_else(Vec::new, |name| self.take(unpack, name))
    }
}

pub fn assign<'s>(unpacks: &mut [Unpack<'s>], installs: &[Subscribed<'s>], coverage: &Coverage) {
    let (mut planned, mut waiting, mut all) = <(Index, Index, Index)>::default();
    for install in installs {
        all.add(&install.subscription.package, install);
        if install.may_wait_for_bundle() {
            waiting.add(&install.subscription.package, install);
        }
        for image in planned_images(install) {
            planned.add(image, install);
        }
    }
    // The gravest go first, since a Subscription is taken to wait for only so many.
    let mut unpacks: Vec<_> = unpacks.iter_mut().collect();
    unpacks.sort_by_key(|unpack| (unpack.is_only_events(), Reverse(unpack.progress)));
    let (mut claimed, mut nameless) = (BTreeSet::new(), Vec::new());
    for unpack in unpacks {
        if let Some(configmap) = unpack.configmap {
            unpack.owners.package = configmap.package.as_deref();
            unpack.owners.catalog = configmap.catalog.as_deref();
        }
        if unpack.progress == Progress::Complete {
            let served = unpack.owners.package.map_or_else(Vec::new, |name| all.take(unpack, name));
            unpack.owners.subscriptions = served.iter().map(|owner| owner.subscription).collect();
            continue;
        }
        let image = unpack.bundle_image().unwrap_or_default();
        let mut owners = planned.take(unpack, image);
        if owners.is_empty() {
            owners = waiting.take_by_image(unpack, image);
        }
        if !owners.is_empty() {
            claimed.extend(owners.iter().map(|owner| owner.id()));
            set_owners(unpack, &owners, true);
            continue;
        }
        let namesakes = all.take_by_image(unpack, image);
        unpack.owners.is_outdated = unpack.progress == Progress::Failed
            && !namesakes.is_empty()
            && namesakes.iter().all(|install| install.is_installed());
        if !unpack.owners.is_outdated {
            nameless.push(unpack);
        }
    }
    guess(nameless, &claimed, installs, coverage);
}

/// The install's own among the bundles that its plan waits for, or else all of them.
fn planned_images<'i>(install: &'i Subscribed) -> Vec<&'i str> {
    let Some(plan) = install.plan.as_deref() else { return Vec::new() };
    if plan.is_complete() || plan.steps.len() > plan.bundles.len() {
        return Vec::new();
    }
    match plan.bundles.iter().find(|bundle| install.subscription.target() == Some(&bundle.csv)) {
        Some(own) => vec![&own.image],
        None => plan.bundles.iter().map(|bundle| bundle.image.as_str()).collect(),
    }
}

/// For the bundles whose image names no package that waits: dependencies, and renamed images.
fn guess<'s>(
    nameless: Vec<&mut Unpack<'s>>,
    claimed: &BTreeSet<&Id>,
    all: &[Subscribed<'s>],
    coverage: &Coverage,
) {
    const WAITING: &str = "waiting";
    const TOLD_OF_FAILURE: &str = "failed";
    // The likeliest first: one that has no bundle yet, one that has, one that is installed.
    let mut pools = <[Index; 3]>::default();
    for install in all.iter().filter(|install| install.may_wait_for_bundle()) {
        let rank =
            if install.is_installed() { 2 } else { usize::from(claimed.contains(install.id())) };
        pools[rank].add(WAITING, install);
        if install.subscription.unpack_failure().is_some() {
            pools[rank].add(TOLD_OF_FAILURE, install);
        }
    }
    let is_alone = nameless.len() == 1 && claimed.is_empty();
    for unpack in nameless {
        let has_ended = matches!(unpack.progress, Progress::Failed | Progress::Gone);
        let name = if has_ended { TOLD_OF_FAILURE } else { WAITING };
        // What is left of a deleted Job is never taken to be of an install that has a Job.
        let likely = &mut pools[..if unpack.is_only_events() { 1 } else { 3 }];
        let mut guesses = likely.iter_mut().map(|pool| pool.take(unpack, name));
        let mut owners = guesses.find(|owners| !owners.is_empty()).unwrap_or_default();
        owners.retain(|install| {
            let asked = install.subscription.created;
            let is_older = unpack.first_start.is_some() && unpack.first_start < asked;
            has_ended || !is_older || coverage.min_age(asked) >= TIME_TO_UNPACK
        });
        set_owners(unpack, &owners, is_alone);
    }
}

/// `is_certain` unless the bundle may as well be somebody else's.
fn set_owners<'s>(unpack: &mut Unpack<'s>, installs: &[&Subscribed<'s>], is_certain: bool) {
    let image = unpack.bundle_image();
    let owners = &mut unpack.owners;
    owners.subscriptions = installs.iter().map(|install| install.subscription).collect();
    let plans = installs.iter().filter_map(|install| install.plan.as_deref());
    for plan in plans.filter(|plan| plan.waits_for_bundle()) {
        let bundle = plan.bundles.iter().find(|bundle| image == Some(&bundle.image));
        if let Some(bundle) = bundle.filter(|bundle| !bundle.csv.is_empty()) {
            owners.csv.get_or_insert_with(|| bundle.csv.clone());
        }
        if plan.has_failed() {
            owners.failed_plans.push(plan.id.clone());
        }
    }
    if let [first, rest @ ..] = &owners.subscriptions[..]
        && is_certain
        && rest.iter().all(|other| other.package == first.package)
    {
        owners.package.get_or_insert(&first.package);
        owners.catalog.get_or_insert(&first.catalog.name);
    }
}

/// The packages that an image may be named after, the longest first: each run of whole words.
pub fn packages_in(image: &str) -> impl Iterator<Item = &str> {
    let repository = image.split_once('/').map_or(image, |(_registry, rest)| rest);
    let repository = repository.split([':', '@']).next().unwrap_or_default();
    let mut runs = Vec::new();
    for part in repository.rsplit('/').take(3) {
        let gaps = part.match_indices(['-', '_', '.']).map(|(place, _)| place).take(MAX_WORDS);
        let ends: Vec<_> = gaps.chain([part.len()]).collect();
        for start in [0].into_iter().chain(ends.iter().map(|end| end + 1)) {
            runs.extend(ends.iter().filter(|&&end| end > start).map(|&end| &part[start..end]));
        }
    }
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.into_iter()
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_image_may_be_named_after_any_run_of_its_words() {
        let names: Vec<_> = super::packages_in("quay.io/etcd-operator-bundle:v1").collect();
        let longest = ["etcd-operator-bundle", "operator-bundle", "etcd-operator"];
        assert_eq!(names, [longest, ["operator", "bundle", "etcd"]].concat());
    }
}
