//! Which bundles an argument stands for.

use std::process::Command;

use serde_json::{Value, json};

use super::{CRD, CSV, assert_mentions, check_with, edit};
use crate::support::{Outcome, Run, Sandbox, binary};

/// `tree/sound`, and a bundle of another package at `path` that has no CRD.
fn with_broken_bundle(path: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for bundle in ["tree/sound", path] {
        sandbox.add_bundle(bundle);
        let csv = CSV.replacen("image", bundle, 1);
        edit(&sandbox, &csv, "  replaces: snapshot-operator.v1.1.0\n", "");
    }
    sandbox.remove(&CRD.replacen("image", path, 1));
    edit(&sandbox, &format!("{path}/metadata/annotations.yaml"), "snapshot-operator", "broken");
    sandbox
}

fn names(report: &Value) -> Value {
    report["bundles"].as_array().unwrap().iter().map(|verdict| verdict["bundle"].clone()).collect()
}

/// With no CAP_DAC_OVERRIDE, even where the tests run as root, and with no network.
fn unprivileged(sandbox: &Sandbox, arguments: &str) -> Outcome {
    // Written here, it could still be open in another test's child, and so too busy to run.
    Command::new("cp").arg("-u").arg(binary()).arg(sandbox.path("cpb")).run().succeeds();
    let mut unshare = Command::new("unshare");
    unshare.args(["--user", "--net", "./cpb"]).args(arguments.split_whitespace());
    unshare.current_dir(sandbox.path("")).run()
}

#[test]
fn a_bundle_behind_links_is_checked_once() {
    let sandbox = with_broken_bundle("elsewhere/package/1.0.0");
    sandbox.link("tree/package", "../elsewhere/package");
    sandbox.link("tree/same", "../elsewhere");
    sandbox.link("tree/latest", "sound");
    sandbox.link("elsewhere/package/loop", ".");
    let report = check_with(&sandbox, "tree", &["error missing-crd"]);
    assert_eq!(names(&report), json!(["tree/package/1.0.0", "tree/sound"]));
}

#[test]
fn a_bundle_that_from_wrote_is_checked() {
    let sandbox = with_broken_bundle("source");
    sandbox.run("cpb --from source tree/copy").succeeds();
    let report = check_with(&sandbox, "tree", &["error missing-crd"]);
    assert_eq!(names(&report), json!(["tree/copy", "tree/sound"]));
}

#[test]
fn an_unreadable_folder_is_an_error() {
    let sandbox = with_broken_bundle("tree/closed/broken");
    for mode in [0o000, 0o100, 0o400] {
        sandbox.chmod("tree/closed", mode);
        let checked = unprivileged(&sandbox, "check tree").fails(1, &["unreadable"]);
        checked.prints("cannot read tree/closed").prints("1 failed and 1 passed");
        let audited = unprivileged(&sandbox, "audit tree --registry-timeout 0.1");
        audited.fails(1, &["not-examined"]).prints("cannot read tree/closed");
    }
    sandbox.chmod("tree/closed", 0o000);
    sandbox.link("links/broken", "../tree/closed/broken");
    unprivileged(&sandbox, "check links").fails(1, &["unreadable"]).prints("links/broken");
    sandbox.chmod("tree/closed", 0o755);
}

#[test]
fn what_is_left_out_is_named() {
    type Arrange = fn(&Sandbox);
    let cases: [(&str, Arrange, &str); 5] = [
        ("tree/.old/broken", |_| {}, "tree/.old/broken was left out: it is hidden"),
        (
            "source",
            |sandbox| _ = sandbox.run("cpb --from source tree/sound/copy"),
            "inside another bundle",
        ),
        ("tree/broken", |sandbox| sandbox.remove("tree/broken/metadata"), "but no metadata/"),
        (
            "source",
            |sandbox| sandbox.link("tree/1.0.0", "../gone"),
            "tree/1.0.0 was left out: it is a dangling link",
        ),
        ("source", |sandbox| sandbox.link("tree/up", ".."), "a parent of the folder"),
    ];
    for (path, arrange, message) in cases {
        let sandbox = with_broken_bundle(path);
        arrange(&sandbox);
        let report = check_with(&sandbox, "tree", &["note left-out"]);
        assert_mentions(&report["findings"][0], &[message]);
        assert_eq!(names(&report), json!(["tree/sound"]));
    }
    let sandbox = with_broken_bundle("tree/.old");
    check_with(&sandbox, "tree tree/.old", &["error missing-crd"]);
}

