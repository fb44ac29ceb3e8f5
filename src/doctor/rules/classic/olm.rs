//! One of classic OLM's two operators does not run.

use crate::cluster::objects::OLM_OPERATOR;
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, comment, look};
use crate::doctor::install::Subscribed;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::controller;
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor::OLM_NOT_RUNNING;

pub const DOWN: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::OlmDown, yields_to: &[] };

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    for component in [CATALOG_OPERATOR, OLM_OPERATOR] {
        let Some(finding) = controller::outage(context, component) else { continue };
        let installs = context.installs_of_chosen_namespaces();
        let waiting = installs.filter(|install| waits_for(install) == Some(component));
        outcomes.push(Cause::fault(finding).holding_up(waiting).into());
    }
    outcomes
}

fn waits_for(install: &Subscribed) -> Option<&'static str> {
    let has_csv = install.standing.stage()? == Stage::Csv && install.csv.is_some();
    Some(if has_csv { OLM_OPERATOR } else { CATALOG_OPERATOR })
}

/// For an object of which an operator of OLM has taken no notice.
pub fn no_status(context: &Context, component: &str, object: &str, near: &str) -> Option<Finding> {
    if context.olm.component(component).is_some_and(|seen| seen.has_ready_pod) {
        return None;
    }
    let deployment = context.olm.deployment(component, near);
    let fix = [
        comment("See whether it is there, and why it has no pod:"),
        look::get("deployments,pods", &deployment.namespace),
        comment("If it is scaled to 0:"),
        choice::scale_up(&deployment),
    ];
    let message = format!(
        "OLM's {component} is not running: {object} has no status, and no pod of it was seen"
    );
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}
