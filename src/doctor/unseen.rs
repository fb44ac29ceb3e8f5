//! What could not be seen is never "nothing wrong".

use super::blame::Blame;
use super::context::Context;
use super::finding::{Finding, Stage};
use super::fix::comment;
use super::install::Subscribed;
use crate::base::text::listed;
use crate::cluster::{Coverage, Kind};
use crate::report::codes::Severity;
use crate::report::codes::doctor as codes;

const INSTALL_OLM: &str = "Check that this is the cluster you mean. If it is, install OLM: \
    https://olm.operatorframework.io";
const SAVE_WHOLE_DUMP: &str =
    "Save the dump with cpb doctor --save, or with the line that cpb doctor --help shows.";

pub fn findings(context: &Context, blame: &Blame) -> Vec<Finding> {
    let no_olm = olm_not_installed(context);
    // A lack of rights matters only where the verdict would otherwise be that all is well.
    let has_error =
        blame.findings.iter().chain(&no_olm).any(|found| found.severity == Severity::Error);
    let mut gap = None;
    if !has_error && context.coverage.failures.is_empty() {
        gap = hidden_subscriptions(context.coverage).or_else(|| hidden_stage(context, blame));
    }
    [no_olm, server_failure(context), absent_choice(context), gap].into_iter().flatten().collect()
}

fn olm_not_installed(context: &Context) -> Option<Finding> {
    let Context { objects, coverage, kubectl, .. } = context;
    let has_v1 = coverage.served.get(&Kind::ClusterExtension).is_some_and(Option::is_some);
    let has_traces = !objects.jobs.is_empty() || !objects.configmaps.is_empty();
    if !coverage.lacks_api(Kind::Subscription) || has_v1 || has_traces {
        return None;
    }
    let message =
        "OLM is not installed: the cluster serves neither Subscriptions nor ClusterExtensions";
    let fix = [comment(INSTALL_OLM), kubectl.run("config current-context", &[])];
    Some(Finding::new(codes::OLM_NOT_INSTALLED, Stage::Olm, message, fix))
}

fn not_seen(message: String, advice: &'static str) -> Finding {
    Finding::new(codes::NOT_SEEN, Stage::Olm, message, [comment(advice)])
}

fn server_failure(context: &Context) -> Option<Finding> {
    let failure = context.coverage.failures.first()?;
    let message = format!("there is no full verdict, since the server failed to list {failure}");
    Some(not_seen(message, "Run cpb doctor again once the API server is healthy.").may_pass(true))
}

fn absent_choice(context: &Context) -> Option<Finding> {
    let coverage = context.coverage;
    let message = if let Some(name) = &coverage.choice.namespace
        && !coverage.is_live()
        && !coverage.namespaces.contains(name)
    {
        format!("the dump does not cover namespace {name}")
    } else {
        let was_seen = |name: &str| context.chosen_installs().any(|seen| seen.id().name == name);
        let name = coverage.choice.subscriptions.iter().find(|name| !was_seen(name))?;
        format!("no Subscription named {name} was seen")
    };
    Some(not_seen(message, "Check the name, and where it is looked for.").may_pass(true))
}

fn hidden_subscriptions(coverage: &Coverage) -> Option<Finding> {
    let namespace = coverage.choice.namespace.as_deref().unwrap_or_default();
    if !coverage.is_live() || !is_hidden(coverage, Kind::Subscription, namespace) {
        return None;
    }
    let place = if namespace.is_empty() { "the whole cluster" } else { namespace };
    let message =
        format!("there is no verdict on {place}, whose Subscriptions this user may not list");
    Some(not_seen(message, "Name a namespace that you may read with -n, or ask for the view role."))
}

/// An install that seems to be under way, at a stage of which nothing could be seen.
fn hidden_stage(context: &Context, blame: &Blame) -> Option<Finding> {
    let is_live = context.coverage.is_live();
    let (ids, kinds): (Vec<_>, Vec<_>) = context
        .chosen_installs()
        .filter(|&install| blame.status(install.into()).code.is_none())
        .filter_map(|install| Some((install.id(), hidden_kind(context.coverage, install)?)))
        .unzip();
    let resource = kinds.first()?.row().resource;
    let message =
        format!("there is no verdict on {}, since no {resource} were seen", listed(ids, 5));
    let advice = if is_live { "Ask for the right to list them." } else { SAVE_WHOLE_DUMP };
    Some(not_seen(message, advice).may_pass(true).only_warning_if(!is_live))
}

fn hidden_kind(coverage: &Coverage, install: &Subscribed) -> Option<Kind> {
    let own = &install.id().namespace;
    let (kind, namespace) = match install.stage? {
        Stage::Resolution => (Kind::OperatorGroup, own),
        Stage::Unpack if coverage.is_live() => (Kind::Job, &install.subscription.catalog.namespace),
        Stage::Csv if install.csv.is_none() => (Kind::ClusterServiceVersion, own),
        Stage::Csv => (Kind::Pod, own),
        _ => return None,
    };
    is_hidden(coverage, kind, namespace).then_some(kind)
}

fn is_hidden(coverage: &Coverage, kind: Kind, namespace: &str) -> bool {
    !coverage.has_all(kind, namespace) && !coverage.lacks_api(kind)
}
