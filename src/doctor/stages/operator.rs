//! The operator's own pods, as soon as they show trouble and not after OLM's ten minutes.

use std::cmp::Reverse;
use std::time::Duration;

use crate::cluster::objects::{About, Event, Id, InstalledCsv, Labels, Pod, stem};
use crate::cluster::{Snapshot, within};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::pod::{self, Origin, Owner};

/// By then the pod of the version before is this version's too, or has been replaced.
const TIME_TO_ROLL_OUT: Duration = Duration::from_secs(60);

pub fn finding(context: &Context, csv: &InstalledCsv) -> Option<Finding> {
    let of_deployment = |(name, selector): (&str, Labels)| {
        let id = Id::new(&csv.id.namespace, name);
        let pods = pods(context, csv, &id, &selector);
        pod::finding(context, Owner::Operator, Stage::Pods, &pods)
            .or_else(|| refusal(context, csv, &id).filter(|_| pods.is_empty()))
    };
    csv.selectors().find_map(of_deployment)
}

/// The pods that have the name and the labels which a Deployment gives to its own.
pub fn pods_of_deployment<'s>(
    snapshot: &'s Snapshot,
    deployment: &Id,
    selector: &Labels,
) -> Vec<&'s Pod> {
    let start = format!("{}-", deployment.name);
    let named = within(&snapshot.pods, &deployment.namespace, stem(&start));
    named.filter(|pod| pod.template.labels.include(selector)).collect()
}

/// Those that are not ready, the newest first. One that has ended counts only if none has followed.
fn pods<'s>(
    context: &Context<'s>,
    csv: &InstalledCsv,
    deployment: &Id,
    selector: &Labels,
) -> Vec<&'s Pod> {
    let has_rolled_out = context.has_lasted(csv.created, TIME_TO_ROLL_OUT);
    let mut pods: Vec<_> = pods_of_deployment(context.snapshot, deployment, selector)
        .into_iter()
        .filter(|pod| !pod.is_ready && !pod.is_deleted)
        .filter(|pod| pod.created >= csv.created || (has_rolled_out && !pod.has_ended()))
        .filter(|pod| !pod.has_ended() || pod.created >= csv.unwell_since)
        .collect();
    pods.sort_by_key(|pod| (pod.has_ended(), Reverse(pod.created)));
    let newest =
        pods.first().map(|pod| (pod.has_ended(), pod.template.labels.get("pod-template-hash")));
    pods.retain(|pod| {
        Some((pod.has_ended(), pod.template.labels.get("pod-template-hash"))) == newest
    });
    pods
}

/// A ReplicaSet is named after its Deployment, with a hash.
pub fn events_of_replica_sets<'s>(
    snapshot: &'s Snapshot,
    deployment: &Id,
) -> impl Iterator<Item = &'s Event> + use<'s> {
    let start = Id::new(&deployment.namespace, &format!("{}-", deployment.name));
    let hash_start = start.name.len();
    snapshot.events_about(start).filter(move |event| {
        event.kind == About::ReplicaSet && !event.about.name[hash_start..].contains('-')
    })
}

fn refusal(context: &Context, csv: &InstalledCsv, id: &Id) -> Option<Finding> {
    let (snapshot, whose) = (context.snapshot, (Owner::Operator, Stage::Pods));
    if let Some(deployment) = snapshot.deployments.get(id) {
        let words = (Origin::Status, deployment.refusal.as_ref()?);
        return pod::refusal(context, whose, ("Deployment", id), csv.unwell_since, words);
    }
    let event = events_of_replica_sets(snapshot, id)
        .filter(|event| event.last_seen >= csv.unwell_since)
        .max_by_key(|it| it.last_seen)?;
    pod::refusal(
        context,
        whose,
        ("ReplicaSet", &event.about),
        csv.unwell_since,
        (Origin::Event, &event.reason),
    )
}
