//! Traces a bundle back to the operator and the Subscriptions that wait on it.
//!
//! Before 0.25, a plan names each bundle image that it waits for. Later releases mark every
//! Subscription of a namespace as waiting, and never say for what.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::progress::Unpack;
use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::Progress;
use crate::doctor::install::Install;

/// No Subscription is put down for more bundles than this. A guess among more would tell nothing,
/// and would make the report grow as Jobs times Subscriptions.
const MOST_GUESSES: usize = 8;
/// A package's name has no more words than this, and an image's name is read no further.
const MOST_WORDS: usize = 12;

/// Installs by their catalog's namespace, and by a name within it.
#[derive(Default)]
struct Index<'s>(BTreeMap<(&'s str, &'s str), (Vec<&'s Install<'s>>, usize)>);

impl<'s> Index<'s> {
    fn add(&mut self, name: &'s str, install: &'s Install<'s>) {
        self.0.entry((&install.subscription.catalog.namespace, name)).or_default().0.push(install);
    }

    fn has(&self, namespace: &'s str, name: &'s str) -> bool {
        self.0.contains_key(&(namespace, name))
    }

    fn take(&mut self, unpack: &Unpack<'s>, name: &'s str) -> Vec<&'s Install<'s>> {
        let Some((installs, taken)) = self.0.get_mut(&(unpack.namespace, name)) else {
            return Vec::new();
        };
        *taken += 1;
        let catalog = unpack.configmap.and_then(|it| it.catalog.as_ref());
        let is_same_catalog =
            |it: &&Install| catalog.is_none_or(|name| *name == it.subscription.catalog.name);
        let offered = if *taken > MOST_GUESSES { &[][..] } else { installs };
        offered.iter().copied().filter(is_same_catalog).collect()
    }
}

pub fn assign<'s>(unpacks: &mut [Unpack<'s>], context: &'s Context) {
    let (mut by_image, mut waiting, mut all) = <(Index, Index, Index)>::default();
    for install in &context.installs {
        all.add(&install.subscription.package, install);
        if install.may_wait_for_bundle() {
            waiting.add(&install.subscription.package, install);
        }
        let plan = install
            .plan
            .as_deref()
            .filter(|plan| !plan.is_complete() && plan.steps.len() <= plan.lookups.len());
        let lookups = plan.map_or(&[][..], |plan| &plan.lookups);
        let own = lookups.iter().find(|it| install.subscription.target() == Some(&it.csv));
        let is_shared = |it: &&_| own.is_none_or(|own| std::ptr::eq(own, *it));
        lookups.iter().filter(is_shared).for_each(|it| by_image.add(&it.bundle_image, install));
    }
    // The gravest go first, since a Subscription is put down for only so many.
    let mut order: Vec<_> = unpacks.iter_mut().collect();
    order.sort_by_key(|it| (it.is_only_events(), Reverse(it.progress)));
    let (mut claimed, mut nameless) = (BTreeSet::new(), Vec::new());
    for unpack in order {
        let package = unpack.configmap.and_then(|it| it.package.as_deref());
        unpack.owners.package = package;
        unpack.owners.catalog = unpack.configmap.and_then(|it| it.catalog.as_deref());
        if unpack.progress == Progress::Complete {
            let served = package.map(|name| all.take(unpack, name)).unwrap_or_default();
            unpack.owners.subscriptions = served.iter().map(|it| it.subscription).collect();
            continue;
        }
        let image = unpack.bundle_image().unwrap_or_default();
        let named =
            |index: &Index| packages_in(image).find(|name| index.has(unpack.namespace, name));
        let (own, installed) = (named(&waiting), named(&all));
        let mut installs = by_image.take(unpack, image);
        if installs.is_empty() {
            installs = own.map(|name| waiting.take(unpack, name)).unwrap_or_default();
        }
        if !installs.is_empty() {
            claimed.extend(installs.iter().map(|it| it.id()));
            put_down(unpack, &installs, true);
        } else if let Some(others) = installed.map(|name| all.take(unpack, name))
            && !others.is_empty()
            && others.iter().all(|it| it.is_installed())
            && unpack.progress == Progress::Failed
        {
            unpack.owners.is_outdated = true;
        } else {
            nameless.push(unpack);
        }
    }
    guess(nameless, &claimed, context);
}

/// For the bundles whose image names no package that waits: dependencies, and images by other names.
fn guess<'s>(nameless: Vec<&mut Unpack<'s>>, claimed: &BTreeSet<&Id>, context: &'s Context) {
    const WAITING: &str = "waiting";
    const TOLD_OF_FAILURE: &str = "failed";
    // The likeliest first: one that has no bundle yet, one that has, one that is installed.
    let mut pools = <[Index; 3]>::default();
    for install in context.installs.iter().filter(|it| it.may_wait_for_bundle()) {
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
        // What is left of a deleted Job is never put down to one that has a Job.
        let likely = &mut pools[..if unpack.is_only_events() { 1 } else { 3 }];
        let found = likely.iter_mut().map(|pool| pool.take(unpack, name)).find(|it| !it.is_empty());
        put_down(unpack, &found.unwrap_or_default(), is_alone);
    }
}

/// `is_theirs` unless the bundle may as well be somebody else's.
fn put_down<'s>(unpack: &mut Unpack<'s>, installs: &[&'s Install<'s>], is_theirs: bool) {
    let image = unpack.bundle_image();
    let owners = &mut unpack.owners;
    owners.subscriptions = installs.iter().map(|it| it.subscription).collect();
    for plan in
        installs.iter().filter_map(|it| it.plan.as_deref()).filter(|it| it.waits_for_bundle())
    {
        let lookup = plan.lookups.iter().find(|it| image == Some(&it.bundle_image));
        owners.csv = owners.csv.or(lookup.map(|it| it.csv.as_str()).filter(|it| !it.is_empty()));
        owners.failed_plans.extend(plan.has_failed().then_some(&plan.id));
    }
    if let [first, rest @ ..] = &owners.subscriptions[..]
        && is_theirs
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
        let gaps = part.match_indices(['-', '_', '.']).map(|(place, _)| place).take(MOST_WORDS);
        let ends: Vec<_> = gaps.chain([part.len()]).collect();
        for start in [0].into_iter().chain(ends.iter().map(|end| end + 1)) {
            runs.extend(ends.iter().filter(|&&end| end > start).map(|&end| &part[start..end]));
        }
    }
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.into_iter()
}
