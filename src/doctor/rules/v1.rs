//! OLM v1, whose conditions do say what is wrong.

use std::time::Duration;

use crate::cluster::objects::{Extension, Id};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FIX_QUOTED_ERROR, comment, look};
use crate::doctor::install::{Install, STUCK_AFTER};
use crate::doctor::operator::is_rolled_out;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::pod::Owner;
use crate::doctor::rules::rollout::{self, Rollout};
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

pub const NOT_INSTALLED: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::OlmV1, yields_to: &[] };

pub const PODS: Rule =
    Rule { scope: Scope::Cluster(pods), precedence: Precedence::ExtensionPods, yields_to: &[] };

/// An extension that is made with its catalog retries until that serves.
const TIME_TO_RETRY: Duration = Duration::from_secs(30);

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    let needs_catalogs = context.coverage.choice.namespace.is_none()
        || context.chosen_extensions().any(|install| !install.extension.is_done);
    for catalog in context.cluster.cluster_catalogs().seen() {
        let (code, kind) = (codes::CATALOG_NOT_SERVING, "ClusterCatalog");
        if needs_catalogs && !catalog.is_done && is_overdue(context, catalog) {
            let finding = finding(code, kind, catalog, "does not serve");
            outcomes.push(Cause::fault(finding).into());
        }
    }
    for install in context.chosen_extensions().filter(|own| is_overdue(context, own.extension)) {
        let extension = install.extension;
        let (code, kind) = (codes::EXTENSION_NOT_INSTALLED, "ClusterExtension");
        let state = if extension.is_done {
            "cannot be brought to the version that it asks for"
        } else {
            "is not installed"
        };
        let finding = finding(code, kind, extension, state);
        outcomes.push(Cause::explaining([Install::Extension(install)], finding).into());
    }
    outcomes
}

fn pods<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for install in context.chosen_extensions() {
        let mut down = install.deployments.iter().filter(|own| !is_rolled_out(own));
        let finding = down.find_map(|deployment| {
            let rollout = Rollout {
                owner: Owner::Extension,
                deployment: deployment.id.clone(),
                selector: deployment.selector.clone(),
                started: deployment.created,
                unhealthy_since: deployment.created,
            };
            let last_resort = || rollout::last_resort(context, &deployment.id);
            rollout::finding(context, &rollout).or_else(last_resort)
        });
        outcomes.extend(
            finding.map(|own| Cause::explaining([Install::Extension(install)], own).into()),
        );
    }
    outcomes
}

fn is_blocked(object: &Extension) -> bool {
    object.obstacle.as_ref().is_some_and(|obstacle| obstacle.code != "Retrying")
}

fn is_overdue(context: &Context, object: &Extension) -> bool {
    match object.obstacle {
        Some(_) => is_blocked(object) || context.may_have_lasted(object.moved, TIME_TO_RETRY),
        None => !object.is_done && context.has_lasted(object.moved, STUCK_AFTER),
    }
}

fn finding(code: Code, kind: &str, object: &Extension, state: &str) -> Finding {
    let name = &object.id.name;
    let describe = look::describe(
        if kind == "ClusterCatalog" { "clustercatalog" } else { "clusterextension" },
        &Id::new("", name),
    );
    let message = format!("the {kind} {name} {state}");
    let reason = object.obstacle.clone().or_else(|| object.reason.clone()).unwrap_or_default();
    let has_error = !reason.message.is_empty();
    let advice = if has_error { FIX_QUOTED_ERROR } else { "See whether OLM v1's controllers run." };
    let finding = Finding::new(code, Stage::OlmV1, message, [comment(advice), describe]);
    finding.quoting(kind, name, &reason).may_pass(!is_blocked(object))
}
