//! operator-controller or catalogd does not run. The conditions stay as they last left them.

use std::time::{Duration, SystemTime};

use super::is_of_interest;
use crate::cluster::objects::{
    CATALOGD, Deletion, Id, OPERATOR_CONTROLLER, Reason, Reconciliation,
};
use crate::doctor::context::Context;
use crate::doctor::extension_error::Fault;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Command, Step, choice, comment, look};
use crate::doctor::install::{Extended, Install, STUCK_AFTER};
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::{controller, finalizer};
use crate::report::codes::doctor::OLM_NOT_RUNNING;

pub const DOWN: Rule =
    Rule { scope: Scope::Cluster(evaluate), precedence: Precedence::OlmV1Down, yields_to: &[] };

/// For a controller of which nothing was seen. It writes no status until it has pulled the image.
const TIME_TO_ANSWER: Duration = Duration::from_secs(120);

/// The start of the names of its namespaces, and of its own catalogs.
const ON_OPENSHIFT: &str = "openshift-";

const WITHOUT_CONTROLLER: &str = "operators that are installed run on, but no ClusterExtension is \
    installed, upgraded, repaired or removed, and their conditions are out of date";
const WITHOUT_CATALOGD: &str = "operators that are installed run on, but no ClusterCatalog can be \
    created or updated, and each still says Serving; once operator-controller restarts, it has no \
    catalog at all";
const REINSTALL: &str = "Apply the manifests of your release of OLM v1 again. Do not uninstall it \
    first: with its CRDs go all extensions, their CRDs and their custom resources.";
const SEE_LOG: &str = "It works on one object at a time. Its log tells whether it hangs on a pull, \
    waits for its lease or cannot reach the API server:";

fn evaluate<'s>(context: &'s Context) -> Vec<Outcome<'s>> {
    let mut outcomes = Vec::new();
    if !is_of_interest(context) {
        return outcomes;
    }
    for (name, effect) in [(OPERATOR_CONTROLLER, WITHOUT_CONTROLLER), (CATALOGD, WITHOUT_CATALOGD)]
    {
        let outage = outage(context, name).or_else(|| silence(context, name));
        let Some(mut finding) = outage else { continue };
        finding.facts.related.push(effect.to_owned());
        let waiting = context.chosen_extensions().filter(|install| waits_for(install, name));
        let may_hold_up = waiting.map(Install::Extension).collect();
        outcomes.push(Cause { may_hold_up, ..Cause::fault(finding) }.into());
    }
    outcomes
}

pub fn outage(context: &Context, name: &str) -> Option<Finding> {
    controller::outage(context, name).or_else(|| removal(context, name))
}

/// The two are installed together, so a list that has the other would have had this one.
fn removal(context: &Context, name: &str) -> Option<Finding> {
    let other = if name == CATALOGD { OPERATOR_CONTROLLER } else { CATALOGD };
    let sibling = context.olm.component(other)?.deployment?;
    let id = deployment(context, name);
    let was_listed =
        context.coverage.is_live() || context.cluster.deployments().get(&id).is_absent();
    if context.olm.component(name).is_some()
        || !was_listed
        || !context.may_have_lasted(sibling.created, TIME_TO_ANSWER)
    {
        return None;
    }
    let message = format!("OLM's {name} is not running: the Deployment {id} does not exist");
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, [comment(REINSTALL)]))
}

fn waits_for(install: &Extended, controller: &str) -> bool {
    if controller == CATALOGD {
        return matches!(install.fault, Some(Fault::Catalog(_)));
    }
    install.standing.stage().is_some_and(|stage| stage != Stage::Pods)
}

