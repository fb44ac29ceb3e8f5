//! The resolver finds no set of bundles for a namespace. It gives every Subscription there the same
//! message, and leaves that standing until a plan is made.

mod conflict;
mod missing;

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

pub use missing::{absent_catalog, called_missing};

use super::leave;
use crate::cluster::objects::{About, Id, Reason};
use crate::doctor::finding::{Evidence, Finding, Stage};
use crate::doctor::fix::{self, FIX_QUOTED_ERROR, comment};
use crate::doctor::install::{Install, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::resolver_error::{self, ResolverError};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const KNOWN_ERROR: Rule = Rule {
    scope: Scope::Namespace(|namespace| evaluate(namespace, known_error)),
    precedence: Precedence::Resolution,
    // A Job is made only after a resolution that went well.
    yields_to: &[Precedence::JobRunning],
};

pub const OTHER_ERROR: Rule = Rule {
    scope: Scope::Namespace(|namespace| evaluate(namespace, other_error)),
    precedence: Precedence::OtherResolverError,
    // Whatever the message, a catalog that is down is the cause.
    yields_to: &[Precedence::JobRunning, Precedence::Catalog],
};

/// OLM makes no plan for a namespace while it cannot make one for all that is in it.
pub const NEIGHBOUR: Rule = Rule {
    scope: Scope::Namespace(|namespace| {
        held_up(namespace, namespace.installs_between_plans(), Stage::Bundle)
    }),
    precedence: Precedence::Neighbour,
    yields_to: &[],
};

/// An operator that runs, while a later version may be on its way.
pub const UPGRADE_DUE: Rule = Rule {
    scope: Scope::Subscription(|namespace, install| {
        let is_due = install.is_installed()
            && (next_csv(namespace, install).is_some() || awaits_resolution(namespace, install));
        is_due.then_some(Outcome::OnItsWay(install.into(), Stage::Resolution))
    }),
    precedence: Precedence::UpgradeDue,
    yields_to: &[],
};

/// OLM keeps a Subscription at its CSV when its package is changed, and gives no error.
pub const OTHER_PACKAGE: Rule = Rule {
    scope: Scope::Subscription(missing::other_package),
    precedence: Precedence::OtherPackage,
    yields_to: &[],
};

/// A busy OLM takes a minute to get to a namespace.
const TIME_TO_RESOLVE: Duration = Duration::from_secs(90);
/// OLM resolves again within seconds of a change that it notices.
const TIME_TO_NOTICE: Duration = Duration::from_secs(45);

/// Phrases of the resolver, what they mean, and the remedy.
const OTHER_ERRORS: [(&[&str], &str, &str); 4] = [
    (
        &["channel heads", "replacement chain", "cycle exists"],
        "the catalog's upgrade graph for that channel has no single newest version",
        "The maintainer of the catalog has to fix the channel. Until then, use another.",
    ),
    (
        &[" is deprecated"],
        "the only version that would do is deprecated",
        "Subscribe to another channel or startingCSV.",
    ),
    (
        &["failed to turn bundle into steps"],
        "the catalog holds a bundle that OLM cannot read",
        "Its author has to fix it: cpb check on the bundle lists every error.",
    ),
    (
        &["constraints not satisfiable"],
        "no set of versions meets all that the Subscriptions and the installed operators ask for",
        "Change or remove one of the things that the evidence lists.",
    ),
];

/// What the resolver's message means today.
enum Meaning<'s> {
    Fault(Box<Finding>),
    /// What the message names is no longer so, since this time if that is known.
    Outdated(String, Option<SystemTime>),
    /// The message is a trace of this install, which has its own plan or CSV to get through.
    TraceOf(&'s Subscribed<'s>),
}

impl From<Finding> for Meaning<'_> {
    fn from(finding: Finding) -> Self {
        Self::Fault(Box::new(finding))
    }
}

type Interpret = for<'s> fn(&Namespace<'s>, &Reason) -> Option<Meaning<'s>>;

