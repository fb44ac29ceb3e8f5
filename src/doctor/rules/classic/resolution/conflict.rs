//! Two bundles cannot be in one namespace: they are of one package, or provide one API.

use std::collections::BTreeMap;

use serde_json::json;

use super::missing::MOVE_DEPENDENCY;
use super::{Meaning, TIME_TO_NOTICE};
use crate::base::text::listed;
use crate::cluster::objects::Subscription;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV, Change, SUBSCRIPTION, Step, choice, comment};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::resolver_error::{Conflict, Shared};
use crate::report::codes::doctor as codes;

const CHOOSE: &str =
    "Choose which to keep. Remove the other and its CSV, or install it in a namespace of its own:";
const DELETE_CSV: &str =
    "Delete the CSV. Its operator stops until OLM has reinstalled it; its CRDs and resources stay:";

pub fn meaning<'s>(namespace: &Namespace<'s>, conflict: &Conflict) -> Option<Meaning<'s>> {
    let Conflict { shared, bundles, unreferenced, .. } = conflict;
    if let Some(finding) = held_dependency(namespace, conflict) {
        return Some(finding.into());
    }
    let mut fix = vec![comment(CHOOSE)];
    let mut parties = Vec::new();
    if let Some(name) = unreferenced.iter().find(|name| bundles.contains(name)) {
        // The rules for CSVs tell what holds it.
        if namespace.csv(name).found().is_some_and(|csv| csv.deletion.is_some()) {
            return None;
        }
        // Another operator's CSV is not for us to remove.
        if let Some(install) = claimant(namespace.installs, shared, name) {
            return unreferenced_csv(namespace, install, name);
        }
        parties.push(format!("the CSV {name}, which has no Subscription"));
        fix.push(choice::delete(CSV, &namespace.id(name)));
    }
    for install in namespace.installs {
        let package = &install.subscription.package;
        let is_own = |bundle: &&str| bundle.split('.').next() == Some(package);
        if *shared == Shared::Package(package) || bundles.iter().any(is_own) {
            parties.push(format!("the Subscription {}", install.id().name));
            fix.push(choice::delete(SUBSCRIPTION, install.id()));
            // One of two Subscriptions to a package leaves its CSV to the other.
            if matches!(shared, Shared::Api(_)) {
                fix.extend(install.csv.map(|csv| choice::delete(CSV, &csv.id)));
            }
        }
    }
    let shared = match shared {
        Shared::Package(name) => format!("are versions of the one package {name}"),
        Shared::Api(name) => format!("each provide the API {name}"),
    };
    let message =
        format!("{} cannot be together in {}: they {shared}", listed(bundles, 5), namespace.name);
    let fix = namespace.then_wake(fix);
    let mut finding = Finding::new(codes::PROVIDER_CONFLICT, Stage::Resolution, message, fix);
    if !parties.is_empty() {
        finding.facts.related.push(format!("they come with {}", listed(parties, 5)));
    }
    Some(finding.into())
}

/// One operator needs a version of another that its Subscription does not lead to.
fn held_dependency(namespace: &Namespace, conflict: &Conflict) -> Option<Finding> {
    let (Shared::Package(package), Some(need)) = (&conflict.shared, &conflict.need) else {
        return None;
    };
    let mut subscriptions = namespace.installs.iter().map(|install| install.subscription);
    let holder = subscriptions.find(|subscription| subscription.package == *package)?;
    let mut message = format!(
        "{} needs {package} {}, and the Subscription {} holds that",
        need.bundle, need.range, holder.id
    );
    message += &holder.target().map_or_else(String::new, |csv| format!(" at {csv}"));
    message +=
        &holder.channel.as_ref().map_or_else(String::new, |name| format!(" in channel {name}"));
    let mut change = choice::edit(SUBSCRIPTION, &holder.id);
    let own_channel = holder.channel.as_deref();
    if let Some((channel, csv)) = need.offers.iter().find(|(name, _)| own_channel != Some(name)) {
        message += &format!("; channel {channel} has {csv}");
        change = choice::patch(SUBSCRIPTION, &holder.id, &json!({"spec": {"channel": channel}}));
    }
    let fix = namespace.then_wake([comment(MOVE_DEPENDENCY), change]);
    let finding = Finding::new(codes::PROVIDER_CONFLICT, Stage::Resolution, message, fix);
    // The holder runs as it was asked to, and is not stuck.
    let waiting = namespace.installs_without_plan().map(Subscribed::id);
    Some(finding.waited_on_by(waiting.filter(|id| **id != holder.id)))
}

