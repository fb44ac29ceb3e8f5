//! What a case does with a Subscription and its catalogs. A namespace starts with the
//! OperatorGroup `group`, for itself alone.

use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use serde_json::{Value, json};

use super::{Classic, PACKAGES, has_package_server};
use crate::doctor::olm::api::{items, merged};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::node::program;
use crate::doctor::olm::package::Package;
use crate::support::{EACH_SECOND, Process, Run, Sandbox, eventually};

pub type Operator<'a> = Install<'a, Classic>;

/// An `opm serve`.
pub struct Catalog {
    packages: Vec<Package>,
    address: String,
    _server: Process,
    _files: Sandbox,
}

impl Catalog {
    fn start(packages: &[Package], entries: &[Value]) -> Self {
        // The network is ours, and `ci/cluster` takes no port as low.
        static NEXT_PORT: AtomicU16 = AtomicU16::new(11_000);
        let (port, files) = (NEXT_PORT.fetch_add(1, Ordering::Relaxed), Sandbox::new());
        let lines = entries.iter().map(|entry| format!("{entry}\n"));
        files.write("catalog/all.json", lines.collect::<String>());
        let opm = |flag: &str| {
            let mut command = Command::new(program("opm"));
            command.args(["serve", "catalog", "--cache-dir=cache", "--pprof-addr=", flag]);
            command.arg("--termination-log=exit").current_dir(files.path(""));
            command.env("TMPDIR", files.path(""));
            command
        };
        // So that a catalog which opm refuses fails at once.
        opm("--cache-only").run().succeeds();
        let server = Process::start(opm(&format!("--port={port}")).stderr(Stdio::null()));
        let address = format!("127.0.0.1:{port}");
        eventually(Duration::from_millis(100), || {
            TcpStream::connect(&address).map_err(|error| error.to_string())
        });
        Self { packages: packages.to_vec(), address, _server: server, _files: files }
    }
}

impl Operator<'_> {
    /// Makes these packages the content of a CatalogSource, new or not, and waits until OLM has it.
    /// Their CSVs give the install modes and the APIs, so `publish` comes first.
    pub fn serve(&self, name: &str, packages: &[Package]) {
        self.connect(name, Catalog::start(packages, &self.render(packages)));
        if has_package_server() {
            self.await_package_manifests(name, packages.len());
        }
    }

    /// As `serve`, for a catalog that is rendered already.
    pub fn serve_entries(&self, name: &str, entries: &[Value]) {
        self.connect(name, Catalog::start(&[], entries));
    }

    /// Deletes a CatalogSource, and stops its server.
    pub fn withdraw(&self, name: &str) {
        self.delete("catalogsources", name);
        self.olm.catalogs.lock().unwrap().remove(&(self.namespace.clone(), name.to_owned()));
    }

    fn connect(&self, name: &str, catalog: Catalog) {
        let address = catalog.address.clone();
        let key = (self.namespace.clone(), name.to_owned());
        // The old server stays until OLM has left it.
        let _old = self.olm.catalogs.lock().unwrap().insert(key, catalog);
        let spec = json!({"sourceType": "grpc", "address": address});
        if self.get("catalogsources", name)["kind"] == "CatalogSource" {
            self.patch("catalogsources", name, json!({"spec": spec}));
        } else {
            self.create("CatalogSource", name, spec);
        }
        for (field, value) in [("address", address.as_str()), ("lastObservedState", "READY")] {
            let pointer = format!("/status/connectionState/{field}");
            self.await_value("catalogsources", name, &pointer, value);
        }
    }

    fn await_package_manifests(&self, catalog: &str, count: usize) {
        let namespace = &self.namespace;
        let path = format!(
            "/apis/{PACKAGES}/v1/namespaces/{namespace}/packagemanifests\
             ?labelSelector=catalog={catalog},catalog-namespace={namespace}"
        );
        eventually(EACH_SECOND, || {
            let list = self.api.get(&path);
            if items(&list, "/items").len() == count { Ok(()) } else { Err(list.to_string()) }
        });
    }

    /// Adds its package to the catalog `hub`, unless a catalog of the namespace has it.
    pub fn offer(&self) {
        let mut packages = vec![self.package()];
        for ((namespace, name), catalog) in self.olm.catalogs.lock().unwrap().iter() {
            if *namespace != self.namespace {
                continue;
            }
            if catalog.packages.iter().any(|package| package.name == self.name) {
                return;
            }
            if name == "hub" {
                packages.extend(catalog.packages.iter().cloned());
            }
        }
        self.serve("hub", &packages);
    }

    /// Offers the package. `settings` go over those of a Subscription to version 1, from `hub`.
    pub fn subscribe(&self, settings: Value) {
        self.offer();
        self.create_subscription(&self.name, settings);
    }

    pub fn create_subscription(&self, name: &str, settings: Value) {
        let spec = json!({
            "name": self.name,
            "channel": "first",
            "source": "hub",
            "sourceNamespace": self.namespace,
        });
        self.create("Subscription", name, merged(spec, settings));
    }

    pub fn change_subscription(&self, settings: Value) {
        self.patch("subscriptions", &self.name, json!({"spec": settings}));
    }

    pub fn change_group(&self, change: Value) {
        self.patch("operatorgroups", "group", change);
    }

    /// Publishes these as version 2, and moves to the channel that has it.
    pub fn upgrade_to(&self, manifests: &[Value]) {
        self.publish(2, manifests);
        self.change_subscription(json!({"channel": "stable"}));
    }
}
