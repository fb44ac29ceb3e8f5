//! What OLM v1 creates for a manifest. It stores no ClusterServiceVersion.

use serde_json::{Value as Json, json};

use super::{Renderer, Step, list, service_account, text, to_create};
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::target::Olm;
use crate::olm::types::Type;

pub const HELM_HOOK: &str = "helm.sh/hook";

/// Whether an object with this annotation is left out of an install. Helm creates it only on the
/// events that are listed, and never if it does not know one of them.
pub fn is_left_to_a_hook(annotation: &Field) -> bool {
    const AT_INSTALL: [&str; 2] = ["pre-install", "post-install"];
    const LATER: &str = "pre-upgrade post-upgrade pre-rollback post-rollback pre-delete \
                         post-delete test test-success";
    let listed = annotation.text().to_ascii_lowercase();
    let events = || listed.split(',').map(str::trim);
    let is_known = |event| AT_INSTALL.contains(&event) || LATER.split(' ').any(|own| own == event);
    let is_created = events().all(is_known) && events().any(|event| AT_INSTALL.contains(&event));
    annotation.is_set() && !is_created
}

pub(super) fn steps(kind: &BundleKind, manifest: &Field, namespace: &str) -> Vec<Step> {
    let mut object = match kind.name {
        CSV => return render(&Type::named(CSV).encode(manifest.value), namespace),
        CRD => to_create(Type::named(CRD).encode(manifest.value)),
        _ => to_create(json!(manifest.value)),
    };
    // Helm clears it.
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("resourceVersion");
    }
    vec![Step { object, origin: String::new() }]
}

fn render(csv: &Json, namespace: &str) -> Vec<Step> {
    let renderer = Renderer { olm: Olm::V1, csv, namespace };
    let rbac = |role_kind, permission: &Json| match text(&permission["serviceAccountName"]) {
        "" | "default" => renderer.rbac(role_kind, "default", &permission["rules"]),
        account => {
            let mut objects = renderer.rbac(role_kind, account, &permission["rules"]);
            objects.insert(0, service_account(account));
            objects
        }
    };
    let webhook = |webhook: &Json| {
        // No CRD fills in the default, as it does for classic OLM.
        let port = webhook["containerPort"].as_i64().unwrap_or(0).into();
        let name = text(&webhook["generateName"]);
        Vec::from_iter(renderer.webhook_configuration(webhook, name, &port))
    };
    let is_global = list(&csv["spec"]["installModes"])
        .iter()
        .any(|mode| mode["type"] == "AllNamespaces" && mode["supported"] == true);
    let role_kind = if is_global { "ClusterRole" } else { "Role" };
    let mut steps = renderer.each("spec.install.spec.permissions", &|entry| rbac(role_kind, entry));
    steps.extend(
        renderer.each("spec.install.spec.clusterPermissions", &|entry| rbac("ClusterRole", entry)),
    );
    steps.extend(
        renderer.each("spec.install.spec.deployments", &|entry| renderer.deployment(entry)),
    );
    steps.extend(renderer.each("spec.webhookdefinitions", &webhook));
    steps
}
