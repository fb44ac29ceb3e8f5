//! What is known of a cluster, whether it was read live or from a dump.

mod coverage;
mod dump;
mod kinds;
mod live;
mod load;
mod logs;
pub mod objects;
mod recording;
mod save;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde_json::Value as Json;

pub use coverage::{Choice, Coverage, CpbPod, UnpackPods};
pub use kinds::{ADMISSION, Kind};
pub use live::{Home, Reader};
pub use recording::Recording;
pub use save::{Item, Part};

use crate::base::limits;
use crate::olm::unpacker::{OPT_OUT, POLICY_NAME};
use objects::{
    CatalogSource, ConfigMap, Deployment, Event, Extension, Fields, Flaw, Id, InstallPlan,
    InstalledCsv, Job, NetworkPolicy, Node, OperatorGroup, Package, Pod, State, Subscription,
    Template,
};

/// Keyed by name, since a dump may hold an object twice.
#[derive(Default)]
pub struct Snapshot {
    /// A server's address, or a dump's path.
    pub source: String,
    pub coverage: Coverage,

    pub subscriptions: BTreeMap<Id, Subscription>,
    pub catalogs: BTreeMap<Id, CatalogSource>,
    pub groups: BTreeMap<Id, OperatorGroup>,
    pub packages: BTreeMap<Id, Package>,
    pub plans: BTreeMap<Id, InstallPlan>,
    pub csvs: BTreeMap<Id, InstalledCsv>,
    pub extensions: BTreeMap<Id, Extension>,
    pub cluster_catalogs: BTreeMap<Id, Extension>,

    pub deployments: BTreeMap<Id, Deployment>,
    pub jobs: BTreeMap<Id, Job>,
    pub pods: BTreeMap<Id, Pod>,
    /// By what they are about, and then by their own name.
    pub events: BTreeMap<(Id, String), Event>,
    pub nodes: BTreeMap<Id, Node>,
    pub configmaps: BTreeMap<Id, ConfigMap>,
    pub network_policies: BTreeMap<Id, NetworkPolicy>,
    /// The parts of cpb's admission policies that are there, each with the image that it names.
    pub cpb_policies: BTreeMap<Kind, Option<String>>,
    pub opted_out: BTreeSet<String>,

    /// By pod: the log of its container that failed.
    pub logs: BTreeMap<Id, String>,
    /// By ConfigMap: what `check` finds in its bundle, where that has been asked.
    pub flaws: BTreeMap<Id, Vec<Flaw>>,
    /// The ConfigMaps that came with their data, until they are checked.
    pub bundles: BTreeMap<Id, Json>,
    bundle_bytes: u64,
    /// The pods of one Job share theirs.
    templates: BTreeSet<Rc<Template>>,
    recording: Option<Recording>,
}

impl Snapshot {
    pub fn new(choice: Choice, recording: Option<Recording>) -> Self {
        Self { coverage: Coverage { choice, ..Coverage::default() }, recording, ..Self::default() }
    }

    /// Keeps what bears on installs, and returns whether the object does.
    fn add(&mut self, kind: Kind, object: &Json) -> bool {
        let (id, coverage) = (Id::of(object), &mut self.coverage);
        *coverage.examined.entry(kind).or_default() += 1;
        coverage.latest = coverage.latest.max(objects::latest_time(object));
        let namespace = if kind == Kind::Namespace { &id.name } else { &id.namespace };
        if !coverage.namespaces.contains(namespace) {
            coverage.namespaces.insert(namespace.clone());
        }
        let is_kept = self.keep(kind, id, object).is_some();
        if let Some(recording) = self.recording.as_mut().filter(|_| is_kept) {
            recording.add(kind, object);
        }
        is_kept
    }

