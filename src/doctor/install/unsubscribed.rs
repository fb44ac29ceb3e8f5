//! A CSV that no Subscription which was seen accounts for.

use std::collections::BTreeSet;

use super::{Standing, Subscribed};
use crate::cluster::objects::{Id, InstalledCsv, Subscription};
use crate::cluster::{Gap, Snapshot};

pub struct Unsubscribed<'s> {
    pub csv: &'s InstalledCsv,
    pub standing: Standing,
}

impl<'s> Unsubscribed<'s> {
    pub fn all(cluster: &'s Snapshot, subscribed: &[Subscribed<'s>]) -> Vec<Self> {
        let mut claimed = BTreeSet::new();
        for install in subscribed {
            let Subscription { id, current_csv, installed_csv, .. } = install.subscription;
            let planned = install.plan.iter().filter(|plan| !plan.is_complete());
            let names = current_csv.iter().chain(installed_csv);
            let names = names.chain(planned.flat_map(|plan| &plan.csvs));
            claimed.extend(names.map(|name| Id::new(&id.namespace, name)));
        }
        for csv in cluster.csvs().seen() {
            claimed.extend(csv.replaces().map(|name| Id::new(&csv.id.namespace, name)));
        }
        let mut installs = Vec::new();
        for csv in cluster.csvs().seen().filter(|csv| !claimed.contains(&csv.id)) {
            let standing = match unseen_subscriptions(cluster, &csv.id.namespace) {
                Some(gap) => Standing::Unseen(gap),
                None => Standing::of_csv(cluster, csv),
            };
            installs.push(Self { csv, standing });
        }
        installs
    }
}

/// A dump with no Subscription may be of a cluster that has none. But a plan is deleted with the
/// Subscriptions that own it, so one that is there proves that they are too.
pub fn unseen_subscriptions(cluster: &Snapshot, namespace: &str) -> Option<Gap> {
    let gap = cluster.subscriptions().gap(namespace)?;
    let has_owned_plan = cluster.plans().seen_in(namespace).any(|plan| !plan.owners.is_empty());
    let has_none = cluster.subscriptions().seen_in(namespace).next().is_none();
    let is_doubtful = cluster.coverage.is_live() || !cluster.coverage.failures.is_empty();
    (has_none && (has_owned_plan || is_doubtful)).then_some(gap)
}