/// Two Subscriptions follow one package in different ways, and only one version can run.
pub fn duplicates(namespace: &Namespace) -> Option<Finding> {
    let mut first_of = BTreeMap::new();
    for own in namespace.installs.iter().map(|install| install.subscription) {
        let first: &Subscription = first_of.entry(&own.package).or_insert(own);
        if (&first.channel, &first.catalog) == (&own.channel, &own.catalog) {
            continue;
        }
        let message = format!(
            "the Subscriptions {} and {} both follow the package {}, in different channels or \
             catalogs, so neither upgrades",
            first.id, own.id, own.package
        );
        let [one, other] = [first, own].map(|each| choice::delete(SUBSCRIPTION, &each.id));
        let advice = comment("Delete one of the two, and keep the CSV:");
        let fix = choice::offer(namespace.then_wake([advice, one, other]));
        let finding = Finding::new(codes::PROVIDER_CONFLICT, Stage::Resolution, message, fix);
        return Some(finding.waited_on_by([&first.id, &own.id]));
    }
    None
}

/// The install of the operator that a CSV is a version of.
fn claimant<'s>(all: &'s [Subscribed], shared: &Shared, csv: &str) -> Option<&'s Subscribed<'s>> {
    let has_package = |install: &&Subscribed| {
        let package = install.subscription.package.as_str();
        *shared == Shared::Package(package)
            || csv.strip_prefix(package).is_some_and(|version| version.starts_with('.'))
    };
    all.iter().find(|install| succeeds(install, csv)).or(all.iter().find(has_package))
}

fn succeeds(install: &Subscribed, csv: &str) -> bool {
    install.subscription.target() == Some(csv)
        || install.csv.is_some_and(|own| own.replaces() == Some(csv))
}

fn unreferenced_csv<'s>(
    namespace: &Namespace,
    install: &'s Subscribed<'s>,
    name: &str,
) -> Option<Meaning<'s>> {
    let (context, subscription) = (namespace.context, install.subscription);
    let (id, lookup) = (namespace.id(name), namespace.csv(name));
    if lookup.is_absent() {
        return Some(Meaning::Outdated(format!("the CSV {id}, which is gone"), None));
    }
    let csv = lookup.found();
    // During an upgrade, OLM says the same of the version that runs. That one must stay.
    let has_plan = install.standing.stage() >= Some(Stage::Plan) && install.plan.is_some();
    let is_upgrading = install.csv.is_some()
        || install.is_unseen()
        || (has_plan && subscription.target().is_some())
        || (csv.is_none() && subscription.installed_csv.is_some());
    if is_upgrading && (!install.is_installed() || succeeds(install, name)) {
        return Some(Meaning::TraceOf(install));
    }
    // A CSV may exist for a moment before its Subscription refers to it.
    if let Some(csv) = csv
        && csv.created > subscription.created
        && !context.has_lasted(csv.created, TIME_TO_NOTICE)
    {
        return None;
    }
    let delete = Step::Change(Change::DeleteCsv(id.clone()));
    let fix = namespace.then_wake([comment(DELETE_CSV), delete]);
    let message = format!(
        "the CSV {id} belongs to no Subscription, and OLM will not install a second copy of its \
         package for {}",
        install.id()
    );
    let mut finding = Finding::new(codes::ORPHANED_CSV, Stage::Resolution, message, fix);
    finding.facts.csv = Some(id);
    Some(finding.waited_on_by([install.id()]).into())
}
