//! What is asked for is not in its catalog, or the catalog is not there or not in sight.

use serde_json::json;

use super::{Meaning, last_update};
use crate::base::text::{listed, most_similar};
use crate::cluster::objects::{Id, Reason, Subscription};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, comment, commented_out};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rules::classic::resolver_error::Missing;
use crate::report::codes::doctor as codes;

const ADD_CATALOG: [&str; 2] = [
    "Add a catalog that has it, in this namespace or the global one. If a Subscription here holds \
     it",
    "at another version, change that. Or subscribe to a version that does not need it.",
];
const INCLUDE_GLOBAL: &str = "Take the annotation exclude-global-namespace-resolution off the \
    OperatorGroup, or use a catalog of this namespace:";
const MOVE_CATALOG: &str =
    "Create the CatalogSource in one of those two, and point the Subscription at it:";

pub fn in_catalog<'s>(namespace: &Namespace, name: &str, missing: Missing) -> Option<Meaning<'s>> {
    let (context, kubectl, id) = (namespace.context, namespace.kubectl, namespace.id(name));
    let Some(subscription) = context.objects.subscriptions.get(&id) else {
        return Some(Meaning::Outdated(format!("the Subscription {id}, which is gone"), None));
    };
    let Subscription { package, catalog, .. } = subscription;
    let channel = subscription.channel.as_deref().unwrap_or_default();
    let edit = commented_out(kubectl.run_on(&format!("edit {SUBSCRIPTION}"), &id));
    let show = commented_out(kubectl.run_in(&id.namespace, "describe packagemanifest", &[package]));
    let patch = |spec| commented_out(kubectl.patch(SUBSCRIPTION, &id, &json!({"spec": spec})));
    let (code, message, mut fix) = match missing {
        Missing::Catalog(named) if named == *catalog => {
            return empty_catalog(namespace, subscription);
        }
        Missing::Package(named) if named == package => {
            let message = format!(
                "asks for the package {package}, which the catalog {catalog} does not have"
            );
            let advice = comment("Find its name and its catalog, and correct the Subscription:");
            let list = commented_out(kubectl.run_in(&id.namespace, "get packagemanifests", &[]));
            (codes::NO_SUCH_PACKAGE, message, vec![advice, list, edit])
        }
        Missing::Channel(named) if named == channel => {
            let mut message = format!(
                "asks for the channel {channel}, which the package {package} does not have in \
                 {catalog}"
            );
            let mut similar = None;
            let manifest = context.objects.packages.get(&namespace.id(package));
            if let Some(manifest) = manifest.filter(|manifest| manifest.catalog == catalog.name) {
                let channels = || manifest.channels.iter().map(|channel| channel.name.as_str());
                message += &format!("; it has: {}", listed(channels(), 10));
                similar = most_similar(channel, channels());
            }
            let patch = patch(json!({"channel": similar.unwrap_or("CHANNEL")}));
            let advice = comment("Choose one of its channels:");
            (codes::NO_SUCH_CHANNEL, message, vec![advice, show, patch])
        }
        Missing::Version(named) if subscription.starting_csv.as_deref() == Some(named) => {
            let message = format!(
                "starts at {named}, which the channel {channel} of {package} does not have in \
                 {catalog}"
            );
            let advice =
                comment("Name a version that it has, or drop startingCSV to take the newest:");
            let patch = patch(json!({"startingCSV": null}));
            (codes::NO_SUCH_VERSION, message, vec![advice, show, patch])
        }
        Missing::Candidate => {
            let message =
                format!("matches nothing in {catalog}: check its package, channel and startingCSV");
            let advice = comment("See what the catalog has, and correct the Subscription:");
            (codes::NO_SUCH_PACKAGE, message, vec![advice, show, edit])
        }
        _ => {
            let change = format!("the Subscription {id}, which has been changed since");
            return Some(Meaning::Outdated(change, last_update(namespace)));
        }
    };
    if let Some(other) = namespace.installs.iter().map(Subscribed::id).find(|other| **other != id) {
        fix.push(comment("Or delete it, which lets the others of its namespace go on:"));
        fix.push(commented_out(kubectl.run_on(&format!("delete {SUBSCRIPTION}"), &id)));
        fix.extend(kubectl.then_wake([other]));
    }
    let message = format!("the Subscription {id} {message}");
    Some(Finding::new(code, Stage::Resolution, message, fix).waited_on_by([&id]).into())
}

