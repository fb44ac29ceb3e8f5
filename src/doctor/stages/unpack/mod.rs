//! The Job that copies a bundle from its image into a ConfigMap.
//!
//! Jobs, pods and events are grouped into one [`Unpack`] a bundle, and traced to the Subscriptions
//! that wait. Attempts that failed alike become one finding.

mod api;
mod attempts;
mod bundle;
mod groups;
mod job;
mod owners;
mod progress;
mod retry;
mod rules;
mod trouble;

use std::collections::{BTreeMap, BTreeSet};

pub use groups::of as all_unpacks;
pub use owners::packages_in;
pub use progress::Unpack;

use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Progress};
use crate::doctor::pod::Case;

/// Those that are in the chosen namespace, or are waited on by a chosen Subscription.
pub fn chosen<'s>(context: &'s Context) -> Vec<Unpack<'s>> {
    let (snapshot, choice) = (context.snapshot, &context.snapshot.coverage.choice);
    let mut unpacks = groups::of(snapshot);
    unpacks.retain(|it| !it.is_idle());
    unpacks.iter_mut().for_each(|unpack| unpack.settle(&snapshot.coverage));
    owners::assign(&mut unpacks, context);
    unpacks.retain(|unpack| {
        (choice.subscriptions.is_empty() && choice.has_namespace(unpack.namespace))
            || unpack.owners.subscriptions.iter().any(|it| choice.has_subscription(&it.id))
    });
    unpacks
}

pub fn findings(context: &Context, unpacks: &[Unpack]) -> Vec<Finding> {
    // Events outlive a Job by an hour, and then matter only to whoever still waits.
    let is_history = |unpack: &Unpack| {
        unpack.is_only_events()
            && unpack.owners.subscriptions.is_empty()
            && !context.installs.is_empty()
    };
    let open = unpacks.iter().filter(|it| it.progress != Progress::Complete && !is_history(it));
    let mut alike = BTreeMap::<_, trouble::Trouble>::new();
    for trouble in open.flat_map(|unpack| trouble::of(unpack, context)) {
        match alike.get_mut(&trouble.likeness()) {
            Some(earlier) => earlier.absorb(trouble),
            None => _ = alike.insert(trouble.likeness(), trouble),
        }
    }
    alike.into_values().map(|trouble| trouble.into_finding(context)).collect()
}

/// The pods whose logs are worth reading: of those that ended alike for no known cause, one.
pub fn unexplained_pods(context: &Context, unpacks: &[Unpack]) -> Vec<Id> {
    let mut pods = Vec::new();
    for unpack in unpacks {
        let (workload, mut seen) = (unpack.workload(), BTreeSet::new());
        for attempt in &unpack.attempts(context.snapshot) {
            let case = Case { context, workload: &workload, attempt };
            if let Some(ending) = attempt.ending()
                && seen.insert((ending, attempt.node))
                && rules::stated_cause(&case, unpack).is_none()
            {
                pods.extend(case.pod());
            }
        }
    }
    pods
}
