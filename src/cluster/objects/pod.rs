//! A pod of OLM, of a catalog, of an unpack Job, or perhaps of an operator.

use std::rc::Rc;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, PodTemplate, Reason, TARGETS_ANNOTATION};

const CATALOG_LABEL: &str = "olm.catalogSource";
/// With `extractContent`, the first has the catalog's image and the second OLM's own `opm`.
const CONTENT_CONTAINER: &str = "extract-content";
const SERVER_CONTAINER: &str = "registry-server";
/// Why a container waits when nothing is wrong with it.
const ORDINARY_WAITS: [&str; 3] = ["", "PodInitializing", "ContainerCreating"];

pub struct Pod {
    pub id: Id,
    pub role: PodRole,
    pub template: Rc<PodTemplate>,
    pub job: Option<String>,
    pub job_uid: Option<String>,
    pub node: Option<String>,
    pub created: Option<SystemTime>,
    pub phase: String,
    /// Set when the kubelet refused or evicted it.
    pub reason: Reason,
    pub unschedulable: Option<Reason>,
    pub is_ready: bool,
    /// When it last became ready, or ceased to be.
    pub ready_changed: Option<SystemTime>,
    pub is_deleted: bool,
    /// Whether it was preempted or drained, through no fault of its own.
    pub is_disrupted: bool,
    pub containers: Vec<ContainerStatus>,
    /// Of a catalog's pod: the image that its node has pulled, as the container runtime names it.
    pub catalog_image_id: Option<Box<str>>,
}

#[derive(PartialEq, Eq)]
pub enum PodRole {
    Unpack,
    Catalog,
    Olm,
    Other,
}

pub struct ContainerStatus {
    pub name: String,
    pub state: ContainerState,
    /// Whether it has failed again and again.
    pub is_looping: bool,
    /// Whether it has been restarted since it failed.
    pub runs_again: bool,
}

pub enum ContainerState {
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

impl FromJson for Pod {
    /// `None` for a healthy pod that has no part in OLM or in an operator.
    fn from_json(pod: &Json) -> Option<Self> {
        let template = PodTemplate::new(pod);
        let statuses = ["/status/initContainerStatuses", "/status/containerStatuses"];
        let containers: Vec<_> =
            statuses.iter().flat_map(|field| pod.list(field)).map(ContainerStatus::new).collect();
        let ready = pod.entry("/status/conditions", "type", "Ready");
        let is_healthy = !containers.iter().any(ContainerStatus::is_unhealthy);
        let is_ready = match ready {
            Some(ready) => ready["status"] == "True",
            None => is_healthy && pod.str("/status/phase") == "Running",
        };
        let is_operator = pod.annotation(TARGETS_ANNOTATION).is_some();
        let role = if template.is_hosted {
            return None;
        } else if template.configmap.is_some() {
            PodRole::Unpack
        } else if template.labels.contains_key(CATALOG_LABEL) {
            PodRole::Catalog
        } else if template.olm_component().is_some() {
            PodRole::Olm
        } else if (is_ready && !is_operator) || template.labels.contains_key("job-name") {
            return None;
        } else {
            PodRole::Other
        };
        let owner = pod.entry("/metadata/ownerReferences", "kind", "Job");
        let job_field = |label: &str, field: &str| {
            template.labels.get(label).cloned().or_else(|| owner?.optional(field))
        };
        let content = pod.entry("/status/initContainerStatuses", "name", CONTENT_CONTAINER);
        let server = pod.entry("/status/containerStatuses", "name", SERVER_CONTAINER);
        let catalog = content.or(server).filter(|_| role == PodRole::Catalog);
        Some(Self {
            id: Id::from_metadata(pod),
            catalog_image_id: catalog
                .and_then(|status| status.optional("/imageID"))
                .map(Into::into),
            role,
            job: job_field("job-name", "/name"),
            job_uid: job_field("controller-uid", "/uid"),
            node: pod.optional("/spec/nodeName"),
            created: pod.created(),
            phase: pod.text("/status/phase"),
            reason: Reason::new(pod.at("/status")),
            unschedulable: pod.condition("PodScheduled", "False").map(Reason::new),
            is_ready,
            ready_changed: ready.and_then(|ready| ready.time("/lastTransitionTime")),
            is_deleted: pod.has("/metadata/deletionTimestamp"),
            is_disrupted: pod.condition("DisruptionTarget", "True").is_some(),
            containers,
            template: Rc::new(template),
        })
    }
}

impl Pod {
    /// The first one: those after it never had their turn.
    pub fn unhealthy_container(&self) -> Option<&ContainerStatus> {
        self.containers.iter().find(|container| container.is_unhealthy())
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase.as_str(), "Succeeded" | "Failed")
    }

    /// As its CatalogSource named it when the pod was made.
    pub fn catalog_image(&self) -> Option<&str> {
        self.template.image_of(CONTENT_CONTAINER).or(self.template.image_of(SERVER_CONTAINER))
    }

    /// The CatalogSource that it serves. The pod that polls for a newer image has none.
    pub fn catalog(&self) -> Option<Id> {
        let name = self.template.labels.get(CATALOG_LABEL).filter(|name| !name.is_empty())?;
        Some(Id::new(&self.id.namespace, name))
    }
}

impl ContainerStatus {
    fn new(status: &Json) -> Self {
        let waiting = Reason::new(status.at("/state/waiting"));
        let has_restarted = status["restartCount"].as_u64() >= Some(2) && status["ready"] != true;
        let is_backing_off = waiting.code == "CrashLoopBackOff";
        let runs_again = has_restarted && status.at("/state/running").is_object();
        let is_between_runs = is_backing_off || runs_again;
        let end =
            status.at(if is_between_runs { "/lastState/terminated" } else { "/state/terminated" });
        let state = match end["exitCode"].as_i64() {
            Some(0) if !is_between_runs && !has_restarted => ContainerState::Succeeded,
            Some(exit_code) => ContainerState::Failed { exit_code, reason: Reason::new(end) },
            None if status.at("/state/running").is_object() => ContainerState::Running,
            None if ORDINARY_WAITS.contains(&waiting.code.as_str()) => ContainerState::NotStarted,
            None => ContainerState::Blocked(waiting),
        };
        let is_looping = is_backing_off || has_restarted;
        Self { name: status.text("/name"), state, is_looping, runs_again }
    }

    fn is_unhealthy(&self) -> bool {
        matches!(self.state, ContainerState::Blocked(_) | ContainerState::Failed { .. })
    }

    pub fn has_started(&self) -> bool {
        self.is_looping
            || !matches!(self.state, ContainerState::NotStarted | ContainerState::Blocked(_))
    }
}
