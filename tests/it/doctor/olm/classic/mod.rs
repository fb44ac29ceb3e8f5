//! Classic OLM: its two operators and its package server.

mod cases;
mod operator;

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};

use serde_json::json;

use super::api::Api;
use super::node::{deployment, program};
use super::suite::{Case, Olm};
use crate::support::{EACH_SECOND, eventually, files_in};
use operator::{Catalog, Operator};

pub const OLD_RELEASE: &str = "0.25";
const NAMESPACE: &str = "olm";
const PACKAGES: &str = "packages.operators.coreos.com";

/// Whether the programs are those of OLM 0.25. A build from source prints no version, but later
/// releases gave OLMConfig this field.
fn is_old() -> bool {
    static IS_OLD: LazyLock<bool> = LazyLock::new(|| {
        let mut crds = files_in(&program("crds")).into_values();
        !crds.any(|crd| String::from_utf8_lossy(&crd).contains("packageServerSyncInterval"))
    });
    *IS_OLD
}

fn has_package_server() -> bool {
    program("package-server").exists()
}

pub struct Classic {
    /// By namespace and name. They outlive their cases, or OLM would keep trying to reach them.
    catalogs: Mutex<BTreeMap<(String, String), Catalog>>,
}

impl Olm for Classic {
    const FIRST: Case<Self> = cases::HEALTHY;
    const TOGETHER: &[&[Case<Self>]] = cases::TOGETHER;
    const ALONE: &[Case<Self>] = cases::ALONE;
    const INSTALL_MODE: &str = "OwnNamespace";

    fn start(api: &Api) -> Self {
        assert!(program("catalog").exists(), "run this with ci/olm, without --v1");
        api.create("Namespace", "", NAMESPACE, json!({}));
        api.create("OLMConfig", "", "cluster", json!({}));
        deploy(api, "olm-operator", "olm", &["--namespace=olm"]);
        let flags = [
            "--namespace=olm",
            "--set-workload-user-id=true",
            "--util-image=registry.example/cpb:1",
            "--install-plan-retry-timeout=5s",
        ];
        deploy(api, "catalog-operator", "catalog", &flags);
        if has_package_server() {
            start_package_server(api);
        }
        Self { catalogs: Mutex::default() }
    }

    fn release() -> &'static str {
        if is_old() { OLD_RELEASE } else { "" }
    }

    fn registry(&self) -> String {
        "registry.example".to_owned()
    }

    fn furnish(operator: &Operator) {
        let own_namespace = json!({"targetNamespaces": [operator.namespace]});
        operator.create("OperatorGroup", "group", own_namespace);
    }

    fn request(operator: &Operator) {
        operator.subscribe(json!({}));
    }

    fn has_installed(operator: &Operator, version: u8) -> Result<(), String> {
        let csv = operator.csv_name(version);
        operator.has("subscriptions", &operator.name, "/status/installedCSV", &csv)?;
        operator.has("clusterserviceversions", &csv, "/status/phase", "Succeeded")
    }
}

fn deploy(api: &Api, name: &str, program: &str, flags: &[&str]) {
    let deployment = deployment(json!({"app": name}), name, program, flags);
    api.create("Deployment", NAMESPACE, name, deployment);
}

fn start_package_server(api: &Api) {
    let flags = ["--secure-port=5443", "--global-namespace=olm"];
    deploy(api, "packageserver", "package-server", &flags);
    let service = json!({"type": "ExternalName", "externalName": "localhost"});
    api.create("Service", NAMESPACE, "packageserver-service", json!({"spec": service}));
    let spec = json!({
        "group": PACKAGES,
        "version": "v1",
        "groupPriorityMinimum": 2000,
        "versionPriority": 15,
        "insecureSkipTLSVerify": true,
        "service": {"namespace": NAMESPACE, "name": "packageserver-service", "port": 5443},
    });
    api.create("APIService", "", &format!("v1.{PACKAGES}"), json!({"spec": spec}));
    eventually(EACH_SECOND, || {
        let answer = api.get(&format!("/apis/{PACKAGES}/v1/namespaces/olm/packagemanifests"));
        if answer["kind"] == "PackageManifestList" { Ok(()) } else { Err(answer.to_string()) }
    });
}
