//! The catalogs do not have what is asked for.

use serde_json::json;

use super::{Outcome, last_update};
use crate::base::text::{listed, most_similar};
use crate::cluster::objects::Subscription;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, choice, remark};
use crate::doctor::stages::catalog;
use crate::doctor::stages::complaint::Lack;
use crate::doctor::stages::namespace::Namespace;
use crate::report::codes::doctor as codes;

pub fn of_subscription<'s>(namespace: &Namespace, name: &str, lack: Lack) -> Outcome<'s> {
    let (context, id) = (namespace.context, namespace.id(name));
    let Some(subscription) = context.snapshot.subscriptions.get(&id) else {
        return Outcome::Outdated(format!("the Subscription {id}, which is gone"), None);
    };
    let Subscription { package, catalog, .. } = subscription;
    let channel = subscription.channel.as_deref().unwrap_or_default();
    let kubectl = context.kubectl;
    let edit = choice(kubectl.run_on(&format!("edit {SUBSCRIPTION}"), &id));
    let show = choice(kubectl.run_in(&id.namespace, "describe packagemanifest", &[package]));
    let (code, message, mut fix) = match lack {
        Lack::Catalog(named) if named == *catalog => return empty_catalog(namespace, subscription),
        Lack::Package(named) if named == package => {
            let list = choice(kubectl.run_in(&id.namespace, "get packagemanifests", &[]));
            let message = format!(
                "asks for the package {package}, which the catalog {catalog} does not have"
            );
            (
                codes::NO_SUCH_PACKAGE,
                message,
                vec![
                    remark("Find its name and its catalog, and correct the Subscription:"),
                    list,
                    edit,
                ],
            )
        }
        Lack::Channel(named) if named == channel => {
            let known = context
                .snapshot
                .packages
                .get(&namespace.id(package))
                .filter(|it| it.catalog == catalog.name);
            let channels = || known.into_iter().flat_map(|it| &it.channels).map(|it| it.0.as_str());
            let mut message = format!(
                "asks for the channel {channel}, which the package {package} does not have in {catalog}"
            );
            message.extend(known.map(|_| format!("; it has: {}", listed(channels(), 10))));
            let change = json!({"spec": {"channel": most_similar(channel, channels()).unwrap_or("CHANNEL")}});
            let patch = choice(kubectl.patch(SUBSCRIPTION, &id, &change));
            (
                codes::NO_SUCH_CHANNEL,
                message,
                vec![remark("Choose one of its channels:"), show, patch],
            )
        }
        Lack::Version(named) if subscription.starting_csv.as_deref() == Some(named) => {
            let message = format!(
                "starts at {named}, which the channel {channel} of {package} does not have in {catalog}"
            );
            let patch =
                choice(kubectl.patch(SUBSCRIPTION, &id, &json!({"spec": {"startingCSV": null}})));
            let advice =
                remark("Name a version that it has, or drop startingCSV to take the newest:");
            (codes::NO_SUCH_VERSION, message, vec![advice, show, patch])
        }
        Lack::Candidate => {
            let message =
                format!("matches nothing in {catalog}: check its package, channel and startingCSV");
            (
                codes::NO_SUCH_PACKAGE,
                message,
                vec![remark("See what the catalog has, and correct the Subscription:"), show, edit],
            )
        }
        _ => {
            return Outcome::Outdated(
                format!("the Subscription {id}, which has been changed since"),
                last_update(namespace),
            );
        }
    };
    if namespace.installs.len() > 1 {
        fix.push(remark("Or delete it, which lets the others of its namespace go on:"));
        fix.push(choice(kubectl.run_on(&format!("delete {SUBSCRIPTION}"), &id)));
        let other = namespace.installs.iter().map(|it| it.id()).find(|other| **other != id);
        fix.extend(kubectl.then_wake(other));
    }
    let message = format!("the Subscription {id} {message}");
    Finding::new(code, Stage::Resolution, message, fix).waited_on_by([&id]).into()
}

fn empty_catalog<'s>(namespace: &Namespace, subscription: &Subscription) -> Outcome<'s> {
    let id = &subscription.catalog;
    match (catalog::absent(namespace, subscription), namespace.context.snapshot.catalogs.get(id)) {
        (Some(finding), _) => finding.waited_on_by([&subscription.id]).into(),
        (None, Some(catalog)) if catalog.is_ready() => Outcome::Outdated(
            format!("the catalog {id}, which was absent or empty and is ready now"),
            catalog.connected,
        ),
        _ => Outcome::Nothing,
    }
}

pub fn of_dependency(namespace: &Namespace, bundle: &str, need: &str) -> Finding {
    let advice = [
        remark(
            "Add a catalog that has it, in this namespace or the global one. If a Subscription here holds it",
        ),
        remark("at another version, change that. Or subscribe to a version that does not need it."),
    ];
    let message = format!(
        "{bundle} depends on an operator {need}, and no catalog that {} can see offers one that fits",
        namespace.name
    );
    Finding::new(
        codes::DEPENDENCY_MISSING,
        Stage::Resolution,
        message,
        [advice.into(), namespace.then_wake()].concat(),
    )
}
