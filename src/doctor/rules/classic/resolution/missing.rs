//! What is asked for is not in its catalog, or the catalog is not there or not in sight.

use serde_json::json;

use super::{Meaning, last_update};
use crate::base::text::{listed, most_similar};
use crate::cluster::Lookup;
use crate::cluster::objects::{CatalogSource, Id, Offer, Reason, Subscription};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{self, Command, SUBSCRIPTION, Step, choice, comment, look};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::resolver_error::Missing;
use crate::doctor::rule::{Cause, Outcome};
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor as codes;

const ADD_CATALOG: &str = "Add a catalog that has it, in this namespace or the global one. Or \
    subscribe to a version that does not need it.";
pub const MOVE_DEPENDENCY: &str = "OLM moves an installed operator only along its own channel. \
    Change that, or subscribe to a version that does with the installed one:";
const RECONNECT: &str = "OLM keeps its copy of a catalog for up to 30 minutes, unless it has to \
    connect again. To make it read the catalog now:";
const PULL_AGAIN: &str = "If the catalog's image has been pushed again since, OLM does not know: \
    the CatalogSource has no updateStrategy. To make it pull:";
const RESTORE_PACKAGE: &str =
    "Change it back. For the other package, create a Subscription of its own:";
const INCLUDE_GLOBAL: &str = "Take the annotation exclude-global-namespace-resolution off the \
    OperatorGroup, or use a catalog of this namespace:";
const MOVE_CATALOG: &str =
    "Create the CatalogSource in one of those two, and point the Subscription at it:";

pub fn in_catalog<'s>(namespace: &Namespace, name: &str, missing: Missing) -> Option<Meaning<'s>> {
    let (context, id) = (namespace.context, namespace.id(name));
    let Some(install) = context.install(&id) else {
        let is_gone = context.cluster.subscriptions().get(&id).is_absent();
        return is_gone
            .then(|| Meaning::Outdated(format!("the Subscription {id}, which is gone"), None));
    };
    let subscription @ Subscription { package, catalog, .. } = install.subscription;
    let channel = subscription.channel.as_deref().unwrap_or_default();
    let offer = || context.offer(install);
    let source = context.cluster.catalogs().get(catalog).found();
    if let Some(source) = source
        && is_still_asked(subscription, &missing)
        && offer().is_some_and(|offer| has(offer, subscription))
    {
        return Some(stale_copy(namespace, subscription, source));
    }
    let edit = choice::edit(SUBSCRIPTION, &id);
    let show = choice::run(Command::on("describe", "packagemanifest", &namespace.id(package)));
    let patch = |spec| choice::patch(SUBSCRIPTION, &id, &json!({"spec": spec}));
    let (code, message, mut fix) = match missing {
        Missing::Catalog(named) if named == *catalog => {
            return empty_catalog(namespace, subscription);
        }
        Missing::Package(named) if named == package => {
            let mut message = format!(
                "asks for the package {}, which the catalog {catalog} does not have",
                showing_spaces(package)
            );
            let offers = context.offers(namespace.name, package, catalog);
            let mut fix = vec![
                comment("Find its name and its catalog, and correct the Subscription:"),
                look::get("packagemanifests", namespace.name),
                edit,
            ];
            if let Some(Offer { catalog: other, .. }) = offers.first() {
                message +=
                    &format!("; it is in {}", listed(offers.iter().map(|own| &own.catalog), 5));
                let source = json!({"source": other.name, "sourceNamespace": other.namespace});
                fix = vec![
                    comment("Point the Subscription at a catalog that has it:"),
                    patch(source),
                ];
            }
            (codes::NO_SUCH_PACKAGE, message, fix)
        }
        Missing::Channel(named) if named == channel => {
            let mut message = format!(
                "asks for the channel {}, which the package {package} does not have in {catalog}",
                showing_spaces(channel)
            );
            let (mut fix, mut similar) = (vec![comment("Choose one of its channels:")], None);
            if let Some(offer) = offer() {
                let channels = || offer.channels.iter().map(|channel| channel.name.as_str());
                message += &format!("; it has: {}", listed(channels(), 10));
                similar = most_similar(channel, channels());
            } else {
                fix.push(show);
            }
            fix.push(patch(json!({"channel": similar.unwrap_or("CHANNEL")})));
            (codes::NO_SUCH_CHANNEL, message, fix)
        }
        Missing::Version(named) if subscription.starting_csv.as_deref() == Some(named) => {
            let mut message = format!(
                "starts at {}, which the channel {channel} of {package} does not have in {catalog}",
                showing_spaces(named)
            );
            let listed_channel =
                offer().and_then(|own| own.channel(subscription.channel.as_deref()));
            if let Some(own) = listed_channel.filter(|own| !own.entries.is_empty()) {
                message += &format!("; it has: {}", listed(&own.entries, 10));
            }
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
    if source.is_some_and(|source| source.unpolled_image.is_some()) {
        fix.extend([comment(PULL_AGAIN), restart_pod(catalog)]);
    }
    if let Some(other) = namespace.installs.iter().map(Subscribed::id).find(|other| **other != id) {
        fix.push(comment("Or delete it, which lets the others of its namespace go on:"));
        fix.push(choice::delete(SUBSCRIPTION, &id));
        fix.extend(fix::then_wake([other]));
    }
    let message = format!("the Subscription {id} {message}");
    Some(Finding::new(code, Stage::Resolution, message, fix).waited_on_by([&id]).into())
}

fn showing_spaces(name: &str) -> String {
    if name.contains(char::is_whitespace) { format!("{name:?}") } else { name.to_owned() }
}

fn is_still_asked(subscription: &Subscription, missing: &Missing) -> bool {
    match *missing {
        Missing::Package(name) => name == subscription.package,
        Missing::Channel(name) => subscription.channel.as_deref() == Some(name),
        Missing::Version(name) => subscription.starting_csv.as_deref() == Some(name),
        Missing::Catalog(_) | Missing::Candidate => false,
    }
}

fn has(offer: &Offer, subscription: &Subscription) -> bool {
    let start = subscription.starting_csv.as_ref();
    let channel = offer.channel(subscription.channel.as_deref());
    channel
        .is_some_and(|own| start.is_none_or(|name| own.head == *name || own.entries.contains(name)))
}

fn restart_pod(catalog: &Id) -> Step {
    let selector = format!("olm.catalogSource={}", catalog.name);
    choice::run(Command::kubectl(&catalog.namespace, "delete pod -l").value(selector))
}

/// The package server lists what the resolver did not find.
fn stale_copy<'s>(
    namespace: &Namespace,
    subscription: &Subscription,
    catalog: &CatalogSource,
) -> Meaning<'s> {
    let (id, source) = (&subscription.id, &catalog.id);
    if catalog.connected > subscription.updated.max(namespace.woken()) {
        let change = format!("the catalog {source}, which has changed since");
        return Meaning::Outdated(change, catalog.connected);
    }
    let restart = if catalog.has_own_server {
        choice::restart(&namespace.context.olm.deployment(CATALOG_OPERATOR, &source.namespace))
    } else {
        restart_pod(source)
    };
    let message = format!(
        "the resolver does not find what the Subscription {id} asks for in {source}, though the \
         package server lists it there: one of them has a stale cache of the catalog"
    );
    let fix = choice::offer(namespace.then_wake([comment(RECONNECT), restart]));
    let mut finding = Finding::new(codes::CATALOG_STALE, Stage::Resolution, message, fix);
    finding.facts.catalog = Some(source.clone());
    finding.waited_on_by([id]).may_pass(true).into()
}

