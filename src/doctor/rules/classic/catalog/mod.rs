//! A catalog that does not serve. OLM reads every catalog that a namespace can see, so one dead
//! global catalog stops all installs, whichever catalog they are from.

mod connection;

use std::collections::BTreeMap;

use super::resolver_error::ResolverError;
use crate::cluster::Kind;
use crate::cluster::objects::{Id, Pod, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::install::Subscribed;
use crate::doctor::rule::{Cause, Judge, Outcome, Precedence, Rule};
use crate::doctor::rules::pod::{self, Owner};
use crate::report::codes::doctor as codes;

pub const NOT_SERVING: Rule = Rule {
    reads: &[Kind::CatalogSource, Kind::Pod, Kind::Event, Kind::Node, Kind::NetworkPolicy],
    judge: Judge::Cluster(judge),
    precedence: Precedence::Catalog,
    yields_to: &[],
};

/// What was seen around one catalog.
#[derive(Default)]
struct Catalog<'s> {
    pods: Vec<&'s Pod>,
    /// The chosen installs that are from it, and have no plan yet or are installed.
    users: Vec<&'s Subscribed<'s>>,
    /// The Subscriptions whose resolution failed on it, with OLM's message.
    blocked: Vec<(&'s Id, &'s Reason)>,
}

fn judge<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for (id, catalog) in catalogs(context) {
        let is_chosen = context.coverage.choice.has_namespace(&id.namespace)
            || !catalog.users.is_empty()
            || !catalog.blocked.is_empty();
        if is_chosen && let Some(finding) = finding(context, &id, &catalog) {
            outcomes.push(Cause::fault(finding).into());
        }
    }
    outcomes
}

fn catalogs<'s>(context: &'s Context) -> BTreeMap<Id, Catalog<'s>> {
    let mut catalogs: BTreeMap<_, _> =
        context.objects.catalogs.keys().map(|id| (id.clone(), Catalog::default())).collect();
    for pod in context.objects.pods.values().filter(|pod| !pod.is_deleted && !pod.has_ended()) {
        if let Some(id) = pod.catalog() {
            catalogs.entry(id).or_default().pods.push(pod);
        }
    }
    for install in context.installs_of_chosen_namespaces() {
        if let Some(reason) = install.subscription.condition("ResolutionFailed")
            && let ResolverError::Catalogs(named) = ResolverError::parse(&reason.message)
        {
            for id in named {
                catalogs.entry(id).or_default().blocked.push((install.id(), reason));
            }
        }
    }
    for install in context.installs_of_chosen_namespaces() {
        if let Some(catalog) = catalogs.get_mut(&install.subscription.catalog)
            && (install.is_installed() || install.is_at(Stage::Resolution))
        {
            catalog.users.push(install);
        }
    }
    catalogs
}

fn finding(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    let finding =
        failed_pod(context, id, catalog).or_else(|| connection::finding(context, id, catalog))?;
    let mut finding = finding.waited_on_by(catalog.users.iter().map(|user| user.id()));
    for &(blocked, _) in &catalog.blocked {
        if !finding.facts.subscriptions.contains(blocked) {
            finding.facts.held_up.insert(blocked.clone());
        }
    }
    finding.facts.catalog = Some(id.clone());
    Some(finding)
}

fn failed_pod(context: &Context, id: &Id, catalog: &Catalog) -> Option<Finding> {
    // While a catalog is updated, its old pod serves.
    if catalog.pods.iter().any(|pod| pod.is_ready) {
        return None;
    }
    Some(not_served(id, pod::finding(context, Owner::Catalog(&id.name), &catalog.pods)?))
}

fn not_served(catalog: &Id, about_pod: Finding) -> Finding {
    let message = format!("the catalog {catalog} is not served: {}", about_pod.message);
    Finding { code: codes::CATALOG_POD_FAILED, message, ..about_pod }
}
