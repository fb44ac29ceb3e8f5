//! The few fields of each kind of object that a diagnosis needs. A field that is missing, or has
//! another type than Kubernetes gives it, reads as empty.

mod catalog;
mod configmap;
mod csv;
mod deployment;
mod event;
mod extension;
mod group;
mod job;
mod node;
mod plan;
mod pod;
mod policy;
mod subscription;
mod template;

use std::fmt;
use std::time::SystemTime;

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

pub use catalog::{CatalogSource, Package};
pub use configmap::{ConfigMap, Flaw};
pub use csv::{InstalledCsv, Requirement};
pub use deployment::Deployment;
pub use event::{About, Event};
pub use extension::Extension;
pub use group::OperatorGroup;
pub use job::{Job, JobState};
pub use node::Node;
pub use plan::InstallPlan;
pub use pod::{Pod, Role, State};
pub use policy::NetworkPolicy;
pub use subscription::Subscription;
pub use template::{OLM_OPERATOR, Template, telling_words};

use crate::base::clock;
use crate::base::credentials::masked;
use crate::base::text;
use crate::olm::configmap::SOURCE_IMAGE;

/// On the Jobs of OLM 0.26 and later, and from 0.32 on their pods. Its value is the ConfigMap's name.
pub const UNPACK_LABEL: &str = "operatorframework.io/bundle-unpack-ref";

/// Any change to a Subscription makes OLM look at its namespace again. This one is ours.
pub const WAKE_ANNOTATION: &str = "cpb.wake";
pub const RETRY_ANNOTATION: &str = "operatorframework.io/bundle-unpack-min-retry-interval";
pub const TIMEOUT_ANNOTATION: &str = "operatorframework.io/bundle-unpack-timeout";
pub const NO_GLOBAL_ANNOTATION: &str =
    "olm.operatorframework.io/exclude-global-namespace-resolution";
const PACKAGE_ANNOTATION: &str = "operators.operatorframework.io.bundle.package.v1";
const ADOPTED_ANNOTATION: &str = "cpb.adoptedBy";
/// All that are read as text, and so kept by `--save`.
pub const ANNOTATIONS: [&str; 7] = [
    WAKE_ANNOTATION,
    RETRY_ANNOTATION,
    TIMEOUT_ANNOTATION,
    NO_GLOBAL_ANNOTATION,
    PACKAGE_ANNOTATION,
    ADOPTED_ANNOTATION,
    SOURCE_IMAGE,
];

/// Twice what the kubelet keeps of a termination message.
const MAX_TEXT_BYTES: usize = 8192;

#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Labels(Vec<(String, String)>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&String> {
        self.0.iter().find(|pair| pair.0 == key).map(|pair| &pair.1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn include(&self, wanted: &Self) -> bool {
        wanted.0.iter().all(|(key, value)| self.get(key) == Some(value))
    }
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

    pub fn of(object: &Json) -> Self {
        Self { namespace: object.text("/metadata/namespace"), name: object.text("/metadata/name") }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Why something is as it is, in the cluster's words.
#[derive(Debug, Clone, Default)]
pub struct Reason {
    pub code: String,
    pub message: String,
}

impl Reason {
    fn of(holder: &Json) -> Self {
        Self { code: holder.text("/reason"), message: holder.text("/message") }
    }

    pub fn says(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.message.contains(phrase))
    }

    /// Whether two writers met, which OLM mends by trying again.
    pub fn is_race(&self) -> bool {
        self.says(&["the object has been modified", "already exists"])
    }

    fn is_about_unpacking(&self) -> bool {
        self.says(&["undle unpack", "unpack job", "not yet been persisted"])
    }
}

/// Reads the fields of a JSON object by their pointers.
pub trait Fields {
    fn at(&self, pointer: &str) -> &Json;

    fn str(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    /// Fit for a report: without credentials, and of bounded length.
    fn text(&self, pointer: &str) -> String {
        text::shortened(&masked(self.str(pointer)), MAX_TEXT_BYTES).into_owned()
    }

    fn optional(&self, pointer: &str) -> Option<String> {
        Some(self.text(pointer)).filter(|text| !text.is_empty())
    }

    fn time(&self, pointer: &str) -> Option<SystemTime> {
        clock::parse(self.str(pointer))
    }

    fn list(&self, pointer: &str) -> &[Json] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The entry of a list whose `key` is `value`.
    fn entry(&self, pointer: &str, key: &str, value: &str) -> Option<&Json> {
        self.list(pointer).iter().find(|entry| entry[key] == value)
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&Json> {
        self.entry("/status/conditions", "type", kind).filter(|found| found["status"] == status)
    }

    fn annotation(&self, key: &str) -> Option<String> {
        self.at("/metadata/annotations")[key].as_str().map(|value| masked(value).into_owned())
    }

    fn labels(&self, pointer: &str) -> Labels {
        let pairs = self.at(pointer).as_object().into_iter().flatten();
        Labels(
            pairs
                .filter_map(|(key, value)| Some((key.clone(), value.as_str()?.to_owned())))
                .collect(),
        )
    }
}

impl Fields for Json {
    fn at(&self, pointer: &str) -> &Json {
        pointer.split('/').skip(1).fold(self, |value, key| &value[key])
    }
}

/// The latest time that an object mentions, in the places where times move.
pub fn latest_time(object: &Json) -> Option<SystemTime> {
    let holders = object.list("/status/conditions").iter().chain([&object["status"]]);
    let keys = ["/lastTransitionTime", "/lastUpdateTime", "/lastHeartbeatTime", "/lastUpdated"];
    let in_status = holders.flat_map(|holder| keys.map(|key| holder.time(key)));
    let containers = object.list("/status/containerStatuses").iter();
    let endings = containers.map(|it| it.time("/lastState/terminated/finishedAt"));
    let others = [
        object.time("/status/startTime"),
        Event::time_of(object),
        object.time("/status/connectionState/lastConnect"),
    ];
    in_status.chain(endings).chain(others).max().flatten()
}

/// Those that a CSV, or a description of one, supports.
fn install_modes(holder: &Json) -> Vec<String> {
    let supported = holder.list("/installModes").iter().filter(|it| it["supported"] == true);
    supported.map(|mode| mode.text("/type")).collect()
}

/// What the names of a bundle's ConfigMap, Jobs and pods share. Kubernetes makes a name from
/// another by cutting it to 58 bytes and adding 5.
pub fn stem(name: &str) -> &str {
    &name[..name.floor_char_boundary(58)]
}

/// Whether a name comes from the hash of a bundle image's reference.
pub fn is_hashed(name: &str) -> bool {
    name.len() == 63 && stem(name).bytes().all(|byte| byte.is_ascii_hexdigit())
}