/// An object that has waited too long for the controller shows what no pod of it does.
fn silence(context: &Context, name: &str) -> Option<Finding> {
    let unanswered = if name == CATALOGD {
        context.cluster.cluster_catalogs().seen().find_map(|catalog| {
            let neglect = neglect(context, name, &catalog.status, catalog.deletion.as_ref())?;
            Some(format!("the ClusterCatalog {} {neglect}", catalog.name))
        })
    } else {
        context.chosen_extensions().find_map(|Extended { extension, .. }| {
            let neglect = neglect(context, name, &extension.status, extension.deletion.as_ref())?;
            Some(format!("the ClusterExtension {} {neglect}", extension.id.name))
        })
    }?;
    let id = deployment(context, name);
    let (message, fix) = if context.olm.component(name).is_some() {
        let restart = [comment("If it hangs:"), choice::restart(&id)];
        let fix = [[comment(SEE_LOG), logs(context, name)], restart].concat();
        (format!("OLM's {name} does not do its work: {unanswered}"), fix)
    } else {
        let fix = vec![
            comment("See whether it is there, and why it has no pod:"),
            look::get("deployments -A -l app.kubernetes.io/part-of=olm", ""),
            comment("If it is scaled to 0:"),
            choice::scale_up(&id),
        ];
        (format!("OLM's {name} seems not to run: {unanswered}, and no pod of it was seen"), fix)
    };
    Some(Finding::new(OLM_NOT_RUNNING, Stage::Olm, message, fix).may_pass(true))
}

fn neglect(
    context: &Context,
    controller: &str,
    status: &Reconciliation,
    deletion: Option<&Deletion>,
) -> Option<&'static str> {
    let (neglect, since) = match deletion {
        Some(deletion) if is_olms_turn(deletion, status) => {
            ("has been deleted, and still has OLM's finalizers", deletion.since)
        }
        None if !status.has_conditions => ("has no status", status.asked),
        None if !status.is_current => {
            ("has been changed, and its conditions are of an older generation", status.asked)
        }
        _ => return None,
    };
    let is_overdue = if context.olm.component(controller).is_some() {
        // The change may be a second old, where a dump does not tell.
        since.is_some() && context.has_lasted(since.max(started(context, controller)), STUCK_AFTER)
    } else {
        context.may_have_lasted(since.or(status.moved), TIME_TO_ANSWER)
    };
    is_overdue.then_some(neglect)
}

/// Whether the controller has a finalizer to remove, and has reported no failure to.
pub fn is_olms_turn(deletion: &Deletion, status: &Reconciliation) -> bool {
    let is_olms = |name: &String| name.starts_with(finalizer::OF_OLM_V1);
    failed_cleanup(status).is_none() && deletion.finalizers.iter().any(is_olms)
}

pub fn failed_cleanup(status: &Reconciliation) -> Option<&Reason> {
    status.obstacle.as_ref().filter(|error| error.mentions(&["finalizer \""]))
}

/// When a pod of it last came up.
pub fn started(context: &Context, name: &str) -> Option<SystemTime> {
    let pods = &context.olm.component(name)?.pods;
    pods.iter().filter_map(|pod| pod.created.max(pod.ready_changed)).max()
}

/// Where none was seen, the usual one.
pub fn deployment(context: &Context, name: &str) -> Id {
    let component = context.olm.component(name);
    if let Some(deployment) = component.and_then(|component| component.deployment) {
        return deployment.id.clone();
    }
    let seen = [OPERATOR_CONTROLLER, CATALOGD].iter().find_map(|own| context.olm.component(own));
    let mut catalogs = context.cluster.cluster_catalogs().seen();
    let namespace = match component.or(seen).map(|component| component.namespace) {
        Some(namespace) if !namespace.starts_with(ON_OPENSHIFT) => namespace.to_owned(),
        None if !catalogs.any(|own| own.name.starts_with(ON_OPENSHIFT)) => "olmv1-system".into(),
        _ => format!("{ON_OPENSHIFT}{name}"),
    };
    Id { namespace, name: format!("{name}-controller-manager") }
}

pub fn logs(context: &Context, name: &str) -> Step {
    let Id { namespace, name } = deployment(context, name);
    choice::run(Command::kubectl(&namespace, "logs --tail=100").value(format!("deployment/{name}")))
}
