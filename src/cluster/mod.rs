//! What is known of a cluster, whether it was read live or from a dump.

mod coverage;
mod details;
mod dump;
mod kinds;
mod live;
mod load;
pub mod objects;
mod query;
mod recorder;
mod save;
mod view;
mod whole;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value as Json;

pub use coverage::{Choice, Coverage, CpbPod, UnpackPods};
pub use details::{Definition, Details, Unread};
pub use kinds::{ADMISSION, Kind};
pub use live::{Home, LiveReader};
pub use recorder::Recorder;
pub use save::{CheckFinding, DumpItem, Part};
pub use view::{Gap, Lookup, Request};

use crate::base::limits;
use kinds::Objects;
use objects::{ContainerState, Id, Labels, NetworkPolicy, PodTemplate};
use whole::WholeObjects;

#[derive(Default)]
pub struct Snapshot {
    /// A server's address, or a dump's path.
    pub source: String,
    pub coverage: Coverage,
    objects: Objects,
    /// What rules have asked for, so that it can be read, and saved.
    requests: RefCell<BTreeSet<Request>>,
    /// By pod: the log of its container that failed.
    pub logs: BTreeMap<Id, String>,
    /// By ConfigMap: the errors that `check` finds in its bundle, where that has been asked.
    pub check_findings: BTreeMap<Id, Vec<CheckFinding>>,
    /// The ConfigMaps that came with their data, until they are checked.
    pub bundles: BTreeMap<Id, Json>,
    bundle_bytes: u64,
    templates: BTreeSet<Rc<PodTemplate>>,
    recorder: Option<Recorder>,
    whole: Option<WholeObjects>,
}

impl Snapshot {
    pub fn new(choice: Choice, recorder: Option<Recorder>) -> Self {
        Self { coverage: Coverage { choice, ..Coverage::default() }, recorder, ..Self::default() }
    }

    /// For [`Details`], which needs more of a dump than a diagnosis does.
    pub fn with_whole_objects(self) -> Self {
        Self { whole: Some(WholeObjects::default()), ..self }
    }

    /// Keeps what bears on installs, and returns whether the object does.
    pub fn add(&mut self, kind: Kind, object: &Json) -> bool {
        let (id, coverage) = (Id::from_metadata(object), &mut self.coverage);
        *coverage.examined.entry(kind).or_default() += 1;
        coverage.latest = coverage.latest.max(objects::latest_time(object));
        let namespace = if kind == Kind::Namespace { &id.name } else { &id.namespace };
        if !coverage.namespaces.contains(namespace) {
            coverage.namespaces.insert(namespace.clone());
        }
        if !self.objects.keep(kind, id.clone(), object) {
            return false;
        }
        match kind {
            Kind::Pod => self.share_template(&id),
            Kind::ConfigMap => self.keep_bundle(id, object),
            _ => {}
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.add(kind, object);
        }
        true
    }

    /// The pods of one Job have the same, and there may be tens of thousands.
    fn share_template(&mut self, pod: &Id) {
        let Some(pod) = self.objects.pods.get_mut(pod) else { return };
        if let Some(shared) = self.templates.get(&pod.template) {
            pod.template = Rc::clone(shared);
        } else {
            self.templates.insert(Rc::clone(&pod.template));
        }
    }

    fn keep_bundle(&mut self, id: Id, configmap: &Json) {
        let values = ["data", "binaryData"].map(|field| configmap[field].as_object());
        let values = values.into_iter().flatten().flat_map(|values| values.values());
        let bytes: u64 = values.filter_map(Json::as_str).map(|text| text.len() as u64).sum();
        if bytes > 0 && self.bundle_bytes + bytes <= limits::MAX_KEPT_BUNDLE_BYTES {
            self.bundle_bytes += bytes;
            self.bundles.insert(id, configmap.clone());
        }
    }

    pub fn take_bundles(&mut self) -> BTreeMap<Id, Json> {
        self.bundle_bytes = 0;
        std::mem::take(&mut self.bundles)
    }

    /// The container whose log may tell why a pod failed.
    fn logged_container(&self, pod: &Id) -> Option<&str> {
        let container = self.objects.pods.get(pod)?.unhealthy_container()?;
        matches!(container.state, ContainerState::Failed { .. }).then_some(&container.name)
    }

    /// Drops any log but that of a container that failed.
    fn add_log(&mut self, pod: Id, container: &str, text: String) {
        if self.logged_container(&pod) == Some(container) && !text.trim().is_empty() {
            self.logs.insert(pod, text);
        }
    }

    pub fn take_requests(&self) -> BTreeSet<Request> {
        self.requests.take()
    }

    /// Those that were seen to select a pod with these labels.
    pub fn policies_of(&self, namespace: &str, pod: &Labels) -> Vec<&NetworkPolicy> {
        self.network_policies().seen_in(namespace).filter(|policy| policy.selects(pod)).collect()
    }
}
