//! What a bundle may expect of a cluster, and this one lacks.

use serde_json::{Value, json};

use crate::doctor::olm::api::{Api, Resource, items, text};
use crate::support::{EACH_SECOND, eventually};

/// Each group, the scope of its kinds, and those kinds.
const ADD_ONS: [(&str, &str, &[&str]); 4] = [
    ("cert-manager.io", "Namespaced", &["Certificate", "Issuer"]),
    ("monitoring.coreos.com", "Namespaced", &["PodMonitor", "PrometheusRule", "ServiceMonitor"]),
    ("autoscaling.k8s.io", "Namespaced", &["VerticalPodAutoscaler"]),
    (
        "console.openshift.io",
        "Cluster",
        &[
            "ConsoleCLIDownload",
            "ConsoleLink",
            "ConsolePlugin",
            "ConsoleQuickStart",
            "ConsoleYAMLSample",
        ],
    ),
];

pub fn of_add_ons() -> Vec<Value> {
    let mut crds = Vec::new();
    for (group, scope, kinds) in ADD_ONS {
        for kind in kinds {
            crds.push(crd(&format!("{}s.{group}", kind.to_lowercase()), "v1", kind, scope));
        }
    }
    crds
}

/// It takes any content.
pub fn crd(name: &str, version: &str, kind: &str, scope: &str) -> Value {
    let (plural, group) = name.split_once('.').unwrap();
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    let version = json!({
        "name": version,
        "served": true,
        "storage": true,
        "schema": {"openAPIV3Schema": schema},
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved"}},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    })
}

/// Passes over a CRD that is there already, or that no cluster can have.
pub fn create(api: &Api, crds: &[Value]) {
    let resource = Resource::named("customresourcedefinitions");
    let mut created = Vec::from_iter(crds);
    created.retain(|crd| api.send("POST", &resource.path("", ""), crd)["kind"] != "Status");
    for crd in created {
        eventually(EACH_SECOND, || {
            let crd = api.get(&resource.path("", text(crd, "/metadata/name")));
            if crd["status"]["conditions"].is_array() { Ok(()) } else { Err(crd.to_string()) }
        });
    }
}

/// Makes each Certificate's Secret, as cert-manager would. No program reads it.
pub fn issue_certificates(api: &Api, namespace: &str) {
    let list = api.get(&format!("/apis/cert-manager.io/v1/namespaces/{namespace}/certificates"));
    for certificate in items(&list, "/items") {
        let secret = json!({"metadata": {"name": certificate["spec"]["secretName"]}});
        api.send("POST", &Resource::named("secrets").path(namespace, ""), &secret);
    }
}

/// No pod answers a webhook here, so one that matched would block every install. This adds a field
/// that neither OLM sets, since v1 would undo a change to any other.
pub fn bypass_webhooks(api: &Api) {
    let never = json!([{"name": "never", "expression": "false"}]);
    for name in ["mutatingwebhookconfigurations", "validatingwebhookconfigurations"] {
        let resource = Resource::named(name);
        for configuration in items(&api.get(&resource.path("", "")), "/items") {
            let mut webhooks = items(configuration, "/webhooks").to_vec();
            for webhook in &mut webhooks {
                webhook["matchConditions"] = never.clone();
            }
            if webhooks != items(configuration, "/webhooks") {
                let path = resource.path("", text(configuration, "/metadata/name"));
                api.send("PATCH", &path, &json!({"webhooks": webhooks}));
            }
        }
    }
}
