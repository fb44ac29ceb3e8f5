//! What is known of a cluster, whether it was read live or from a dump.

use std::collections::BTreeSet;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::objects::{
    ConfigMap, Csv, Event, Id, InstallPlan, Job, NetworkPolicy, Node, Pod, State, Subscription,
};
use super::table::Table;
use crate::clock;

/// Keyed by name, since a dump may hold an object twice.
#[derive(Default)]
pub struct Snapshot {
    /// A server's address, or a dump's path.
    pub source: String,
    /// The present, or the latest time that a dump mentions.
    pub taken: Option<SystemTime>,
    /// How many objects of each of [`KINDS`] were looked at.
    pub examined: [usize; KINDS.len()],
    /// What could not be read, and why.
    pub unseen: Vec<String>,
    /// Where the catalog operator runs.
    pub olm_namespaces: BTreeSet<String>,

    pub jobs: Table<Job>,
    pub pods: Table<Pod>,
    pub events: Table<Event>,
    pub nodes: Table<Node>,
    pub configmaps: Table<ConfigMap>,
    pub policies: Table<NetworkPolicy>,
    pub subscriptions: Table<Subscription>,
    pub install_plans: Table<InstallPlan>,
    pub failed_csvs: Table<Csv>,
    /// By pod: the log of its container that failed.
    pub logs: Table<String>,
}

const KINDS: [&str; 9] = [
    "Job",
    "Pod",
    "Event",
    "Node",
    "ConfigMap",
    "NetworkPolicy",
    "Subscription",
    "InstallPlan",
    "ClusterServiceVersion",
];

impl Snapshot {
    /// Keeps what bears on installs, and returns whether that is anything new.
    pub fn add(&mut self, kind: &str, object: &Json) -> bool {
        fn keep<T>(kept: &mut Table<T>, object: &Json, essence: Option<T>) -> bool {
            essence.is_some_and(|essence| kept.insert(Id::of(object), essence))
        }

        let Some(place) = KINDS.iter().position(|known| *known == kind) else {
            return false;
        };
        self.examined[place] += 1;
        let created = object["metadata"]["creationTimestamp"].as_str().and_then(clock::parse);
        self.taken = self.taken.max(created);
        if kind == "Pod" && Pod::is_catalog_operator(object) {
            return self.olm_namespaces.insert(Id::of(object).namespace);
        }
        match kind {
            "Job" => keep(&mut self.jobs, object, Job::of(object)),
            "Pod" => keep(&mut self.pods, object, Pod::of(object)),
            "Event" => keep(&mut self.events, object, Event::of(object)),
            "Node" => keep(&mut self.nodes, object, Some(Node::of(object))),
            "ConfigMap" => keep(&mut self.configmaps, object, ConfigMap::of(object)),
            "NetworkPolicy" => keep(&mut self.policies, object, Some(NetworkPolicy::of(object))),
            "Subscription" => keep(&mut self.subscriptions, object, Some(Subscription::of(object))),
            "InstallPlan" => keep(&mut self.install_plans, object, InstallPlan::of(object)),
            _ => keep(&mut self.failed_csvs, object, Csv::of(object)),
        }
    }

    pub fn counts(&self) -> impl Iterator<Item = (&'static str, usize)> {
        KINDS.into_iter().zip(self.examined)
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.get(&Id::new("", name))
    }

    /// The container whose log may tell why a pod failed.
    pub fn logged_container(&self, pod: &Id) -> Option<&str> {
        let container = self.pods.get(pod)?.ill_container()?;
        matches!(container.state, State::Failed { .. }).then_some(&container.name)
    }

    /// Drops any log but that of a container that failed.
    pub fn add_log(&mut self, pod: Id, container: &str, text: String) {
        if self.logged_container(&pod) == Some(container) && !text.trim().is_empty() {
            self.logs.insert(pod, text);
        }
    }
}
