//! One of OLM's two operators does not run.

use crate::cluster::Kind;
use crate::cluster::objects::{Deployment, OLM_OPERATOR};
use crate::doctor::context::{Component, Context};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, commented_out};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::pod::{self, Origin, Owner, Workload};
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor::OLM_NOT_RUNNING;

pub const DOWN: Rule = Rule {
    reads: &[Kind::Pod, Kind::Event, Kind::Node],
    scope: Scope::Cluster(evaluate),
    precedence: Precedence::OlmDown,
    yields_to: &[],
};

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for component in [CATALOG_OPERATOR, OLM_OPERATOR] {
        let Some(finding) = outage(context, component) else { continue };
        let installs = context.installs_of_chosen_namespaces();
        let waiting = installs.filter(|install| waits_for(install) == Some(component));
        outcomes.push(Cause::fault(finding).holding_up(waiting).into());
    }
    outcomes
}

fn waits_for(install: &Subscribed) -> Option<&'static str> {
    let has_csv = install.stage? == Stage::Csv && install.csv.is_some();
    Some(if has_csv { OLM_OPERATOR } else { CATALOG_OPERATOR })
}

/// That none of its pods is seen proves nothing: a hosted control plane runs OLM elsewhere.
pub fn outage(context: &Context, component: &str) -> Option<Finding> {
    let seen @ Component { deployment, pods, has_ready_pod, .. } = context.olm.get(component)?;
    let is_up = |deployment: &Deployment| deployment.is_available && !deployment.is_scaled_to_zero;
    if *has_ready_pod || (pods.is_empty() && deployment.is_some_and(is_up)) {
        return None;
    }
    let finding = pod::finding(context, Owner::Olm, pods).or_else(|| no_pod(context, seen))?;
    let message = format!("OLM's {component} is not running: {}", finding.message);
    Some(Finding { code: OLM_NOT_RUNNING, severity: OLM_NOT_RUNNING.severity, message, ..finding })
}

/// What the Deployment tells, where no pod does.
fn no_pod(context: &Context, component: &Component) -> Option<Finding> {
    let (deployment, pods) = (component.deployment?, &component.pods);
    let (id, kubectl) = (&deployment.id, context.kubectl);
    if deployment.is_scaled_to_zero {
        let message = format!("the Deployment {id} is scaled to 0");
        let fix = [kubectl.run_on("scale --replicas=1 deployment", id)];
        return Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix));
    }
    if let Some(reason) = &deployment.refusal {
        let since = deployment.created;
        let workload = Workload { owner: Owner::Olm, kind: "Deployment", id, since };
        return workload.refusal(context, Origin::Status, reason);
    }
    let last_change = pods.iter().map(|pod| pod.created.max(pod.ready_changed)).max();
    if !context.has_lasted(last_change.unwrap_or(deployment.created), STUCK_AFTER) {
        return None;
    }
    let message = format!("the Deployment {id} has no ready pod");
    let fix = [comment("See what blocks it:"), kubectl.run_on("describe deployment", id)];
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}

/// For an object of which an operator of OLM has taken no notice.
pub fn no_status(context: &Context, component: &str, object: &str, near: &str) -> Option<Finding> {
    if context.olm.get(component).is_some_and(|seen| seen.has_ready_pod) {
        return None;
    }
    let (namespace, kubectl) = (context.olm_namespace(near), context.kubectl);
    let fix = [
        comment("See whether it is there, and why it has no pod:"),
        kubectl.run_in(namespace, "get deployments,pods", &[]),
        comment("If it is scaled to 0:"),
        commented_out(kubectl.run_in(namespace, "scale --replicas=1 deployment", &[component])),
    ];
    let message = format!(
        "OLM's {component} is not running: {object} has no status, and no pod of it was seen"
    );
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}
