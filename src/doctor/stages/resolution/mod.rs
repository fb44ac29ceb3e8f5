//! The resolver finds no set of bundles for a namespace. It gives every Subscription there the same
//! message, and leaves that standing until a plan is made.

mod conflict;
mod lack;

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use super::complaint::{self, Complaint};
use super::namespace::Namespace;
use super::verdicts::Verdicts;
use crate::cluster::objects::{About, Id, Reason};
use crate::doctor::finding::{Evidence, Finding, Stage};
use crate::doctor::fix::remark;
use crate::doctor::install::Install;
use crate::report::codes::doctor as codes;

/// OLM resolves anew within seconds of a change that it notices.
const TIME_TO_NOTICE: Duration = Duration::from_secs(45);

enum Outcome<'s> {
    Cause(Box<Finding>),
    /// What the message names is no longer so, since this time if that is known.
    Outdated(String, Option<SystemTime>),
    /// The message is a trace of this install, which has its own plan or CSV to get through.
    TraceOf(&'s Install<'s>),
    /// It is about something that is still starting, or that another stage reports.
    Nothing,
}

impl From<Finding> for Outcome<'_> {
    fn from(finding: Finding) -> Self {
        Self::Cause(Box::new(finding))
    }
}

pub fn judge(namespace: &Namespace, verdicts: &mut Verdicts) {
    let Some((words, evidence)) = message(namespace) else { return };
    let is_without_catalog = |it: &Install| {
        verdicts.finding_of(it.id()).is_some_and(|it| it.facts.stage == Stage::Catalog)
    };
    let outcome = match complaint::read(&words.message) {
        Complaint::Catalogs(catalogs) => unread_catalogs(namespace, &catalogs, words),
        Complaint::NothingFound { subscription, lack } => {
            lack::of_subscription(namespace, subscription, lack)
        }
        Complaint::Dependency(bundle, need) => lack::of_dependency(namespace, bundle, need).into(),
        Complaint::Conflict { shared, bundles, unreferenced } => {
            conflict::judge(namespace, &shared, &bundles, &unreferenced)
        }
        // Whatever the words, a catalog that is down is the cause.
        Complaint::Other if namespace.installs.iter().any(is_without_catalog) => Outcome::Nothing,
        Complaint::Other => other(namespace, words),
    };
    let waiting =
        namespace.installs.iter().filter(|it| it.has_no_plan_yet() && verdicts.is_unexplained(it));
    let waiting: Vec<_> = waiting.collect();
    // A Job is made only after a resolution that went well.
    if namespace.installs.iter().any(|it| verdicts.under_way.contains_key(it.id())) {
        return;
    }
    let mut finding = match outcome {
        Outcome::Cause(finding) => *finding,
        Outcome::Outdated(change, since) => {
            let waiting: Vec<_> =
                waiting.iter().filter(|it| it.stage == Some(Stage::Resolution)).collect();
            let woken = namespace.installs.iter().filter_map(|it| it.subscription.woken).max();
            if waiting.is_empty()
                || since
                    .max(woken)
                    .is_some_and(|it| !namespace.context.has_lasted(Some(it), TIME_TO_NOTICE))
            {
                return;
            }
            let message =
                format!("resolution last failed on {change}, and OLM has not woken to try again");
            let fix = namespace.context.kubectl.wake(waiting.iter().map(|it| it.id()));
            let finding = Finding::new(codes::STALE_FAILURE, Stage::Resolution, message, fix);
            finding.may_pass(true).waited_on_by(waiting.iter().map(|it| it.id()))
        }
        Outcome::TraceOf(install) => {
            let Some(place) = verdicts.place_of(install.id()) else { return };
            return waiting.iter().for_each(|it| verdicts.hold_up(it.id(), place));
        }
        Outcome::Nothing => return,
    };
    if finding.facts.subscriptions.is_empty() {
        let named = BTreeSet::from_iter(complaint::subscriptions_in(&words.message));
        let culprits = namespace
            .installs
            .iter()
            .map(Install::id)
            .filter(|id| named.contains(id.name.as_str()));
        finding = finding.waited_on_by(culprits);
    }
    if finding.facts.subscriptions.is_empty() {
        finding = finding.waited_on_by(waiting.iter().map(|it| it.id()));
    }
    let others = namespace
        .installs
        .iter()
        .filter(|it| it.is_installed() || it.has_no_plan_yet())
        .map(Install::id);
    finding.facts.held_up =
        others.filter(|id| !finding.facts.subscriptions.contains(id)).cloned().collect();
    finding.facts.evidence = Some(evidence);
    verdicts.add(finding);
}

