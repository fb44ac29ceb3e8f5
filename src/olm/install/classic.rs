//! The objects that classic OLM (v0) creates for a manifest, as it sends them to the API server.

use serde_json::{Value as Json, json};

use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CSV, RBAC_API, RBAC_GROUP, Route};

pub struct Step {
    /// It has an `apiVersion` and a `kind`, and no namespace.
    pub object: Json,
    /// The part of the ClusterServiceVersion that OLM makes it from; empty for the manifest itself.
    pub origin: String,
}

/// The manifest must be one that Go can decode.
pub fn steps(kind: &BundleKind, manifest: &Field, namespace: &str) -> Vec<Step> {
    let type_ = kind.go_type(manifest.get("apiVersion").text());
    let mut object =
        if kind.is_typed() { type_.encode(manifest.value) } else { json!(manifest.value) };
    if let Route::Fixed(api_version) = kind.route {
        object["apiVersion"] = api_version.into();
    }
    if let Some(fields) = object.as_object_mut() {
        fields.remove("status");
    }
    if let Some(metadata) = object["metadata"].as_object_mut() {
        metadata.remove("namespace");
        let labels = metadata.entry("labels").or_insert(Json::Null);
        if !labels.as_object().is_some_and(|labels| labels.values().all(Json::is_string)) {
            *labels = json!({});
        }
        labels["olm.managed"] = "true".into();
    }
    let renderer = Renderer { csv: &object, namespace };
    let mut steps = if kind.name == CSV { renderer.steps() } else { Vec::new() };
    steps.insert(0, Step { object, origin: String::new() });
    steps
}

/// Makes objects from a ClusterServiceVersion as Go has encoded it, with every field that it has.
struct Renderer<'c> {
    csv: &'c Json,
    namespace: &'c str,
}

impl Renderer<'_> {
    fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |path: &str, render: &dyn Fn(&Json) -> Vec<Json>| {
            let list = path.split('.').fold(self.csv, |parent, name| &parent[name]);
            for (index, item) in list.as_array().into_iter().flatten().enumerate() {
                let step = |object| Step { object, origin: format!("{path}[{index}]") };
                steps.extend(render(item).into_iter().map(step));
            }
        };
        add("spec.install.spec.permissions", &|entry| self.rbac("Role", entry));
        add("spec.install.spec.clusterPermissions", &|entry| self.rbac("ClusterRole", entry));
        add("spec.install.spec.deployments", &|entry| vec![self.deployment(entry)]);
        add("spec.webhookdefinitions", &|entry| self.webhook(entry));
        steps
    }

    /// OLM's own names for roles end in a hash, which the API server does not care about.
    fn rbac(&self, role_kind: &str, permission: &Json) -> Vec<Json> {
        let account = &permission["serviceAccountName"];
        let name = json!(format!("{}-dry-run", text(&self.csv["metadata"]["name"])));
        let role = json!({"rules": permission["rules"]});
        let binding = json!({
            "roleRef": {"apiGroup": RBAC_GROUP, "kind": role_kind, "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": self.namespace}],
        });
        vec![
            self.owned("v1", "ServiceAccount", account, json!({})),
            self.owned(RBAC_API, role_kind, &name, role),
            self.owned(RBAC_API, &format!("{role_kind}Binding"), &name, binding),
        ]
    }

    fn deployment(&self, named: &Json) -> Json {
        let body = json!({"metadata": {"labels": named["label"]}, "spec": named["spec"]});
        let mut deployment = self.owned("apps/v1", "Deployment", &named["name"], body);
        let template = &mut deployment["spec"]["template"];
        let annotations = self.csv["metadata"]["annotations"].as_object();
        for (key, value) in annotations.into_iter().flatten() {
            template["metadata"]["annotations"][key] = value.clone();
        }
        let spec = &self.csv["spec"];
        let served = [&spec["webhookdefinitions"], &spec["apiservicedefinitions"]["owned"]];
        let mut served = served.into_iter().filter_map(Json::as_array).flatten();
        if served.any(|server| server["deploymentName"] == named["name"]) {
            add_certificate_volumes(&mut template["spec"]["volumes"]);
        }
        deployment
    }

    fn webhook(&self, webhook: &Json) -> Vec<Json> {
        let name = json!(service_name(text(&webhook["deploymentName"])));
        let port = webhook["containerPort"].as_i64().filter(|&port| port != 0).unwrap_or(443);
        let ports =
            json!({"spec": {"ports": [{"port": port, "targetPort": webhook["targetPort"]}]}});
        let service = self.owned("v1", "Service", &name, ports);
        let Some(flavour) = text(&webhook["type"]).strip_suffix("AdmissionWebhook") else {
            return vec![service];
        };
        // The API server ignores the fields that are OLM's alone.
        let mut hook = webhook.clone();
        hook["name"] = webhook["generateName"].clone();
        hook["clientConfig"]["service"] = json!({
            "name": name, "namespace": self.namespace, "path": webhook["webhookPath"], "port": port,
        });
        let generated = json!(format!("{}-olm", text(&hook["name"])));
        let labels = json!({"olm.webhook-description-generate-name": hook["name"]});
        let body = json!({"metadata": {"labels": labels}, "webhooks": [hook]});
        let kind = format!("{flavour}WebhookConfiguration");
        vec![service, self.owned("admissionregistration.k8s.io/v1", &kind, &generated, body)]
    }

    fn owned(&self, api_version: &str, kind: &str, name: &Json, mut object: Json) -> Json {
        (object["apiVersion"], object["kind"]) = (api_version.into(), kind.into());
        object["metadata"]["name"] = name.clone();
        let labels = &mut object["metadata"]["labels"];
        labels["olm.managed"] = "true".into();
        labels["olm.owner"] = self.csv["metadata"]["name"].clone();
        labels["olm.owner.kind"] = CSV.into();
        labels["olm.owner.namespace"] = self.namespace.into();
        object
    }
}

/// The Service that OLM puts in front of a Deployment with a webhook or an API.
pub fn service_name(deployment: &str) -> String {
    format!("{deployment}-service")
}

/// A container may mount these without declaring them.
fn add_certificate_volumes(volumes: &mut Json) {
    let mut all = volumes.as_array().cloned().unwrap_or_default();
    for name in ["apiservice-cert", "webhook-cert"] {
        all.retain(|volume| volume["name"] != name);
        all.push(json!({"name": name, "secret": {"secretName": name}}));
    }
    *volumes = all.into();
}

/// Empty where it is absent, as in Go.
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}
