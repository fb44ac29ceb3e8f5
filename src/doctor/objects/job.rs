//! An unpack Job, of any release of OLM.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, Labels, Reason, UNPACK_LABEL};

#[derive(Debug)]
pub struct Job {
    pub id: Id,
    pub uid: Option<String>,
    pub configmap: String,
    pub template: Template,
    pub state: JobState,
    pub started: Option<SystemTime>,
    pub failed: Option<SystemTime>,
    /// Whether Kubernetes deletes it once it has ended, upon which OLM tries again.
    pub expires: bool,
}

#[derive(Debug)]
pub enum JobState {
    Running,
    Complete,
    Failed(Reason),
}

/// What a Job's pod template and its pods have in common.
#[derive(Debug)]
pub struct Template {
    pub labels: Labels,
    pub bundle_image: Option<String>,
    pub service_account: Option<String>,
    /// Each container's name and image, in the order in which they run.
    pub images: Vec<(String, String)>,
    /// Set for an unpack pod alone.
    pub configmap: Option<String>,
}

impl Job {
    /// `None` for any other Job.
    pub fn of(job: &Json) -> Option<Self> {
        let template = Template::of(job.at("/spec/template"));
        let labelled = job.labels("/metadata/labels").get(UNPACK_LABEL).cloned();
        let configmap = labelled.or_else(|| template.configmap.clone())?;
        // The second of each pair is set a little earlier, while pods are still ending.
        let either = |kinds: [&str; 2]| kinds.iter().find_map(|kind| job.condition(kind, "True"));
        let failure = either(["Failed", "FailureTarget"]);
        let state = match (failure, either(["Complete", "SuccessCriteriaMet"])) {
            (Some(failure), _) => JobState::Failed(Reason::of(failure)),
            (None, Some(_)) => JobState::Complete,
            (None, None) => JobState::Running,
        };
        let starts = [job.time("/metadata/creationTimestamp"), job.time("/status/startTime")];
        Some(Self {
            id: Id::of(job),
            uid: job.optional("/metadata/uid"),
            configmap,
            template,
            state,
            started: starts.into_iter().flatten().min(),
            failed: failure.and_then(|failure| failure.time("/lastTransitionTime")),
            expires: !job.at("/spec/ttlSecondsAfterFinished").is_null(),
        })
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.state, JobState::Failed(_))
    }
}

impl Template {
    pub fn of(pod: &Json) -> Self {
        let containers =
            || pod.list("/spec/initContainers").iter().chain(pod.list("/spec/containers"));
        let labels = pod.labels("/metadata/labels");
        let variable = containers().find_map(|it| it.entry("/env", "name", "CONTAINER_IMAGE"));
        let pull = pod.entry("/spec/initContainers", "name", "pull");
        Self {
            bundle_image: (pull.and_then(|pull| pull.optional("/image")))
                .or_else(|| variable?.optional("/value")),
            service_account: pod.optional("/spec/serviceAccountName"),
            images: containers().map(|it| (it.text("/name"), it.text("/image"))).collect(),
            configmap: (labels.get(UNPACK_LABEL).cloned())
                .or_else(|| containers().find_map(written_configmap)),
            labels,
        }
    }

    pub fn image_of(&self, container: &str) -> Option<&str> {
        self.images.iter().find(|(name, _)| name == container).map(|(_, image)| image.as_str())
    }
}

/// Before 0.26, only its command tells an unpack Job from any other.
fn written_configmap(container: &Json) -> Option<String> {
    let words = container.list("/command").iter().chain(container.list("/args"));
    let words: Vec<_> = words.filter_map(Json::as_str).collect();
    let flags = words.get(1..)?.strip_prefix(&["alpha", "bundle", "extract"])?;
    flags.windows(2).find(|pair| pair[0] == "-c").map(|pair| pair[1].to_owned())
}
