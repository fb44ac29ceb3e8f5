//! The objects without which the node starts no pod.

use serde_json::Value;

use super::api::{Api, items, text};
use crate::doctor::state::waiting;

const FOR_VOLUME: &str = "ContainerCreating";
const FOR_VARIABLE: &str = "CreateContainerConfigError";
/// The controller that puts it in each namespace does not run here.
const ROOT_CA: (&str, &str) = ("configmap", "kube-root-ca.crt");

/// The state of a container that lacks one. A kubelet would name a volume's in an Event.
pub fn waiting_state(api: &Api, pod: &Value) -> Option<Value> {
    let namespace = text(pod, "/metadata/namespace");
    let spec = &pod["spec"];
    for (reason, needs) in [(FOR_VOLUME, of_volumes(spec)), (FOR_VARIABLE, of_variables(spec))] {
        for (kind, name) in needs.0 {
            let path = format!("/api/v1/namespaces/{namespace}/{kind}s/{name}");
            if (kind, name) != ROOT_CA && api.get(&path)["kind"] == "Status" {
                return Some(waiting(reason, &format!("{kind} {name:?} not found")));
            }
        }
    }
    None
}

pub fn is_waiting(pod: &Value) -> bool {
    [FOR_VOLUME, FOR_VARIABLE]
        .contains(&text(pod, "/status/containerStatuses/0/state/waiting/reason"))
}

/// Kinds and names.
#[derive(Default)]
struct Needs<'p>(Vec<(&'static str, &'p str)>);

impl<'p> Needs<'p> {
    fn add(&mut self, kind: &'static str, source: &'p Value, field: &str) {
        if let Some(name) = source[field].as_str()
            && source["optional"] != true
        {
            self.0.push((kind, name));
        }
    }
}

fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    items(spec, "/initContainers").iter().chain(items(spec, "/containers"))
}

fn of_volumes(spec: &Value) -> Needs<'_> {
    let mut needs = Needs::default();
    // For its token. The admission plugin that would refuse the pod for it is off in `ci/cluster`.
    needs.add("serviceaccount", spec, "serviceAccountName");
    for volume in items(spec, "/volumes") {
        // The scheduler waits for every claim, but a kubelet sets up only what is mounted.
        needs.add("persistentvolumeclaim", &volume["persistentVolumeClaim"], "claimName");
        let mut mounts = containers(spec).flat_map(|container| items(container, "/volumeMounts"));
        if mounts.any(|mount| mount["name"] == volume["name"]) {
            needs.add("secret", &volume["secret"], "secretName");
            needs.add("configmap", &volume["configMap"], "name");
            for source in items(volume, "/projected/sources") {
                needs.add("secret", &source["secret"], "name");
                needs.add("configmap", &source["configMap"], "name");
            }
        }
    }
    needs
}

fn of_variables(spec: &Value) -> Needs<'_> {
    let mut needs = Needs::default();
    for container in containers(spec) {
        for source in items(container, "/envFrom") {
            needs.add("secret", &source["secretRef"], "name");
            needs.add("configmap", &source["configMapRef"], "name");
        }
        for variable in items(container, "/env") {
            needs.add("secret", &variable["valueFrom"]["secretKeyRef"], "name");
            needs.add("configmap", &variable["valueFrom"]["configMapKeyRef"], "name");
        }
    }
    needs
}
