//! The kinds of object that bear on an install. One row declares a kind: where it is served, the
//! type that it is read into, where a snapshot holds it, and what `--save` keeps of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::objects::{
    CatalogSource, ConfigMap, CpbPolicy, Deployment, Events, Extension, Fields, Holder, Id,
    InstallPlan, InstalledCsv, Job, NetworkPolicy, Node, OperatorGroup, OptedOutNamespace,
    PackageManifest, Pod, Subscription,
};

pub struct KindRow {
    pub name: &'static str,
    pub api: &'static str,
    pub resource: &'static str,
    /// Whether a verdict may be wrong without it. Many clusters lack the others.
    pub is_essential: bool,
    /// What `--save` keeps beside the metadata: paths, which pass through lists. `spec:pod`
    /// stands for what is read of a pod's `spec`.
    pub saved_fields: &'static str,
}

macro_rules! kinds {
    ($($kind:ident, $api:expr, $resource:literal, $is_essential:ident,
        $field:ident: $store:ty, $saved_fields:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Kind { $($kind),* }

        impl Kind {
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$kind),*].into_iter()
            }

            pub fn row(self) -> &'static KindRow {
                match self {
                    $(Self::$kind => &KindRow {
                        name: stringify!($kind),
                        api: $api,
                        resource: $resource,
                        is_essential: $is_essential,
                        saved_fields: $saved_fields,
                    }),*
                }
            }
        }

        #[derive(Default)]
        pub struct Objects { $(pub $field: $store),* }

        impl Objects {
            /// Returns whether the object bears on installs, and so was kept.
            pub(super) fn keep(&mut self, kind: Kind, id: Id, object: &Json) -> bool {
                match kind { $(Kind::$kind => self.$field.keep(id, object)),* }
            }
        }
    };
}

/// Keyed by name, since a dump may hold an object twice.
type ById<T> = BTreeMap<Id, T>;

const ESSENTIAL: bool = true;
const OPTIONAL: bool = false;
const OLM: &str = "apis/operators.coreos.com/v1alpha1";
const OLM_V1: &str = "apis/olm.operatorframework.io/v1";
pub const ADMISSION: &str = "apis/admissionregistration.k8s.io/v1";
pub const ADMISSION_BETA: &str = "apis/admissionregistration.k8s.io/v1beta1";

