//! The objects that each generation of OLM sends to the API server for a bundle.

pub mod classic;
pub mod serving;
pub mod v1;

use serde_json::{Value as Json, json};

use super::field::Field;
use super::kinds::{BundleKind, RBAC_API, RBAC_GROUP};
use super::target::Olm;

/// What the cluster's controllers put in each namespace, by kind and name.
pub const IN_EACH_NAMESPACE: [(&str, &str); 2] =
    [("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt")];

pub struct Step {
    /// It has an `apiVersion` and a `kind`, and no namespace.
    pub object: Json,
    /// The part of the ClusterServiceVersion that OLM makes it from; empty for the manifest itself.
    pub origin: String,
}

/// The manifest must be one that Go can decode.
pub fn steps(olm: Olm, kind: &BundleKind, manifest: &Field, namespace: &str) -> Vec<Step> {
    match olm {
        Olm::Classic => classic::steps(kind, manifest, namespace),
        Olm::V1 => v1::steps(kind, manifest, namespace),
    }
}

/// Empty where it is absent, as in Go.
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Makes objects from a ClusterServiceVersion as Go has encoded it, with every field that it has.
struct Renderer<'c> {
    olm: Olm,
    csv: &'c Json,
    namespace: &'c str,
}

impl Renderer<'_> {
    /// The steps for each item of the list at `path`.
    fn each(&self, path: &str, render: &dyn Fn(&Json) -> Vec<Json>) -> Vec<Step> {
        let items = list(path.split('.').fold(self.csv, |parent, name| &parent[name]));
        let mut steps = Vec::new();
        for (index, item) in items.iter().enumerate() {
            let step = |object| Step { object, origin: format!("{path}[{index}]") };
            steps.extend(render(item).into_iter().map(step));
        }
        steps
    }

    /// OLM's own names for roles end in a hash, which the API server does not care about.
    fn rbac(&self, role_kind: &str, account: &str, rules: &Json) -> Vec<Json> {
        let name = "cpb-dry-run";
        let binding = json!({
            "roleRef": {"apiGroup": RBAC_GROUP, "kind": role_kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}],
        });
        vec![
            object(RBAC_API, role_kind, name, json!({"rules": rules})),
            object(RBAC_API, &format!("{role_kind}Binding"), name, binding),
        ]
    }

    /// With the Service in front of it, if it serves a webhook or an API.
    fn deployment(&self, named: &Json) -> Vec<Json> {
        let name = text(&named["name"]);
        let body = json!({"metadata": {"labels": named["label"]}, "spec": named["spec"]});
        let mut deployment = object("apps/v1", "Deployment", name, body);
        deployment["spec"]["revisionHistoryLimit"] = 1.into();
        let template = &mut deployment["spec"]["template"];
        for (key, value) in self.csv["metadata"]["annotations"].as_object().into_iter().flatten() {
            let annotation = &mut template["metadata"]["annotations"][key];
            if self.olm == Olm::Classic || annotation.is_null() {
                *annotation = value.clone();
            }
        }
        let ports = serving::ports(&self.csv["spec"], name);
        if ports.is_empty() {
            return vec![deployment];
        }
        serving::add_certificates(self.olm, &mut template["spec"], name);
        let spec = json!({"ports": ports, "selector": named["spec"]["selector"]["matchLabels"]});
        let service = serving::service_name(self.olm, name);
        vec![deployment, object("v1", "Service", &service, json!({"spec": spec}))]
    }

    /// `None` for a conversion webhook, which is a part of its CRDs.
    fn webhook_configuration(&self, webhook: &Json, name: &str, port: &Json) -> Option<Json> {
        let flavour = text(&webhook["type"]).strip_suffix("AdmissionWebhook")?;
        // The API server ignores the fields that are OLM's alone.
        let mut hook = webhook.clone();
        hook["name"] = webhook["generateName"].clone();
        let service = serving::service_name(self.olm, text(&webhook["deploymentName"]));
        hook["clientConfig"]["service"] = json!({
            "namespace": self.namespace,
            "name": service,
            "port": port,
            "path": webhook["webhookPath"],
        });
        let kind = format!("{flavour}WebhookConfiguration");
        Some(object("admissionregistration.k8s.io/v1", &kind, name, json!({"webhooks": [hook]})))
    }
}

fn object(api_version: &str, kind: &str, name: &str, mut body: Json) -> Json {
    (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
    body["metadata"]["name"] = name.into();
    body
}

fn service_account(name: &str) -> Json {
    object("v1", "ServiceAccount", name, json!({}))
}

/// Without what the API server would ignore, or OLM sets.
fn to_create(mut object: Json) -> Json {
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("namespace");
    }
    object
}