    fn keep(&mut self, kind: Kind, id: Id, object: &Json) -> Option<()> {
        match kind {
            Kind::Subscription => _ = self.subscriptions.insert(id, Subscription::of(object)),
            Kind::CatalogSource => _ = self.catalogs.insert(id, CatalogSource::of(object)),
            Kind::OperatorGroup => _ = self.groups.insert(id, OperatorGroup::of(object)),
            Kind::PackageManifest => _ = self.packages.insert(id, Package::of(object)),
            Kind::InstallPlan => _ = self.plans.insert(id, InstallPlan::of(object)),
            Kind::ClusterServiceVersion => _ = self.csvs.insert(id, InstalledCsv::of(object)?),
            Kind::ClusterExtension => _ = self.extensions.insert(id, Extension::of(object)),
            Kind::ClusterCatalog => _ = self.cluster_catalogs.insert(id, Extension::of(object)),
            Kind::Deployment => _ = self.deployments.insert(id, Deployment::of(object)?),
            Kind::Job => _ = self.jobs.insert(id, Job::of(object)?),
            Kind::Node => _ = self.nodes.insert(id, Node::of(object)),
            Kind::NetworkPolicy => _ = self.network_policies.insert(id, NetworkPolicy::of(object)),
            Kind::Pod => {
                let mut pod = Pod::of(object)?;
                match self.templates.get(&pod.template) {
                    Some(shared) => pod.template = Rc::clone(shared),
                    None => _ = self.templates.insert(Rc::clone(&pod.template)),
                }
                self.pods.insert(id, pod);
            }
            Kind::Event => {
                let event = Event::of(object)?;
                self.events.insert((event.about.clone(), id.name), event);
            }
            Kind::ConfigMap => {
                self.configmaps.insert(id.clone(), ConfigMap::of(object)?);
                self.keep_bundle(id, object);
            }
            Kind::Namespace => {
                (object["metadata"]["labels"][OPT_OUT.0] == OPT_OUT.1).then_some(())?;
                self.opted_out.insert(id.name);
            }
            Kind::MutatingAdmissionPolicy
            | Kind::MutatingAdmissionPolicyBinding
            | Kind::ClusterPolicy
            | Kind::MutatingPolicy => {
                (id.name == POLICY_NAME).then_some(())?;
                let variable = object.entry("/spec/variables", "name", "image");
                let image = variable
                    .map(|variable| variable.text("/expression").trim_matches('\'').to_owned());
                self.cpb_policies.insert(kind, image);
            }
        }
        Some(())
    }

    fn keep_bundle(&mut self, id: Id, configmap: &Json) {
        let values = ["data", "binaryData"].map(|field| configmap[field].as_object());
        let values = values.into_iter().flatten().flat_map(|values| values.values());
        let bytes: u64 = values.filter_map(Json::as_str).map(|text| text.len() as u64).sum();
        if bytes > 0 && self.bundle_bytes + bytes <= limits::KEPT_BUNDLE_BYTES {
            self.bundle_bytes += bytes;
            self.bundles.insert(id, configmap.clone());
        }
    }

    pub fn take_bundles(&mut self) -> BTreeMap<Id, Json> {
        self.bundle_bytes = 0;
        std::mem::take(&mut self.bundles)
    }

    pub fn node(&self, name: &str) -> Option<&Node> {
        self.nodes.get(&Id::new("", name))
    }

    /// OLM goes by `Available`, which holds with no ready pod where `maxUnavailable` allows that.
    pub fn runs(&self, csv: &InstalledCsv) -> bool {
        let is_down = |name: &str| {
            let deployment = self.deployments.get(&Id::new(&csv.id.namespace, name));
            deployment.is_some_and(|it| !it.is_available && !it.is_scaled_to_zero)
        };
        csv.is_running() && !csv.spec.deployments.iter().any(|deployment| is_down(&deployment.name))
    }

    /// The events about what has this name, or a name that starts so.
    pub fn events_about(&self, start: Id) -> impl Iterator<Item = &Event> {
        let events = self.events.range((start.clone(), String::new())..).map(|(_, event)| event);
        events.take_while(move |event| event.about.starts_with(&start))
    }

    /// The container whose log may tell why a pod failed.
    fn logged_container(&self, pod: &Id) -> Option<&str> {
        let container = self.pods.get(pod)?.ill_container()?;
        matches!(container.state, State::Failed { .. }).then_some(&container.name)
    }

    /// Drops any log but that of a container that failed.
    fn add_log(&mut self, pod: Id, container: &str, text: String) {
        if self.logged_container(&pod) == Some(container) && !text.trim().is_empty() {
            self.logs.insert(pod, text);
        }
    }
}

/// The objects of a namespace whose names start so.
pub fn within<'s, T>(
    objects: &'s BTreeMap<Id, T>,
    namespace: &str,
    start: &str,
) -> impl Iterator<Item = &'s T> + use<'s, T> {
    let start = Id::new(namespace, start);
    let from_start = objects.range(start.clone()..);
    from_start.take_while(move |(id, _)| id.starts_with(&start)).map(|(_, object)| object)
}
