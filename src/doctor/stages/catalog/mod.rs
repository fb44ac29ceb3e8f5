//! A catalog that does not serve. OLM reads every catalog that a namespace can see, so one dead
//! global catalog stops all installs, whichever catalog they are from.

mod absent;
mod connection;

use std::collections::{BTreeMap, BTreeSet};

pub use absent::finding as absent;

use super::complaint::{self, Complaint};
use super::namespace::Namespace;
use crate::cluster::objects::{Id, Pod, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::install::Install;
use crate::doctor::pod::{self, Owner};
use crate::report::codes::doctor as codes;

/// What was seen around one catalog.
#[derive(Default)]
struct Catalog<'s> {
    pods: Vec<&'s Pod>,
    /// The chosen installs that are from it, and have no plan yet or are installed.
    users: Vec<&'s Install<'s>>,
    /// Those whose resolution failed on it, with OLM's words.
    blocked: Vec<(&'s Install<'s>, &'s Reason)>,
}

pub fn findings<'s>(context: &'s Context, namespaces: &[Namespace<'s>]) -> Vec<Finding> {
    let snapshot = context.snapshot;
    let mut catalogs: BTreeMap<_, _> =
        snapshot.catalogs.keys().map(|id| (id.clone(), Catalog::default())).collect();
    for pod in snapshot.pods.values().filter(|pod| !pod.is_deleted && !pod.has_ended()) {
        if let Some(id) = pod.catalog() {
            catalogs.entry(id).or_default().pods.push(pod);
        }
    }
    for install in namespaces.iter().flat_map(|it| it.installs) {
        if let Some(words) = install.subscription.condition("ResolutionFailed")
            && let Complaint::Catalogs(named) = complaint::read(&words.message)
        {
            named
                .into_iter()
                .for_each(|id| catalogs.entry(id).or_default().blocked.push((install, words)));
        }
    }
    for install in namespaces.iter().flat_map(|it| it.installs) {
        if let Some(catalog) = catalogs.get_mut(&install.subscription.catalog)
            && install.stage.is_none_or(|stage| stage == Stage::Resolution)
        {
            catalog.users.push(install);
        }
    }
    let is_chosen = |(id, catalog): &(&Id, &Catalog)| {
        snapshot.coverage.choice.has_namespace(&id.namespace)
            || !catalog.users.is_empty()
            || !catalog.blocked.is_empty()
    };
    catalogs
        .iter()
        .filter(is_chosen)
        .filter_map(|(id, catalog)| finding(context, id, catalog))
        .collect()
}

fn finding(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let mut finding =
        of_pods(context, id, catalog).or_else(|| connection::finding(context, id, catalog))?;
    let users: BTreeSet<_> = catalog.users.iter().map(|it| it.id().clone()).collect();
    let blocked = catalog.blocked.iter().map(|(install, _)| install.id());
    finding.facts.held_up = blocked.filter(|id| !users.contains(id)).cloned().collect();
    finding.facts.subscriptions = users;
    finding.facts.catalog = Some(id.clone());
    Some(finding)
}

fn of_pods(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    // While a catalog is updated, its old pod serves.
    if catalog.pods.iter().any(|pod| pod.is_ready) {
        return None;
    }
    let mut finding =
        pod::finding(context, Owner::Catalog(&id.name), Stage::Catalog, &catalog.pods)?;
    finding.code = codes::CATALOG_POD_FAILED;
    finding.message = format!("the catalog {id} is not served: {}", finding.message);
    Some(finding)
}
