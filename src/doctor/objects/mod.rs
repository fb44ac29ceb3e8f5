//! The few fields of each kind of object that a diagnosis needs. A field that is missing, or has
//! another type than Kubernetes gives it, reads as empty.

mod event;
mod job;
mod node;
mod olm;
mod pod;
mod policy;

use std::fmt;
use std::time::SystemTime;

use serde_json::Value as Json;

pub use event::Event;
pub use job::{Job, JobState, Template};
pub use node::Node;
pub use olm::{ConfigMap, Csv, InstallPlan, Subscription};
pub use pod::{Pod, Role, State};
pub use policy::NetworkPolicy;

use crate::{clock, text};

/// On the Jobs and pods of OLM 0.26 and later. Its value is the ConfigMap's name.
pub const UNPACK_LABEL: &str = "operatorframework.io/bundle-unpack-ref";
/// Twice what the kubelet keeps of a termination message.
const MAX_TEXT_BYTES: usize = 8192;

#[derive(Debug, Default)]
pub struct Labels(Vec<(String, String)>);

impl Labels {
    pub fn get(&self, key: &str) -> Option<&String> {
        self.0.iter().find(|pair| pair.0 == key).map(|pair| &pair.1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub namespace: String,
    pub name: String,
}

impl Id {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned() }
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

/// Why something is as it is, in the cluster's words.
#[derive(Debug, Default)]
pub struct Reason {
    pub code: String,
    pub message: String,
}

impl Reason {
    fn of(holder: &Json) -> Self {
        Self { code: holder.text("/reason"), message: holder.text("/message") }
    }
}

/// Reads the fields of a JSON object by their pointers.
trait Fields {
    fn at(&self, pointer: &str) -> &Json;

    fn str(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    fn text(&self, pointer: &str) -> String {
        text::shortened(self.str(pointer), MAX_TEXT_BYTES).into_owned()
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

/// An object's kind. The items of a typed list, such as a `PodList`, go by their shape.
pub fn kind_of(object: &Json) -> &str {
    let shapes = [
        ("/involvedObject", "Event"),
        ("/regarding", "Event"),
        ("/status/nodeInfo", "Node"),
        ("/spec/containers", "Pod"),
        ("/spec/backoffLimit", "Job"),
        ("/spec/podSelector", "NetworkPolicy"),
    ];
    let by_shape = || {
        let shape = shapes.into_iter().find(|(pointer, _)| !object.at(pointer).is_null());
        shape.map_or(if object["spec"].is_null() { "ConfigMap" } else { "" }, |(_, kind)| kind)
    };
    // Knative and Calico, for two, have kinds of the same names.
    let groups = ["batch", "events.k8s.io", "networking.k8s.io", "operators.coreos.com"];
    match object.str("/apiVersion").split_once('/') {
        Some((group, _)) if !groups.contains(&group) => "",
        _ => object["kind"].as_str().unwrap_or_else(by_shape),
    }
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