fn evaluate<'s>(namespace: &Namespace<'s>, interpret: Interpret) -> Option<Outcome<'s>> {
    let (reason, evidence) = latest_error(namespace)?;
    let mut cause = match interpret(namespace, reason)? {
        Meaning::Fault(finding) => fault(namespace, *finding, reason),
        // To resolve again would only fail on that.
        Meaning::Outdated(..) if let Some(finding) = conflict::duplicates(namespace) => {
            Cause::fault(finding)
        }
        Meaning::Outdated(change, since) => stale(namespace, &change, since)?,
        Meaning::TraceOf(install) => return held_up(namespace, [install], Stage::Pods),
    };
    let facts = &mut cause.finding.facts;
    let others = namespace.installs_between_plans().map(Subscribed::id);
    facts.held_up = others.filter(|id| !facts.subscriptions.contains(id)).cloned().collect();
    facts.evidence = Some(evidence);
    Some(cause.into())
}

fn known_error<'s>(namespace: &Namespace<'s>, reason: &Reason) -> Option<Meaning<'s>> {
    match ResolverError::parse(&reason.message) {
        ResolverError::Catalogs(catalogs) => unread_catalogs(namespace, &catalogs, reason),
        ResolverError::NotFound(name, missing) => missing::in_catalog(namespace, name, missing),
        ResolverError::Dependency(name, need) => Some(missing::dependency(namespace, name, need)),
        ResolverError::Conflict(conflict) => conflict::meaning(namespace, &conflict),
        ResolverError::Other => None,
    }
}

fn other_error<'s>(namespace: &Namespace<'s>, reason: &Reason) -> Option<Meaning<'s>> {
    if ResolverError::parse(&reason.message) != ResolverError::Other {
        return None;
    }
    // The resolver stumbles over a CSV that is being made or replaced.
    let named = namespace.installs.iter().find(|install| {
        let target = install.subscription.target();
        !install.is_installed() && target.is_some_and(|name| reason.mentions(&[name]))
    });
    let meaning = if let Some(install) = named {
        Meaning::TraceOf(install)
    } else if reason.is_race() || reason.mentions(&["caches incoherent"]) {
        Meaning::Outdated("a race within OLM".into(), last_update(namespace))
    } else if reason.mentions(&["OperatorGroup in the namespace", "operatorGroups, expected 1"]) {
        return None;
    } else {
        let known = OTHER_ERRORS.into_iter().find(|(phrases, ..)| reason.mentions(phrases));
        let (_, why, advice) =
            known.unwrap_or((&[], "the resolver stopped at an error", FIX_QUOTED_ERROR));
        let message = format!("nothing can be installed or upgraded in {}: {why}", namespace.name);
        let fix = namespace.then_wake([comment(advice)]);
        Finding::new(codes::RESOLUTION_FAILED, Stage::Resolution, message, fix).into()
    };
    Some(meaning)
}

/// At fault are those that the finding names, or else the message, or else all that wait.
fn fault<'s>(namespace: &Namespace<'s>, mut finding: Finding, reason: &Reason) -> Cause<'s> {
    if finding.facts.subscriptions.is_empty() {
        let named: BTreeSet<_> = resolver_error::subscriptions_in(&reason.message).collect();
        let ids = namespace.installs.iter().map(Subscribed::id);
        finding = finding.waited_on_by(ids.filter(|id| named.contains(id.name.as_str())));
    }
    if finding.facts.subscriptions.is_empty() {
        let waiting = namespace.installs_without_plan();
        return Cause { stands_alone: true, ..Cause::explaining(waiting, finding) };
    }
    Cause::fault(finding)
}

/// What a resolution that went well might bring, for an install whose last one failed.
fn next_csv<'s>(namespace: &Namespace<'s>, install: &Subscribed<'s>) -> Option<&'s str> {
    install.subscription.condition("ResolutionFailed")?;
    leave::successor(namespace.context, install)
}

/// After an edit, and between two steps of an upgrade, OLM says `AtLatestKnown` until it resolves.
fn awaits_resolution(&Namespace { context, .. }: &Namespace, install: &Subscribed) -> bool {
    let subscription = install.subscription;
    let is_recent = |time| context.coverage.is_live() && !context.has_lasted(time, TIME_TO_RESOLVE);
    let is_edited = subscription.edited >= subscription.updated && is_recent(subscription.edited);
    if !is_edited && !is_recent(install.csv.and_then(|csv| csv.changed)) {
        return false;
    }
    let Some(offer) = context.offer(install) else { return is_edited };
    let channel = offer.channel(subscription.channel.as_deref());
    channel.is_none_or(|channel| subscription.target() != Some(&channel.head))
}

