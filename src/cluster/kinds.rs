//! The kinds of object that bear on an install. One row declares a kind: where it is served, the
//! type that it is read into, where a snapshot holds it, and what `--save` keeps of it.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Snapshot;
use super::objects::{
    ApiService, ById, CatalogSource, ClusterCatalog, ClusterOperator, ClusterVersion, ConfigMap,
    CpbPolicy, Deployment, Events, Extension, Fields, Holder, Id, InstallPlan, InstalledCrd,
    InstalledCsv, Job, Managed, Namespace, NetworkPolicy, Node, OperatorGroup, Package, Pod,
    Subscription, WebhookConfiguration,
};

pub struct KindRow {
    pub name: &'static str,
    pub api: &'static str,
    pub resource: &'static str,
    /// Whether a verdict may be wrong without it. Many clusters lack the others.
    pub is_essential: bool,
    /// What `--save` keeps beside the metadata: paths, which pass through lists. `spec:pod`
    /// stands for what is read of a pod's `spec`, and `FIELD:key` for a field without its value.
    pub saved_fields: &'static str,
}

/// The objects of one kind. Its methods are in `view`.
pub struct View<'s, Store> {
    pub(super) kind: Kind,
    pub(super) store: &'s Store,
    pub(super) snapshot: &'s Snapshot,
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
        pub struct Objects { $(pub(super) $field: $store),* }

        impl Snapshot {
            $(pub fn $field(&self) -> View<'_, $store> {
                View { kind: Kind::$kind, store: &self.objects.$field, snapshot: self }
            })*
        }

        impl Objects {
            /// Returns whether the object bears on installs, and so was kept.
            pub(super) fn keep(&mut self, kind: Kind, id: Id, object: &Json) -> bool {
                match kind { $(Kind::$kind => self.$field.keep(id, object)),* }
            }
        }
    };
}

