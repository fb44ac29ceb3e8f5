//! The objects that each OLM sends for a ClusterServiceVersion. This shares no code with `cpb`.

use serde_json::{Value, json};

const CERTIFICATES: [(&str, &str); 2] = [
    ("apiservice-cert", "/apiserver.local.config/certificates"),
    ("webhook-cert", "/tmp/k8s-webhook-server/serving-certs"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Olm {
    Classic,
    V1,
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The API server drops unknown keys as OLM v1 does, so they are left in.
pub fn objects(csv: &Value, olm: Olm) -> Vec<Value> {
    let entries = items(&csv["spec"]["install"]["spec"]["deployments"]);
    entries.iter().map(|entry| deployment(csv, entry, olm)).collect()
}

/// What a controller makes of an object as the API server has returned it.
pub fn dependant(object: &Value) -> Option<Value> {
    if object["kind"] != "Deployment" || object["spec"]["replicas"] == 0 {
        return None;
    }
    let mut pod = object["spec"]["template"].clone();
    (pod["apiVersion"], pod["kind"]) = ("v1".into(), "Pod".into());
    pod["metadata"]["name"] = "operator".into();
    pod["metadata"]["namespace"] = Value::Null;
    // The admission plugin that does this is off in the tests' cluster.
    if pod["spec"]["serviceAccountName"].is_null() {
        pod["spec"]["serviceAccountName"] = "default".into();
    }
    Some(pod)
}

fn deployment(csv: &Value, entry: &Value, olm: Olm) -> Value {
    let mut spec = entry["spec"].clone();
    spec["revisionHistoryLimit"] = 1.into();
    for (key, value) in csv["metadata"]["annotations"].as_object().into_iter().flatten() {
        let annotation = &mut spec["template"]["metadata"]["annotations"][key];
        if olm == Olm::Classic || annotation.is_null() {
            *annotation = value.clone();
        }
    }
    let pod = &mut spec["template"]["spec"];
    let webhooks = items(&csv["spec"]["webhookdefinitions"]);
    if webhooks.iter().any(|webhook| webhook["deploymentName"] == entry["name"]) {
        match olm {
            Olm::Classic => add_classic_certificates(pod),
            Olm::V1 => add_v1_certificates(pod),
        }
    }
    if olm == Olm::Classic {
        for container in containers(pod) {
            // To add it where it is absent would only double the requests.
            let variables = container.get_mut("env").and_then(Value::as_array_mut);
            for variable in variables.into_iter().flatten() {
                if variable["name"] == "OPERATOR_CONDITION_NAME" {
                    *variable = json!({"name": "OPERATOR_CONDITION_NAME", "value": "operator"});
                }
            }
        }
    }
    let metadata = json!({"name": entry["name"], "labels": entry["label"]});
    json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
}

fn add_classic_certificates(pod: &mut Value) {
    for (name, path) in CERTIFICATES {
        replace_by_name(list(&mut pod["volumes"]), volume(name));
        for container in containers(pod) {
            let mounts = list(&mut container["volumeMounts"]);
            let own = json!({"name": name, "mountPath": path});
            let is_found = |mount: &&mut Value| mount["name"] == name || mount["mountPath"] == path;
            match mounts.iter_mut().find(is_found) {
                Some(mount) if mount["name"] == name => {}
                Some(mount) => *mount = own,
                None => mounts.push(own),
            }
        }
    }
}

fn add_v1_certificates(pod: &mut Value) {
    let name_of = |item: &Value| item["name"].as_str().unwrap_or_default().to_owned();
    let mut removed = Vec::new();
    for (name, path) in CERTIFICATES {
        removed.push(name.to_owned());
        for container in items(&pod["containers"]) {
            let mounts = items(&container["volumeMounts"]).iter();
            removed.extend(mounts.filter(|mount| mount["mountPath"] == path).map(name_of));
        }
    }
    let volumes = list(&mut pod["volumes"]);
    volumes.retain(|volume| !removed.contains(&name_of(volume)));
    volumes.extend(CERTIFICATES.map(|(name, _)| volume(name)));
    for container in containers(pod) {
        let mounts = list(&mut container["volumeMounts"]);
        mounts.retain(|mount| !removed.contains(&name_of(mount)));
        mounts.extend(CERTIFICATES.map(|(name, path)| json!({"name": name, "mountPath": path})));
    }
}

fn volume(name: &str) -> Value {
    json!({"name": name, "secret": {"secretName": "certificate"}})
}

fn containers(pod: &mut Value) -> &mut Vec<Value> {
    list(&mut pod["containers"])
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut().unwrap()
}

fn replace_by_name(list: &mut Vec<Value>, new: Value) {
    match list.iter_mut().find(|item| item["name"] == new["name"]) {
        Some(item) => *item = new,
        None => list.push(new),
    }
}
