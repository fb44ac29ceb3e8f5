//! A Deployment of OLM itself, or of an operator that it installs.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Object, PodTemplate, Reason};

#[derive(Debug)]
pub struct Deployment {
    pub id: Id,
    pub template: PodTemplate,
    pub is_scaled_to_zero: bool,
    pub is_available: bool,
    pub created: Option<SystemTime>,
    /// Why the API server will not make its pods.
    pub refusal: Option<Reason>,
}

impl Object for Deployment {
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