kinds! {
    Job, "apis/batch/v1", "jobs", ESSENTIAL, jobs: ById<Job>,
        "spec.ttlSecondsAfterFinished spec.template.metadata.labels spec.template.spec:pod status";
    Pod, "api/v1", "pods", ESSENTIAL, pods: ById<Pod>,
        "spec:pod status.phase status.reason status.message status.conditions \
         status.initContainerStatuses status.containerStatuses";
    Event, "api/v1", "events", ESSENTIAL, events: Events,
        "involvedObject regarding type reason message note source deprecatedSource series count \
         deprecatedCount lastTimestamp deprecatedLastTimestamp eventTime";
    Node, "api/v1", "nodes", ESSENTIAL, nodes: ById<Node>,
        "status.conditions status.nodeInfo.operatingSystem status.nodeInfo.architecture \
         status.nodeInfo.kernelVersion status.nodeInfo.containerRuntimeVersion \
         status.nodeInfo.kubeletVersion";
    ConfigMap, "api/v1", "configmaps", ESSENTIAL, configmaps: ById<ConfigMap>, "";
    NetworkPolicy, "apis/networking.k8s.io/v1", "networkpolicies", ESSENTIAL,
        network_policies: ById<NetworkPolicy>, "spec.podSelector spec.policyTypes spec.ingress";
    Deployment, "apis/apps/v1", "deployments", ESSENTIAL, deployments: ById<Deployment>,
        "spec.replicas spec.template.metadata.labels spec.template.spec:pod status";
    CatalogSource, OLM, "catalogsources", ESSENTIAL, catalogs: ById<CatalogSource>,
        "spec.image spec.address status";
    OperatorGroup, "apis/operators.coreos.com/v1", "operatorgroups", ESSENTIAL,
        groups: ById<OperatorGroup>,
        "spec.serviceAccountName spec.selector spec.targetNamespaces status";
    Subscription, OLM, "subscriptions", ESSENTIAL, subscriptions: ById<Subscription>,
        "spec.name spec.channel spec.source spec.sourceNamespace spec.startingCSV \
         spec.installPlanApproval status";
    InstallPlan, OLM, "installplans", ESSENTIAL, plans: ById<InstallPlan>,
        "spec status.phase status.message status.conditions status.startTime \
         status.bundleLookups.path status.bundleLookups.identifier \
         status.bundleLookups.conditions \
         status.plan.status status.plan.resolving status.plan.resource.group \
         status.plan.resource.kind status.plan.resource.name";
    ClusterServiceVersion, OLM, "clusterserviceversions", ESSENTIAL, csvs: ById<InstalledCsv>,
        "spec.version spec.replaces spec.installModes spec.install.spec.deployments.name \
         spec.install.spec.deployments.spec.selector status";
    Namespace, "api/v1", "namespaces", OPTIONAL, opted_out: ById<OptedOutNamespace>, "";
    PackageManifest, "apis/packages.operators.coreos.com/v1", "packagemanifests", OPTIONAL,
        packages: ById<PackageManifest>,
        "status.catalogSource status.channels.name status.channels.currentCSVDesc.installModes";
    ClusterExtension, OLM_V1, "clusterextensions", OPTIONAL, extensions: ById<Extension>,
        "spec.namespace spec.source.catalog.packageName spec.packageName status";
    ClusterCatalog, OLM_V1, "clustercatalogs", OPTIONAL, cluster_catalogs: ById<Extension>,
        "spec.availabilityMode status";
    MutatingAdmissionPolicy, ADMISSION, "mutatingadmissionpolicies", OPTIONAL,
        admission_policies: ById<CpbPolicy>, "spec.variables";
    MutatingAdmissionPolicyBinding, ADMISSION, "mutatingadmissionpolicybindings", OPTIONAL,
        admission_bindings: ById<CpbPolicy>, "";
    ClusterPolicy, "apis/kyverno.io/v1", "clusterpolicies", OPTIONAL,
        kyverno_cluster_policies: ById<CpbPolicy>, "";
    MutatingPolicy, "apis/policies.kyverno.io/v1", "mutatingpolicies", OPTIONAL,
        kyverno_policies: ById<CpbPolicy>, "spec.variables";
}

impl Kind {
    /// The items of a typed list, such as a `PodList`, name no kind and go by their shape.
    pub fn identify(object: &Json) -> Option<Self> {
        let Some(name) = object["kind"].as_str() else {
            return Self::by_shape(object);
        };
        let kind = Self::all().find(|kind| kind.row().name == name)?;
        let Some((group, _)) = object.str("/apiVersion").split_once('/') else { return Some(kind) };
        // Knative and Calico, for two, have kinds of the same names.
        let is_ours = group == "events.k8s.io" || kind.row().api.split('/').nth(1) == Some(group);
        is_ours.then_some(kind)
    }

    fn by_shape(object: &Json) -> Option<Self> {
        let shapes = [
            ("/involvedObject", Self::Event),
            ("/regarding", Self::Event),
            ("/status/nodeInfo", Self::Node),
            ("/spec/containers", Self::Pod),
            ("/spec/backoffLimit", Self::Job),
            ("/spec/podSelector", Self::NetworkPolicy),
            ("/spec/progressDeadlineSeconds", Self::Deployment),
        ];
        match shapes.into_iter().find(|(pointer, _)| object.has(pointer)) {
            Some((_, kind)) => Some(kind),
            None => object["spec"].is_null().then_some(Self::ConfigMap),
        }
    }
}
