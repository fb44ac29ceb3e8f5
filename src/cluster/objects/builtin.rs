//! Kubernetes' own kinds around a pod: what makes it, what runs it, and what it lives in.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Deletion, Fields, FromJson, Id, Labels, Manager, PodTemplate, Reason};
use crate::olm::unpacker::OPT_OUT;

pub struct Deployment {
    pub id: Id,
    pub manager: Option<Manager>,
    pub selector: Labels,
    pub template: PodTemplate,
    pub is_scaled_to_zero: bool,
    /// Whether it was made with 0 replicas, and has not been changed.
    pub is_idle: bool,
    pub is_paused: bool,
    pub is_available: bool,
    /// Whether a pod of an earlier template still stands in for one that is not ready, or not made.
    pub is_rolling_out: bool,
    /// Whether its status is of an earlier `spec`.
    pub is_behind: bool,
    pub created: Option<SystemTime>,
    /// When its conditions last changed.
    pub changed: Option<SystemTime>,
    /// Why the API server will not make its pods.
    pub refusal: Option<Reason>,
}

impl FromJson for Deployment {
    fn from_json(deployment: &Json) -> Option<Self> {
        let count = |field: &str| deployment["status"][field].as_u64().unwrap_or(0);
        let conditions = deployment.list("/status/conditions").iter();
        let changes = conditions.map(|condition| condition.time("/lastUpdateTime"));
        let generation = deployment["metadata"]["generation"].as_u64();
        let is_paused = deployment["spec"]["paused"] == true;
        let observed = deployment["status"]["observedGeneration"].as_u64();
        Some(Self {
            id: Id::from_metadata(deployment),
            manager: Manager::of(deployment),
            selector: deployment.labels("/spec/selector/matchLabels"),
            template: PodTemplate::new(deployment.at("/spec/template")),
            is_scaled_to_zero: deployment["spec"]["replicas"] == 0,
            is_idle: deployment["spec"]["replicas"] == 0 && generation == Some(1),
            is_behind: observed.is_some() && observed < generation,
            is_paused,
            is_available: count("availableReplicas") > 0,
            is_rolling_out: (count("unavailableReplicas") > 0 || is_paused)
                && count("replicas") > count("updatedReplicas"),
            created: deployment.created(),
            changed: changes.max().flatten().or(deployment.created()),
            refusal: deployment.condition("ReplicaFailure", "True").map(Reason::new),
        })
    }
}

pub struct Node {
    pub name: String,
    /// Its operating system, unless that is Linux.
    pub foreign_os: Option<Reason>,
    pub architecture: Option<String>,
    pub kernel: Option<String>,
    pub runtime: Option<String>,
    pub not_ready: Option<Reason>,
    pub is_cordoned: bool,
    /// The 34 of Kubernetes 1.34.
    pub minor_version: Option<u32>,
}

impl FromJson for Node {
    fn from_json(node: &Json) -> Option<Self> {
        let info = node.at("/status/nodeInfo");
        let labels = node.labels("/metadata/labels");
        let os = info.optional("/operatingSystem").or(labels.get("kubernetes.io/os").cloned());
        let ready = node.entry("/status/conditions", "type", "Ready");
        let minor_version = info.str("/kubeletVersion").split('.').nth(1);
        let arch_label = labels.get("kubernetes.io/arch").cloned();
        Some(Self {
            name: node.text("/metadata/name"),
            foreign_os: os
                .filter(|os| os != "linux")
                .map(|message| Reason { code: "operatingSystem".to_owned(), message }),
            architecture: info.optional("/architecture").or(arch_label),
            kernel: info.optional("/kernelVersion"),
            runtime: info.optional("/containerRuntimeVersion"),
            not_ready: ready.filter(|ready| ready["status"] != "True").map(Reason::new),
            is_cordoned: node["spec"]["unschedulable"] == true,
            minor_version: minor_version.and_then(|minor| minor.parse().ok()),
        })
    }
}

pub struct Namespace {
    pub name: String,
    pub has_opted_out_of_cpb: bool,
    pub deletion: Option<Deletion>,
    /// The type and the reason of each condition that holds. All tell why it is not yet deleted.
    pub conditions: Vec<(String, Reason)>,
}

impl FromJson for Namespace {
    fn from_json(namespace: &Json) -> Option<Self> {
        let (label, value) = OPT_OUT;
        let conditions = namespace.list("/status/conditions").iter();
        let holding = conditions.filter(|condition| condition["status"] == "True");
        Some(Self {
            name: namespace.text("/metadata/name"),
            has_opted_out_of_cpb: namespace["metadata"]["labels"][label] == value,
            deletion: Deletion::of(namespace),
            conditions: holding.map(|held| (held.text("/type"), Reason::new(held))).collect(),
        })
    }
}
