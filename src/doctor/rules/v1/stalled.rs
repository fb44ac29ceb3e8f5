//! An extension does not move, and no other rule knows why.

use super::{EXTENSION, controllers, global};
use crate::cluster::objects::OPERATOR_CONTROLLER;
use crate::doctor::context::Context;
use crate::doctor::extension_error::Fault;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, look};
use crate::doctor::install::{Extended, Install, STUCK_AFTER};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const EXTENSION_STALLED: Rule = Rule {
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::StalledExtension,
    yields_to: &[],
};

const SEE_OBJECT: &str = "OLM applies a revision in phases, and waits for the objects of each. See \
    why the one in the evidence is not ready:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for install in context.chosen_extensions() {
        if let Some(finding) = finding(context, install) {
            outcomes.push(Cause::explaining([Install::Extension(install)], finding).into());
        }
    }
    outcomes
}

fn finding(context: &Context, install: &Extended) -> Option<Finding> {
    let (extension, name, stage) = (install.extension, install.name(), install.standing.stage()?);
    let status = &extension.status;
    let has_given_up = install.fault == Some(Fault::Deadline);
    let is_rolling_out = has_given_up || extension.rollout.is_some();
    if !status.is_current || stage == Stage::Deletion || (stage == Stage::Pods && !is_rolling_out) {
        return None;
    }
    let deployments = install.deployments.iter().map(|deployment| deployment.changed);
    let catalogs = context.cluster.cluster_catalogs().seen().map(|catalog| catalog.status.moved);
    let catalogs = catalogs.filter(|_| stage == Stage::Catalog);
    let since = deployments.chain(catalogs).fold(status.answered, Option::max);
    if !has_given_up && !context.has_lasted(since, STUCK_AFTER) {
        return None;
    }
    let (state, fix) = if is_rolling_out {
        let fix = vec![comment(SEE_OBJECT), look::describe(EXTENSION, &global(name))];
        ("does not finish its rollout", fix)
    } else {
        let logs = controllers::logs(context, OPERATOR_CONTROLLER);
        ("has not moved for minutes", vec![comment("See what OLM does with it:"), logs])
    };
    let message = format!("the ClusterExtension {name} {state}");
    let reasons = [&extension.unavailable, &status.obstacle, &extension.rollout];
    let reason = reasons.into_iter().flatten().next().cloned().unwrap_or_default();
    let finding = Finding::new(codes::EXTENSION_NOT_INSTALLED, stage, message, fix);
    Some(finding.quoting("ClusterExtension", name, &reason).may_pass(!has_given_up))
}
