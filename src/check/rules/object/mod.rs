//! Rules that see one object and nothing else, so that their findings can be cached by content.

mod core;
mod crd;
mod csv;
mod decoding;
mod metadata;
mod rbac;
mod schema;
mod validator;
mod webhooks;

use crate::check::findings::Finding;
use crate::job::extract::pack::stock;
use crate::olm::bundle::Object;
use crate::olm::etcd::OBJECT_LIMIT;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{CRD, CSV, Kind};
use crate::report::codes::check as codes;
use rbac::Scope;
use validator::Validator;

#[derive(Default)]
pub struct Examined {
    pub object: Object,
    /// Its kind, if OLM would get as far as sending it to the API server.
    pub sent_as: Option<&'static Kind>,
    /// With no file, since files of the same content share them.
    pub findings: Vec<Finding>,
    /// Of a CRD. Whether it matters depends on the target.
    pub invalid_ca: Option<Place>,
    /// What a ClusterServiceVersion's icons take in stock OLM's ConfigMap, if sizes are wanted.
    pub icon_bytes: u64,
}

pub fn check(object: &Field, wants_size: bool) -> Examined {
    let Some(kind) = Kind::named(object.get("kind").text()) else {
        return Examined {
            findings: vec![unsupported(&object.get("kind"))],
            ..Examined::default()
        };
    };
    // This also bounds the time that the rules take, whatever its aliases expand to.
    let too_large = too_large(object);
    let is_huge_csv = kind.name == CSV && too_large.is_some();
    let mut examined = Examined {
        object: if is_huge_csv { Object::Csv(None) } else { Object::decode(object) },
        invalid_ca: if kind.name == CRD { crd::invalid_ca(object) } else { None },
        ..Examined::default()
    };
    if let Some(finding) = too_large {
        return Examined { findings: vec![finding], ..examined };
    }
    if kind.name == CSV && wants_size {
        examined.icon_bytes = icon_bytes(object);
    }

    let (mut validator, api_version) = (Validator::new(kind.name), object.get("apiVersion").text());
    decoding::validate(&mut validator, object, &kind.go_type(api_version));
    if validator.decode_errors == 0 {
        examined.sent_as = Some(kind);
    }
    metadata::validate(&mut validator, &object.get("metadata"), kind);
    if !kind.is_add_on_at(api_version) {
        validate_kind(&mut validator, kind, object);
    }
    Examined { findings: validator.findings.into_list(), ..examined }
}

fn icon_bytes(csv: &Field) -> u64 {
    let icons: String =
        csv.get("spec.icon").items().map(|icon| icon.get("base64data").text()).collect();
    if icons.is_empty() { 0 } else { stock::stored_size(icons.as_bytes()) }
}

fn validate_kind(validator: &mut Validator, kind: &Kind, object: &Field) {
    match kind.name {
        CSV => csv::validate(validator, object),
        CRD => crd::validate(validator, object),
        "Role" => rbac::rules(validator, &object.get("rules"), Scope::Namespace),
        "ClusterRole" => rbac::rules(validator, &object.get("rules"), Scope::Cluster),
        "RoleBinding" => rbac::binding(validator, object, Scope::Namespace),
        "ClusterRoleBinding" => rbac::binding(validator, object, Scope::Cluster),
        "Service" => core::service(validator, &object.get("spec")),
        "ConfigMap" => core::configmap(validator, object),
        "Secret" => core::secret(validator, object),
        "PodDisruptionBudget" => core::disruption_budget(validator, &object.get("spec")),
        "PriorityClass" => core::priority_class(validator, object),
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
    let name = kind.name();
    let message = format!("OLM does not install the kind {name}, and would fail the InstallPlan");
    kind.place().finding(codes::UNSUPPORTED_KIND, message, fix)
}

fn too_large(object: &Field) -> Option<Finding> {
    let bytes = object.value.json_bytes() as u64;
    if bytes <= OBJECT_LIMIT {
        return None;
    }
    let message =
        format!("the object takes {bytes} bytes as JSON, above etcd's limit of {OBJECT_LIMIT}");
    let fix = "shorten its descriptions, or drop a version: re-encoding cannot help, since the API \
               server stores it expanded";
    Some(object.place().finding(codes::OBJECT_TOO_LARGE, message, fix))
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn only_kinds_that_olm_installs_are_supported() {
        let cases: &[(&str, &[&str])] = &[
            ("kind = Deployment", &["unsupported-kind kind"]),
            ("kind = PodMonitor", &["unsupported-kind kind"]),
        ];
        assert_object("{kind: ServiceAccount, metadata: {name: a}}", cases);
    }
}
