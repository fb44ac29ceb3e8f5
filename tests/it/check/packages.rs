//! Several bundles in one run: a package's folder, a catalog's tree, and a hook's files.

use std::process::Command;

use serde_json::json;

use super::{ANNOTATIONS, CRD, CSV, SERVICE, assert_mentions, check_with, edit};
use crate::support::{Run, Sandbox, binary};

const PACKAGE: &str = "operators/snapshot";

fn file(version: &str, in_image: &str) -> String {
    in_image.replacen("image", &format!("{PACKAGE}/{version}"), 1)
}

/// 1.1.0, and 1.2.0 which replaces it.
fn package() -> Sandbox {
    let sandbox = Sandbox::new();
    for version in ["1.1.0", "1.2.0"] {
        sandbox.add_bundle(&file(version, "image"));
    }
    edit(&sandbox, &file("1.1.0", CSV), "  replaces: snapshot-operator.v1.1.0\n", "");
    edit(&sandbox, &file("1.1.0", CSV), "1.2.0", "1.1.0");
    sandbox.write(&format!("{PACKAGE}/ci.yaml"), "reviewers: []\n");
    sandbox
}

#[test]
fn a_tree_a_folder_and_files_stand_for_their_bundles() {
    let sandbox = package();
    let files = [file("1.1.0", CSV), file("1.1.0", ANNOTATIONS), file("1.2.0", CRD)].join(" ");
    for arguments in ["operators", PACKAGE, &files] {
        let report = check_with(&sandbox, arguments, &[]);
        let names: Vec<_> =
            report["bundles"].as_array().unwrap().iter().map(|bundle| &bundle["bundle"]).collect();
        assert_eq!(json!(names), json!([file("1.1.0", "image"), file("1.2.0", "image")]));
    }
    assert!(check_with(&sandbox, &file("1.2.0", CSV), &[])["size"].is_object());
}

#[test]
fn one_bad_bundle_does_not_stop_the_rest() {
    let sandbox = package();
    sandbox.mkdir("operators/broken/0.1.0/manifests");
    for version in ["1.1.0", "1.2.0"] {
        edit(&sandbox, &file(version, SERVICE), "8443", "'8443'");
    }
    sandbox.add_bundle("operators/sound/1.0.0");
    edit(&sandbox, "operators/sound/1.0.0/metadata/annotations.yaml", "snapshot-operator", "sound");
    let arguments = "./missing operators --ignore replaces-unknown";
    let labels = [
        "error cannot-open",
        "error no-bundle",
        "error no-manifests",
        "error wrong-type",
        "error wrong-type",
    ];
    let report = check_with(&sandbox, arguments, &labels);
    // The same content is judged once, and reported for each bundle that has it.
    let last = &report["findings"][4];
    assert_eq!(
        json!([last["bundle"], last["file"]]),
        json!([file("1.2.0", "image"), file("1.2.0", SERVICE)])
    );
    let shown = sandbox.run(&format!("cpb check {arguments}")).fails(1, &["5 errors"]);
    let shown = shown
        .prints("fails   snapshot-operator 1.1.0, 1.2.0: wrong-type\n")
        .prints("  in:  ./missing\n");
    assert!(!shown.prints("Of 5 bundles, 4 failed and 1 passed").stdout.contains("sound"));
}

#[test]
fn the_default_channel_is_judged_against_the_siblings() {
    let sandbox = package();
    edit(&sandbox, &file("1.2.0", ANNOTATIONS), "stable,fast", "fast");
    check_with(&sandbox, PACKAGE, &[]);
    check_with(&sandbox, &file("1.2.0", "image"), &["warning default-channel-elsewhere"]);
    edit(&sandbox, &file("1.1.0", ANNOTATIONS), "stable,fast", "fast");
    let report = check_with(&sandbox, PACKAGE, &["warning default-channel-elsewhere"; 2]);
    assert_mentions(&report["findings"][0], &["no other bundle"]);
}

#[test]
fn replaces_and_skips_are_resolved_where_the_whole_package_is_in_view() {
    let sandbox = package();
    let links = "replaces: snapshot-operator.v1.1.9\n  skips: [snapshot-operator.v1.1.0, gone]";
    edit(&sandbox, &file("1.2.0", CSV), "replaces: snapshot-operator.v1.1.0", links);
    let report = check_with(&sandbox, PACKAGE, &["warning replaces-unknown", "note skips-unknown"]);
    assert_mentions(&report["findings"][1], &["have: gone "]);
    sandbox.add_bundle(&file("1.1.9", "image"));
    check_with(&sandbox, &format!("{PACKAGE}/1.1.0 {PACKAGE}/1.2.0"), &[]);
}

