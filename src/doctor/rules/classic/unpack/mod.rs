//! The Job that copies a bundle from its image into a ConfigMap.

mod api;
mod bundle;
mod failure;
mod job;
mod retry;

use std::collections::btree_map::{BTreeMap, Entry};

pub use failure::unexplained_pods;

use crate::doctor::context::Context;
use crate::doctor::finding::{Progress, Stage};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::unpack::Unpack;

pub const RUNNING: Rule =
    Rule { scope: Scope::Cluster(running), precedence: Precedence::JobRunning, yields_to: &[] };

pub const FAILED: Rule =
    Rule { scope: Scope::Cluster(failed), precedence: Precedence::JobFailed, yields_to: &[] };

fn running<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let running = context.unpacks.iter().filter(|unpack| unpack.progress == Progress::Running);
    let waiting = running.flat_map(Unpack::waiting).filter_map(|id| context.install(id));
    waiting.map(|install| Outcome::OnItsWay(install.into(), Stage::Unpack)).collect()
}

/// Attempts that failed alike become one finding.
fn failed<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut alike = BTreeMap::new();
    for unpack in &context.unpacks {
        // Events outlive a Job by an hour, and then matter only to whoever still waits.
        let is_history = unpack.is_only_events()
            && unpack.owners.subscriptions.is_empty()
            && !context.installs.is_empty();
        if is_history || unpack.progress == Progress::Complete {
            continue;
        }
        for failure in failure::all(context, unpack) {
            match alike.entry(failure.likeness()) {
                Entry::Vacant(entry) => _ = entry.insert(failure),
                Entry::Occupied(mut earlier) => earlier.get_mut().merge(failure),
            }
        }
    }
    alike.into_values().map(|failure| Cause::fault(failure.into_finding(context)).into()).collect()
}
