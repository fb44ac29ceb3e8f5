//! The kinds that an InstallPlan can create, and the releases of Kubernetes that serve them.

use super::names::NameForm;
use super::target::KubeVersion;
use super::types::Type;

pub const CSV: &str = "ClusterServiceVersion";
pub const CRD: &str = "CustomResourceDefinition";
pub const OLM_API: &str = "operators.coreos.com/v1alpha1";
pub const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
pub const RBAC_API: &str = "rbac.authorization.k8s.io/v1";

pub struct BundleKind {
    pub name: &'static str,
    /// Of its objects' names.
    pub form: NameForm,
    pub route: Route,
}

/// How OLM finds the API to send an object to.
#[derive(Clone, Copy)]
pub enum Route {
    /// It decodes the object into a Go type and uses this API, whatever `apiVersion` says.
    Fixed(&'static str),
    /// It goes by `apiVersion`. These are all that Kubernetes has served, the newest first.
    AsWritten(&'static [Served]),
}

pub struct Served {
    pub api_version: &'static str,
    pub since: KubeVersion,
    pub removed_in: Option<KubeVersion>,
}

const fn current(api_version: &'static str, since: u32) -> Served {
    Served { api_version, since: KubeVersion(since), removed_in: None }
}

const fn removed(api_version: &'static str, minor: u32) -> Served {
    Served { api_version, since: KubeVersion(0), removed_in: Some(KubeVersion(minor)) }
}

const fn fixed(name: &'static str, form: NameForm, api_version: &'static str) -> BundleKind {
    BundleKind { name, form, route: Route::Fixed(api_version) }
}

const fn built_in(name: &'static str, form: NameForm, served: &'static [Served]) -> BundleKind {
    BundleKind { name, form, route: Route::AsWritten(served) }
}

const fn add_on(name: &'static str) -> BundleKind {
    built_in(name, NameForm::Subdomain, &[])
}

const CRD_APIS: &[Served] =
    &[current("apiextensions.k8s.io/v1", 16), removed("apiextensions.k8s.io/v1beta1", 22)];
const NETWORKING_APIS: &[Served] =
    &[current("networking.k8s.io/v1", 7), removed("extensions/v1beta1", 16)];
const POLICY_APIS: &[Served] = &[current("policy/v1", 21), removed("policy/v1beta1", 25)];
const SCHEDULING_APIS: &[Served] =
    &[current("scheduling.k8s.io/v1", 14), removed("scheduling.k8s.io/v1beta1", 22)];

/// PodMonitor is not among them: `opm` lists it, but OLM's catalog operator does not.
const ALL: &[BundleKind] = &[
    fixed(CSV, NameForm::Subdomain, OLM_API),
    fixed("Subscription", NameForm::Subdomain, OLM_API),
    fixed("ClusterRole", NameForm::PathSegment, RBAC_API),
    fixed("ClusterRoleBinding", NameForm::PathSegment, RBAC_API),
    fixed("Role", NameForm::PathSegment, RBAC_API),
    fixed("RoleBinding", NameForm::PathSegment, RBAC_API),
    fixed("ConfigMap", NameForm::Subdomain, "v1"),
    fixed("Secret", NameForm::Subdomain, "v1"),
    fixed("Service", NameForm::LetterLabel, "v1"),
    fixed("ServiceAccount", NameForm::Subdomain, "v1"),
    built_in(CRD, NameForm::Subdomain, CRD_APIS),
    built_in("NetworkPolicy", NameForm::Subdomain, NETWORKING_APIS),
    built_in("PodDisruptionBudget", NameForm::PathSegment, POLICY_APIS),
    built_in("PriorityClass", NameForm::Subdomain, SCHEDULING_APIS),
    add_on("ConsoleCLIDownload"),
    add_on("ConsoleLink"),
    add_on("ConsolePlugin"),
    add_on("ConsoleQuickStart"),
    add_on("ConsoleYAMLSample"),
    add_on("PrometheusRule"),
    add_on("ServiceMonitor"),
    add_on("VerticalPodAutoscaler"),
];

impl BundleKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|kind| kind.name == name)
    }

    pub fn built_in_apis(&self) -> &'static [Served] {
        if let Route::AsWritten(served) = self.route { served } else { &[] }
    }

    /// Whether only an add-on can serve the kind under `api_version`, as Calico does NetworkPolicy.
    pub fn is_add_on_at(&self, api_version: &str) -> bool {
        let (group, _) = api_version.split_once('/').unwrap_or_default();
        let is_own_group = |api: &Served| api.api_version.split('/').next() == Some(group);
        matches!(self.route, Route::AsWritten(served)
            if self.name != CRD && group.contains('.') && !served.iter().any(is_own_group))
    }

    /// What the API server decodes it into.
    pub fn go_type(&self, api_version: &str) -> Type {
        Type::named(match self.name {
            _ if self.is_add_on_at(api_version) => "Untyped",
            CRD if api_version.ends_with("/v1beta1") => "CrdV1beta1",
            name => name,
        })
    }

    /// Whether OLM decodes it into a Go type, or sends it as it is.
    pub fn is_typed(&self) -> bool {
        self.name == CRD || matches!(self.route, Route::Fixed(_))
    }
}
