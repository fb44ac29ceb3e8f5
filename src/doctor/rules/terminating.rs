//! A namespace stays Terminating on what an operator has left behind.

use serde_json::json;

use super::{finalizer, obstacle};
use crate::base::text::listed;
use crate::cluster::objects::{Namespace, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Command, Step, choice, comment, look};
use crate::doctor::install::{Install, Standing, Subscribed, TIME_TO_FINALIZE};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const NAMESPACE: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::Terminating, yields_to: &[] };

/// Of finalizers, and of kinds that remain.
const MAX_SHOWN: usize = 5;

const SEE_RESOURCES: &str = "Only its controller removes a finalizer. If that runs, its log tells \
    why it does not. These resources wait:";
const INSTALL_AGAIN: &str = "If it is gone, install it again in another namespace, to watch this \
    one. Or skip its clean-up, which leaves behind whatever it made outside the namespace:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for namespace in context.cluster.namespaces().seen() {
        let Some(deletion) = &namespace.deletion else { continue };
        if context.coverage.choice.has_namespace(&namespace.name)
            && context.may_have_lasted(deletion.since, TIME_TO_FINALIZE)
            && let Some((why, fix, reason)) = cause(context, namespace)
        {
            let message = format!("namespace {} stays Terminating: {why}", namespace.name);
            let finding = Finding::new(codes::DELETION_BLOCKED, Stage::Deletion, message, fix);
            let installs = context.installs_in(&namespace.name).iter().map(Subscribed::id);
            let finding = finding.quoting("namespace", &namespace.name, reason);
            outcomes.push(Cause::fault(finding.waited_on_by(installs)).into());
        }
        let is_going = |install: &Install| {
            install.key().1.namespace == namespace.name
                && *install.standing() == Standing::Installed
        };
        let going = context.all_chosen().filter(is_going);
        outcomes.extend(going.map(|install| Outcome::OnItsWay(install, Stage::Deletion)));
    }
    outcomes
}

/// `None` where it has nothing to do with operators, as for a volume that is in use.
fn cause<'n>(
    context: &Context,
    namespace: &'n Namespace,
) -> Option<(String, Vec<Step>, &'n Reason)> {
    let condition = |kind: &str| {
        namespace.conditions.iter().find(|(own, _)| own == kind).map(|(_, reason)| reason)
    };
    for kind in ["NamespaceDeletionDiscoveryFailure", "NamespaceDeletionContentFailure"] {
        if let Some(reason) = condition(kind)
            && let Some(obstacle) = obstacle::find(context, &reason.message)
        {
            return Some((obstacle.why, obstacle.fix, reason));
        }
    }
    let reason = condition("NamespaceFinalizersRemaining")?;
    let mut finalizers = names_in(reason);
    finalizers.retain(|name| !finalizer::is_of_kubernetes(name));
    let mut resources = names_in(condition("NamespaceContentRemaining")?);
    resources.retain(|resource| may_be_an_operators(context, resource));
    let is_operators = |name: &&str| finalizer::operator(context, name).is_some();
    if finalizers.is_empty() || (resources.is_empty() && !finalizers.iter().any(is_operators)) {
        return None;
    }
    let mut fix = vec![comment(SEE_RESOURCES)];
    fix.extend(resources.iter().map(|resource| look::resources(resource, &namespace.name)));
    fix.push(comment(INSTALL_AGAIN));
    for resource in resources.iter().copied().chain(resources.is_empty().then_some("KIND")) {
        let patch = Command::kubectl(&namespace.name, "patch").value(resource).words("NAME");
        let release = json!({"metadata": {"finalizers": null}});
        fix.push(choice::run(patch.words("--type=merge -p").value(release)));
    }
    let holders = finalizers.iter().map(|name| finalizer::describe(context, name));
    let held =
        if resources.is_empty() { "its content".into() } else { listed(resources, MAX_SHOWN) };
    let why = format!("{held} is held by the finalizer {}", Vec::from_iter(holders).join("; and "));
    Some((why, fix, reason))
}

/// `resource` is `PLURAL.GROUP`.
fn may_be_an_operators(context: &Context, resource: &str) -> bool {
    let (_, group) = resource.split_once('.').unwrap_or_default();
    if group == "operators.coreos.com" {
        return true;
    }
    match context.cluster.crds().named(resource).found() {
        Some(crd) => crd.is_from_olm,
        None => group.contains('.') && !group.ends_with(".k8s.io"),
    }
}

/// Of `Some resources are remaining: NAME has 1 resource instances, NAME has ...`, and the like.
fn names_in(reason: &Reason) -> Vec<&str> {
    let (_, list) = reason.message.split_once(": ").unwrap_or_default();
    list.split(", ").filter_map(|entry| entry.split(' ').next()).take(MAX_SHOWN).collect()
}
