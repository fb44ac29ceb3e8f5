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

use std::cell::Cell;
use std::rc::Rc;

use crate::base::failure::Failure;
use crate::check::Options;
use crate::check::findings::Finding;
use crate::job::extract::pack::stock;
use crate::olm::bundle::BundleObject;
use crate::olm::etcd::OBJECT_LIMIT;
use crate::olm::field::{Field, Place};
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::manifest::{self, Decoded, Undecodable};
use crate::report::codes::check as codes;
use rbac::Scope;
use validator::Validator;

/// What follows from a file's content alone, and so holds for each file that has it.
#[derive(Default)]
pub struct CheckedFile {
    pub undecodable: Option<Undecodable>,
    /// Where a second document starts.
    pub ignored_line: Option<usize>,
    pub lost_last_line: Option<usize>,
    pub object: BundleObject,
    /// They name no file.
    pub findings: Vec<Finding>,
    /// Of a CRD. Whether it matters depends on the target.
    pub invalid_ca: Option<Place>,
    /// What a ClusterServiceVersion's icons take in stock OLM's ConfigMap, if sizes are wanted.
    pub icon_bytes: u64,
    pub size: Rc<StoredSize>,
}

/// A file's bytes in stock OLM's ConfigMap, each measured only when it is needed.
#[derive(Default)]
pub struct StoredSize {
    pub at_most: Cell<Option<u64>>,
    pub estimate: Cell<Option<u64>>,
}

/// All that needs a file's document. An error means that the dry run got no answer.
pub fn check(content: &[u8], options: &Options) -> Result<CheckedFile, Failure> {
    let Decoded { document, ignored_line, lost_last_line } = match manifest::decode(content) {
        Ok(decoded) => decoded,
        Err(error) => return Ok(CheckedFile { undecodable: Some(error), ..Default::default() }),
    };
    let mut file = CheckedFile { ignored_line, lost_last_line, ..Default::default() };
    let object = &Field::root(document.root());
    let Some(kind) = BundleKind::named(object.get("kind").text()) else {
        return Ok(CheckedFile { findings: vec![unsupported(&object.get("kind"))], ..file });
    };
    if kind.name == CRD {
        file.invalid_ca = crd::invalid_ca(object);
    }
    // This also bounds the time that the rules take, whatever its aliases expand to.
    if let Some(finding) = too_large(object) {
        let object =
            if kind.name == CSV { BundleObject::Csv(None) } else { BundleObject::decode(object) };
        return Ok(CheckedFile { object, findings: vec![finding], ..file });
    }
    if kind.name == CSV && options.wants_size {
        file.icon_bytes = icon_bytes(object);
    }

    let (mut validator, api_version) = (Validator::new(kind.name), object.get("apiVersion").text());
    decoding::validate(&mut validator, object, &kind.go_type(api_version));
    metadata::validate(&mut validator, &object.get("metadata"), kind);
    if !kind.is_add_on_at(api_version) {
        validate_kind(&mut validator, kind, object);
    }
    let mut findings = validator.findings.into_list();
    // OLM sends only what it can decode.
    if let (Some(cluster), 0) = (&options.cluster, validator.decode_errors) {
        findings.extend(cluster.dry_run(kind, object, &findings)?);
    }
    Ok(CheckedFile { object: BundleObject::decode(object), findings, ..file })
}

fn icon_bytes(csv: &Field) -> u64 {
    let icons: String =
        csv.get("spec.icon").items().map(|icon| icon.get("base64data").text()).collect();
    if icons.is_empty() { 0 } else { stock::stored_size(icons.as_bytes()) }
}

fn validate_kind(validator: &mut Validator, kind: &BundleKind, object: &Field) {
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
