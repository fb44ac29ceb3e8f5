//! A controller of either OLM does not run.

use super::pod::{self, Origin, Owner, Workload};
use crate::cluster::objects::Deployment;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, comment, look};
use crate::doctor::install::STUCK_AFTER;
use crate::doctor::olm::Component;
use crate::report::codes::doctor::OLM_NOT_RUNNING;

const SCALE_UP: &str = "Unless it is meant to be off, start it. It then goes on with every install \
    and upgrade of the cluster:";

/// That none of its pods is seen proves nothing: a hosted control plane runs OLM elsewhere.
pub fn outage(context: &Context, name: &str) -> Option<Finding> {
    let component @ Component { deployment, pods, has_ready_pod, .. } =
        context.olm.component(name)?;
    let is_up = |deployment: &Deployment| deployment.is_available && !deployment.is_scaled_to_zero;
    if *has_ready_pod || (pods.is_empty() && deployment.is_some_and(is_up)) {
        return None;
    }
    let finding = pod::finding(context, Owner::Olm, pods).or_else(|| no_pod(context, component))?;
    let message = format!("OLM's {name} is not running: {}", finding.message);
    Some(Finding { code: OLM_NOT_RUNNING, severity: OLM_NOT_RUNNING.severity, message, ..finding })
}

/// What the Deployment tells, where no pod does.
fn no_pod(context: &Context, component: &Component) -> Option<Finding> {
    let (deployment, pods) = (component.deployment?, &component.pods);
    let id = &deployment.id;
    if deployment.is_scaled_to_zero {
        let message = format!("the Deployment {id} is scaled to 0");
        let fix = [comment(SCALE_UP), choice::scale_up(id)];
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
    let fix = [comment("See what blocks it:"), look::describe("deployment", id)];
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}
