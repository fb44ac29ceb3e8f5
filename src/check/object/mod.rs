//! The rules that need one object alone. Its document goes when they have run, and a few facts stay.

mod core;
mod crd;
mod csv;
mod decoding;
mod install;
mod judge;
mod metadata;
mod rbac;
mod schema;
mod schema_terms;
mod schema_values;
mod webhooks;

use std::rc::Rc;

pub use crd::Crd;
pub use csv::{CrdUse, Csv, Lineage, Selector};

use super::Finding;
use super::cluster::Cluster;
use super::findings::{Place, brief};
use crate::base::failure::Failure;
use crate::base::yaml::Value;
use crate::olm::etcd::OBJECT_LIMIT;
use crate::olm::field::Field;
use crate::olm::kinds::{CRD, CSV, Kind, Route};
use crate::olm::types::Type;
use crate::report::codes::check as codes;
use judge::Judge;
use rbac::Scope;

#[derive(Default)]
pub struct Object {
    /// With no file, since files of the same content share them.
    pub findings: Vec<Finding>,
    pub role: Role,
    /// For a kind that OLM sends to the API that the manifest names.
    pub api: Option<Api>,
}

#[derive(Default)]
pub enum Role {
    /// None where it is too large to be read further.
    Csv(Option<Rc<Csv>>),
    Crd(Rc<Crd>),
    #[default]
    Other,
}

#[derive(Clone)]
pub struct Api {
    pub kind: &'static Kind,
    pub version: String,
    pub place: Place,
}

pub fn examine(
    value: Value,
    wants_sizes: bool,
    cluster: Option<&mut Cluster>,
) -> Result<Object, Failure> {
    let object = Field::root(value);
    let Some(kind) = Kind::named(object.get("kind").text()) else {
        return Ok(Object {
            findings: vec![unsupported(&object.get("kind"))],
            ..Object::default()
        });
    };
    let version = object.get("apiVersion");
    let api = matches!(kind.route, Route::AsWritten(_)).then(|| Api {
        kind,
        version: brief(version.text()),
        place: Place::of(&version),
    });
    // This also bounds the time that the rules take, whatever its aliases stand for.
    let too_large = too_large(&object);
    let role = match kind.name {
        CSV => Role::Csv(too_large.is_none().then(|| Rc::new(Csv::of(&object, wants_sizes)))),
        CRD => Role::Crd(Rc::new(Crd::of(&object))),
        _ => Role::Other,
    };
    if let Some(finding) = too_large {
        return Ok(Object { findings: vec![finding], role, api });
    }

    let mut judge = Judge::new(kind.name);
    let type_ = Type::named(match kind.name {
        _ if kind.is_add_on_at(version.text()) => "Untyped",
        CRD if version.text().ends_with("/v1beta1") => "CrdV1beta1",
        name => name,
    });
    let is_decoded = decoding::judge(&mut judge, &object, &type_);
    metadata::judge(&mut judge, &object.get("metadata"), kind);
    if !kind.is_add_on_at(version.text()) {
        of_kind(&mut judge, kind, &object);
    }
    let mut findings = judge.findings.into_list();
    if let Some(cluster) = cluster.filter(|_| is_decoded) {
        findings.extend(cluster.judge(kind, &type_, &object, &findings)?);
    }
    Ok(Object { findings, role, api })
}

fn of_kind(judge: &mut Judge, kind: &Kind, object: &Field) {
    match kind.name {
        CSV => install::judge(judge, object),
        CRD => crd::judge(judge, object, object.get("apiVersion").text().ends_with("/v1")),
        "Role" => rbac::rules(judge, &object.get("rules"), Scope::Namespace),
        "ClusterRole" => rbac::rules(judge, &object.get("rules"), Scope::Cluster),
        "RoleBinding" => rbac::binding(judge, object, Scope::Namespace),
        "ClusterRoleBinding" => rbac::binding(judge, object, Scope::Cluster),
        "Service" => core::service(judge, &object.get("spec")),
        "ConfigMap" => core::configmap(judge, object),
        "Secret" => core::secret(judge, object),
        "PodDisruptionBudget" => core::disruption_budget(judge, &object.get("spec")),
        "PriorityClass" => core::priority_class(judge, object),
        _ => {}
    }
}

fn unsupported(kind: &Field) -> Finding {
    let fix = match kind.text() {
        "Deployment" => "move it to spec.install.spec.deployments of the ClusterServiceVersion",
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            "move it to spec.webhookdefinitions of the ClusterServiceVersion"
        }
        "List" => "put each item in a file of its own",
        "Kustomization" | "Namespace" => "remove it from the bundle",
        _ => "remove it from the bundle, and let the operator create it",
    };
    let message = format_args!(
        "OLM does not install the kind {}, and would fail the InstallPlan",
        brief(kind.text())
    );
    Place::of(kind).finding(codes::UNSUPPORTED_KIND, message, fix)
}

fn too_large(object: &Field) -> Option<Finding> {
    let bytes = Some(object.value.json_bytes() as u64).filter(|&bytes| bytes > OBJECT_LIMIT)?;
    let message =
        format!("the object takes {bytes} bytes as JSON, above etcd's limit of {OBJECT_LIMIT}");
    let fix = "shorten its descriptions, or drop a version: re-encoding cannot help, since the API \
               server stores it expanded";
    Some(Place::of(object).finding(codes::OBJECT_TOO_LARGE, message, fix))
}
