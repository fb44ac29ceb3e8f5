//! The Service and the certificates that OLM gives a Deployment with a webhook or an API.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::{list, text};
use crate::olm::csv::Webhook;
use crate::olm::field::Field;
use crate::olm::target::Olm;

/// Each volume's name, and where OLM mounts it in every container but the init containers.
pub const CERTIFICATE_VOLUMES: [(&str, &str); 2] = [
    ("apiservice-cert", "/apiserver.local.config/certificates"),
    ("webhook-cert", "/tmp/k8s-webhook-server/serving-certs"),
];
const MAX_V1_NAME_BYTES: usize = 63;

/// The names of the Deployments that get a Service and certificates.
pub fn servers<'d>(spec: &Field<'d, '_>) -> BTreeSet<&'d str> {
    let mut names = BTreeSet::new();
    for list in ["apiservicedefinitions.owned", "webhookdefinitions"] {
        names.extend(spec.get(list).items().map(|server| server.get("deploymentName").text()));
    }
    names
}

pub fn service_name(olm: Olm, deployment: &str) -> String {
    match olm {
        Olm::Classic => format!("{deployment}-service"),
        Olm::V1 => v1_name(&deployment.replace('.', "-"), "service"),
    }
}

pub fn secret_name(olm: Olm, deployment: &str) -> String {
    let service = service_name(olm, deployment);
    if olm == Olm::Classic { format!("{service}-cert") } else { v1_name(&service, "cert") }
}

/// v1 forgets the dash when it asks whether a name is too long, so one length gives 64 characters.
fn v1_name(base: &str, suffix: &str) -> String {
    if base.len() + suffix.len() <= MAX_V1_NAME_BYTES {
        return format!("{base}-{suffix}");
    }
    let kept = base.floor_char_boundary(MAX_V1_NAME_BYTES - suffix.len() - 1);
    format!("{}-{suffix}", &base[..kept])
}

pub(super) fn service_port(server: &Json) -> i64 {
    server["containerPort"].as_i64().filter(|&port| port > 0).unwrap_or(Webhook::DEFAULT_PORT)
}

/// Those of the Deployment's Service.
pub(super) fn ports(spec: &Json, deployment: &str) -> Vec<Json> {
    let apis = list(&spec["apiservicedefinitions"]["owned"]);
    let mut ports = Vec::new();
    for server in apis.iter().chain(list(&spec["webhookdefinitions"])) {
        let number = service_port(server);
        let target = server.get("targetPort").cloned().unwrap_or(number.into());
        let port = json!({"name": number.to_string(), "port": number, "targetPort": target});
        if server["deploymentName"] == deployment && !ports.contains(&port) {
            ports.push(port);
        }
    }
    ports
}

pub(super) fn add_certificates(olm: Olm, pod: &mut Json, deployment: &str) {
    let mut replaced = CERTIFICATE_VOLUMES.map(|(name, _)| name.to_owned()).to_vec();
    if olm == Olm::V1 {
        for container in list(&pod["containers"]) {
            for mount in list(&container["volumeMounts"]) {
                if CERTIFICATE_VOLUMES.iter().any(|&(_, path)| mount["mountPath"] == path) {
                    replaced.push(text(&mount["name"]).to_owned());
                }
            }
        }
    }
    let without_replaced = |named: &Json| -> Vec<Json> {
        let is_kept = |item: &&Json| replaced.iter().all(|name| item["name"] != *name);
        list(named).iter().filter(is_kept).cloned().collect()
    };
    let (mut volumes, secret) = (without_replaced(&pod["volumes"]), secret_name(olm, deployment));
    for (name, _) in CERTIFICATE_VOLUMES {
        volumes.push(json!({"name": name, "secret": {"secretName": secret}}));
    }
    pod["volumes"] = volumes.into();
    for container in pod["containers"].as_array_mut().into_iter().flatten() {
        let mut mounts = match olm {
            Olm::Classic => list(&container["volumeMounts"]).to_vec(),
            Olm::V1 => without_replaced(&container["volumeMounts"]),
        };
        for (name, path) in CERTIFICATE_VOLUMES {
            let own = json!({"name": name, "mountPath": path});
            match mounts
                .iter_mut()
                .find(|mount| mount["name"] == name || mount["mountPath"] == path)
            {
                Some(mount) if mount["name"] == name => {}
                Some(mount) => *mount = own,
                None => mounts.push(own),
            }
        }
        container["volumeMounts"] = mounts.into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn v1_shortens_all_long_names_but_one() {
        let length = |bytes| service_name(Olm::V1, &"a".repeat(bytes)).len();
        assert_eq!([55, 56, 57, 200].map(length), [63, 64, 63, 63]);
        assert_eq!(secret_name(Olm::V1, "a.b"), "a-b-service-cert");
    }
}
