//! The objects by which OLM unpacks a bundle, and those by which a cluster has cpb do it.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, PACKAGE_ANNOTATION, PodTemplate, Reason, UNPACK_LABEL};
use crate::base::credentials::masked;
use crate::olm::configmap::SOURCE_IMAGE;
use crate::olm::last_failure::LastFailure;
use crate::olm::unpacker::POLICY_NAME;

/// An unpack Job, of any release of OLM.
pub struct Job {
    pub id: Id,
    pub uid: Option<String>,
    pub configmap: String,
    pub template: PodTemplate,
    pub state: JobState,
    pub started: Option<SystemTime>,
    pub failed: Option<SystemTime>,
    pub completed: Option<SystemTime>,
    /// OLM labels its Jobs from 0.26.
    pub is_labelled: bool,
    /// Whether Kubernetes deletes it once it has ended, upon which OLM tries again.
    pub expires: bool,
}

pub enum JobState {
    Running,
    Complete,
    Failed(Reason),
}

impl FromJson for Job {
    fn from_json(job: &Json) -> Option<Self> {
        let template = PodTemplate::new(job.at("/spec/template"));
        let labelled = job.labels("/metadata/labels").get(UNPACK_LABEL).cloned();
        let is_labelled = labelled.is_some();
        let configmap = labelled.or_else(|| template.configmap.clone())?;
        // The second of each pair is set a little earlier, while pods are still ending.
        let either = |kinds: [&str; 2]| kinds.iter().find_map(|kind| job.condition(kind, "True"));
        let failure = either(["Failed", "FailureTarget"]);
        let success = either(["Complete", "SuccessCriteriaMet"]);
        let state = match (failure, success) {
            (Some(failure), _) => JobState::Failed(Reason::new(failure)),
            (None, Some(_)) => JobState::Complete,
            (None, None) => JobState::Running,
        };
        let starts = [job.created(), job.time("/status/startTime")];
        Some(Self {
            id: Id::from_metadata(job),
            uid: job.optional("/metadata/uid"),
            configmap,
            template,
            state,
            started: starts.into_iter().flatten().min(),
            failed: failure.and_then(|failure| failure.time("/lastTransitionTime")),
            completed: success.and_then(|success| success.time("/lastTransitionTime")),
            is_labelled,
            expires: job.has("/spec/ttlSecondsAfterFinished"),
        })
    }
}

impl Job {
    pub fn has_failed(&self) -> bool {
        matches!(self.state, JobState::Failed(_))
    }
}

/// The one that OLM makes for a bundle.
pub struct ConfigMap {
    pub id: Id,
    pub created: Option<SystemTime>,
    pub catalog: Option<String>,
    /// Set once a bundle is stored in it, as is the image.
    pub package: Option<String>,
    pub bundle_image: Option<String>,
    pub last_failure: Option<LastFailure>,
}

impl FromJson for ConfigMap {
    fn from_json(configmap: &Json) -> Option<Self> {
        let id = Id::from_metadata(configmap);
        let owner = configmap.entry("/metadata/ownerReferences", "kind", "CatalogSource");
        let last_failure = Self::last_failure(configmap);
        if !is_hashed(&id.name) && owner.is_none() && last_failure.is_none() {
            return None;
        }
        Some(Self {
            id,
            created: configmap.created(),
            catalog: owner.and_then(|owner| owner.optional("/name")),
            package: configmap.annotation(PACKAGE_ANNOTATION),
            bundle_image: configmap.annotation(SOURCE_IMAGE),
            last_failure,
        })
    }
}

impl ConfigMap {
    /// Masked field by field: masking the annotation's text could break its JSON.
    pub fn last_failure(configmap: &Json) -> Option<LastFailure> {
        let failure = LastFailure::from_configmap(configmap)?;
        Some(LastFailure {
            message: masked(&failure.message).into_owned(),
            bundle_image: failure.bundle_image.map(|image| masked(&image).into_owned()),
            ..failure
        })
    }
}

/// One of the policies in `deploy/`, or its binding.
pub struct CpbPolicy {
    pub image: Option<String>,
}

impl FromJson for CpbPolicy {
    fn from_json(policy: &Json) -> Option<Self> {
        let variable = policy.entry("/spec/variables", "name", "image");
        let image = variable.map(|image| image.text("/expression").trim_matches('\'').to_owned());
        (policy.str("/metadata/name") == POLICY_NAME).then_some(Self { image })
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