fn empty_catalog<'s>(namespace: &Namespace, subscription: &Subscription) -> Option<Meaning<'s>> {
    if let Some(finding) = absent_catalog(namespace, subscription) {
        return Some(finding.waited_on_by([&subscription.id]).into());
    }
    let catalog = namespace.context.cluster.catalogs().get(&subscription.catalog).found()?;
    let change = format!("the catalog {}, which was absent or empty and is ready now", catalog.id);
    catalog.is_ready().then_some(Meaning::Outdated(change, catalog.connected))
}

pub fn other_package<'s>(_: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let (csv, asked) = (install.csv?, &install.subscription.package);
    let package = csv.properties.package.as_ref().filter(|package| *package != asked)?;
    let (id, name) = (install.id(), &csv.id.name);
    let message = format!(
        "the Subscription {id} asks for the package {asked}, but holds the CSV {name} of \
         {package}, and OLM installs neither that package nor an upgrade of this"
    );
    let restore = choice::patch(SUBSCRIPTION, id, &json!({"spec": {"name": package}}));
    let fix = [comment(RESTORE_PACKAGE), restore];
    let finding = Finding::new(codes::RESOLUTION_FAILED, Stage::Resolution, message, fix);
    Some(Cause::explaining([install], finding).into())
}

pub fn dependency<'s>(namespace: &Namespace, bundle: &str, need: &str) -> Meaning<'s> {
    let package = need.strip_prefix("with package: ").and_then(|rest| rest.split(' ').next());
    let mut subscriptions = namespace.installs.iter().map(|install| install.subscription);
    let holder = subscriptions.find(|own| Some(own.package.as_str()) == package);
    let (why, fix) = match holder {
        Some(own) => {
            let version = own.target().map_or_else(String::new, |csv| format!(" at {csv}"));
            let channel = own.channel.as_deref().unwrap_or("the default");
            let why =
                format!("the Subscription {} holds it{version}, in channel {channel}", own.id);
            (why, vec![comment(MOVE_DEPENDENCY), choice::edit(SUBSCRIPTION, &own.id)])
        }
        None => {
            let why = format!("no catalog that {} can see offers one that fits", namespace.name);
            (why, vec![comment(ADD_CATALOG)])
        }
    };
    let message = format!("{bundle} depends on an operator {need}, and {why}");
    let fix = namespace.then_wake(fix);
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
        let is_global = context.olm.global_namespace().is_none_or(|global| global == id.namespace);
        id.namespace == name || (is_global && !is_excluded)
    };
    let is_called_missing = context.olm.global_namespace().is_none()
        && called_missing(subscription).is_some()
        && wanted.namespace != name;
    let catalogs = context.cluster.catalogs();
    let ids = catalogs.seen().map(|catalog| &catalog.id);
    let others: Vec<_> = ids.filter(|id| is_visible(id) && *id != wanted).collect();
    let is_absent = match catalogs.get(wanted) {
        Lookup::Found(_) => false,
        Lookup::Absent => true,
        // OLM says the same of one that is out of sight.
        Lookup::Unseen(_) => called_missing(subscription).is_some() && is_visible(wanted),
    };

    let (code, message, advice) = if is_absent {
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
        let global = context.olm.global_namespace().unwrap_or("OLM's global namespace");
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
            choice::patch(SUBSCRIPTION, &subscription.id, &change)
        }
        None => choice::edit(SUBSCRIPTION, &subscription.id),
    };
    let fix = [comment(advice), command];
    let mut finding = Finding::new(code, Stage::Catalog, message, fix);
    finding.facts.catalog = Some(wanted.clone());
    Some(finding)
}
