//! Fetches the logs that a diagnosis still needs, within a budget of time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::Snapshot;
use super::dump::Tail;
use super::objects::Id;
use crate::base::text::counted;
use crate::net::kube::{self, Client, Retry};
use crate::net::retry::Wait;

/// The kubelet of a broken node may never answer.
const ONE_LOG: Duration = Duration::from_secs(5);
const ALL_LOGS: Duration = Duration::from_secs(20);

/// What has failed to give one log, and would fail alike for the next.
#[derive(PartialEq)]
enum Obstacle {
    Namespace(String),
    Node(Option<String>),
}

/// Returns what could not be read, and why.
pub fn read(
    client: &Client,
    wait: Option<Wait>,
    snapshot: &mut Snapshot,
    pods: Vec<Id>,
) -> Vec<String> {
    let once = Retry { wait, ..Retry::never(ONE_LOG) };
    let deadline = Instant::now() + ALL_LOGS;
    let mut obstacles: Vec<(Obstacle, String)> = Vec::new();
    let mut misses = Vec::new();
    for pod in pods {
        let namespace = Obstacle::Namespace(pod.namespace.clone());
        let node = Obstacle::Node(snapshot.pods.get(&pod).and_then(|pod| pod.node.clone()));
        if let Some((_, reason)) = obstacles.iter().find(|it| it.0 == namespace || it.0 == node) {
            misses.push(reason.clone());
        } else if Instant::now() > deadline {
            misses.push("there was no time left; narrow the search with -n".to_owned());
        } else if let Err(error) = read_one(client, &once, snapshot, pod) {
            let obstacle = match error.last().status() {
                Some(403) => Some(namespace),
                Some(500..) | None => Some(node),
                Some(_) => None,
            };
            obstacles.extend(obstacle.map(|obstacle| (obstacle, error.short_message())));
            misses.push(error.short_message());
        }
    }
    let describe = |reason| {
        let pods = misses.iter().filter(|miss| *miss == reason).count();
        format!("the log of {}: {reason}", counted(pods, "pod"))
    };
    BTreeSet::from_iter(misses.iter().map(String::as_str)).into_iter().map(describe).collect()
}

fn read_one(
    client: &Client,
    retry: &Retry,
    snapshot: &mut Snapshot,
    pod: Id,
) -> Result<(), kube::Error> {
    if let Some(container) = snapshot.logged_container(&pod).map(str::to_owned) {
        let ill = snapshot.pods.get(&pod).and_then(|pod| pod.ill_container());
        let previous = ill.is_some_and(|container| container.runs_again);
        let mut tail = Tail::default();
        tail.push(&client.log(&pod.namespace, &pod.name, &container, previous, retry)?);
        snapshot.add_log(pod, &container, tail.into_text());
    }
    Ok(())
}
