//! A Deployment of OLM itself, or of an operator that it installs.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Reason, Template};

#[derive(Debug)]
pub struct Deployment {
    pub id: Id,
    pub template: Template,
    pub is_scaled_to_zero: bool,
    pub is_available: bool,
    pub created: Option<SystemTime>,
    /// Why the API server will not make its pods.
    pub refusal: Option<Reason>,
}

impl Deployment {
    /// `None` for any other Deployment.
    pub fn of(deployment: &Json) -> Option<Self> {
        let template = Template::of(deployment.at("/spec/template"));
        let is_installed = deployment["metadata"]["labels"].get("olm.owner").is_some();
        (is_installed || template.olm_component().is_some()).then(|| Self {
            id: Id::of(deployment),
            template,
            is_scaled_to_zero: deployment["spec"]["replicas"] == 0,
            is_available: deployment["status"]["availableReplicas"].as_u64() > Some(0),
            created: deployment.time("/metadata/creationTimestamp"),
            refusal: deployment.condition("ReplicaFailure", "True").map(Reason::of),
        })
    }
}
