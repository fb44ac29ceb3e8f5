//! The kinds that a bundle can hold.

use super::apis;
use super::names::NameForm;
use super::target::Olm;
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
    /// Classic OLM decodes the object into a Go type and sends it to this API, whatever its
    /// `apiVersion` says. Otherwise it goes by `apiVersion`, as OLM v1 always does.
    pub fixed_api: Option<&'static str>,
}

const fn fixed(name: &'static str, form: NameForm, api_version: &'static str) -> BundleKind {
    BundleKind { name, form, fixed_api: Some(api_version) }
}

const fn as_written(name: &'static str) -> BundleKind {
    BundleKind { name, form: NameForm::Subdomain, fixed_api: None }
}

const ALL: &[BundleKind] = &[
    fixed(CSV, NameForm::Subdomain, OLM_API),
    fixed("Subscription", NameForm::Subdomain, OLM_API),
    fixed("ClusterRole", NameForm::PathSegment, RBAC_API),
    fixed("ClusterRoleBinding", NameForm::PathSegment, RBAC_API),
    fixed("Role", NameForm::PathSegment, RBAC_API),
    fixed("RoleBinding", NameForm::PathSegment, RBAC_API),
    fixed("ConfigMap", NameForm::Subdomain, "v1"),
    fixed("Secret", NameForm::Subdomain, "v1"),
    fixed("Service", NameForm::Label, "v1"),
    fixed("ServiceAccount", NameForm::Subdomain, "v1"),
    BundleKind { form: NameForm::PathSegment, ..as_written("PodDisruptionBudget") },
    as_written(CRD),
    as_written("ConsoleCLIDownload"),
    as_written("ConsoleLink"),
    as_written("ConsolePlugin"),
    as_written("ConsoleQuickStart"),
    as_written("ConsoleYAMLSample"),
    as_written("NetworkPolicy"),
    as_written("PodMonitor"),
    as_written("PriorityClass"),
    as_written("PrometheusRule"),
    as_written("ServiceMonitor"),
    as_written("VerticalPodAutoscaler"),
];

impl BundleKind {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|kind| kind.name == name)
    }

    /// By the newest release of that OLM.
    pub fn is_installed_by(&self, olm: Olm) -> bool {
        !matches!((olm, self.name), (Olm::Classic, "PodMonitor") | (Olm::V1, "Subscription"))
    }

    /// Whether `api_version` makes it an add-on's kind, such as Calico's NetworkPolicy.
    pub fn is_add_on_at(&self, api_version: &str) -> bool {
        !matches!(self.name, CSV | CRD)
            && self.fixed_api.is_none_or(|own| apis::group_of(own) != apis::group_of(api_version))
            && apis::is_add_on_group(apis::group_of(api_version))
    }

    /// What classic OLM or the API server decodes it into.
    pub fn go_type(&self, api_version: &str) -> Type {
        Type::named(match self.name {
            _ if self.fixed_api.is_none() && self.is_add_on_at(api_version) => "Untyped",
            CRD if api_version.ends_with("/v1beta1") => "CrdV1beta1",
            name => name,
        })
    }

    /// Whether classic OLM decodes it into a Go type, or sends it as it is.
    pub fn is_typed(&self) -> bool {
        self.name == CRD || self.fixed_api.is_some()
    }
}
