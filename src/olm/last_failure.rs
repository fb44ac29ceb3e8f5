//! The annotation in which `extract` leaves a failure for `doctor`, since the Job is soon deleted.
//!
//! OLM takes a bundle as unpacked only when the ConfigMap's data holds an object, so an annotation
//! cannot pass for one. A success replaces all annotations, whether ours or `opm`'s.

use std::time::SystemTime;

use serde_json::{Map, Value as Json, json};

use crate::base::clock;

pub const ANNOTATION: &str = "cpb.lastFailure";

#[derive(Debug)]
pub struct LastFailure {
    pub exit_code: i64,
    /// Cause and fix, as in the termination message.
    pub message: String,
    pub bundle_image: Option<String>,
    pub time: Option<SystemTime>,
}

impl LastFailure {
    pub fn from_configmap(configmap: &Json) -> Option<Self> {
        let text = configmap["metadata"]["annotations"][ANNOTATION].as_str()?;
        let fields: Json = serde_json::from_str(text).ok()?;
        Some(Self {
            exit_code: fields["exitCode"].as_i64()?,
            message: fields["message"].as_str()?.to_owned(),
            bundle_image: fields["bundleImage"].as_str().map(str::to_owned),
            time: fields["time"].as_str().and_then(clock::parse),
        })
    }

    /// Sets this one annotation, and keeps all else.
    pub fn apply_to(&self, configmap: &mut Map<String, Json>) {
        let fields = json!({
            "exitCode": self.exit_code,
            "message": self.message,
            "bundleImage": self.bundle_image,
            "time": self.time.map(clock::timestamp),
        });
        if let Some(Json::Object(metadata)) = configmap.get_mut("metadata")
            && let annotations @ (Json::Null | Json::Object(_)) =
                metadata.entry("annotations").or_insert(Json::Null)
        {
            annotations[ANNOTATION] = fields.to_string().into();
        }
    }
}