fn empty_catalog<'s>(namespace: &Namespace, subscription: &Subscription) -> Option<Meaning<'s>> {
    if let Some(finding) = absent_catalog(namespace, subscription) {
        return Some(finding.waited_on_by([&subscription.id]).into());
    }
    let catalog = namespace.context.objects.catalogs.get(&subscription.catalog)?;
    let change = format!("the catalog {}, which was absent or empty and is ready now", catalog.id);
    catalog.is_ready().then_some(Meaning::Outdated(change, catalog.connected))
}

pub fn dependency<'s>(namespace: &Namespace, bundle: &str, need: &str) -> Meaning<'s> {
    let message = format!(
        "{bundle} depends on an operator {need}, and no catalog that {} can see offers one that \
         fits",
        namespace.name
    );
    let fix = namespace.then_wake(ADD_CATALOG.map(comment));
    Finding::new(codes::DEPENDENCY_MISSING, Stage::Resolution, message, fix).into()
}

/// OLM calls a catalog missing when it is not among those that the namespace can see.
pub fn called_missing(subscription: &Subscription) -> Option<&Reason> {
    let condition = subscription.condition("CatalogSourcesUnhealthy");
    condition.filter(|reason| reason.mentions(&[" missing", "at least one catalogsource"]))
}

/// For a Subscription in whose catalog OLM found nothing. `None` if that is there and in sight.
pub fn absent_catalog(namespace: &Namespace, subscription: &Subscription) -> Option<Finding> {
    let (context, name, wanted) = (namespace.context, namespace.name, &subscription.catalog);
    let is_excluded = namespace.groups().iter().any(|group| group.excludes_global_catalogs);
    let is_visible = |id: &Id| {
        let is_global = context.global_namespace.is_none_or(|global| global == id.namespace);
        id.namespace == name || (is_global && !is_excluded)
    };
    let is_called_missing = context.global_namespace.is_none()
        && called_missing(subscription).is_some()
        && wanted.namespace != name;
    let catalogs = &context.objects.catalogs;
    let others: Vec<_> = catalogs.keys().filter(|id| is_visible(id) && *id != wanted).collect();

    let (code, message, advice) = if !catalogs.contains_key(wanted) {
        let mut message = format!("the CatalogSource {wanted} does not exist");
        if !others.is_empty() {
            message += &format!("; there are: {}", listed(&others, 5));
        }
        (codes::CATALOG_MISSING, message, "Create it, or point the Subscription at another:")
    } else if is_excluded && !is_visible(wanted) {
        let message = format!(
            "the catalog {wanted} cannot be seen from {name}, whose OperatorGroup excludes the \
             global catalogs"
        );
        (codes::CATALOG_INVISIBLE, message, INCLUDE_GLOBAL)
    } else if !is_visible(wanted) || is_called_missing {
        let global = context.global_namespace.unwrap_or("OLM's global namespace");
        let message = format!(
            "the catalog {wanted} cannot be seen from {name}: a catalog serves only its own \
             namespace, unless it is in {global}"
        );
        (codes::CATALOG_INVISIBLE, message, MOVE_CATALOG)
    } else {
        return None;
    };
    let similar = most_similar(&wanted.name, others.iter().map(|id| id.name.as_str()));
    let command = match others.iter().find(|id| Some(id.name.as_str()) == similar) {
        Some(id) => {
            let change = json!({"spec": {"source": id.name, "sourceNamespace": id.namespace}});
            context.kubectl.patch(SUBSCRIPTION, &subscription.id, &change)
        }
        None => context.kubectl.run_on(&format!("edit {SUBSCRIPTION}"), &subscription.id),
    };
    let fix = [comment(advice), commented_out(command)];
    let mut finding = Finding::new(code, Stage::Catalog, message, fix);
    finding.facts.catalog = Some(wanted.clone());
    Some(finding)
}
