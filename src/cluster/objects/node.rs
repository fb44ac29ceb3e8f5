//! What a node is, and whether it works.

use serde_json::Value as Json;

use super::{Fields, Object, Reason};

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

impl Object for Node {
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
            minor_version: minor_version.and_then(|minor| minor.parse().ok()),
        })
    }
}
