//! OLM v1, with no classic OLM beside it: catalogd, operator-controller and a registry.

mod cases;
pub mod extension;

use std::fs;
use std::net::TcpStream;

use serde_json::{Value, json};

use super::api::{Api, items};
use super::node::{deployment, program};
use super::suite::{Case, Olm};
use crate::support::registry::Registry;
use crate::support::{EACH_SECOND, cluster, eventually};
use extension::Extension;

const NAMESPACE: &str = "olmv1-system";
const CATALOGD_ADDRESS: &str = "127.0.0.1:8443";

pub struct V1 {
    registry: Registry,
}

impl Olm for V1 {
    const FIRST: Case<Self> = cases::HEALTHY;
    const TOGETHER: &[&[Case<Self>]] = cases::TOGETHER;
    const ALONE: &[Case<Self>] = cases::ALONE;
    const INSTALL_MODE: &str = "AllNamespaces";

    fn start(api: &Api) -> Self {
        assert!(program("catalogd").exists(), "run this with ci/olm --v1");
        // The programs take every file of this folder for an authority.
        fs::create_dir_all(cluster::file("authorities")).unwrap();
        fs::copy(cluster::file("ca.crt"), cluster::file("authorities/ca.crt")).unwrap();
        api.create("Namespace", "", NAMESPACE, json!({}));
        deploy(api, "catalogd", 8082, &[&format!("--external-address={CATALOGD_ADDRESS}")]);
        deploy(api, "operator-controller", 8081, &[]);
        let [certificate, key] = ["server.crt", "server.key"].map(cluster::file);
        let tls = json!({"certificate": certificate, "key": key});
        let registry = Registry::with(json!({"http": {"tls": tls}}));
        for address in [CATALOGD_ADDRESS, "127.0.0.1:8081"] {
            eventually(EACH_SECOND, || {
                TcpStream::connect(address).map_err(|error| format!("{address}: {error}"))
            });
        }
        Self { registry }
    }

    fn release() -> &'static str {
        "v1"
    }

    fn registry(&self) -> String {
        self.registry.address.to_string()
    }

    fn furnish(extension: &Extension) {
        extension.create_installer("installer", "cluster-admin");
    }

    fn request(extension: &Extension) {
        extension.create_extension(json!({}));
    }

    fn has_installed(extension: &Extension, version: u8) -> Result<(), String> {
        let object = extension.get("clusterextensions", &extension.name);
        let bundle = &object["status"]["install"]["bundle"]["name"];
        if *bundle != extension.csv_name(version) || !has_succeeded(&object) {
            return Err(object.to_string());
        }
        // OLM v1 does not wait for the operator's pods.
        let deployment = extension.get("deployments", &extension.name);
        let (status, counts) =
            (&deployment["status"], ["replicas", "updatedReplicas", "readyReplicas"]);
        let runs = status["observedGeneration"] == deployment["metadata"]["generation"]
            && counts.iter().all(|count| status[count] == 1);
        if runs { Ok(()) } else { Err(deployment.to_string()) }
    }
}

/// Whether an extension or a catalog has reached what its present `spec` asks for.
fn has_succeeded(object: &Value) -> bool {
    items(object, "/status/conditions").iter().any(|condition| {
        condition["type"] == "Progressing"
            && condition["reason"] == "Succeeded"
            && condition["observedGeneration"] == object["metadata"]["generation"]
    })
}

/// With the name and the labels that upstream's chart gives it.
fn deploy(api: &Api, program: &str, probe_port: u16, flags: &[&str]) {
    let name = format!("{program}-controller-manager");
    let labels = json!({"app.kubernetes.io/name": program, "app.kubernetes.io/part-of": "olm"});
    let probe = format!("--health-probe-bind-address=:{probe_port}");
    let flags = [flags, &[&probe, "--system-namespace=olmv1-system"]].concat();
    let mut deployment = deployment(labels, "manager", program, &flags);
    deployment["spec"]["selector"]["matchLabels"] = json!({"control-plane": name});
    deployment["spec"]["template"]["metadata"]["labels"]["control-plane"] = json!(name);
    api.create("Deployment", NAMESPACE, &name, deployment);
}