#[test]
fn only_a_file_of_the_bundle_selects_it() {
    let sandbox = Sandbox::with_bundle();
    let cut = "apiVersion: v1\nbinaryData:\n  a.yaml: SDRzSUFB";
    for (name, content, message) in [
        ("image.tar", "", "cut short"),
        ("download", "", "cut short"),
        ("image.zip", "PK\x03\x04 and the rest", "zip"),
        ("saved.yaml", cut, "nor a whole stored ConfigMap"),
        ("tests/saved.yaml", cut, "nor a whole stored ConfigMap"),
        ("manifests/../saved.yaml", cut, "nor a whole stored ConfigMap"),
        ("metadata/image.tar", "", "cut short"),
    ] {
        sandbox.write(&format!("image/{name}"), content);
        sandbox.run(&format!("cpb check image/{name}")).fails(4, &[name, message]);
        sandbox.command_in("image", &format!("cpb check ./{name}")).run().fails(4, &[message]);
    }
    sandbox.write("image/tests/scorecard/config.yaml", "");
    for file in [CSV, "image/metadata/annotations.yaml", "image/tests/scorecard/config.yaml"] {
        assert_eq!(names(&check_with(&sandbox, file, &[])), json!(["image"]));
    }
    sandbox.command_in("image/metadata", "cpb check annotations.yaml").run().succeeds();
}

#[test]
fn a_name_with_no_tag_digest_or_host_is_a_path() {
    let sandbox = Sandbox::new();
    for name in ["bundle", "nosuch.yaml", "team/bundle", "v1.2.0/bundle", "my.operator/a.yaml"] {
        for command in ["check", "audit", "--from", "fit --in-place"] {
            let message = [&*format!("cannot read {name}: No such file"), "check the path"];
            unprivileged(&sandbox, &format!("{command} {name}")).fails(4, &message);
        }
    }
    unprivileged(&sandbox, "audit busybox").fails(4, &["write docker://busybox"]);
    for name in ["bundle:v1", "registry.example/bundle", "localhost/bundle", "docker://bundle"] {
        unprivileged(&sandbox, &format!("check {name} --registry-timeout 0.1")).exits(6);
    }
}

#[test]
fn changed_files_that_belong_to_no_bundle_are_left_alone() {
    let sandbox = with_broken_bundle("broken");
    let others = "deploy/manifests/a.yaml deploy/metadata/b.yaml v1.2/manifests/c.yaml";
    for file in others.split(' ') {
        sandbox
            .write(file, "kind: ConfigMap\ndata: {a: '{\"kind\": \"ClusterServiceVersion\"}'}\n");
    }
    let changed = |files: &str| format!("--changed {others} {files}");
    sandbox.run(&format!("cpb check {}", changed(""))).succeeds().prints("None of these files");
    sandbox.run("cpb check deploy/manifests/a.yaml").fails(4, &["neither a bundle"]);

    let report = check_with(&sandbox, &changed("tree/sound/metadata/annotations.yaml"), &[]);
    assert_eq!(names(&report), json!(["tree/sound"]));
    let deleted = CRD.replacen("image", "broken", 1);
    check_with(&sandbox, &changed(&deleted), &["error missing-crd"]);
    check_with(&sandbox, &changed("broken deploy"), &["error missing-crd"]);
    for closed in [&["broken"][..], &["broken/manifests", "broken/metadata"]] {
        for folder in closed {
            sandbox.chmod(folder, 0o000);
        }
        unprivileged(&sandbox, &format!("check --changed {deleted}")).fails(1, &["unreadable"]);
        for folder in closed {
            sandbox.chmod(folder, 0o755);
        }
    }
    let flat = "flat/1.0.0/a.clusterserviceversion.yaml";
    sandbox.write(flat, "");
    check_with(&sandbox, &changed(flat), &["error no-bundle"]);
    sandbox.remove("broken/metadata");
    check_with(&sandbox, &changed(&deleted), &["error no-bundle", "error missing-crd"]);
}
