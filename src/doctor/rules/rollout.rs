//! An operator's own pods, as soon as they show trouble and not after OLM's ten minutes.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use super::obstacle;
use super::pod::{self, Origin, Owner, Workload};
use crate::cluster::Snapshot;
use crate::cluster::objects::{About, Deployment, Event, Id, Labels, Pod};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Command, choice, comment, look};
use crate::doctor::install::STUCK_AFTER;
use crate::doctor::operator::{is_rolled_out, pods_of_deployment};
use crate::report::codes::doctor as codes;

/// By then the pod of the version before is this version's too, or has been replaced.
const TIME_TO_ROLL_OUT: Duration = Duration::from_secs(60);

/// One Deployment of one version of an operator, whichever kind of install has made it.
pub struct Rollout {
    pub owner: Owner<'static>,
    pub deployment: Id,
    pub selector: Labels,
    pub started: Option<SystemTime>,
    pub unhealthy_since: Option<SystemTime>,
}

/// A cause that the Deployment or its pods show.
pub fn finding(context: &Context, rollout: &Rollout) -> Option<Finding> {
    let deployment = context.cluster.deployments().get(&rollout.deployment).found();
    if let Some(finding) = deployment.and_then(stopped) {
        return Some(finding);
    }
    match &unready_pods(context, rollout)[..] {
        [] => refusal(context, rollout),
        pods => pod::finding(context, rollout.owner, pods),
    }
}

/// Neither OLM minds, and neither starts it again.
fn stopped(deployment: &Deployment) -> Option<Finding> {
    let id = &deployment.id;
    let (state, command) = if deployment.is_scaled_to_zero {
        ("is scaled to 0 replicas", choice::scale_up(id))
    } else if deployment.is_paused && !is_rolled_out(deployment) {
        ("is paused", choice::run(Command::on("rollout resume", "deployment", id)))
    } else {
        return None;
    };
    let what = if deployment.is_rolling_out { "the operator's new pod" } else { "the operator" };
    let message = format!("{what} does not run: its Deployment {id} {state}");
    let fix = [comment("Unless somebody has stopped it on purpose, start it again:"), command];
    Some(Finding::new(codes::OPERATOR_NOT_RUNNING, Stage::Pods, message, fix))
}

/// For an operator that OLM calls installed, where [`finding`] knows no cause.
pub fn last_resort(context: &Context, id: &Id) -> Option<Finding> {
    let lookup = context.cluster.deployments().get(id);
    let (state, fix) = if lookup.is_absent() {
        ("does not exist", vec![comment("OLM makes it again within seconds, if OLM runs.")])
    } else {
        let deployment = lookup.found().filter(|deployment| !is_rolled_out(deployment))?;
        let has_pods = context.cluster.pods().gap(&id.namespace).is_none();
        if !has_pods || !context.has_lasted(deployment.changed, STUCK_AFTER) {
            return None;
        }
        let fix = vec![comment("See what blocks it:"), look::describe("deployment", id)];
        ("has had no ready pod of its present template for minutes", fix)
    };
    let message = format!("OLM calls the operator installed, but its Deployment {id} {state}");
    Some(Finding::new(codes::OPERATOR_NOT_RUNNING, Stage::Pods, message, fix).may_pass(true))
}

/// Those of the newest ReplicaSet. One that has ended counts only if none has followed.
fn unready_pods<'s>(context: &Context<'s>, rollout: &Rollout) -> Vec<&'s Pod> {
    let has_rolled_out = context.has_lasted(rollout.started, TIME_TO_ROLL_OUT);
    let mut pods = pods_of_deployment(context.cluster, &rollout.deployment, &rollout.selector);
    pods.retain(|pod| !pod.is_ready && !pod.is_deleted);
    pods.retain(|pod| pod.created >= rollout.started || (has_rolled_out && !pod.has_ended()));
    pods.retain(|pod| !pod.has_ended() || pod.created >= rollout.unhealthy_since);
    pods.sort_by_key(|pod| (pod.has_ended(), Reverse(pod.created)));
    let generation = |pod: &'s Pod| (pod.has_ended(), pod.template.labels.get("pod-template-hash"));
    if let Some(&newest) = pods.first() {
        pods.retain(|pod| generation(pod) == generation(newest));
    }
    pods
}

/// A ReplicaSet is named after its Deployment, with a hash.
pub fn events_of_replica_sets<'s>(
    cluster: &'s Snapshot,
    deployment: &Id,
) -> impl Iterator<Item = &'s Event> + use<'s> {
    let prefix = Id::new(&deployment.namespace, &format!("{}-", deployment.name));
    let hash_start = prefix.name.len();
    cluster.events().about(prefix).filter(move |event| {
        event.kind == About::ReplicaSet && !event.about.name[hash_start..].contains('-')
    })
}

fn refusal(context: &Context, rollout: &Rollout) -> Option<Finding> {
    let (id, since) = (&rollout.deployment, rollout.unhealthy_since);
    let mut workload = Workload { owner: rollout.owner, kind: "Deployment", id, since };
    let (origin, reason) = match context.cluster.deployments().get(id).found() {
        Some(deployment) => (Origin::Status, deployment.refusal.as_ref()?),
        None => {
            let events = events_of_replica_sets(context.cluster, id);
            let recent = events.filter(|event| event.last_seen >= since);
            let event = recent.max_by_key(|event| event.last_seen)?;
            workload = Workload { kind: "ReplicaSet", id: &event.about, ..workload };
            (Origin::Event, &event.reason)
        }
    };
    let mut finding = workload.refusal(context, origin, reason)?;
    if let Some(obstacle) = obstacle::deadlock(context, &reason.message, id) {
        finding.message = format!("the operator's pod can never be made: {}", obstacle.why);
        finding.facts.steps = obstacle.fix;
        // A ReplicaSet tries ever more rarely, in the end every 17 minutes.
        let labels = rollout.selector.to_string();
        if !labels.is_empty() {
            let delete = Command::kubectl(&id.namespace, "delete replicaset -l").value(labels);
            finding
                .facts
                .steps
                .extend([comment("Then have it tried at once:"), choice::run(delete)]);
        }
    }
    Some(finding)
}
