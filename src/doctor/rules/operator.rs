//! An operator's own pods, as soon as they show trouble and not after OLM's ten minutes.

use std::cmp::Reverse;
use std::time::{Duration, SystemTime};

use super::pod::{self, Origin, Owner, Workload};
use crate::cluster::objects::{About, Event, Id, Labels, Pod, stem};
use crate::cluster::{Objects, within};
use crate::doctor::context::Context;
use crate::doctor::finding::Finding;

/// By then the pod of the version before is this version's too, or has been replaced.
const TIME_TO_ROLL_OUT: Duration = Duration::from_secs(60);

/// One Deployment of one version of an operator, whichever kind of install has made it.
pub struct Rollout {
    pub deployment: Id,
    pub selector: Labels,
    pub started: Option<SystemTime>,
    pub unhealthy_since: Option<SystemTime>,
}

pub fn finding(context: &Context, rollout: &Rollout) -> Option<Finding> {
    match &unready_pods(context, rollout)[..] {
        [] => refusal(context, rollout),
        pods => pod::finding(context, Owner::Operator, pods),
    }
}

/// The pods that have the name and the labels which a Deployment gives to its own.
pub fn pods_of_deployment<'s>(
    objects: &'s Objects,
    deployment: &Id,
    selector: &Labels,
) -> Vec<&'s Pod> {
    let prefix = format!("{}-", deployment.name);
    let named = within(&objects.pods, &deployment.namespace, stem(&prefix));
    named.filter(|pod| pod.template.labels.match_all(selector)).collect()
}

/// Those of the newest ReplicaSet. One that has ended counts only if none has followed.
fn unready_pods<'s>(context: &Context<'s>, rollout: &Rollout) -> Vec<&'s Pod> {
    let has_rolled_out = context.has_lasted(rollout.started, TIME_TO_ROLL_OUT);
    let mut pods = pods_of_deployment(context.objects, &rollout.deployment, &rollout.selector);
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
    objects: &'s Objects,
    deployment: &Id,
) -> impl Iterator<Item = &'s Event> + use<'s> {
    let prefix = Id::new(&deployment.namespace, &format!("{}-", deployment.name));
    let hash_start = prefix.name.len();
    objects.events.about(prefix).filter(move |event| {
        event.kind == About::ReplicaSet && !event.about.name[hash_start..].contains('-')
    })
}

fn refusal(context: &Context, rollout: &Rollout) -> Option<Finding> {
    let (id, since) = (&rollout.deployment, rollout.unhealthy_since);
    let workload = Workload { owner: Owner::Operator, kind: "Deployment", id, since };
    if let Some(deployment) = context.objects.deployments.get(id) {
        return workload.refusal(context, Origin::Status, deployment.refusal.as_ref()?);
    }
    let events =
        events_of_replica_sets(context.objects, id).filter(|event| event.last_seen >= since);
    let event = events.max_by_key(|event| event.last_seen)?;
    let replica_set = Workload { kind: "ReplicaSet", id: &event.about, ..workload };
    replica_set.refusal(context, Origin::Event, &event.reason)
}
