//! What classic OLM (v0) creates for a manifest.

use serde_json::{Value as Json, json};

use super::{Renderer, Step, service_account, serving, text, to_create};
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CSV};
use crate::olm::target::Olm;

pub(super) fn steps(kind: &BundleKind, manifest: &Field, namespace: &str) -> Vec<Step> {
    let type_ = kind.go_type(manifest.get("apiVersion").text());
    let encoded =
        if kind.is_typed() { type_.encode(manifest.value) } else { json!(manifest.value) };
    let mut object = to_create(encoded);
    if let Some(api_version) = kind.fixed_api {
        object["apiVersion"] = api_version.into();
    }
    if let Some(metadata) = object["metadata"].as_object_mut() {
        let labels = metadata.entry("labels").or_insert(Json::Null);
        if !labels.as_object().is_some_and(|labels| labels.values().all(Json::is_string)) {
            *labels = json!({});
        }
        labels["olm.managed"] = "true".into();
        for owner in
            metadata.get_mut("ownerReferences").and_then(Json::as_array_mut).into_iter().flatten()
        {
            // OLM looks it up, once it has stored the ClusterServiceVersion.
            if owner["kind"] == CSV && text(&owner["uid"]).is_empty() {
                owner["uid"] = "00000000-0000-0000-0000-000000000000".into();
            }
        }
    }
    let mut steps = if kind.name == CSV { render(&object, namespace) } else { Vec::new() };
    steps.insert(0, Step { object, origin: String::new() });
    steps
}

fn render(csv: &Json, namespace: &str) -> Vec<Step> {
    let renderer = Renderer { olm: Olm::Classic, csv, namespace };
    let rbac = |role_kind, permission: &Json| {
        let account = text(&permission["serviceAccountName"]);
        let mut objects = renderer.rbac(role_kind, account, &permission["rules"]);
        objects.insert(0, service_account(account));
        objects
    };
    let webhook = |webhook: &Json| {
        let name = format!("{}-olm", text(&webhook["generateName"]));
        let port = serving::service_port(webhook).into();
        let mut made = Vec::from_iter(renderer.webhook_configuration(webhook, &name, &port));
        for configuration in &mut made {
            configuration["metadata"]["labels"] =
                json!({"olm.webhook-description-generate-name": webhook["generateName"]});
        }
        made
    };
    let mut steps = renderer.each("spec.install.spec.permissions", &|entry| rbac("Role", entry));
    steps.extend(
        renderer.each("spec.install.spec.clusterPermissions", &|entry| rbac("ClusterRole", entry)),
    );
    steps.extend(
        renderer.each("spec.install.spec.deployments", &|entry| renderer.deployment(entry)),
    );
    steps.extend(renderer.each("spec.webhookdefinitions", &webhook));
    for Step { object, .. } in &mut steps {
        let labels = &mut object["metadata"]["labels"];
        labels["olm.managed"] = "true".into();
        labels["olm.owner"] = csv["metadata"]["name"].clone();
        labels["olm.owner.kind"] = CSV.into();
        labels["olm.owner.namespace"] = namespace.into();
    }
    steps
}
