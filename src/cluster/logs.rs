//! Fetches the logs that a diagnosis still needs, within a budget of time.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::Snapshot;
use super::dump::Tail;
use super::objects::{Id, Pod};
use crate::base::text::counted;
use crate::net::kube::{self, Client, Retry};
use crate::net::retry::Wait;

/// The kubelet of a broken node may never answer.
const LOG_TIMEOUT: Duration = Duration::from_secs(5);
const TOTAL_TIMEOUT: Duration = Duration::from_secs(20);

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
    let once = Retry { wait, ..Retry::never(LOG_TIMEOUT) };
    let deadline = Instant::now() + TOTAL_TIMEOUT;
    let mut obstacles: Vec<(Obstacle, String)> = Vec::new();
    let mut misses = Vec::new();
    for pod in pods {
        let namespace = Obstacle::Namespace(pod.namespace.clone());
        let node = Obstacle::Node(snapshot.objects.pods.get(&pod).and_then(|pod| pod.node.clone()));
        let known = obstacles.iter().find(|(obstacle, _)| [&namespace, &node].contains(&obstacle));
        if let Some((_, reason)) = known {
            misses.push(reason.clone());
        } else if Instant::now() > deadline {
            misses.push("there was no time left; narrow the search with -n".to_owned());
        } else if let Err(error) = read_one(client, &once, snapshot, pod) {
            match error.last().status() {
                Some(403) => obstacles.push((namespace, error.short_message())),
                Some(500..) | None => obstacles.push((node, error.short_message())),
                Some(_) => {}
            }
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
        let unhealthy = snapshot.objects.pods.get(&pod).and_then(Pod::unhealthy_container);
        let previous = unhealthy.is_some_and(|container| container.runs_again);
        let mut tail = Tail::default();
        tail.push(&client.log(&pod.namespace, &pod.name, &container, previous, retry)?);
        snapshot.add_log(pod, &container, tail.into_text());
    }
    Ok(())
}
