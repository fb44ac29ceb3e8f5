//! OLM's two operators, as processes beside the control plane, and a catalog for them.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use super::images::{self, Bundle, olm_kit};
use super::{Namespace, Way};
use crate::support::cluster::{self, create, kubectl, kubectl_with_input};
use crate::support::{Process, Run, Sandbox};

const CATALOG_IMAGE: &str = "registry.example/catalog:1";

fn kit() -> PathBuf {
    olm_kit().expect("CPB_OLM names the folder of OLM's programs")
}

/// What outlasts one run of OLM. There is one run at a time, as each looks at the whole cluster.
static TURN: LazyLock<Mutex<()>> = LazyLock::new(|| {
    kubectl("apply --server-side -f").arg(kit().join("crds")).run().succeeds();
    kubectl("wait --for=condition=Established crd --all --timeout=600s").run().succeeds();
    let config = "apiVersion: operators.coreos.com/v1\nkind: OLMConfig\nmetadata: {name: cluster}";
    kubectl_with_input("apply -f -", config).succeeds();
    let stays = ["/bin/sh", "-c", "sleep 86400"].map(|word| format!("--config.entrypoint={word}"));
    let (operator, busybox) =
        ("registry.example/snapshot-operator:v1.2.0", Path::new("/bin/busybox"));
    images::push_programs(operator, &[("sh", busybox)], &stays.each_ref().map(String::as_str));
    images::push(CATALOG_IMAGE, &catalog().path(""), &[]);
    Mutex::new(())
});

/// In `configs/`, a package for each bundle.
fn catalog() -> Sandbox {
    let sandbox = Sandbox::new();
    for bundle in Bundle::ALL {
        let (package, csv) = (bundle.name(), bundle.csv_name());
        let version =
            json!({"type": "olm.package", "value": {"packageName": package, "version": "1.2.0"}});
        let blobs = [
            json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}),
            json!({
                "schema": "olm.channel",
                "package": package,
                "name": "stable",
                "entries": [{"name": csv}],
            }),
            json!({
                "schema": "olm.bundle",
                "package": package,
                "name": csv,
                "image": bundle.image(),
                "properties": [version],
            }),
        ];
        sandbox
            .write(&format!("configs/{package}.json"), blobs.map(|blob| blob.to_string()).concat());
    }
    sandbox
}

pub struct Olm {
    /// That of the catalog, where OLM runs its Jobs.
    pub home: Namespace,
    processes: Vec<Process>,
    catalog: Sandbox,
    _turn: MutexGuard<'static, ()>,
}

impl Olm {
    pub fn start(way: Way) -> Self {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let home = Namespace::create(way);
        let (namespace, tools) = (format!("--namespace={}", home.name), way.in_job());
        let mut olm = Self { home, processes: Vec::new(), catalog: catalog(), _turn: turn };
        // Both want port 8080. The one that loses logs that, and goes on.
        olm.spawn("olm", &namespace);
        let images = format!("--util-image={} --opmImage={}", tools.util, tools.opm);
        olm.spawn("catalog", &format!("{namespace} {images} --set-workload-user-id"));
        olm
    }

    /// Serves the catalog from this machine, which spares the node a pod.
    pub fn serve_catalog(&mut self) {
        self.spawn("opm", "serve configs --port=50051 --pprof-addr= --termination-log=exit.log");
        self.add_source(json!({"sourceType": "grpc", "address": "127.0.0.1:50051"}));
    }

    /// Has OLM run the catalog's pod with `extractContent`, and returns that pod.
    pub fn run_catalog_pod(&self) -> Value {
        self.add_source(json!({"sourceType": "grpc", "image": CATALOG_IMAGE, "grpcPodConfig": {
            "securityContextConfig": "restricted",
            "extractContent": {"catalogDir": "/configs"},
        }}));
        // In place of the cluster's DNS and its proxy for Services.
        let pod = self.home.wait_for("pods", |pod| pod["status"]["podIP"].is_string());
        let mut hosts = OpenOptions::new().append(true).open(cluster::file("hosts")).unwrap();
        let address = pod["status"]["podIP"].as_str().unwrap();
        writeln!(hosts, "{address} hub.{}.svc", self.home.name).unwrap();
        self.home.wait_for("pods", |pod| pod["status"]["containerStatuses"][0]["ready"] == true)
    }

    /// Subscribes to `bundle` in a new namespace, once OLM has reached the catalog.
    pub fn subscribe(&self, bundle: Bundle) -> Namespace {
        self.home.wait_for("catalogsources", |source| {
            source["status"]["connectionState"]["lastObservedState"] == "READY"
        });
        let namespace = Namespace::create(self.home.way);
        let group = json!({"targetNamespaces": [namespace.name]});
        let subscription = json!({
            "name": bundle.name(),
            "channel": "stable",
            "source": "hub",
            "sourceNamespace": self.home.name,
        });
        create(&[
            object("v1", "OperatorGroup", &namespace, "group", group),
            object("v1alpha1", "Subscription", &namespace, bundle.name(), subscription),
        ]);
        namespace
    }

    fn add_source(&self, spec: Value) {
        create(&[object("v1alpha1", "CatalogSource", &self.home, "hub", spec)]);
    }

    /// `arguments` are split at spaces.
    fn spawn(&mut self, program: &str, arguments: &str) {
        let log = File::create(cluster::file(&format!("{program}.log"))).unwrap();
        let mut command = Command::new(kit().join(program));
        command.args(arguments.split(' ')).current_dir(self.catalog.path(""));
        command.env("KUBECONFIG", cluster::file("kubeconfig")).env("TMPDIR", self.catalog.path(""));
        self.processes.push(Process::start(command.stdout(log.try_clone().unwrap()).stderr(log)));
    }
}

impl Drop for Olm {
    fn drop(&mut self) {
        self.processes.clear();
        // The next run would take these up, with its own images.
        kubectl("delete subscriptions,catalogsources --all --all-namespaces").run();
    }
}

fn object(version: &str, kind: &str, namespace: &Namespace, name: &str, spec: Value) -> Value {
    json!({
        "apiVersion": format!("operators.coreos.com/{version}"),
        "kind": kind,
        "metadata": {"namespace": namespace.name, "name": name},
        "spec": spec,
    })
}
