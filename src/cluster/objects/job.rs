//! An unpack Job, of any release of OLM.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Object, PodTemplate, Reason, UNPACK_LABEL};

#[derive(Debug)]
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

#[derive(Debug)]
pub enum JobState {
    Running,
    Complete,
    Failed(Reason),
}

impl Object for Job {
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