#[test]
fn an_upgrade_that_cannot_work_is_named_however_it_is_declared() {
    let replaces = "  replaces: snapshot-operator.v1.1.0\n";
    for (from, to) in [
        (replaces, replaces),
        (replaces, "  skips: [snapshot-operator.v1.1.0]\n"),
        ("    categories: Storage\n", "    olm.skipRange: '>=1.0.0 <1.2.0'\n"),
        (replaces, ""),
    ] {
        let sandbox = package();
        edit(&sandbox, &file("1.2.0", CSV), from, to);
        sandbox.write(
            &file("1.2.0", CSV),
            sandbox
                .read(&file("1.2.0", CSV))
                .replace(replaces, if to == replaces { to } else { "" }),
        );
        edit(&sandbox, &file("1.2.0", CSV), "app.kubernetes.io/name", "app");
        edit(&sandbox, &file("1.1.0", CSV), "version: v1\n", "version: v1beta1\n");
        edit(&sandbox, &file("1.1.0", CRD), "name: v1\n", "name: v1beta1\n");
        let labels = match to {
            "" => ["warning upgrade-changes-selector", "warning upgrade-drops-version"],
            _ => ["error upgrade-changes-selector", "error upgrade-drops-version"],
        };
        let findings = &check_with(&sandbox, PACKAGE, &labels)["findings"];
        assert_mentions(
            &findings[0],
            &["from snapshot-operator.v1.1.0", "to app=snapshot-operator"],
        );
        assert_mentions(&findings[1], &["as v1beta1"]);
        assert_eq!(findings[1]["file"], file("1.2.0", CRD));
    }
    let sandbox = package();
    edit(&sandbox, &file("1.2.0", ANNOTATIONS), "stable,fast", "beta");
    let report = check_with(&sandbox, PACKAGE, &["warning upgrade-unreachable"]);
    assert_mentions(&report["findings"][0], &["(fast, stable)", "(beta)"]);
}

/// Each version replaces the one before it, unless `edges` has other text for it.
fn chain(versions: &[&str], edges: &[(&str, &str)]) -> Sandbox {
    let (sandbox, mut edge) = (Sandbox::new(), String::new());
    for version in versions {
        let (csv, own) = (file(version, CSV), edges.iter().find(|(own, _)| own == version));
        sandbox.add_bundle(&file(version, "image"));
        edit(&sandbox, &csv, "1.2.0", version);
        let line = format!("{}\n", own.map_or(&*edge, |(_, text)| text));
        let text = sandbox.read(&csv);
        let (before, after) = text.split_once("  replaces: ").unwrap();
        sandbox.write(&csv, [before, &line, after.split_once('\n').unwrap().1].concat());
        edge = format!("  replaces: snapshot-operator.v{version}");
    }
    sandbox
}

#[test]
fn a_missing_edge_strands_as_surely_as_the_pipeline_needs_it() {
    let sandbox = chain(&["1.0.0", "1.1.0", "1.2.0"], &[("1.2.0", "")]);
    for (settings, labels) in [
        ("reviewers: []", &["warning stranded"; 2][..]),
        ("updateGraph: replaces-mode", &["error stranded"; 2]),
        ("updateGraph: semver-mode", &[]),
        ("updateGraph: replaces-mode\nfbc: {enabled: true}", &[]),
    ] {
        sandbox.write(&format!("{PACKAGE}/ci.yaml"), settings);
        check_with(&sandbox, PACKAGE, labels);
    }
}

#[test]
fn a_copy_does_not_hide_the_graph_and_what_does_is_named() {
    let sandbox = chain(&["1.0.0", "1.1.0"], &[("1.1.0", "")]);
    let settings = format!("{PACKAGE}/ci.yaml");
    sandbox.write(&settings, "updateGraph: replaces-mode");
    sandbox.link(&format!("{PACKAGE}/newest"), "1.1.0");
    sandbox.tool(&format!("cp -R {PACKAGE}/1.1.0 {PACKAGE}/latest"));
    check_with(&sandbox, PACKAGE, &["error stranded"; 2]);
    let run = |source: &str| sandbox.run(&format!("cpb check {source}")).succeeds();
    run(&file("1.1.0", CSV)).prints("Not judged: the upgrades from other versions");
    edit(&sandbox, &file("latest", ANNOTATIONS), "stable,fast", "stable");
    run(PACKAGE).prints("Not judged: the graph of a package with two bundles of one name");
    sandbox.write(&settings, "fbc: {enabled: true}");
    run(PACKAGE).prints("Not judged: the graph of a package whose ci.yaml");
}