const ESSENTIAL: bool = true;
const OPTIONAL: bool = false;
const OLM: &str = "apis/operators.coreos.com/v1alpha1";
const OPENSHIFT: &str = "apis/config.openshift.io/v1";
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
        "spec.unschedulable status.conditions status.nodeInfo.operatingSystem \
         status.nodeInfo.architecture status.nodeInfo.kernelVersion \
         status.nodeInfo.containerRuntimeVersion status.nodeInfo.kubeletVersion";
    ConfigMap, "api/v1", "configmaps", ESSENTIAL, configmaps: ById<ConfigMap>, "";
    NetworkPolicy, "apis/networking.k8s.io/v1", "networkpolicies", ESSENTIAL,
        network_policies: ById<NetworkPolicy>,
        "spec.podSelector spec.policyTypes spec.ingress spec.egress";
    Deployment, "apis/apps/v1", "deployments", ESSENTIAL, deployments: ById<Deployment>,
        "metadata.generation spec.replicas spec.paused spec.selector \
         spec.template.metadata.labels spec.template.spec:pod status";
    CatalogSource, OLM, "catalogsources", ESSENTIAL, catalogs: ById<CatalogSource>,
        "spec.image spec.address spec.priority spec.secrets spec.updateStrategy \
         spec.grpcPodConfig.extractContent.catalogDir status";
    OperatorGroup, "apis/operators.coreos.com/v1", "operatorgroups", ESSENTIAL,
        groups: ById<OperatorGroup>,
        "spec.serviceAccountName spec.selector spec.targetNamespaces status";
    Subscription, OLM, "subscriptions", ESSENTIAL, subscriptions: ById<Subscription>,
        "metadata.generation metadata.managedFields.time \
         metadata.managedFields.fieldsV1.f:spec:key \
         spec.name spec.channel spec.source spec.sourceNamespace spec.startingCSV \
         spec.installPlanApproval spec.config.resources:key spec.config.nodeSelector \
         spec.config.tolerations:key spec.config.affinity:key spec.config.annotations:key \
         spec.config.volumeMounts:key spec.config.env.valueFrom spec.config.envFrom \
         spec.config.volumes.secret.secretName spec.config.volumes.configMap.name \
         spec.config.volumes.persistentVolumeClaim.claimName status";
    InstallPlan, OLM, "installplans", ESSENTIAL, plans: ById<InstallPlan>,
        "spec status.phase status.message status.conditions status.startTime \
         status.bundleLookups.path status.bundleLookups.identifier \
         status.bundleLookups.conditions status.bundleLookups.replaces \
         status.bundleLookups.catalogSourceRef status.bundleLookups.properties \
         status.plan.status status.plan.resolving status.plan.resource.group \
         status.plan.resource.kind status.plan.resource.name";
    ClusterServiceVersion, OLM, "clusterserviceversions", ESSENTIAL, csvs: ById<InstalledCsv>,
        "spec.version spec.replaces spec.installModes spec.install.spec.deployments.name \
         spec.install.spec.deployments.spec.selector spec.install.spec.deployments.spec.replicas \
         spec.customresourcedefinitions.owned.name spec.customresourcedefinitions.owned.version \
         spec.customresourcedefinitions.owned.kind spec.apiservicedefinitions.owned.group \
         spec.apiservicedefinitions.owned.version spec.apiservicedefinitions.owned.kind \
         spec.customresourcedefinitions.required.name \
         spec.customresourcedefinitions.required.version \
         spec.customresourcedefinitions.required.kind spec.apiservicedefinitions.required.group \
         spec.apiservicedefinitions.required.version spec.apiservicedefinitions.required.kind \
         spec.webhookdefinitions.type status";
    Namespace, "api/v1", "namespaces", OPTIONAL, namespaces: ById<Namespace>, "status";
    PackageManifest, "apis/packages.operators.coreos.com/v1", "packagemanifests", OPTIONAL,
        packages: ById<Package>,
        "status.catalogSource status.catalogSourceNamespace status.defaultChannel \
         status.channels.name status.channels.currentCSV status.channels.entries.name \
         status.channels.currentCSVDesc.installModes status.channels.currentCSVDesc.version";
    ClusterExtension, OLM_V1, "clusterextensions", OPTIONAL, extensions: ById<Extension>,
        "metadata.generation metadata.managedFields.time metadata.managedFields.subresource \
         spec.namespace spec.serviceAccount.name spec.source.catalog spec.packageName \
         spec.install.preflight status";
    ClusterCatalog, OLM_V1, "clustercatalogs", OPTIONAL, cluster_catalogs: ById<ClusterCatalog>,
        "metadata.generation metadata.managedFields.time metadata.managedFields.subresource \
         metadata.labels spec.availabilityMode spec.priority spec.source.image status";
    MutatingAdmissionPolicy, ADMISSION, "mutatingadmissionpolicies", OPTIONAL,
        admission_policies: ById<CpbPolicy>, "spec.variables";
    MutatingAdmissionPolicyBinding, ADMISSION, "mutatingadmissionpolicybindings", OPTIONAL,
        admission_bindings: ById<CpbPolicy>, "";
    ClusterPolicy, "apis/kyverno.io/v1", "clusterpolicies", OPTIONAL,
        kyverno_cluster_policies: ById<CpbPolicy>, "";
    MutatingPolicy, "apis/policies.kyverno.io/v1", "mutatingpolicies", OPTIONAL,
        kyverno_policies: ById<CpbPolicy>, "spec.variables";
    CustomResourceDefinition, "apis/apiextensions.k8s.io/v1", "customresourcedefinitions", OPTIONAL,
        crds: ById<InstalledCrd>,
        "spec.versions.name spec.versions.served spec.conversion.webhook.clientConfig.service \
         status.conditions status.storedVersions";
    ValidatingWebhookConfiguration, ADMISSION, "validatingwebhookconfigurations", OPTIONAL,
        validating_webhooks: ById<WebhookConfiguration>,
        "webhooks.name webhooks.clientConfig.service";
    MutatingWebhookConfiguration, ADMISSION, "mutatingwebhookconfigurations", OPTIONAL,
        mutating_webhooks: ById<WebhookConfiguration>,
        "webhooks.name webhooks.clientConfig.service";
    APIService, "apis/apiregistration.k8s.io/v1", "apiservices", OPTIONAL,
        api_services: ById<ApiService>, "spec.service status";
    Service, "api/v1", "services", OPTIONAL, services: ById<Managed>, "";
    ServiceAccount, "api/v1", "serviceaccounts", OPTIONAL, service_accounts: ById<Managed>, "";
    ClusterRole, "apis/rbac.authorization.k8s.io/v1", "clusterroles", OPTIONAL,
        cluster_roles: ById<Managed>, "";
    ClusterVersion, OPENSHIFT, "clusterversions", OPTIONAL,
        cluster_versions: ById<ClusterVersion>, "status.desired.version";
    ClusterOperator, OPENSHIFT, "clusteroperators", OPTIONAL,
        cluster_operators: ById<ClusterOperator>, "status.conditions";
}

impl Kind {
    /// Whether an object of it is read and saved only once a rule has asked for it.
    pub fn is_on_demand(self) -> bool {
        matches!(
            self,
            Self::Namespace
                | Self::PackageManifest
                | Self::CustomResourceDefinition
                | Self::ValidatingWebhookConfiguration
                | Self::MutatingWebhookConfiguration
                | Self::APIService
                | Self::Service
                | Self::ServiceAccount
                | Self::ClusterRole
                | Self::ClusterVersion
                | Self::ClusterOperator
        )
    }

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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::base::yaml;
    use crate::olm::field::Field;

    #[test]
    fn the_reader_role_covers_each_kind() {
        let text = fs::read("deploy/reader.yaml").unwrap();
        let document = yaml::parse(&text).unwrap();
        let role = Field::root(document.root());
        let rules = role.get("rules");
        for KindRow { api, resource, .. } in Kind::all().map(Kind::row) {
            let group = api.strip_prefix("apis/").map_or("", |api| api.split('/').next().unwrap());
            let wanted = [("apiGroups", group), ("resources", resource), ("verbs", "list")];
            let covers = |rule: Field| {
                wanted
                    .iter()
                    .all(|(key, name)| rule.get(key).items().any(|own| own.text() == *name))
            };
            assert!(rules.items().any(covers), "{resource}");
        }
    }
}
