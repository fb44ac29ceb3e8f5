//! All that differs between releases, with its sources.
//!
//! OpenShift's facts are from the `release-4.N` branches of the repository that each one names.

use super::{Gates, KubeVersion, Olm, OpenShiftVersion, Release, WebhookProvider};

/// The oldest and the newest release that this table knows.
pub const OLDEST: KubeVersion = KubeVersion(11);
pub const NEWEST: KubeVersion = KubeVersion(36);

/// OpenShift 4.N has Kubernetes 1.(N + 13), and 5.N has 1.(N + 36): the `k8s.io/api` in the
/// `go.mod` of openshift/operator-framework-olm.
pub const OPENSHIFT_4_OFFSET: u32 = 13;
pub const OPENSHIFT_5_OFFSET: u32 = 36;

const fn openshift_4(minor: u32) -> KubeVersion {
    OpenShiftVersion::Four(minor).kube_version()
}

/// The first whose catalogs are made of bundles, and the oldest that this table knows.
pub const BUNDLES_ON_OPENSHIFT: KubeVersion = openshift_4(6);
/// The unpack Job compresses: `-z` in `bundle_unpacker.go` of openshift/operator-framework-olm.
pub const GZIP_ON_OPENSHIFT: KubeVersion = openshift_4(9);
/// The CRD of ClusterServiceVersions refuses a repeated `env`, `hostAliases` or `imagePullSecrets`:
/// `0000_50_olm_00-clusterserviceversions.crd.yaml` of openshift/operator-framework-olm.
pub const LATE_KEYS_ON_OPENSHIFT: KubeVersion = openshift_4(17);
/// The gate `NewOLM` is on: `features.md` of openshift/api.
pub const V1_ON_OPENSHIFT: KubeVersion = openshift_4(18);
/// The gate `NewOLMWebhookProviderOpenshiftServiceCA` is on: the same file.
pub const V1_WEBHOOKS_ON_OPENSHIFT: KubeVersion = openshift_4(21);
/// The CRD check of OLM v1 is crdify, which came to 4.19 in a patch release: `crdupgradesafety.go`
/// of openshift/operator-framework-operator-controller.
pub const CRDIFY_ON_OPENSHIFT: KubeVersion = openshift_4(19);
/// The crdify that this repository vendors has a rule for `oneOf`.
pub const ONE_OF_RULE_ON_OPENSHIFT: KubeVersion = openshift_4(23);

/// A CRD with an invalid `caBundle` is not established: `establishing_controller.go` of
/// k8s.io/apiextensions-apiserver.
pub const CA_BUNDLE_IS_VALIDATED: KubeVersion = KubeVersion(31);

// When each gate is on by default: `pkg/features/kube_features.go` of Kubernetes. The gates of a
// pod's single fields stand beside those, in `check/rules/object/deployment/constraints.txt`.

/// `PDBUnhealthyPodEvictionPolicy`
pub const EVICTION_POLICY: KubeVersion = KubeVersion(27);
/// `SidecarContainers`
pub const SIDECARS: KubeVersion = KubeVersion(29);
/// `PodLifecycleSleepAction`
pub const SLEEP_IS_KEPT: KubeVersion = KubeVersion(30);
/// `CustomResourceFieldSelectors`
pub const SELECTABLE_FIELDS: KubeVersion = KubeVersion(31);
/// `ServiceTrafficDistribution`
pub const TRAFFIC_DISTRIBUTION: KubeVersion = KubeVersion(31);
/// `ProcMountType`
pub const PROC_MOUNT_IS_KEPT: KubeVersion = KubeVersion(33);
/// `PreferSameTrafficDistribution`
pub const PREFER_SAME_ZONE: KubeVersion = KubeVersion(34);
/// `RelaxedServiceNameValidation`
pub const SERVICE_NAME_MAY_START_WITH_DIGIT: KubeVersion = KubeVersion(36);
/// `StrictIPCIDRValidation`
pub const STRICT_ADDRESSES: KubeVersion = KubeVersion(36);

/// The first `opm` to validate images' names: operator-framework/operator-registry, pull request
/// 1905.
pub const OPM_VALIDATES_IMAGES: &str = "1.64";

/// The kinds that an OLM has not always installed, with the first OpenShift on which it does.
///
/// Classic: `supportedresources.go` of openshift/operator-framework-olm, where NetworkPolicy came
/// to 4.12 and later in a patch release. v1: `supported_resources.go` of the operator-registry that
/// openshift/operator-framework-operator-controller vendors.
const LATE_KINDS: [(Olm, &str, u32); 9] = [
    (Olm::Classic, "ConsoleYAMLSample", 7),
    (Olm::Classic, "ConsoleCLIDownload", 10),
    (Olm::Classic, "ConsoleLink", 10),
    (Olm::Classic, "ConsoleQuickStart", 10),
    (Olm::Classic, "NetworkPolicy", 12),
    (Olm::Classic, "ConsolePlugin", 20),
    (Olm::V1, "ConsolePlugin", 20),
    (Olm::V1, "NetworkPolicy", 20),
    (Olm::V1, "PodMonitor", 21),
];

