//! The rules that need one object alone. Its document goes when they have run, and a few facts stay.

mod core;
mod crd;
mod decoding;
mod install;
mod judge;
mod metadata;
mod rbac;
mod schema;
mod schema_terms;
mod schema_values;
mod webhooks;

use super::Finding;
use super::cluster::Cluster;
use super::findings::brief;
use crate::base::failure::Failure;
use crate::base::yaml::Value;
use crate::job::extract::pack::stock;
use crate::olm::bundle::Object;
use crate::olm::etcd::OBJECT_LIMIT;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{CRD, CSV, Kind};
use crate::olm::types::Type;
use crate::report::codes::check as codes;
use judge::Judge;
use rbac::Scope;

pub struct Examined {
    pub object: Object,
    /// With no file, since files of the same content share them.
    pub findings: Vec<Finding>,
    /// Of a CRD. Whether it matters depends on the target.
    pub invalid_ca: Option<Place>,
    /// What a ClusterServiceVersion's icons take in stock OLM's ConfigMap, if sizes are wanted.
    pub icon_bytes: u64,
}

pub fn examine(
    value: Value,
    wants_sizes: bool,
    cluster: Option<&mut Cluster>,
) -> Result<Examined, Failure> {
    let object = Field::root(value);
    let mut examined =
        Examined { object: Object::Other, findings: Vec::new(), invalid_ca: None, icon_bytes: 0 };
    let Some(kind) = Kind::named(object.get("kind").text()) else {
        examined.findings.push(unsupported(&object.get("kind")));
        return Ok(examined);
    };
    // This also bounds the time that the rules take, whatever its aliases stand for.
    let too_large = too_large(&object);
    examined.object = match kind.name {
        CSV if too_large.is_some() => Object::Csv(None),
        _ => Object::decode(&object),
    };
    match examined.object {
        Object::Csv(Some(_)) if wants_sizes => examined.icon_bytes = icon_bytes(&object),
        Object::Crd(..) => examined.invalid_ca = crd::invalid_ca(&object),
        _ => {}
    }
    if let Some(finding) = too_large {
        examined.findings.push(finding);
        return Ok(examined);
    }

    let version = object.get("apiVersion");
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
    Ok(Examined { findings, ..examined })
}

fn icon_bytes(csv: &Field) -> u64 {
    let icons: String =
        csv.get("spec.icon").items().map(|icon| icon.get("base64data").text()).collect();
    if icons.is_empty() { 0 } else { stock::stored_size(icons.as_bytes()) }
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
    kind.place().finding(codes::UNSUPPORTED_KIND, message, fix)
}

fn too_large(object: &Field) -> Option<Finding> {
    let bytes = Some(object.value.json_bytes() as u64).filter(|&bytes| bytes > OBJECT_LIMIT)?;
    let message =
        format!("the object takes {bytes} bytes as JSON, above etcd's limit of {OBJECT_LIMIT}");
    let fix = "shorten its descriptions, or drop a version: re-encoding cannot help, since the API \
               server stores it expanded";
    Some(object.place().finding(codes::OBJECT_TOO_LARGE, message, fix))
}
