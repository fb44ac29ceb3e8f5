//! Finds the installs that are stuck, and why.
//!
//! A [`Snapshot`] is filled from a cluster or a dump, and its objects are grouped into one
//! `Unpack` a bundle. Each try at unpacking is an `Attempt` with clues, in which the `rules` look
//! for a cause. Attempts with one cause become one finding.

mod attempt;
mod catalog;
mod clue;
mod csv;
mod groups;
mod install;
mod kubectl;
mod live;
mod live_logs;
mod objects;
mod present;
mod retry;
mod rules;
mod saved;
mod snapshot;
mod subscription;
mod summary;
mod table;
mod trouble;
mod unpack;

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json};

pub use kubectl::Kubectl;
pub use live::Scope;
pub use snapshot::Snapshot;

use crate::finding::Finding;
use attempt::Attempt;
use objects::Id;
use rules::Case;
use unpack::{Progress, Unpack};

pub struct Diagnosis {
    pub findings: Vec<Finding>,
    /// What was examined and what could not be, for people.
    pub summary: Vec<String>,
    /// The same for programs.
    pub fields: Map<String, Json>,
}

/// With a `namespace`, only what is in it or is waited on from it.
pub fn diagnose(snapshot: &Snapshot, namespace: Option<&str>, kubectl: &Kubectl) -> Diagnosis {
    let is_chosen = |id: &Id| namespace.is_none_or(|name| name == id.namespace);
    let unpacks = Unpack::all(snapshot, namespace);
    let troubles = trouble::find(&unpacks, snapshot, kubectl);

    let mut findings: Vec<_> =
        troubles.iter().map(|trouble| present::finding(trouble, snapshot, kubectl)).collect();
    let subscriptions: Vec<_> =
        snapshot.subscriptions.values().filter(|it| is_chosen(&it.id)).collect();
    findings.extend(subscription::findings(&subscriptions, &unpacks, snapshot, kubectl));
    let is_used =
        |catalog: &Id| is_chosen(catalog) || subscriptions.iter().any(|it| it.catalog == *catalog);
    findings.extend(catalog::findings(snapshot, &is_used, kubectl));
    let csvs = snapshot.failed_csvs.values().filter(|csv| is_chosen(&csv.id));
    findings.extend(csvs.map(|csv| csv::finding(csv, snapshot, kubectl)));

    Diagnosis {
        summary: summary::lines(snapshot, &unpacks, namespace),
        fields: summary::fields(snapshot, &unpacks),
        findings,
    }
}

/// Where a bundle is not yet unpacked, a Subscription waits or a catalog is ill.
fn troubled_namespaces(snapshot: &Snapshot) -> Vec<String> {
    let unpacks = Unpack::all(snapshot, None);
    let unfinished = unpacks.iter().filter(|it| it.progress != Progress::Unpacked);
    let awaited = snapshot.subscriptions.values().filter(|it| it.is_waiting);
    let namespaces = (unfinished.map(|it| it.namespace))
        .chain(awaited.map(|it| it.catalog.namespace.as_str()))
        .chain(catalog::ill_pods(snapshot).map(|(_, pod)| pod.id.namespace.as_str()));
    namespaces.map(str::to_owned).collect()
}

/// The pods whose logs are worth reading: of those that ended alike for no known cause, one.
fn unexplained_pods(snapshot: &Snapshot, namespace: Option<&str>) -> Vec<Id> {
    let kubectl = &Kubectl::default();
    let mut pods = Vec::new();
    for unpack in &Unpack::all(snapshot, namespace) {
        let mut seen = BTreeSet::new();
        for attempt in &Attempt::all(unpack, snapshot) {
            if let Some((pod, ending)) = attempt.pod.zip(attempt.ending())
                && (Case { snapshot, unpack, attempt, kubectl }).stated_cause().is_none()
                && seen.insert(format!("{ending:?} {:?}", attempt.node))
            {
                pods.push(Id::new(unpack.namespace, pod));
            }
        }
    }
    pods.extend(catalog::ill_pods(snapshot).map(|(_, pod)| pod.id.clone()));
    pods
}