pub fn first_openshift_to_install(olm: Olm, kind: &str) -> Option<OpenShiftVersion> {
    let (.., minor) = LATE_KINDS.iter().find(|row| (row.0, row.1) == (olm, kind))?;
    Some(OpenShiftVersion::Four(*minor))
}

/// `minor` is that of upstream's operator-controller, if it is known. From its
/// `features/features.go`, and on OpenShift from `features.md` of openshift/api.
pub fn default_gates(release: Release, minor: Option<u64>) -> Gates {
    match release {
        Release::Kubernetes(_) => Gates {
            webhook_provider: minor
                .is_none_or(|minor| minor >= 6)
                .then_some(WebhookProvider::CertManager),
            single_own_namespace: minor == Some(8),
        },
        Release::OpenShift(version) => Gates {
            webhook_provider: (version.kube_version() >= V1_WEBHOOKS_ON_OPENSHIFT)
                .then_some(WebhookProvider::ServiceCa),
            single_own_namespace: false,
        },
    }
}

/// An API, and the releases that serve these kinds in it.
pub struct Served {
    pub api_version: &'static str,
    pub since: KubeVersion,
    pub removed_in: Option<KubeVersion>,
    /// Separated by spaces. Discovery lists those of subresources too.
    kinds: &'static str,
}

impl Served {
    pub fn has(&self, kind: &str) -> bool {
        self.kinds.split(' ').any(|served| served == kind)
    }
}

const fn current(api_version: &'static str, since: u32, kinds: &'static str) -> Served {
    Served { api_version, since: KubeVersion(since), removed_in: None, kinds }
}

const fn removed(api_version: &'static str, since: u32, end: u32, kinds: &'static str) -> Served {
    Served { removed_in: Some(KubeVersion(end)), ..current(api_version, since, kinds) }
}

