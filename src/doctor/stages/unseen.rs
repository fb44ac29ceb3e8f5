//! What could not be seen is never "nothing wrong".

use super::verdicts::Verdicts;
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::remark;
use crate::doctor::install::Install;
use crate::report::codes::Severity;
use crate::report::codes::doctor as codes;

pub fn findings(context: &Context, verdicts: &Verdicts) -> Vec<Finding> {
    // A lack of rights matters only where the verdict would otherwise be that all is well.
    let is_quiet = verdicts.findings.iter().all(|it| it.severity != Severity::Error);
    let gap =
        is_quiet.then(|| hidden_subscriptions(context).or_else(|| hidden_stage(context, verdicts)));
    [server_failure(context), absent_choice(context), gap.flatten()].into_iter().flatten().collect()
}

fn not_seen(message: String, advice: &'static str) -> Finding {
    Finding::new(codes::NOT_SEEN, Stage::Olm, message, [remark(advice)])
}

fn server_failure(context: &Context) -> Option<Finding> {
    let failure = context.snapshot.coverage.failures.first()?;
    let message = format!("there is no full verdict, since the server failed to list {failure}");
    Some(not_seen(message, "Run cpb doctor again once the API server is well.").may_pass(true))
}

fn absent_choice(context: &Context) -> Option<Finding> {
    let coverage = &context.snapshot.coverage;
    let choice = &coverage.choice;
    let is_there = |name: &String| {
        context.installs.iter().any(|it| it.id().name == *name && choice.has_subscription(it.id()))
    };
    let message =
        match (&choice.namespace, choice.subscriptions.iter().find(|name| !is_there(name))) {
            (Some(name), _)
                if coverage.read_at.is_none() && !coverage.namespaces.contains(name) =>
            {
                format!("the dump does not cover namespace {name}")
            }
            (_, Some(name)) => format!("no Subscription named {name} was seen"),
            _ => return None,
        };
    Some(not_seen(message, "Check the name, and where it is looked for.").may_pass(true))
}

fn hidden_subscriptions(context: &Context) -> Option<Finding> {
    let coverage = &context.snapshot.coverage;
    let place = coverage.choice.namespace.as_deref().unwrap_or_default();
    let is_hidden = coverage.read_at.is_some()
        && coverage.failures.is_empty()
        && !coverage.has_all(Kind::Subscription, place)
        && !coverage.lacks_api(Kind::Subscription);
    is_hidden.then(|| {
        let place = if place.is_empty() { "the whole cluster" } else { place };
        let message =
            format!("there is no verdict on {place}, whose Subscriptions this user may not list");
        not_seen(message, "Name a namespace that you may read with -n, or ask for the view role.")
    })
}

/// An install that seems to be under way, at a stage of which nothing could be seen.
fn hidden_stage(context: &Context, verdicts: &Verdicts) -> Option<Finding> {
    let coverage = &context.snapshot.coverage;
    let is_live = coverage.read_at.is_some();
    let hidden = |install: &Install| {
        let (own, catalogs) = (&install.id().namespace, &install.subscription.catalog.namespace);
        let (kind, place) = match install.stage? {
            Stage::Resolution => (Kind::OperatorGroup, own),
            Stage::Unpack if is_live => (Kind::Job, catalogs),
            Stage::Csv if install.csv.is_none() => (Kind::ClusterServiceVersion, own),
            Stage::Csv => (Kind::Pod, own),
            _ => return None,
        };
        (!coverage.has_all(kind, place) && !coverage.lacks_api(kind)).then_some(kind)
    };
    let chosen = context.installs.iter().filter(|it| coverage.choice.has_subscription(it.id()));
    let blind: Vec<_> = chosen
        .filter(|it| verdicts.is_unexplained(it))
        .filter_map(|it| Some((it.id(), hidden(it)?)))
        .collect();
    let (_, kind) = blind.first().filter(|_| coverage.failures.is_empty())?;
    let message = format!(
        "there is no verdict on {}, since no {} were seen",
        listed(blind.iter().map(|it| it.0), 5),
        kind.row().resource
    );
    let advice = if is_live {
        "Ask for the right to list them."
    } else {
        "Save the dump with cpb doctor --save, or with the line that cpb doctor --help shows."
    };
    Some(not_seen(message, advice).may_pass(true).only_warning_if(!is_live))
}
