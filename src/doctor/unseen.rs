//! What could not be seen of the cluster as a whole is never "nothing wrong".

use super::context::Context;
use super::finding::{Finding, Stage};
use super::fix::{comment, look};
use super::install::unseen_subscriptions;
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::report::codes::doctor as codes;

const INSTALL_OLM: &str = "Check that this is the cluster you mean. If it is, install OLM: \
    https://olm.operatorframework.io";
pub const SAVE_WHOLE_DUMP: &str =
    "Save the dump with cpb doctor --save, or with the lines that cpb doctor --help shows.";
const ASK_FOR_ROLE: &str = "Name a namespace that you may read with -n, or ask for the view role.";

pub fn findings(context: &Context) -> Vec<Finding> {
    let rules = [olm_not_installed, failure, absent_choice, subscriptions, extensions];
    rules.iter().filter_map(|rule| rule(context)).collect()
}

fn olm_not_installed(&Context { cluster, coverage, .. }: &Context) -> Option<Finding> {
    let has_v1 = !coverage.lacks_api(Kind::ClusterExtension);
    let has_traces =
        cluster.jobs().seen().next().is_some() || cluster.configmaps().seen().next().is_some();
    if !coverage.lacks_api(Kind::Subscription) || has_v1 || has_traces {
        return None;
    }
    let message =
        "OLM is not installed: the cluster serves neither Subscriptions nor ClusterExtensions";
    let fix = [comment(INSTALL_OLM), look::current_context()];
    Some(Finding::new(codes::OLM_NOT_INSTALLED, Stage::Olm, message, fix))
}

fn not_seen(message: String, advice: &'static str) -> Finding {
    Finding::new(codes::NOT_SEEN, Stage::Olm, message, [comment(advice)])
}

fn failure(context: &Context) -> Option<Finding> {
    let failure = context.coverage.failures.first()?;
    if !context.coverage.is_live() {
        return Some(not_seen(format!("there is no full verdict: {failure}"), SAVE_WHOLE_DUMP));
    }
    let message = format!("there is no full verdict, since the server failed to list {failure}");
    Some(not_seen(message, "Run it again once the API server is healthy.").may_pass(true))
}

fn absent_choice(context: &Context) -> Option<Finding> {
    let (coverage, choice) = (context.coverage, &context.coverage.choice);
    let is_subscription = |name: &str| context.chosen_installs().any(|own| own.id().name == name);
    let is_extension =
        |name: &str| context.chosen_extensions().any(|own| own.extension.id.name == name);
    let message = if let Some(name) = &choice.namespace
        && !coverage.is_live()
        && !coverage.namespaces.contains(name)
        && context.chosen_extensions().next().is_none()
    {
        format!("the dump does not cover namespace {name}")
    } else if let Some(name) = choice.subscriptions.iter().find(|name| !is_subscription(name)) {
        format!("no Subscription named {name} was seen")
    } else {
        let name = choice.extensions.iter().find(|name| !is_extension(name))?;
        if coverage.is_live() && context.cluster.extensions().gap("").is_some() {
            let message = format!("the ClusterExtension {name} could not be read");
            return Some(not_seen(message, "Ask for the right to list ClusterExtensions."));
        }
        format!("no ClusterExtension named {name} was seen")
    };
    Some(not_seen(message, "Check the name, and where it is looked for.").may_pass(true))
}

fn subscriptions(&Context { cluster, coverage, .. }: &Context) -> Option<Finding> {
    let choice = &coverage.choice;
    if choice.has_names() || !coverage.failures.is_empty() {
        return None;
    }
    if coverage.is_live() {
        let gap = cluster.subscriptions().gap(choice.namespace.as_deref().unwrap_or_default())?;
        let place = if gap.namespace.is_empty() { "the whole cluster" } else { &gap.namespace };
        let message =
            format!("there is no verdict on {place}, whose Subscriptions this user may not list");
        return Some(not_seen(message, ASK_FOR_ROLE));
    }
    let mut names = Vec::from_iter(cluster.plans().seen().map(|plan| &plan.id.namespace));
    names.dedup();
    names
        .retain(|name| choice.has_namespace(name) && unseen_subscriptions(cluster, name).is_some());
    if names.is_empty() {
        return None;
    }
    let names = listed(names, 5);
    let message = format!("there is no verdict on {names}, whose Subscriptions the dump lacks");
    Some(not_seen(message, SAVE_WHOLE_DUMP))
}

/// They have no namespace, so whoever may read only one is not expected to see them.
fn extensions(&Context { cluster, coverage, .. }: &Context) -> Option<Finding> {
    let is_served = coverage.served.get(&Kind::ClusterExtension).is_some_and(Option::is_some);
    let is_wanted = coverage.choice.namespace.is_none() && !coverage.choice.has_names();
    if !is_served || !is_wanted || !coverage.failures.is_empty() {
        return None;
    }
    cluster.extensions().gap("")?;
    let message = "there is no verdict on OLM v1, whose ClusterExtensions this user may not list";
    Some(not_seen(
        message.to_owned(),
        "Ask for the right to list them, or name a namespace with -n.",
    ))
}
