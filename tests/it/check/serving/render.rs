//! What each OLM sends for webhooks and APIServices. This shares no code with `cpb`.

use serde_json::{Value, json};

use crate::check::differential::render::{Olm, items};

/// `crd` is the one that the operator owns.
pub fn objects(csv: &Value, crd: &Value, olm: Olm) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut ports = Vec::new();
    let mut expose = |server: &Value| {
        let number = service_port(server);
        let target = server.get("targetPort").cloned().unwrap_or(number.into());
        let port = json!({"name": number.to_string(), "port": number, "targetPort": target});
        if !ports.contains(&port) {
            ports.push(port);
        }
    };
    for api in items(&csv["spec"]["apiservicedefinitions"]["owned"]) {
        expose(api);
        objects.push(api_service(api));
    }
    for webhook in items(&csv["spec"]["webhookdefinitions"]) {
        expose(webhook);
        objects.extend(registration(webhook, crd, olm));
    }
    if !ports.is_empty() {
        let body = json!({"spec": {"ports": ports}});
        objects.push(object("v1", "Service", json!({"name": "manager-service"}), body));
    }
    objects
}

fn service_port(server: &Value) -> i64 {
    server["containerPort"].as_i64().filter(|&port| port > 0).unwrap_or(443)
}

fn api_service(api: &Value) -> Value {
    let (group, version) = (text(&api["group"]), text(&api["version"]));
    let spec = json!({
        "group": group,
        "version": version,
        "groupPriorityMinimum": 2000,
        "versionPriority": 15,
        "service": {"namespace": "default", "name": "manager-service", "port": service_port(api)},
    });
    let metadata = json!({"name": format!("{version}.{group}")});
    object("apiregistration.k8s.io/v1", "APIService", metadata, json!({"spec": spec}))
}

/// The webhook's configuration, or the CRD that it converts.
fn registration(webhook: &Value, crd: &Value, olm: Olm) -> Option<Value> {
    let port = match (webhook["containerPort"].as_i64().unwrap_or(0), olm) {
        (0, Olm::Classic) => 443,
        (port, _) => port,
    };
    let client = json!({"service": {
        "namespace": "default",
        "name": "manager-service",
        "port": port,
        "path": webhook["webhookPath"],
    }});
    let kind = match text(&webhook["type"]) {
        "MutatingAdmissionWebhook" => "MutatingWebhookConfiguration",
        "ValidatingAdmissionWebhook" => "ValidatingWebhookConfiguration",
        "ConversionWebhook" if !items(&webhook["conversionCRDs"]).is_empty() => {
            let mut crd = crd.clone();
            crd["spec"]["conversion"] = json!({"strategy": "Webhook", "webhook": {
                "clientConfig": client,
                "conversionReviewVersions": webhook["admissionReviewVersions"],
            }});
            return Some(crd);
        }
        _ => return None,
    };
    let name = text(&webhook["generateName"]);
    let metadata = match olm {
        Olm::Classic => json!({"generateName": format!("{name}-"), "labels": {"name": name}}),
        Olm::V1 => json!({"name": name}),
    };
    // The API server drops the fields that are OLM's alone.
    let mut hook = webhook.clone();
    (hook["name"], hook["clientConfig"]) = (name.into(), client);
    Some(object("admissionregistration.k8s.io/v1", kind, metadata, json!({"webhooks": [hook]})))
}

fn object(api_version: &str, kind: &str, metadata: Value, mut body: Value) -> Value {
    (body["apiVersion"], body["kind"]) = (api_version.into(), kind.into());
    body["metadata"] = metadata;
    body
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
