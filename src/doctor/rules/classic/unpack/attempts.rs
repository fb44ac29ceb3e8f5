//! The tries that were made at unpacking a bundle.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::Progress;
use crate::doctor::rules::pod::{Attempt, Case, Clue, OlmRelease, Owner};
use crate::doctor::unpack::Unpack;

/// Each pod, present or gone; the Job, if it could make no pod; or a failure on record.
pub fn all<'s>(context: &Context<'s>, unpack: &Unpack<'s>) -> Vec<Attempt<'s>> {
    if unpack.progress == Progress::Complete {
        return Vec::new();
    }
    let mut events_by_pod = BTreeMap::<&Id, Vec<_>>::new();
    for &event in unpack.events.iter().filter(|event| !event.is_about_job()) {
        events_by_pod.entry(&event.about).or_default().push(event);
    }
    let mut attempts = Vec::new();
    for pod in unpack.pods.iter().filter(|pod| pod.phase != "Succeeded") {
        let events = events_by_pod.get(&pod.id).map_or(&[][..], Vec::as_slice);
        attempts.push(Attempt::from_pod(pod, events, context.snapshot));
    }
    for (pod, events) in &events_by_pod {
        let is_gone = !context.objects.pods.contains_key(pod);
        if is_gone && !unpack.predates_jobs(events[0].last_seen, None) {
            attempts.push(Attempt::from_events(pod, events));
        }
    }
    // The Job has made up for a pod that was taken from it.
    if unpack.pods.iter().any(|pod| !pod.has_ended() && !pod.is_disrupted) {
        attempts.retain(|attempt| !attempt.was_disrupted);
    }
    attempts.push(Attempt::from_clues(refusals(unpack)));
    // A Job that is there tells more, and may have got further since.
    if let Some(failure) = unpack.last_failure()
        && !unpack.predates_jobs(failure.time, None)
        && attempts.iter().all(|attempt| attempt.ending().is_none())
    {
        attempts.push(Attempt::from_clues(vec![Clue::from_record(failure)]));
    }
    attempts
}

fn refusals<'s>(unpack: &Unpack<'s>) -> Vec<Clue<'s>> {
    if unpack.pods.iter().any(|pod| pod.phase != "Failed") {
        return Vec::new();
    }
    let refusals = unpack.events.iter().copied().filter(|event| {
        event.is(&["FailedCreate"])
            && !unpack.predates_jobs(event.last_seen, event.about_uid.as_deref())
    });
    refusals.map(Clue::from_event).collect()
}

pub fn case<'s>(context: &'s Context, unpack: &Unpack<'s>, attempt: &'s Attempt) -> Case<'s> {
    let release = if unpack.template().is_some_and(|template| template.predates_gzip) {
        OlmRelease::Before0_19
    } else if unpack.job().is_some_and(|job| !job.is_labelled) {
        OlmRelease::Before0_26
    } else {
        OlmRelease::Later
    };
    Case {
        context,
        attempt,
        owner: Owner::Unpack(unpack.owners.catalog, release),
        namespace: unpack.namespace,
        template: attempt.template.or(unpack.template()),
        age: if unpack.progress == Progress::Failed { Duration::MAX } else { unpack.running_for },
    }
}
