//! The kinds of object that bear on an install: where each is served, and what is read of it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::objects::Fields;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Kind {
    Job,
    Pod,
    Event,
    Node,
    ConfigMap,
    NetworkPolicy,
    Deployment,
    CatalogSource,
    OperatorGroup,
    Subscription,
    InstallPlan,
    ClusterServiceVersion,
    Namespace,
    PackageManifest,
    ClusterExtension,
    ClusterCatalog,
    MutatingAdmissionPolicy,
    MutatingAdmissionPolicyBinding,
    ClusterPolicy,
    MutatingPolicy,
}

pub struct Row {
    pub kind: Kind,
    pub name: &'static str,
    pub api: &'static str,
    pub resource: &'static str,
    /// Whether a verdict may be wrong without it. Many clusters lack the others.
    pub is_essential: bool,
    /// What `--save` keeps beside the metadata: paths, which pass through lists. `spec:pod`
    /// stands for what is read of a pod's `spec`.
    pub fields: &'static str,
}

const OLM: &str = "apis/operators.coreos.com/v1alpha1";
const OLM_V1: &str = "apis/olm.operatorframework.io/v1";
pub const ADMISSION: &str = "apis/admissionregistration.k8s.io/v1";
pub const ADMISSION_BETA: &str = "apis/admissionregistration.k8s.io/v1beta1";

macro_rules! rows {
    ($($kind:ident, $api:expr, $resource:literal, $is_essential:literal, $fields:literal;)*) => {
        [$(Row {
            kind: Kind::$kind,
            name: stringify!($kind),
            api: $api,
            resource: $resource,
            is_essential: $is_essential,
            fields: $fields,
        }),*]
    };
}

/// In the order of [`Kind`].
pub static KINDS: [Row; 20] = rows! {
    Job, "apis/batch/v1", "jobs", true,
        "spec.ttlSecondsAfterFinished spec.template.metadata.labels spec.template.spec:pod status";
    Pod, "api/v1", "pods", true,
        "spec:pod status.phase status.reason status.message status.conditions \
         status.initContainerStatuses status.containerStatuses";
    Event, "api/v1", "events", true,
        "involvedObject regarding type reason message note source deprecatedSource series count \
         deprecatedCount lastTimestamp deprecatedLastTimestamp eventTime";
    Node, "api/v1", "nodes", true,
        "status.conditions status.nodeInfo.operatingSystem status.nodeInfo.architecture \
         status.nodeInfo.kernelVersion status.nodeInfo.containerRuntimeVersion \
         status.nodeInfo.kubeletVersion";
    ConfigMap, "api/v1", "configmaps", true, "";
    NetworkPolicy, "apis/networking.k8s.io/v1", "networkpolicies", true,
        "spec.podSelector spec.policyTypes spec.ingress";
    Deployment, "apis/apps/v1", "deployments", true,
        "spec.replicas spec.template.metadata.labels spec.template.spec:pod status";
    CatalogSource, OLM, "catalogsources", true, "spec.image spec.address status";
    OperatorGroup, "apis/operators.coreos.com/v1", "operatorgroups", true,
        "spec.serviceAccountName spec.selector spec.targetNamespaces status";
    Subscription, OLM, "subscriptions", true,
        "spec.name spec.channel spec.source spec.sourceNamespace spec.startingCSV \
         spec.installPlanApproval status";
    InstallPlan, OLM, "installplans", true,
        "spec status.phase status.message status.conditions status.startTime \
         status.bundleLookups.path status.bundleLookups.identifier \
         status.bundleLookups.conditions \
         status.plan.status status.plan.resolving status.plan.resource.group \
         status.plan.resource.kind status.plan.resource.name";
    ClusterServiceVersion, OLM, "clusterserviceversions", true,
        "spec.version spec.replaces spec.installModes spec.install.spec.deployments.name \
         spec.install.spec.deployments.spec.selector status";
    Namespace, "api/v1", "namespaces", false, "";
    PackageManifest, "apis/packages.operators.coreos.com/v1", "packagemanifests", false,
        "status.catalogSource status.channels.name status.channels.currentCSVDesc.installModes";
    ClusterExtension, OLM_V1, "clusterextensions", false,
        "spec.namespace spec.source.catalog.packageName spec.packageName status";
    ClusterCatalog, OLM_V1, "clustercatalogs", false, "spec.availabilityMode status";
    MutatingAdmissionPolicy, ADMISSION, "mutatingadmissionpolicies", false, "spec.variables";
    MutatingAdmissionPolicyBinding, ADMISSION, "mutatingadmissionpolicybindings", false, "";
    ClusterPolicy, "apis/kyverno.io/v1", "clusterpolicies", false, "";
    MutatingPolicy, "apis/policies.kyverno.io/v1", "mutatingpolicies", false, "spec.variables";
};

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        KINDS.iter().map(|row| row.kind)
    }

    pub fn row(self) -> &'static Row {
        &KINDS[self as usize]
    }

    /// The items of a typed list, such as a `PodList`, name no kind and go by their shape.
    pub fn of(object: &Json) -> Option<Self> {
        let Some(name) = object["kind"].as_str() else {
            return Self::by_shape(object);
        };
        // Knative and Calico, for two, have kinds of the same names.
        let is_ours = |row: &Row| match object.str("/apiVersion").split_once('/') {
            Some((group, _)) => {
                group == "events.k8s.io" || row.api.split('/').nth(1) == Some(group)
            }
            None => true,
        };
        KINDS.iter().find(|row| row.name == name && is_ours(row)).map(|row| row.kind)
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
        let shape = shapes.into_iter().find(|(pointer, _)| !object.at(pointer).is_null());
        shape.map(|(_, kind)| kind).or(object["spec"].is_null().then_some(Self::ConfigMap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_finds_its_own_row() {
        assert!(KINDS.iter().all(|row| row.kind.row().name == row.name));
    }
}
