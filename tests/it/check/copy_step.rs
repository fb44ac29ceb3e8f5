//! What the Job's copy step refuses, and what only the Go tools do.

use serde_json::{Value, json};

use super::{ACCOUNT, ANNOTATIONS, CSV, EXTRA, assert_says, check, check_with, edit};
use crate::support::handmade::{Handmade, Layer};
use crate::support::{Sandbox, noise};

#[test]
fn all_flaws_are_listed_in_one_run() {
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
fn what_only_the_go_tools_refuse_is_a_warning() {
    type Damage = fn(&Sandbox);
    let cases: [(Damage, &str); 6] = [
        (
            |s| edit(s, ANNOTATIONS, "annotations:\n", "annotations:\n  a: b\n  a: b\n"),
            "stock-annotation",
        ),
        (
            |s| edit(s, ANNOTATIONS, "annotations:\n", "annotations:\n  a: [b]\n"),
            "stock-annotation",
        ),
        (|s| _ = s.mkdir("image/manifests/crds"), "empty-subdirectory"),
        (|s| s.link(EXTRA, "../account.yaml"), "link-leaves-manifests"),
        (|s| s.link(EXTRA, s.path(super::SERVICE)), "link-leaves-manifests"),
        (|s| _ = s.write("image/tests/annotations.yaml", "a: b"), "second-annotations"),
    ];
    for (damage, code) in cases {
        let sandbox = Sandbox::with_bundle();
        sandbox.write("image/account.yaml", ACCOUNT);
        sandbox.link("image/manifests/beside.yaml", "snapshot-operator-metrics_v1_service.yaml");
        damage(&sandbox);
        check(&sandbox, &[&format!("warning {code}")]);
    }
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
    check_with(&sandbox, "oci:layout", &["warning workdir"]);
    layout.list(&[layout.index(&[image("arm64", json!({})), image("s390x", json!({}))])]);
    check_with(&sandbox, "oci:layout", &["warning no-amd64"]);
    layout.list(&[layout.index(&[image("arm64", json!({})), image("amd64", json!({}))])]);
    check_with(&sandbox, "oci:layout", &[]);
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
    assert_says(&check(&sandbox, &["error too-large"])["findings"][0], &["3203 keys", "etcd"]);
    sandbox.run("cpb extract --dry-run -z -m image").fails(5, &["3203 keys", "etcd"]);
    store().fails(5, &["too large"]);
}
