//! One try at running, with everything that the cluster says about it.

use std::collections::BTreeSet;

use super::clue::{Clue, Origin};
use crate::cluster::Snapshot;
use crate::cluster::objects::{ContainerState, Event, Id, Pod, PodTemplate};

/// A pod, present or gone; the refusal to make one; or a failure on record.
#[derive(Default)]
pub struct Attempt<'s> {
    pub pod: Option<&'s str>,
    pub node: Option<&'s str>,
    pub template: Option<&'s PodTemplate>,
    /// Whether its container has failed again and again.
    pub is_looping: bool,
    /// Whether it was ended from outside, through no fault of its own.
    pub was_disrupted: bool,
    pub clues: Vec<Clue<'s>>,
}

impl<'s> Attempt<'s> {
    pub fn from_pod(pod: &'s Pod, events: &[&'s Event], snapshot: &'s Snapshot) -> Self {
        let mut clues = Vec::new();
        let node = pod.node.as_deref();
        if let Some(node) = node.and_then(|name| snapshot.nodes().named(name).found()) {
            clues.extend(node.foreign_os.iter().map(|os| Clue::new(Origin::Node, os)));
            if !pod.has_ended()
                && let Some(reason) = &node.not_ready
            {
                clues.push(Clue::new(Origin::Node, reason));
            }
        }
        if !pod.reason.code.is_empty() {
            clues.push(Clue::new(Origin::Status, &pod.reason));
        }
        if let (None, Some(reason)) = (node, &pod.unschedulable) {
            clues.push(Clue::new(Origin::Status, reason));
        }
        let container = pod.unhealthy_container();
        match container.map(|container| (&container.name, &container.state)) {
            Some((name, ContainerState::Failed { exit_code, reason })) => {
                let ending = Clue::new(Origin::Status, reason).about(name, Some(*exit_code));
                clues.extend(ending.lines(Origin::TerminationMessage, &reason.message));
                let log = snapshot.logs.get(&pod.id).map_or("", String::as_str);
                clues.extend(ending.lines(Origin::Log, log));
                clues.push(ending.with_text(Origin::Status, ""));
            }
            Some((name, ContainerState::Blocked(reason))) => {
                clues.push(Clue::new(Origin::Status, reason).about(name, None));
            }
            _ => {}
        }
        clues.extend(unresolved(events, Some(pod)));
        clues.shrink_to_fit();
        Self {
            pod: Some(&pod.id.name),
            node,
            template: Some(&pod.template),
            is_looping: container.is_some_and(|container| container.is_looping),
            was_disrupted: pod.is_disrupted || clues.iter().any(Clue::is_disruption),
            clues,
        }
    }

    pub fn from_events(pod: &'s Id, events: &[&'s Event]) -> Self {
        let clues: Vec<_> = unresolved(events, None).collect();
        Self {
            pod: Some(&pod.name),
            node: events.iter().find_map(|event| event.node.as_deref()),
            was_disrupted: clues.iter().any(Clue::is_disruption),
            clues,
            ..Self::default()
        }
    }

    pub fn from_clues(clues: Vec<Clue<'s>>) -> Self {
        Self { clues, ..Self::default() }
    }

    /// The container that failed, and its exit code.
    pub fn ending(&self) -> Option<(&'s str, i64)> {
        self.clues.iter().find_map(|clue| clue.container.zip(clue.exit_code))
    }
}

/// The events that tell of an obstacle which the pod has not got past since.
fn unresolved<'s>(events: &[&'s Event], pod: Option<&Pod>) -> impl Iterator<Item = Clue<'s>> {
    let containers = pod.map_or(&[][..], |pod| &pod.containers);
    let steps = events.iter().filter(|event| event.is(&["Pulling", "Pulled", "Started"]));
    let steps: BTreeSet<_> =
        steps.map(|step| (step.container.as_deref(), &*step.reason.code)).collect();
    let has_node = pod.is_some_and(|pod| pod.node.is_some())
        || events.iter().any(|event| event.is(&["Scheduled"]) || event.node.is_some());
    let has_sandbox = !steps.is_empty() || containers.iter().any(|own| own.has_started());

    let is_past = move |event: &Event| match event.container.as_deref() {
        _ if !event.is_warning && !event.is(&["BackOff", "Pulling", "Killing"]) => true,
        _ if event.is(&["FailedScheduling"]) => has_node,
        _ if event.is(&["Unhealthy", "Killing"]) => !event.reason.mentions(&[" probe"]),
        Some(name) => {
            let has_started = containers.iter().any(|own| own.name == name && own.has_started());
            let is_pulled = has_started || steps.contains(&(Some(name), "Pulled"));
            steps.contains(&(Some(name), "Started"))
                || (is_pulled && event.reason.message.to_lowercase().contains("pull"))
        }
        None => {
            has_sandbox && event.is(&["FailedMount", "FailedCreatePodSandBox", "NetworkNotReady"])
        }
    };
    events.iter().filter(move |event| !is_past(event)).map(|event| Clue::from_event(event))
}
