//! What a node is, and whether it works.

use std::fmt;
use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Reason};

#[derive(Debug)]
pub struct Node {
    pub name: String,
    /// Its operating system, unless that is Linux.
    pub foreign_os: Option<Reason>,
    pub architecture: Option<String>,
    pub kernel: Option<String>,
    pub runtime: Option<String>,
    pub not_ready: Option<Reason>,
    pub last_heard: Option<SystemTime>,
}

impl Node {
    pub fn of(node: &Json) -> Self {
        let info = node.at("/status/nodeInfo");
        let labels = node.labels("/metadata/labels");
        let os = info.optional("/operatingSystem").or(labels.get("kubernetes.io/os").cloned());
        let ready = node.entry("/status/conditions", "type", "Ready");
        Self {
            name: node.text("/metadata/name"),
            foreign_os: os
                .filter(|os| os != "linux")
                .map(|message| Reason { code: "operatingSystem".to_owned(), message }),
            architecture: info
                .optional("/architecture")
                .or(labels.get("kubernetes.io/arch").cloned()),
            kernel: info.optional("/kernelVersion"),
            runtime: info.optional("/containerRuntimeVersion"),
            not_ready: ready.filter(|ready| ready["status"] != "True").map(Reason::of),
            last_heard: ready.and_then(|ready| ready.time("/lastHeartbeatTime")),
        }
    }
}

/// "arm64, kernel 5.15.0, runtime containerd://1.6.6"
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [architecture, kernel, runtime] = [&self.architecture, &self.kernel, &self.runtime]
            .map(|fact| fact.as_deref().unwrap_or("unknown"));
        write!(f, "{architecture}, kernel {kernel}, runtime {runtime}")
    }
}