/// That of an install which waits on it, if there is one.
fn message<'s>(namespace: &Namespace<'s>) -> Option<(&'s Reason, Evidence)> {
    let told = namespace
        .installs
        .iter()
        .filter_map(|it| Some((it, it.subscription.condition("ResolutionFailed")?)));
    if let Some((install, words)) = told.min_by_key(|(install, _)| !install.has_no_plan_yet()) {
        let object = format!("Subscription {}", install.id());
        return Some((words, Evidence::new("status", object, &[&words.message])));
    }
    // Before 0.19, there was only an event.
    let asked = namespace.installs.iter().filter(|it| it.stage == Some(Stage::Resolution));
    let asked = asked.map(|it| it.subscription.asked()).max()?;
    let events = namespace.context.snapshot.events_about(namespace.id(""));
    let events =
        events.take_while(|it| it.kind == About::Namespace).filter(|it| it.last_seen >= asked);
    let words = &events.max_by_key(|it| it.last_seen)?.reason;
    Some((
        words,
        Evidence::new("event", format!("namespace {}", namespace.name), &[&words.message]),
    ))
}

/// One that is still down is for the rules of catalogs.
fn unread_catalogs<'s>(namespace: &Namespace, named: &[Id], words: &Reason) -> Outcome<'s> {
    let catalogs = &namespace.context.snapshot.catalogs;
    if named.iter().filter_map(|id| catalogs.get(id)).any(|it| !it.is_ready()) {
        return Outcome::Nothing;
    }
    // Only `Unavailable` is about the connection, of which alone `READY` tells.
    let has_answered = words.says(&["rpc error"])
        && !words.says(&["code = Unavailable", "code = Canceled"])
        && namespace.installs.iter().any(|it| it.stage == Some(Stage::Resolution));
    match catalogs.get(&named[0]) {
        Some(ready)
            if has_answered && namespace.context.has_lasted(ready.connected, TIME_TO_NOTICE) =>
        {
            let message =
                format!("the catalog {} is connected, but fails to list its bundles", ready.id);
            let advice =
                remark("Read its log. Give it more CPU and memory, mend its image, or delete it.");
            let fix = [vec![advice], namespace.then_wake()].concat();
            Finding::new(codes::CATALOG_UNREACHABLE, Stage::Catalog, message, fix)
                .may_pass(true)
                .into()
        }
        Some(ready) => Outcome::Outdated(
            format!("the catalog {}, which is ready now", ready.id),
            ready.connected,
        ),
        None if catalogs.is_empty() && namespace.context.snapshot.coverage.read_at.is_none() => {
            Outcome::Nothing
        }
        None => Outcome::Outdated(format!("the catalog {}, which is gone", named[0]), None),
    }
}

fn other<'s>(namespace: &Namespace<'s>, words: &Reason) -> Outcome<'s> {
    // The resolver stumbles over a CSV that is being made or replaced.
    let is_named = |it: &&Install| {
        !it.is_installed() && it.subscription.target().is_some_and(|name| words.says(&[name]))
    };
    if let Some(install) = namespace.installs.iter().find(is_named) {
        return Outcome::TraceOf(install);
    }
    let (meaning, advice) = match () {
        () if words.is_race() || words.says(&["caches incoherent"]) => {
            return Outcome::Outdated("a race within OLM".into(), last_update(namespace));
        }
        () if words.says(&["OperatorGroup in the namespace", "operatorGroups, expected 1"]) => {
            return Outcome::Nothing;
        }
        () if words.says(&["channel heads", "replacement chain", "cycle exists"]) => (
            "the catalog's upgrade graph for that channel has no single newest version",
            "The maintainer of the catalog has to mend the channel. Until then, use another.",
        ),
        () if words.says(&[" is deprecated"]) => (
            "the only version that would do is deprecated",
            "Subscribe to another channel or startingCSV.",
        ),
        () if words.says(&["failed to turn bundle into steps"]) => (
            "the catalog holds a bundle that OLM cannot read",
            "Its author has to mend it: cpb check on the bundle lists every flaw.",
        ),
        () if words.says(&["constraints not satisfiable"]) => (
            "no set of versions meets all that the Subscriptions and the installed operators ask for",
            "Change or remove one of the things that the evidence lists.",
        ),
        () => ("the resolver stopped at an error", "Mend what the evidence names."),
    };
    let message = format!("nothing can be installed or upgraded in {}: {meaning}", namespace.name);
    let fix = [vec![remark(advice)], namespace.then_wake()].concat();
    Finding::new(codes::RESOLUTION_FAILED, Stage::Resolution, message, fix).into()
}

fn last_update(namespace: &Namespace) -> Option<SystemTime> {
    namespace
        .installs
        .iter()
        .filter_map(|it| it.subscription.updated.max(it.subscription.created))
        .max()
}
