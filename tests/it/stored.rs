//! A stored ConfigMap as a SOURCE.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::reencoding::objects;
use crate::support::cluster::{self, ConfigMap, kubectl};
use crate::support::documents::oversize_bundle;
use crate::support::{PREFIX, Run, Sandbox, files_in, saved_forms};

fn saved(configmap: &ConfigMap, format: &str) -> String {
    let line = format!("get configmap -n {} {} -o {format}", configmap.namespace, configmap.name);
    kubectl(&line).run().succeeds().stdout
}

fn in_cluster(configmap: &ConfigMap) -> String {
    let kubeconfig = cluster::file("kubeconfig");
    format!(
        "configmap:{}/{} --kubeconfig {}",
        configmap.namespace,
        configmap.name,
        kubeconfig.display()
    )
}

#[test]
fn what_was_stored_comes_back_from_the_cluster_and_from_any_saved_form() {
    for flags in ["-m image -z", "-m image"] {
        let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
        configmap.extract(&sandbox, flags).run().succeeds();
        let mut sources = vec![in_cluster(&configmap), "saved.json".to_owned()];
        sandbox.write("saved.json", saved(&configmap, "json"));
        for (form, bytes) in saved_forms(&saved(&configmap, "yaml")) {
            sources.push(format!("{}.yaml", form.replace(' ', "-")));
            sandbox.write(sources.last().unwrap(), bytes);
        }
        let stored_again = |directory| {
            sandbox.run(&format!("cpb extract --dry-run -o json -m {directory}")).succeeds().json()
        };
        for source in sources {
            sandbox.run(&format!("cpb --from {source} out")).succeeds();
            assert_eq!(stored_again("out"), stored_again("image"), "{source}");
            sandbox.run(&format!("cpb check {source}")).succeeds();
        }
    }
}

#[test]
fn a_fitted_bundle_comes_back_with_the_same_objects() {
    let (sandbox, configmap) = (oversize_bundle(), ConfigMap::create());
    configmap.extract(&sandbox, "-m image -z").run().succeeds().logs("by re-encoding");
    sandbox.run(&format!("cpb --from {} out", in_cluster(&configmap))).succeeds();
    assert_eq!(objects(&sandbox.path("out")), objects(&sandbox.path("image")));
}

#[test]
fn check_judges_what_olm_got() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.remove("image/manifests/snapshot-operator.clusterserviceversion.yaml");
    configmap.extract(&sandbox, "-m image -z").run().succeeds();
    sandbox.run(&format!("cpb check {}", in_cluster(&configmap))).exits(1).prints("[no-csv]");
}

#[test]
fn a_configmap_without_a_bundle_says_why() {
    let (sandbox, configmap) = (Sandbox::with_bundle(), ConfigMap::create());
    sandbox.write("image/manifests/crds/a.yaml", "");
    configmap.extract(&sandbox, "-m image -z").run().exits(4);
    let source = in_cluster(&configmap);
    sandbox.run(&format!("cpb --from {source} out")).fails(4, &["is empty", "is a subdirectory"]);
    let absent = source.replace(&format!("/{} ", configmap.name), "/absent ");
    sandbox.run(&format!("cpb --from {absent} out")).fails(6, &["not found"]);
    sandbox.run("cpb --from configmap:../secrets out").fails(2, &["configmap:NAMESPACE/NAME"]);
    assert!(!sandbox.path("out").exists());
}

fn with_values(values: Value) -> String {
    let annotations =
        json!({format!("{PREFIX}package.v1"): "a", "olm.contentEncoding": "gzip+base64"});
    json!({
        "kind": "ConfigMap",
        "metadata": {"name": "n", "annotations": annotations},
        "binaryData": values,
    })
    .to_string()
}

#[test]
fn a_damaged_value_or_key_writes_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("zeros", vec![0; 33 << 20]);
    sandbox.write("a", "a");
    sandbox.tool("gzip zeros a");
    let gzip = files_in(&sandbox.path(""));
    let twice = |bytes: &[u8]| BASE64_STANDARD.encode(BASE64_STANDARD.encode(bytes));
    for (values, code, cause) in [
        (json!({"../a": twice(&gzip["a.gz"])}), 4, "it is not a file name"),
        (json!({"a": "not base64"}), 4, "it is not base64"),
        (json!({"a": twice(&gzip["a.gz"][..15])}), 4, "the key a of ConfigMap n"),
        (json!({"a": twice(&gzip["zeros.gz"])}), 5, "above the limit"),
    ] {
        sandbox.write("saved.json", with_values(values));
        sandbox.run("cpb --from saved.json out").fails(code, &[cause]);
        assert!(!sandbox.path("out").exists());
    }
}
