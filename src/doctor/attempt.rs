//! One try at unpacking, with everything that the cluster says about it.

use super::clue::{Clue, Origin};
use super::objects::{Event, Id, Pod, State};
use super::snapshot::Snapshot;
use super::table::Table;
use super::unpack::{Progress, Unpack};

/// A pod, present or gone; a Job that could make no pod; or a failure on record.
#[derive(Default)]
pub struct Attempt<'s> {
    pub pod: Option<&'s str>,
    pub node: Option<&'s str>,
    pub clues: Vec<Clue<'s>>,
}

impl<'s> Attempt<'s> {
    pub fn all(unpack: &Unpack<'s>, snapshot: &'s Snapshot) -> Vec<Self> {
        if unpack.progress == Progress::Unpacked {
            return Vec::new();
        }
        let mut events_by_pod = Table::<Vec<_>>::default();
        for &event in unpack.events.iter().filter(|event| !event.is_about_job) {
            events_by_pod.get_or_default(event.about.clone()).push(event);
        }
        let mut attempts = Vec::new();
        for pod in unpack.pods.iter().filter(|pod| pod.phase != "Succeeded") {
            let events = events_by_pod.get(&pod.id).map_or(&[][..], Vec::as_slice);
            attempts.push(Self::of_pod(pod, events, snapshot));
        }
        for events in events_by_pod.values() {
            let latest = events[0];
            if snapshot.pods.get(&latest.about).is_none()
                && !unpack.predates_jobs(latest.last_seen, &None)
            {
                attempts.push(Self::of_events(&latest.about, events));
            }
        }
        attempts.push(Self::of_job(unpack));
        // A Job that is there tells more, and may have got further since.
        if attempts.iter().all(|attempt| attempt.ending().is_none()) {
            attempts.extend(Self::on_record(unpack));
        }
        attempts
    }

    pub fn of_pod(pod: &'s Pod, events: &[&'s Event], snapshot: &'s Snapshot) -> Self {
        let mut clues = Vec::new();
        let node = pod.node.as_deref();
        if let Some(node) = node.and_then(|name| snapshot.node(name)) {
            let not_ready = node.not_ready.iter().filter(|_| !pod.has_ended());
            clues.extend(
                node.foreign_os.iter().chain(not_ready).map(|it| Clue::new(Origin::Node, it)),
            );
        }
        let refusal = Some(&pod.reason).filter(|reason| !reason.code.is_empty());
        let unscheduled = pod.unschedulable.as_ref().filter(|_| node.is_none());
        clues
            .extend(refusal.into_iter().chain(unscheduled).map(|it| Clue::new(Origin::Status, it)));

        if let Some(ill) = pod.ill_container() {
            match &ill.state {
                State::Failed { exit_code, reason } => {
                    let ending =
                        Clue::new(Origin::Status, reason).about(&ill.name, Some(*exit_code));
                    clues.extend(ending.lines(Origin::TerminationMessage, &reason.message));
                    let log = snapshot.logs.get(&pod.id).map_or("", String::as_str);
                    clues.extend(ending.lines(Origin::Log, log));
                    clues.push(ending.saying(Origin::Status, ""));
                }
                State::Blocked(reason) => {
                    clues.push(Clue::new(Origin::Status, reason).about(&ill.name, None))
                }
                _ => {}
            }
        }
        let unsolved = events.iter().filter(|event| still_holds(event, events, Some(pod)));
        clues.extend(unsolved.map(|event| Clue::of_event(event)));
        Self { pod: Some(&pod.id.name), node, clues }
    }

    fn of_events(pod: &'s Id, events: &[&'s Event]) -> Self {
        let unsolved = events.iter().filter(|event| still_holds(event, events, None));
        Self {
            pod: Some(&pod.name),
            node: events.iter().find_map(|event| event.node.as_deref()),
            clues: unsolved.map(|event| Clue::of_event(event)).collect(),
        }
    }

    fn of_job(unpack: &Unpack<'s>) -> Self {
        let has_live_pod = unpack.pods.iter().any(|pod| pod.phase != "Failed");
        let refusals = unpack.events.iter().filter(|event| {
            event.is(&["FailedCreate"])
                && !has_live_pod
                && !unpack.predates_jobs(event.last_seen, &event.about_uid)
        });
        Self { clues: refusals.map(|event| Clue::of_event(event)).collect(), ..Self::default() }
    }

    fn on_record(unpack: &Unpack<'s>) -> Option<Self> {
        let failure = unpack.configmap?.last_failure.as_ref()?;
        Some(Self { clues: vec![Clue::of_record(failure)], ..Self::default() })
    }

    /// The container that failed, and its exit code.
    pub fn ending(&self) -> Option<(&'s str, i64)> {
        self.clues.iter().find_map(|clue| clue.container.zip(clue.exit_code))
    }
}

/// Whether an event tells of an obstacle that the pod has not got past since.
fn still_holds(event: &Event, all: &[&Event], pod: Option<&Pod>) -> bool {
    let containers = pod.map_or(&[][..], |pod| &pod.containers);
    let progress = || all.iter().filter(|other| other.is(&["Pulling", "Pulled", "Started"]));
    let has_started = |name: &str| containers.iter().any(|it| it.name == name && it.has_started());
    let is_past = match &event.container {
        _ if !event.is_warning && !event.is(&["BackOff", "Pulling"]) => true,
        _ if event.is(&["FailedScheduling"]) => {
            pod.is_some_and(|pod| pod.node.is_some())
                || all.iter().any(|other| other.is(&["Scheduled"]) || other.node.is_some())
        }
        Some(name) => {
            let is_about_pull = event.reason.message.to_lowercase().contains("pull");
            let next_step = if is_about_pull { &["Pulled", "Started"][..] } else { &["Started"] };
            (is_about_pull && has_started(name))
                || progress().any(|other| other.container == event.container && other.is(next_step))
        }
        None if event.is(&["FailedMount", "FailedCreatePodSandBox", "NetworkNotReady"]) => {
            progress().next().is_some() || containers.iter().any(|it| it.has_started())
        }
        None => false,
    };
    !is_past
}
