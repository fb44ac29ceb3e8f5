//! What a node is, and whether it works.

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
    /// The 34 of Kubernetes 1.34.
    pub minor_version: Option<u32>,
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
            minor_version: info
                .str("/kubeletVersion")
                .split('.')
                .nth(1)
                .and_then(|it| it.parse().ok()),
        }
    }
}
