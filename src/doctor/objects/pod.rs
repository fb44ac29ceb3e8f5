//! A pod that unpacks a bundle or serves a catalog.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Reason, Template};

const CATALOG_LABEL: &str = "olm.catalogSource";
/// Why a container waits when nothing is wrong with it.
const ORDINARY_WAITS: [&str; 3] = ["", "PodInitializing", "ContainerCreating"];

#[derive(Debug)]
pub struct Pod {
    pub id: Id,
    pub role: Role,
    pub template: Template,
    pub job: Option<String>,
    pub job_uid: Option<String>,
    pub node: Option<String>,
    pub created: Option<SystemTime>,
    pub phase: String,
    /// Set when the kubelet refused or evicted it.
    pub reason: Reason,
    pub unschedulable: Option<Reason>,
    pub containers: Vec<Container>,
}

#[derive(Debug)]
pub enum Role {
    Unpack { configmap: String },
    Catalog { source: String },
}

#[derive(Debug)]
pub struct Container {
    pub name: String,
    pub state: State,
}

#[derive(Debug)]
pub enum State {
    NotStarted,
    /// It cannot be started.
    Blocked(Reason),
    Running,
    Succeeded,
    Failed {
        exit_code: i64,
        reason: Reason,
    },
}

impl Pod {
    /// `None` for a pod of another role, and for a catalog's pod that is well.
    pub fn of(pod: &Json) -> Option<Self> {
        let template = Template::of(pod);
        let statuses = ["/status/initContainerStatuses", "/status/containerStatuses"];
        let containers: Vec<_> =
            statuses.iter().flat_map(|field| pod.list(field)).map(Container::of).collect();
        let role = match (&template.configmap, template.labels.get(CATALOG_LABEL)) {
            (Some(name), _) => Role::Unpack { configmap: name.clone() },
            (None, Some(name)) if !name.is_empty() && containers.iter().any(Container::is_ill) => {
                Role::Catalog { source: name.clone() }
            }
            _ => return None,
        };
        let owner = pod.entry("/metadata/ownerReferences", "kind", "Job");
        let of_job = |label: &str, field: &str| {
            (template.labels.get(label).cloned()).or_else(|| owner?.optional(field))
        };
        Some(Self {
            id: Id::of(pod),
            role,
            job: of_job("job-name", "/name"),
            job_uid: of_job("controller-uid", "/uid"),
            node: pod.optional("/spec/nodeName"),
            created: pod.time("/metadata/creationTimestamp"),
            phase: pod.text("/status/phase"),
            reason: Reason::of(pod.at("/status")),
            unschedulable: pod.condition("PodScheduled", "False").map(Reason::of),
            containers,
            template,
        })
    }

    /// The first one: those after it never had their turn.
    pub fn ill_container(&self) -> Option<&Container> {
        self.containers.iter().find(|container| container.is_ill())
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    pub fn is_catalog_operator(pod: &Json) -> bool {
        pod.str("/metadata/labels/app") == "catalog-operator"
    }
}

impl Container {
    fn of(status: &Json) -> Self {
        let waiting = Reason::of(status.at("/state/waiting"));
        // Old releases restart a container in place.
        let is_between_runs = waiting.code == "CrashLoopBackOff";
        let end =
            status.at(if is_between_runs { "/lastState/terminated" } else { "/state/terminated" });
        let state = match end["exitCode"].as_i64() {
            Some(0) if !is_between_runs => State::Succeeded,
            Some(exit_code) => State::Failed { exit_code, reason: Reason::of(end) },
            None if status.at("/state/running").is_object() => State::Running,
            None if ORDINARY_WAITS.contains(&waiting.code.as_str()) => State::NotStarted,
            None => State::Blocked(waiting),
        };
        Self { name: status.text("/name"), state }
    }

    fn is_ill(&self) -> bool {
        matches!(self.state, State::Blocked(_) | State::Failed { .. })
    }

    pub fn has_started(&self) -> bool {
        !matches!(self.state, State::NotStarted | State::Blocked(_))
    }
}
