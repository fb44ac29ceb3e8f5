//! The few fields of each kind of object that a diagnosis needs. A field that is missing, or has
//! another type than Kubernetes gives it, reads as empty.

mod api;
mod builtin;
mod by_id;
mod catalog;
mod csv;
mod event;
mod extension;
mod fields;
mod manager;
mod network;
mod openshift;
mod plan;
mod pod;
mod properties;
mod subscription;
mod template;
mod unpack;

use std::fmt;
use std::time::SystemTime;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

pub use api::{
    ALONGSIDE_PREFIX, ApiService, COMPONENT_PREFIX, InstalledCrd, Managed, WebhookConfiguration,
};
pub use builtin::{Deployment, Namespace, Node};
pub use by_id::ById;
pub use catalog::{CatalogSource, Offer, Package};
pub use csv::{CsvApi, InstalledCsv, Requirement, version_in};
pub use event::{About, Event, Events};
pub use extension::{CATALOG_NAME_LABEL, ClusterCatalog, DEPRECATIONS, Extension, Reconciliation};
pub use fields::{Fields, Labels};
pub use manager::{EXTENSION_LABEL, MANAGER_ANNOTATIONS, MANAGER_LABELS, Manager};
pub use network::{Direction, NetworkPolicy, Passes, Peer, Traffic};
pub use openshift::{ClusterOperator, ClusterVersion};
pub use plan::{InstallPlan, PlanStep};
pub use pod::{ContainerState, Pod, PodRole};
pub use properties::{PROPERTIES_ANNOTATION, Properties};
pub use subscription::{OperatorGroup, Subscription};
pub use template::{CATALOGD, OLM_OPERATOR, OPERATOR_CONTROLLER, PodTemplate, saved_args};
pub use unpack::{ConfigMap, CpbPolicy, Job, JobState, is_hashed, stem};

use crate::olm::configmap::SOURCE_IMAGE;

/// Names the ConfigMap, on the Jobs of OLM 0.26 and later, and from 0.32 on their pods.
pub const UNPACK_LABEL: &str = "operatorframework.io/bundle-unpack-ref";

/// Any change to a Subscription makes OLM look at its namespace again. This one is ours.
pub const WAKE_ANNOTATION: &str = "cpb.wake";
pub const RETRY_ANNOTATION: &str = "operatorframework.io/bundle-unpack-min-retry-interval";
pub const TIMEOUT_ANNOTATION: &str = "operatorframework.io/bundle-unpack-timeout";
pub const NO_GLOBAL_ANNOTATION: &str =
    "olm.operatorframework.io/exclude-global-namespace-resolution";
/// On a Subscription that OLM has made for a dependency. It names the plan.
pub const GENERATED_ANNOTATION: &str = "olm.generated-by";
/// On a CSV and its pods: the namespaces that the operator watches. It is empty for all.
const TARGETS_ANNOTATION: &str = "olm.targetNamespaces";
const PROVIDED_ANNOTATION: &str = "olm.providedAPIs";
const PACKAGE_ANNOTATION: &str = "operators.operatorframework.io.bundle.package.v1";
const ADOPTED_ANNOTATION: &str = "cpb.adoptedBy";
/// All that are read as text, and so kept by `--save`.
pub const ANNOTATIONS: [&str; 10] = [
    WAKE_ANNOTATION,
    GENERATED_ANNOTATION,
    TARGETS_ANNOTATION,
    PROVIDED_ANNOTATION,
    RETRY_ANNOTATION,
    TIMEOUT_ANNOTATION,
    NO_GLOBAL_ANNOTATION,
    PACKAGE_ANNOTATION,
    ADOPTED_ANNOTATION,
    SOURCE_IMAGE,
];

/// The type that a kind of object is read into.
pub trait FromJson: Sized {
    /// `None` for one that has no bearing on installs.
    fn from_json(object: &Json) -> Option<Self>;

    /// For an object that was read twice under one name.
    fn update(&mut self, later: Self) {
        *self = later;
    }
}

/// Holds the objects of one kind.
pub trait Holder {
    /// Returns whether the object bears on installs, and so was kept.
    fn keep(&mut self, id: Id, object: &Json) -> bool;
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub namespace: String,
    pub name: String,
}

impl Id {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn starts_with(&self, start: &Self) -> bool {
        self.namespace == start.namespace && self.name.starts_with(&start.name)
    }

    pub fn from_metadata(object: &Json) -> Self {
        Self { namespace: object.text("/metadata/namespace"), name: object.text("/metadata/name") }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_empty() {
            return f.write_str(&self.name);
        }
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The `reason` and the `message` of a condition, an event or a status.
#[derive(Clone, Default)]
pub struct Reason {
    pub code: String,
    pub message: String,
}

impl Reason {
    fn new(holder: &Json) -> Self {
        Self { code: holder.text("/reason"), message: holder.text("/message") }
    }

    pub fn mentions(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.contains(phrase))
    }

    /// Whether two writers met, which OLM resolves by trying again.
    pub fn is_race(&self) -> bool {
        self.mentions(&["the object has been modified", "already exists"])
    }

    fn is_about_unpacking(&self) -> bool {
        self.mentions(&["undle unpack", "unpack job", "not yet been persisted"])
    }
}

/// An object has been deleted, and is still there.
pub struct Deletion {
    pub since: Option<SystemTime>,
    pub finalizers: Vec<String>,
}

impl Deletion {
    fn of(object: &Json) -> Option<Self> {
        object.has("/metadata/deletionTimestamp").then(|| Self {
            since: object.time("/metadata/deletionTimestamp"),
            finalizers: object.texts("/metadata/finalizers"),
        })
    }
}

/// The latest time that an object mentions, in the places where times move.
pub fn latest_time(object: &Json) -> Option<SystemTime> {
    let holders = object.list("/status/conditions").iter().chain([&object["status"]]);
    let keys = ["/lastTransitionTime", "/lastUpdateTime", "/lastHeartbeatTime", "/lastUpdated"];
    let in_status = holders.flat_map(|holder| keys.map(|key| holder.time(key)));
    let containers = object.list("/status/containerStatuses").iter();
    let endings = containers.map(|status| status.time("/lastState/terminated/finishedAt"));
    let others = [
        object.time("/status/startTime"),
        Event::time_of(object),
        object.time("/status/connectionState/lastConnect"),
    ];
    in_status.chain(endings).chain(others).max().flatten()
}

/// Those that a CSV, or a description of one, supports.
fn install_modes(holder: &Json) -> Vec<String> {
    let modes = holder.list("/installModes").iter();
    modes.filter(|mode| mode["supported"] == true).map(|mode| mode.text("/type")).collect()
}
