//! Catalogs and bundles from a registry, from the package server, and from `--catalog`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{
    OLM, PACKAGE, catalog, embedding, forecasts, install, manifests, object, package, sandbox_with,
    upgrades, write_dump,
};
use crate::support::handmade::{Handmade, Layer, digest};
use crate::support::mock::tap;
use crate::support::registry::Registry;
use crate::support::{Run, Sandbox};

/// Returns its digest.
fn push(sandbox: &Sandbox, image: &str, process: Value, layer: Layer) -> String {
    let layout = Handmade(sandbox);
    layout.list(&[layout.image("amd64", process, &[layer.tar()])]);
    sandbox.skopeo_copy(&format!(
        "--digestfile digest --dest-tls-verify=false oci:layout docker://{image}"
    ));
    sandbox.read("digest")
}

fn labelled() -> Value {
    json!({"Labels": {"operators.operatorframework.io.index.configs.v1": "/configs"}})
}

fn pod(container: &str, image: &str, image_id: &str) -> Value {
    let (specs, statuses) = match container {
        "registry-server" => ("containers", "containerStatuses"),
        _ => ("initContainers", "initContainerStatuses"),
    };
    let pod = json!({
        "metadata": {"labels": {"olm.catalogSource": "hub"}},
        "spec": {specs: [{"name": container, "image": image}]},
        "status": {"phase": "Running", statuses: [{"name": container, "imageID": image_id}]},
    });
    object("v1", "Pod", "olm/hub-x", pod)
}

#[test]
fn a_catalog_is_read_as_its_pod_has_it_though_the_tag_has_moved() {
    let (sandbox, registry) = (Sandbox::new(), Registry::start());
    let image = &format!("{}/hub:latest", registry.address);
    let content = |versions| Layer::new().file("configs/a.json", embedding(versions).json());
    let served = push(&sandbox, image, labelled(), content(&["1.1.0", "1.2.0"]));
    push(&sandbox, image, labelled(), content(&["1.1.0", "1.3.0"]));
    let source = catalog(json!({"image": image}));

    for container in ["registry-server", "extract-content"] {
        let image_id = format!("docker-pullable://mirror.example/hub@{served}");
        write_dump(&sandbox, &[source.clone(), pod(container, image, &image_id)]);
        assert_eq!(forecasts(&sandbox, ""), ["1.2.0 1.2.0 behind"]);
    }
    // That pod is about to be replaced.
    write_dump(
        &sandbox,
        &[source, pod("registry-server", "a.example/old", &format!("a@{served}"))],
    );
    assert_eq!(forecasts(&sandbox, ""), ["1.3.0 1.3.0 behind"]);
    upgrades(&sandbox, "").succeeds().prints("whether olm/hub still serves what its tag has now");
}

#[test]
fn each_layer_is_fetched_once_however_often_it_is_read() {
    let (sandbox, registry) = (Sandbox::new(), Registry::start());
    let (port, traffic) = tap(registry.address.to_string());
    for version in ["1.1.0", "1.2.0"] {
        let mut layer = Layer::bundle("");
        for (name, text) in manifests(version) {
            layer = layer.file(&format!("manifests/{name}"), text);
        }
        push(&sandbox, &format!("{}/{PACKAGE}:v{version}", registry.address), Value::Null, layer);
    }
    let blobs = package(&["1.1.0", "1.2.0"])
        .json()
        .replace("registry.example", &format!("127.0.0.1:{port}"));
    // It fills the cache of files, so the catalog takes a second pass.
    let layer = Layer::new().file("filler", vec![0; (32 << 20) - 200]).file("data/a.json", blobs);
    push(&sandbox, &format!("{}/hub", registry.address), Value::Null, layer);
    let config = json!({"extractContent": {"catalogDir": "/data"}});
    let source =
        catalog(json!({"image": format!("127.0.0.1:{port}/hub"), "grpcPodConfig": config}));
    write_dump(&sandbox, &[&[source][..], &install("other")].concat());

    assert_eq!(forecasts(&sandbox, "--kube-version 1.35"), ["1.2.0 1.2.0 behind"; 2]);
    let traffic = String::from_utf8_lossy(&traffic.lock().unwrap()).into_owned();
    let requests =
        Vec::from_iter(traffic.split("GET ").skip(1).filter_map(|own| own.split(' ').next()));
    // Three layers, and a config for each of two repositories.
    assert_eq!(requests.iter().filter(|path| path.contains("/blobs/")).count(), 5, "{requests:?}");
    assert_eq!(BTreeSet::from_iter(&requests).len(), requests.len(), "{requests:?}");
}