/// What OpenShift adds, as far as bundles hold or require it: the manifests of openshift/api and of
/// openshift/cluster-monitoring-operator.
#[rustfmt::skip]
pub const OPENSHIFT_APIS: &[Served] = &[
    current("authorization.openshift.io/v1", 0, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    current("console.openshift.io/v1", 0, "ConsoleCLIDownload ConsoleLink ConsolePlugin \
        ConsoleQuickStart ConsoleYAMLSample"),
    removed("console.openshift.io/v1alpha1", 0, openshift_4(18).0, "ConsolePlugin"),
    current("config.openshift.io/v1", 0, "ClusterOperator ClusterVersion Infrastructure Proxy"),
    current("image.openshift.io/v1", 0, "ImageStream"),
    current("route.openshift.io/v1", 0, "Route"),
    current("security.openshift.io/v1", 0, "SecurityContextConstraints"),
    current("monitoring.coreos.com/v1", 0, "PodMonitor PrometheusRule ServiceMonitor"),
];

/// What Kubernetes serves by default, which no alpha API and no beta API after 1.24 is: the
/// `prerelease-lifecycle` tags of k8s.io/api, and Kubernetes' guide to deprecated APIs.
#[rustfmt::skip]
pub const KUBERNETES_APIS: &[Served] = &[
    current("v1", 0, "Binding ComponentStatus ConfigMap Endpoints Event Eviction LimitRange \
        Namespace Node NodeProxyOptions PersistentVolume PersistentVolumeClaim Pod \
        PodAttachOptions PodExecOptions PodPortForwardOptions PodProxyOptions PodTemplate \
        ReplicationController ResourceQuota Scale Secret Service ServiceAccount \
        ServiceProxyOptions TokenRequest"),
    current("admissionregistration.k8s.io/v1", 16, "MutatingWebhookConfiguration \
        ValidatingWebhookConfiguration"),
    current("admissionregistration.k8s.io/v1", 30, "ValidatingAdmissionPolicy \
        ValidatingAdmissionPolicyBinding"),
    current("admissionregistration.k8s.io/v1", 36, "MutatingAdmissionPolicy \
        MutatingAdmissionPolicyBinding"),
    removed("admissionregistration.k8s.io/v1beta1", 9, 22, "MutatingWebhookConfiguration \
        ValidatingWebhookConfiguration"),
    current("apiextensions.k8s.io/v1", 16, "CustomResourceDefinition"),
    removed("apiextensions.k8s.io/v1beta1", 7, 22, "CustomResourceDefinition"),
    current("apiregistration.k8s.io/v1", 10, "APIService"),
    removed("apiregistration.k8s.io/v1beta1", 7, 22, "APIService"),
    current("apps/v1", 9, "ControllerRevision DaemonSet Deployment ReplicaSet Scale StatefulSet"),
    removed("apps/v1beta1", 5, 16, "ControllerRevision Deployment Scale StatefulSet"),
    removed("apps/v1beta2", 8, 16, "ControllerRevision DaemonSet Deployment ReplicaSet Scale \
        StatefulSet"),
    current("authentication.k8s.io/v1", 6, "TokenReview"),
    current("authentication.k8s.io/v1", 28, "SelfSubjectReview"),
    removed("authentication.k8s.io/v1beta1", 4, 22, "TokenReview"),
    current("authorization.k8s.io/v1", 6, "LocalSubjectAccessReview SelfSubjectAccessReview \
        SelfSubjectRulesReview SubjectAccessReview"),
    removed("authorization.k8s.io/v1beta1", 2, 22, "LocalSubjectAccessReview \
        SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"),
    current("autoscaling/v1", 2, "HorizontalPodAutoscaler"),
    current("autoscaling/v2", 23, "HorizontalPodAutoscaler"),
    removed("autoscaling/v2beta1", 8, 25, "HorizontalPodAutoscaler"),
    removed("autoscaling/v2beta2", 12, 26, "HorizontalPodAutoscaler"),
    current("batch/v1", 2, "Job"),
    current("batch/v1", 21, "CronJob"),
    removed("batch/v1beta1", 8, 25, "CronJob"),
    current("certificates.k8s.io/v1", 19, "CertificateSigningRequest"),
    removed("certificates.k8s.io/v1beta1", 12, 22, "CertificateSigningRequest"),
    current("coordination.k8s.io/v1", 14, "Lease"),
    removed("coordination.k8s.io/v1beta1", 12, 22, "Lease"),
    current("discovery.k8s.io/v1", 21, "EndpointSlice"),
    removed("discovery.k8s.io/v1beta1", 16, 25, "EndpointSlice"),
    current("events.k8s.io/v1", 19, "Event"),
    removed("events.k8s.io/v1beta1", 8, 25, "Event"),
    removed("extensions/v1beta1", 1, 16, "DaemonSet Deployment NetworkPolicy PodSecurityPolicy \
        ReplicaSet Scale"),
    removed("extensions/v1beta1", 1, 22, "Ingress"),
    current("flowcontrol.apiserver.k8s.io/v1", 29, "FlowSchema PriorityLevelConfiguration"),
    removed("flowcontrol.apiserver.k8s.io/v1beta1", 20, 26, "FlowSchema \
        PriorityLevelConfiguration"),
    removed("flowcontrol.apiserver.k8s.io/v1beta2", 23, 29, "FlowSchema \
        PriorityLevelConfiguration"),
    removed("flowcontrol.apiserver.k8s.io/v1beta3", 26, 32, "FlowSchema \
        PriorityLevelConfiguration"),
    current("networking.k8s.io/v1", 7, "NetworkPolicy"),
    current("networking.k8s.io/v1", 19, "Ingress IngressClass"),
    current("networking.k8s.io/v1", 33, "IPAddress ServiceCIDR"),
    removed("networking.k8s.io/v1beta1", 14, 22, "Ingress IngressClass"),
    current("node.k8s.io/v1", 20, "RuntimeClass"),
    removed("node.k8s.io/v1beta1", 13, 25, "RuntimeClass"),
    current("policy/v1", 21, "PodDisruptionBudget"),
    removed("policy/v1beta1", 5, 25, "PodDisruptionBudget PodSecurityPolicy"),
    current("rbac.authorization.k8s.io/v1", 8, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    removed("rbac.authorization.k8s.io/v1beta1", 6, 22, "ClusterRole ClusterRoleBinding Role \
        RoleBinding"),
    current("resource.k8s.io/v1", 34, "DeviceClass ResourceClaim ResourceClaimTemplate \
        ResourceSlice"),
    current("scheduling.k8s.io/v1", 14, "PriorityClass"),
    removed("scheduling.k8s.io/v1beta1", 11, 22, "PriorityClass"),
    current("storage.k8s.io/v1", 6, "StorageClass"),
    current("storage.k8s.io/v1", 13, "VolumeAttachment"),
    current("storage.k8s.io/v1", 17, "CSINode"),
    current("storage.k8s.io/v1", 18, "CSIDriver"),
    current("storage.k8s.io/v1", 24, "CSIStorageCapacity"),
    current("storage.k8s.io/v1", 34, "VolumeAttributesClass"),
    removed("storage.k8s.io/v1beta1", 4, 22, "CSIDriver CSINode StorageClass VolumeAttachment"),
    removed("storage.k8s.io/v1beta1", 21, 27, "CSIStorageCapacity"),
];
