//! Where `cpb upgrades` gets a cluster's catalogs and bundles from, and what it saves. Its
//! predictions are compared with the real OLMs in `cluster`.

mod catalogs;
mod flags;
mod saving;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::support::blobs::Package;
use crate::support::{Outcome, Sandbox, example_bundle, files_in};

const PACKAGE: &str = "snapshot-operator";
const OLM: &str = "operators.coreos.com/v1alpha1";

/// The manifests of the example bundle, at another version.
fn manifests(version: &str) -> Vec<(String, String)> {
    let files = files_in(&example_bundle().join("manifests")).into_iter();
    files
        .map(|(name, own)| (name, String::from_utf8(own).unwrap().replace("1.2.0", version)))
        .collect()
}

/// The example's package, in which each version replaces the one before.
fn package(versions: &[&str]) -> Package {
    let later = versions.windows(2).map(|pair| format!("; {} r:{}", pair[1], pair[0]));
    let mut package =
        Package::new(PACKAGE, &[("stable", &(versions[0].to_owned() + &String::from_iter(later)))]);
    for version in versions {
        let api =
            json!({"group": "storage.example.com", "version": "v1", "kind": "SnapshotSchedule"});
        package = package.with(version, "olm.gvk", api);
    }
    package
}

fn embedding(versions: &[&str]) -> Package {
    let mut package = package(versions);
    for version in versions {
        for (_, text) in manifests(version) {
            let value = json!({"data": BASE64_STANDARD.encode(text)});
            package = package.with(version, "olm.bundle.object", value);
        }
    }
    package
}

fn object(api_version: &str, kind: &str, id: &str, mut rest: Value) -> Value {
    let (namespace, name) = id.split_once('/').unwrap();
    (rest["apiVersion"], rest["kind"]) = (api_version.into(), kind.into());
    (rest["metadata"]["namespace"], rest["metadata"]["name"]) = (namespace.into(), name.into());
    rest
}

/// The example's operator at 1.1.0, from the catalog `olm/hub`.
fn install(namespace: &str) -> Vec<Value> {
    let csv = format!("{PACKAGE}.v1.1.0");
    let subscription = json!({
        "spec": {"name": PACKAGE, "channel": "stable", "source": "hub", "sourceNamespace": "olm"},
        "status": {"installedCSV": csv, "currentCSV": csv, "state": "AtLatestKnown"},
    });
    let running = json!({"spec": {"version": "1.1.0"}, "status": {"phase": "Succeeded"}});
    let group = json!({"status": {"namespaces": [""]}});
    vec![
        object(OLM, "Subscription", &format!("{namespace}/snapshots"), subscription),
        object(OLM, "ClusterServiceVersion", &format!("{namespace}/{csv}"), running),
        object("operators.coreos.com/v1", "OperatorGroup", &format!("{namespace}/all"), group),
    ]
}

fn catalog(spec: Value) -> Value {
    object(OLM, "CatalogSource", "olm/hub", json!({"spec": spec}))
}

/// With the install in `apps` and these objects in `dump.json`.
fn sandbox_with(objects: &[Value]) -> Sandbox {
    let sandbox = Sandbox::new();
    write_dump(&sandbox, objects);
    sandbox
}

fn write_dump(sandbox: &Sandbox, objects: &[Value]) {
    let items = [&install("apps"), objects].concat();
    sandbox.write(
        "dump.json",
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string(),
    );
}

fn upgrades(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox.run(&format!("cpb upgrades --from dump.json --plain-http {flags}"))
}

/// Of each install: its next version, its head and its state.
fn forecasts(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let report = upgrades(sandbox, &format!("-o json {flags}")).json();
    let words = |install: &Value| {
        ["next", "head", "state"].map(|key| install[key].as_str().unwrap_or("-")).join(" ")
    };
    report["installs"].as_array().unwrap().iter().map(words).collect()
}
