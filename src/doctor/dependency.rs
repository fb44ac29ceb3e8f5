//! Why an operator that nobody subscribed to is there: who needs it, and why from that catalog.

use std::collections::BTreeSet;

use super::context::Context;
use super::finding::Facts;
use super::install::Subscribed;
use crate::base::text::listed;
use crate::cluster::objects::{Id, InstallPlan, Properties};

/// Of one finding. A dead catalog may stop hundreds.
const MAX_DEPENDENCIES: usize = 5;

/// A bundle that is installed or planned in a namespace.
struct Bundle<'s> {
    csv: &'s str,
    properties: &'s Properties,
    catalog: Option<&'s Id>,
}

/// A sentence for each dependency that a finding is about.
pub fn origins(context: &Context, facts: &Facts) -> BTreeSet<String> {
    let mut sentences = BTreeSet::new();
    let installs = facts.subscriptions.iter().filter_map(|id| context.install(id));
    for install in installs.filter(|own| own.subscription.generated_by.is_some()) {
        if sentences.len() < MAX_DEPENDENCIES {
            sentences.insert(of_subscription(context, install));
        }
    }
    // Its Subscription is made by a step of the plan, which may not have got that far.
    let plan = facts.install_plan.as_ref().and_then(|id| context.cluster.plans().get(id).found());
    if let Some(plan) = plan.filter(|_| sentences.is_empty()) {
        let steps = plan.steps.iter().filter(|step| step.kind == "Subscription");
        for step in steps.take(MAX_DEPENDENCIES) {
            let bundles = bundles(context, &plan.id.namespace, Some(plan));
            sentences.insert(origin(context, &plan.id.namespace, &step.csv, &bundles));
        }
    }
    sentences
}

fn of_subscription(context: &Context, install: &Subscribed) -> String {
    let (subscription, namespace) = (install.subscription, &install.id().namespace);
    let csv = subscription.target().or(subscription.starting_csv.as_deref());
    let bundles = bundles(context, namespace, install.plan.as_deref());
    origin(context, namespace, csv.unwrap_or(&subscription.package), &bundles)
}

fn bundles<'a>(
    context: &'a Context,
    namespace: &str,
    plan: Option<&'a InstallPlan>,
) -> Vec<Bundle<'a>> {
    let mut bundles = Vec::new();
    for planned in plan.iter().flat_map(|plan| &plan.bundles) {
        let (csv, properties) = (&planned.csv, &planned.properties);
        bundles.push(Bundle { csv, properties, catalog: Some(&planned.catalog) });
    }
    let installs = context.installs_in(namespace);
    for csv in context.cluster.csvs().seen_in(namespace) {
        if bundles.iter().all(|bundle| bundle.csv != csv.id.name) {
            let own = installs.iter().find(|own| own.subscription.target() == Some(&csv.id.name));
            let catalog = own.map(|install| &install.subscription.catalog);
            bundles.push(Bundle { csv: &csv.id.name, properties: &csv.properties, catalog });
        }
    }
    bundles
}

fn origin(context: &Context, namespace: &str, csv: &str, bundles: &[Bundle]) -> String {
    let own = bundles.iter().find(|bundle| bundle.csv == csv);
    let needs_it =
        |other: &&Bundle| own.is_some_and(|own| other.properties.requires(own.properties));
    let dependents: Vec<_> = bundles.iter().filter(needs_it).collect();
    let mut sentence = format!("OLM added {csv} as a dependency");
    if !dependents.is_empty() {
        sentence += &format!(" of {}", listed(dependents.iter().map(|bundle| bundle.csv), 3));
    }
    let Some((own, catalog)) = own.and_then(|own| Some((own, own.catalog?))) else {
        return sentence;
    };
    sentence += &format!(", from the catalog {catalog}");
    // The resolver tries the dependent's catalog first, and then the others by priority.
    if dependents.iter().any(|dependent| dependent.catalog == Some(catalog)) {
        return sentence;
    }
    let priority = |id: &Id| Some(context.cluster.catalogs().get(id).found()?.priority);
    if let Some(priority) = priority(catalog) {
        sentence += &format!(", whose priority is {priority}");
    }
    let package = own.properties.package.as_deref().unwrap_or_default();
    let offers = context.offers(namespace, package, catalog).iter();
    let rivals = offers.filter(|offer| !offer.is_from(catalog)).filter_map(|offer| {
        Some(format!("{} (priority {})", offer.catalog, priority(&offer.catalog)?))
    });
    match listed(rivals, 3).as_str() {
        "" => sentence,
        rivals => format!("{sentence}; it is also in {rivals}"),
    }
}