#[test]
fn without_the_catalog_the_package_server_gives_only_the_head() {
    for (head, expected, code) in
        [("1.1.0", "- 1.1.0 up to date", 0), ("1.4.0", "- 1.4.0 not seen", 1)]
    {
        let channel = json!({"name": "stable", "currentCSV": format!("{PACKAGE}.v{head}")});
        let status =
            json!({"catalogSource": "hub", "catalogSourceNamespace": "olm", "channels": [channel]});
        let (api, id) = ("packages.operators.coreos.com/v1", format!("apps/{PACKAGE}"));
        let manifest = object(api, "PackageManifest", &id, json!({"status": status}));
        let sandbox = sandbox_with(&[catalog(json!({"address": "hub:50051"})), manifest]);
        assert_eq!(forecasts(&sandbox, ""), [expected]);
        upgrades(&sandbox, "")
            .exits(code)
            .prints("could not be read")
            .prints("--catalog hub=SOURCE");
    }
}

#[test]
fn an_image_that_the_cluster_names_is_never_a_path() {
    let sandbox = sandbox_with(&[catalog(json!({"image": "./hub"}))]);
    sandbox.write("hub/a.json", embedding(&["1.1.0"]).json());
    upgrades(&sandbox, "").exits(1).prints("./hub is not an image reference");
}

#[test]
fn a_bundle_that_was_unpacked_is_read_from_its_configmap() {
    let configmap = |version: &str| {
        let image = format!("127.0.0.1:1/{PACKAGE}:v{version}");
        let id = format!("olm/{}", &digest(image.as_bytes())[7..70]);
        let data = Value::from_iter(manifests(version));
        let annotations = json!({"operators.operatorframework.io.bundle.package.v1": PACKAGE});
        object(
            "v1",
            "ConfigMap",
            &id,
            json!({"metadata": {"annotations": annotations}, "data": data}),
        )
    };
    let sandbox = sandbox_with(&[configmap("1.1.0"), configmap("1.2.0")]);
    sandbox.write(
        "a.json",
        package(&["1.1.0", "1.2.0"]).json().replace("registry.example", "127.0.0.1:1"),
    );
    let outcome = upgrades(&sandbox, "--catalog a.json --strict snapshots").succeeds();
    outcome.prints("apps/snapshots, from 1.1.0 to snapshot-operator 1.2.0:\n  Rights gained: none");

    write_dump(&sandbox, &[configmap("1.2.0")]);
    let outcome = upgrades(&sandbox, "--catalog a.json snapshots").succeeds();
    outcome.prints("warning[partly-judged]").prints("Rights gained: not known");
    write_dump(&sandbox, &[configmap("1.1.0")]);
    assert_eq!(forecasts(&sandbox, "--catalog a.json"), ["1.2.0 1.2.0 not seen"]);
}

#[test]
fn a_stand_in_is_for_the_catalog_that_it_names_or_for_all() {
    let other = object(OLM, "CatalogSource", "olm/other", json!({}));
    let sandbox = sandbox_with(&[catalog(json!({})), other]);
    sandbox.write("new/a.json", embedding(&["1.1.0", "1.2.0"]).json());
    sandbox.write("a=b.json", embedding(&["1.1.0"]).json());
    for (flags, expected) in [
        ("--catalog new", "1.2.0 1.2.0 behind"),
        ("--catalog a=b.json", "- 1.1.0 up to date"),
        ("--catalog olm/hub=new --catalog a=b.json", "1.2.0 1.2.0 behind"),
        ("--catalog hub=new/a.json", "1.2.0 1.2.0 behind"),
        ("--catalog other=new", "- - not seen"),
    ] {
        assert_eq!(forecasts(&sandbox, flags), [expected], "{flags}");
    }
    upgrades(&sandbox, "--catalog new").prints("new stood in for the catalog olm/hub.");
    upgrades(&sandbox, "--catalog hbu=new").fails(2, &["hbu", "olm/hub, olm/other"]);
    upgrades(&sandbox, "--catalog new --catalog new").fails(2, &["twice"]);
}

#[test]
fn a_stand_in_that_is_not_whole_or_not_valid_passes_nothing() {
    let (sandbox, blobs) = (sandbox_with(&[]), embedding(&["1.1.0"]).json());
    sandbox.write("cut/a.json", &blobs[..blobs.len() - 20]);
    upgrades(&sandbox, "--catalog cut").fails(4, &["cut cannot be read", "a.json"]);
    sandbox.add_bundle("bundle");
    upgrades(&sandbox, "--catalog bundle").fails(4, &["holds no file-based catalog"]);
    sandbox.write("invalid/a.json", blobs.replacen("\"stable\"", "\"fast\"", 1));
    upgrades(&sandbox, "--catalog invalid").exits(1).prints("error[invalid-catalog]");

    sandbox.write("valid/a.json", blobs);
    let mut command = sandbox.command("cpb upgrades --from dump.json --catalog valid");
    command.env("TMPDIR", "absent").run().fails(1, &["temporary file", "TMPDIR"]);
}