#[test]
fn a_replaces_chain_may_lead_through_another_channel() {
    let sandbox = chain(&["1.0.0", "1.1.0", "1.2.0"], &[]);
    edit(&sandbox, &file("1.1.0", ANNOTATIONS), "stable,fast", "fast");
    check_with(&sandbox, PACKAGE, &[]);
}

#[test]
fn an_old_edge_is_a_warning_unless_its_bundle_is_named() {
    let sandbox = chain(&["1.0.0", "1.1.0", "1.2.0"], &[]);
    edit(&sandbox, &file("1.0.0", CSV), "app.kubernetes.io/name", "app");
    check_with(&sandbox, PACKAGE, &["warning upgrade-changes-selector"]);
    let named = format!("{PACKAGE} {}", file("1.1.0", CSV));
    check_with(&sandbox, &named, &["error upgrade-changes-selector"]);
}

#[test]
fn a_version_that_any_earlier_bundle_stored_has_to_stay() {
    let sandbox = chain(&["1.0.0", "1.1.0", "1.2.0"], &[]);
    edit(&sandbox, &file("1.0.0", CSV), "version: v1\n", "version: v1beta1\n");
    edit(&sandbox, &file("1.0.0", CRD), "name: v1\n", "name: v1beta1\n");
    let (crd, list) = (sandbox.read(&file("1.1.0", CRD)), "  versions:\n");
    let old = crd.split_once(list).unwrap().1.replace("name: v1\n", "name: v1beta1\n");
    sandbox.write(&file("1.1.0", CRD), crd + &old.replace("storage: true", "storage: false"));
    let report = check_with(&sandbox, PACKAGE, &["error upgrade-drops-version"]);
    assert_mentions(&report["findings"][0], &["v1beta1", "snapshot-operator.v1.0.0"]);
}

#[test]
fn progress_is_for_terminals() {
    let sandbox = package();
    let mut script = Command::new("script");
    script.args(["-qc", &format!("{} check operators", binary().display()), "/dev/null"]);
    script
        .current_dir(sandbox.path(""))
        .env("TERM", "xterm")
        .run()
        .prints("Checking bundle 2 of 2");
    assert_eq!(sandbox.run("cpb check operators").succeeds().stderr, "");
}

#[test]
fn each_file_is_opened_once() {
    let sandbox = package();
    for (arguments, files) in [(file("1.1.0", "image"), 4), (PACKAGE.to_owned(), 9)] {
        let mut strace = Command::new("strace");
        strace.args(["-ze", "trace=/^open"]).arg(binary()).args(["check", &arguments]);
        let calls = strace.current_dir(sandbox.path("")).run().succeeds().stderr;
        assert_eq!(calls.matches(".yaml\"").count(), files, "{calls}");
    }
}

#[test]
fn a_finding_that_versions_share_is_printed_once() {
    let sandbox = Sandbox::new();
    for minor in [1, 2, 3, 4, 5, 10] {
        let version = format!("1.{minor}.0");
        sandbox.add_bundle(&file(&version, "image"));
        let csv = file(&version, CSV);
        edit(&sandbox, &csv, "  replaces: snapshot-operator.v1.1.0\n", "");
        edit(&sandbox, &csv, "1.2.0", &version);
        if minor != 5 {
            edit(
                &sandbox,
                &csv,
                "AllNamespaces, supported: true",
                "AllNamespaces, supported: false",
            );
        }
    }
    let label = "note[no-all-namespaces]";
    let shown = sandbox.run("cpb check operators").succeeds();
    assert_eq!(shown.stdout.matches(label).count(), 1);
    shown
        .prints("at:  operators/snapshot/1.10.0/")
        .prints("in:  5 versions: snapshot-operator 1.1.0 to 1.4.0, 1.10.0\n")
        .prints("OLM v1 would take 1 of them, and refuse 5 (v1-install-mode)")
        .prints("5 notes");
    assert_eq!(sandbox.run("cpb check -v operators").stdout.matches(label).count(), 5);
    let arguments = "operators --ignore upgrade-drops-install-mode";
    check_with(&sandbox, arguments, &["note no-all-namespaces"; 5]);
}
