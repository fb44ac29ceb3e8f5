//! One try at running, with everything that the cluster says about it.

use std::collections::BTreeSet;

use super::clue::{Clue, Origin};
use crate::cluster::Snapshot;
use crate::cluster::objects::{Event, Id, Pod, State, Template};

/// A pod, present or gone; the refusal to make one; or a failure on record.
#[derive(Default)]
pub struct Attempt<'s> {
    pub pod: Option<&'s str>,
    pub node: Option<&'s str>,
    pub template: Option<&'s Template>,
    /// Whether its container has failed again and again.
    pub is_looping: bool,
    /// Whether it was ended from outside, through no fault of its own.
    pub was_disrupted: bool,
    pub clues: Vec<Clue<'s>>,
}

impl<'s> Attempt<'s> {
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
        clues.extend(unsolved(events, Some(pod)));
        clues.shrink_to_fit();
        Self {
            pod: Some(&pod.id.name),
            node,
            template: Some(&pod.template),
            is_looping: pod.ill_container().is_some_and(|it| it.is_looping),
            was_disrupted: pod.is_disrupted || clues.iter().any(Clue::is_disruption),
            clues,
        }
    }

    pub fn of_events(pod: &'s Id, events: &[&'s Event]) -> Self {
        let clues: Vec<_> = unsolved(events, None).collect();
        Self {
            pod: Some(&pod.name),
            node: events.iter().find_map(|event| event.node.as_deref()),
            was_disrupted: clues.iter().any(Clue::is_disruption),
            clues,
            ..Self::default()
        }
    }

    /// The container that failed, and its exit code.
    pub fn ending(&self) -> Option<(&'s str, i64)> {
        self.clues.iter().find_map(|clue| clue.container.zip(clue.exit_code))
    }
}

/// The events that tell of an obstacle which the pod has not got past since.
fn unsolved<'s>(events: &[&'s Event], pod: Option<&Pod>) -> impl Iterator<Item = Clue<'s>> {
    let containers = pod.map_or(&[][..], |pod| &pod.containers);
    let steps = events.iter().filter(|event| event.is(&["Pulling", "Pulled", "Started"]));
    let steps = BTreeSet::from_iter(steps.map(|it| (it.container.as_deref(), &*it.reason.code)));
    let has_node = pod.is_some_and(|pod| pod.node.is_some())
        || events.iter().any(|event| event.is(&["Scheduled"]) || event.node.is_some());
    let has_sandbox = !steps.is_empty() || containers.iter().any(|it| it.has_started());

    let is_past = move |event: &Event| match event.container.as_deref() {
        _ if !event.is_warning && !event.is(&["BackOff", "Pulling", "Killing"]) => true,
        _ if event.is(&["FailedScheduling"]) => has_node,
        _ if event.is(&["Unhealthy", "Killing"]) => !event.reason.says(&[" probe"]),
        Some(name) => {
            let has_started = containers.iter().any(|it| it.name == name && it.has_started());
            let is_pulled = has_started || steps.contains(&(Some(name), "Pulled"));
            steps.contains(&(Some(name), "Started"))
                || (is_pulled && event.reason.message.to_lowercase().contains("pull"))
        }
        None => {
            has_sandbox && event.is(&["FailedMount", "FailedCreatePodSandBox", "NetworkNotReady"])
        }
    };
    events.iter().filter(move |event| !is_past(event)).map(|event| Clue::of_event(event))
}
