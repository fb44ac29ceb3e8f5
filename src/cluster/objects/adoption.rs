//! The objects by which a cluster adopts cpb, or exempts a namespace from it.

use serde_json::Value as Json;

use super::{Fields, Object};
use crate::olm::unpacker::{OPT_OUT, POLICY_NAME};

/// One of the policies in `deploy/`, or its binding.
pub struct CpbPolicy {
    pub image: Option<String>,
}

impl Object for CpbPolicy {
    fn from_json(policy: &Json) -> Option<Self> {
        let variable = policy.entry("/spec/variables", "name", "image");
        let image = variable.map(|image| image.text("/expression").trim_matches('\'').to_owned());
        (policy.str("/metadata/name") == POLICY_NAME).then_some(Self { image })
    }
}

pub struct OptedOutNamespace;

impl Object for OptedOutNamespace {
    fn from_json(namespace: &Json) -> Option<Self> {
        let (label, value) = OPT_OUT;
        (namespace["metadata"]["labels"][label] == value).then_some(Self)
    }
}
