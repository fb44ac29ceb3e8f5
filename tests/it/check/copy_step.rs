//! What the Job's copy step refuses, and what an image needs for it.

use serde_json::{Value, json};
use tar::EntryType;

use super::{ACCOUNT, ANNOTATIONS, CSV, assert_mentions, check, check_with, edit};
use crate::support::handmade::{Handmade, Layer};
use crate::support::{PREFIX, Sandbox, noise};

#[test]
fn all_problems_are_listed_in_one_run() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(ANNOTATIONS, "annotations:\n");
    sandbox.link("image/manifests/a.yaml", "gone");
    sandbox.write("outside.yaml", ACCOUNT);
    sandbox.link("image/manifests/b.yaml", "../../outside.yaml");
    sandbox.mkfifo("image/manifests/c.yaml");
    sandbox.write("image/manifests/d/e.yaml", "");
    sandbox.link("image/manifests/f.yaml", "f.yaml");
    std::fs::File::create(sandbox.path("image/manifests/g.yaml"))
        .unwrap()
        .set_len(33 << 20)
        .unwrap();
    edit(&sandbox, CSV, "categories: Storage", "certified: false");
    let expected = [
        "error no-annotations",
        "error dangling-link",
        "error outside-bundle",
        "error not-a-file",
        "error subdirectory",
        "error unreadable",
        "error past-limit",
        "error wrong-type",
    ];
    assert!(check(&sandbox, &expected)["size"].is_null());
}

#[test]
fn a_missing_part_is_named_and_nothing_that_follows_from_it() {
    let sandbox = Sandbox::with_bundle();
    sandbox.remove("image/manifests");
    check(&sandbox, &["error no-manifests"]);
    sandbox.write("two.tar", Layer::bundle("a/").with_bundle("b/").tar());
    check_with(&sandbox, "two.tar", &["error several-bundles"]);
}

#[test]
fn an_image_is_to_have_a_label_and_no_workdir_and_an_index_is_to_have_amd64() {
    let sandbox = Sandbox::new();
    let (layout, layers) = (Handmade(&sandbox), [Layer::bundle("").tar()]);
    layout.list(&[layout.image("amd64", json!({}), &layers)]);
    check_with(&sandbox, "oci:layout", &["warning no-label"]);
    let image = |arch, mut process: Value| {
        process["Labels"] = json!({"operators.operatorframework.io.bundle.package.v1": "a"});
        layout.image(arch, process, &layers)
    };
    layout.list(&[image("amd64", json!({"WorkingDir": "/manifests"}))]);
    check_with(&sandbox, "oci:layout", &["error workdir"]);
    check_with(&sandbox, "oci:layout --unpacker cpb", &["warning workdir"]);
    layout.list(&[layout.index(&[image("arm64", json!({})), image("s390x", json!({}))])]);
    check_with(&sandbox, "oci:layout", &["error no-amd64"]);
    layout.list(&[layout.index(&[image("arm64", json!({})), image("amd64", json!({}))])]);
    check_with(&sandbox, "oci:layout", &[]);
}

fn labelled_image(sandbox: &Sandbox, arch: &str, layer: Layer) -> Value {
    let process = json!({"Labels": {format!("{PREFIX}package.v1"): "a"}});
    Handmade(sandbox).image(arch, process, &[layer.tar()])
}

#[test]
fn an_index_needs_no_amd64_for_an_operator_that_claims_other_cpus() {
    let sandbox = Sandbox::with_bundle();
    let labels = "  labels: {operatorframework.io/arch.arm64: supported}\n  annotations:\n";
    let csv = sandbox.read(CSV).replacen("  annotations:\n", labels, 1);
    let layer = Layer::bundle("").file(CSV.trim_start_matches("image/"), csv);
    let layout = Handmade(&sandbox);
    layout.list(&[layout.index(&[labelled_image(&sandbox, "arm64", layer)])]);
    check_with(&sandbox, "oci:layout", &["warning no-amd64"]);
}

#[test]
fn an_image_has_its_bundle_at_the_top_and_open_to_the_jobs_user() {
    let sandbox = Sandbox::new();
    let with = |kind, name, mode| Layer::bundle("").entry(kind, name, "", mode, &[]);
    let account = |mode| {
        Layer::bundle("").entry(
            EntryType::Regular,
            "manifests/a.yaml",
            "",
            mode,
            ACCOUNT.as_bytes(),
        )
    };
    for (layer, expected) in [
        (Layer::bundle("operator/"), &["error opm-refuses"][..]),
        (account(0o600), &["error private-file"]),
        (account(0o640), &[]),
        (with(EntryType::Directory, "metadata", 0o700), &["error private-file"]),
        (with(EntryType::Directory, "metadata", 0o711), &[]),
        (with(EntryType::Directory, "manifests", 0o711), &["error private-file"]),
    ] {
        Handmade(&sandbox).list(&[labelled_image(&sandbox, "amd64", layer)]);
        check_with(&sandbox, "oci:layout", expected);
    }
}

#[test]
fn keys_that_take_the_configmap_past_etcds_limit_are_refused_as_the_server_does() {
    let sandbox = Sandbox::with_bundle();
    let add = |numbers: std::ops::Range<u64>| {
        for number in numbers {
            let name = format!("image/manifests/{number:0240}.yaml");
            sandbox.write(&name, format!("{ACCOUNT}# {}\n", noise(number, 150)));
        }
    };
    let configmap = crate::support::cluster::ConfigMap::create();
    let store = || crate::support::Run::run(&mut configmap.extract(&sandbox, "-m image -z"));
    add(0..2700);
    check(&sandbox, &[]);
    store().succeeds();
    add(2700..3200);
    assert_mentions(&check(&sandbox, &["error too-large"])["findings"][0], &["3203 keys", "etcd"]);
    sandbox.run("cpb extract --dry-run -z -m image").fails(5, &["3203 keys", "etcd"]);
    store().fails(5, &["too large"]);
}
