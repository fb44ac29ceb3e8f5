//! Kubernetes' own kinds around a pod: what makes it, what runs it, and what limits its traffic.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Labels, PodTemplate, Reason};

/// One of OLM itself, or of an operator that it installs.
pub struct Deployment {
    pub id: Id,
    pub template: PodTemplate,
    pub is_scaled_to_zero: bool,
    pub is_available: bool,
    pub created: Option<SystemTime>,
    /// Why the API server will not make its pods.
    pub refusal: Option<Reason>,
}

impl FromJson for Deployment {
    fn from_json(deployment: &Json) -> Option<Self> {
        let template = PodTemplate::new(deployment.at("/spec/template"));
        let is_installed = deployment["metadata"]["labels"].get("olm.owner").is_some();
        if !is_installed && template.olm_component().is_none() {
            return None;
        }
        Some(Self {
            id: Id::from_metadata(deployment),
            template,
            is_scaled_to_zero: deployment["spec"]["replicas"] == 0,
            is_available: deployment["status"]["availableReplicas"].as_u64() > Some(0),
            created: deployment.created(),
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
            minor_version: minor_version.and_then(|minor| minor.parse().ok()),
        })
    }
}

pub struct NetworkPolicy {
    pub id: Id,
    pub limits_egress: bool,
    pub limits_ingress: bool,
    /// Whether it lets everybody in at the port on which catalogs serve.
    pub admits_all_to_catalogs: bool,
    selector: Json,
}

impl FromJson for NetworkPolicy {
    fn from_json(policy: &Json) -> Option<Self> {
        let is_open = |rule: &Json| {
            let ports = rule.list("/ports");
            rule.list("/from").is_empty()
                && (ports.is_empty() || ports.iter().any(|port| port["port"] == 50051))
        };
        let kinds = policy.list("/spec/policyTypes");
        Some(Self {
            limits_ingress: kinds.is_empty() || kinds.iter().any(|kind| kind == "Ingress"),
            admits_all_to_catalogs: policy.list("/spec/ingress").iter().any(is_open),
            id: Id::from_metadata(policy),
            limits_egress: kinds.iter().any(|kind| kind == "Egress"),
            selector: policy.at("/spec/podSelector").clone(),
        })
    }
}

impl NetworkPolicy {
    pub fn selects(&self, labels: &Labels) -> bool {
        let holds = |expression: &Json| {
            let value = labels.get(expression.str("/key"));
            let values = expression.list("/values");
            let is_listed = value.is_some_and(|value| values.iter().any(|listed| listed == value));
            match expression.str("/operator") {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => value.is_some(),
                _ => value.is_none(),
            }
        };
        labels.match_all(&self.selector.labels("/matchLabels"))
            && self.selector.list("/matchExpressions").iter().all(holds)
    }
}