/// For an error about `what`, which was put right at this time.
fn stale<'s>(namespace: &Namespace<'s>, what: &str, time: Option<SystemTime>) -> Option<Cause<'s>> {
    let mut waiting = namespace.installs_at(Stage::Resolution);
    let mut message =
        format!("resolution last failed on {what}, and OLM has not woken to try again");
    let mut time = time.max(namespace.woken());
    // It does so in the middle of each upgrade, and that matters if there is one more to come.
    for install in namespace.installs.iter().filter(|install| install.is_installed()) {
        if let Some((next, csv)) = next_csv(namespace, install).zip(install.csv) {
            message += &format!(
                "; {} stays at {}, though the catalog has {next}",
                install.id(),
                csv.id.name
            );
            time = time.max(csv.changed).max(install.subscription.updated);
            waiting.push(install);
        }
    }
    if !namespace.context.has_lasted(time, TIME_TO_NOTICE) {
        return None;
    }
    let fix = fix::wake([waiting.last()?.id()]);
    let finding = Finding::new(codes::STALE_FAILURE, Stage::Resolution, message, fix);
    Some(Cause::explaining(waiting, finding.may_pass(true)))
}

fn held_up<'s>(
    namespace: &Namespace<'s>,
    others: impl IntoIterator<Item = &'s Subscribed<'s>>,
    up_to: Stage,
) -> Option<Outcome<'s>> {
    let installs: Vec<_> = namespace.installs_without_plan().map(Install::from).collect();
    if installs.is_empty() {
        return None;
    }
    let others = others.into_iter().map(Install::from).collect();
    Some(Outcome::HeldUp { installs, others, up_to })
}

/// That of an install which waits on it, if there is one.
fn latest_error<'s>(namespace: &Namespace<'s>) -> Option<(&'s Reason, Evidence)> {
    for install in namespace.installs_without_plan().chain(namespace.installs) {
        if let Some(reason) = install.subscription.condition("ResolutionFailed") {
            let object = format!("Subscription {}", install.id());
            return Some((reason, Evidence::new("status", object, &[&reason.message])));
        }
    }
    // Before 0.19, there was only an event.
    let waiting = namespace.installs_at(Stage::Resolution);
    let asked = waiting.iter().map(|install| install.subscription.asked()).max()?;
    let events = namespace.context.cluster.events().about(namespace.id(""));
    let events = events.take_while(|event| event.kind == About::Namespace);
    let event =
        events.filter(|event| event.last_seen >= asked).max_by_key(|event| event.last_seen)?;
    let object = format!("namespace {}", namespace.name);
    Some((&event.reason, Evidence::new("event", object, &[&event.reason.message])))
}

/// One that is still down is for the rules of catalogs.
fn unread_catalogs<'s>(namespace: &Namespace, named: &[Id], error: &Reason) -> Option<Meaning<'s>> {
    let (context, catalogs) = (namespace.context, namespace.context.cluster.catalogs());
    if named.iter().filter_map(|id| catalogs.get(id).found()).any(|catalog| !catalog.is_ready()) {
        return None;
    }
    let id = named.first()?;
    let Some(catalog) = catalogs.get(id).found() else {
        let is_gone = catalogs.get(id).is_absent();
        let change = format!("the catalog {id}, which is gone");
        return is_gone.then_some(Meaning::Outdated(change, None));
    };
    // Only `Unavailable` is about the connection, of which alone `READY` tells.
    let has_answered = error.mentions(&["rpc error"])
        && !error.mentions(&["code = Unavailable", "code = Canceled"])
        && namespace.installs.iter().any(|install| install.is_at(Stage::Resolution));
    if !has_answered || !context.has_lasted(catalog.connected, TIME_TO_NOTICE) {
        let change = format!("the catalog {id}, which is ready now");
        return Some(Meaning::Outdated(change, catalog.connected));
    }
    let message = format!("the catalog {id} is connected, but fails to list its bundles");
    let advice = "Read its log. Give it more CPU and memory, fix its image, or delete it.";
    let fix = namespace.then_wake([comment(advice)]);
    let finding = Finding::new(codes::CATALOG_UNREACHABLE, Stage::Catalog, message, fix);
    Some(finding.may_pass(true).into())
}

fn last_update(namespace: &Namespace) -> Option<SystemTime> {
    let subscriptions = namespace.installs.iter().map(|install| install.subscription);
    subscriptions.filter_map(|subscription| subscription.updated.max(subscription.created)).max()
}
