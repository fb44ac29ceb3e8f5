//! `cpb check`.

mod admission;
mod catalog;
mod cluster;
mod copy_step;
mod differential;
mod file_based;
mod go_tools;
pub mod live;
mod memory;
mod objects;
mod operator;
mod outside;
mod packages;
mod references;
mod releases;
mod search;
mod serving;
mod v1;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::cluster::ConfigMap;
use crate::support::documents::{oversize_bundle, repetitive_crd};
use crate::support::{PREFIX, Run, Sandbox, corpus, noise, saved_forms};

const ANNOTATIONS: &str = "image/metadata/annotations.yaml";
const CSV: &str = "image/manifests/snapshot-operator.clusterserviceversion.yaml";
const CRD: &str = "image/manifests/storage.example.com_snapshotschedules.yaml";
const SERVICE: &str = "image/manifests/snapshot-operator-metrics_v1_service.yaml";
const ACCOUNT: &str = "kind: ServiceAccount\nmetadata: {name: a}\n";
const EXTRA: &str = "image/manifests/extra.yaml";

#[track_caller]
fn edit(sandbox: &Sandbox, file: &str, from: &str, to: &str) {
    assert!(sandbox.read(file).contains(from), "no {from:?} in {file}");
    sandbox.write(file, sandbox.read(file).replace(from, to));
}

/// A CRD of the kind Other, whose root has these properties.
fn crd(name: &str, properties: &str) -> String {
    let (plural, group) = name.split_once('.').unwrap();
    format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {name}}}
spec:
  group: {group}
  scope: Namespaced
  names: {{plural: {plural}, kind: Other}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {{type: object, properties: {{{properties}}}}}
"
    )
}

/// Expects exactly these findings, as "severity code", and the exit code that follows from them.
#[track_caller]
fn check(sandbox: &Sandbox, expected: &[&str]) -> Value {
    check_with(sandbox, "image", expected)
}

#[track_caller]
fn check_with(sandbox: &Sandbox, arguments: &str, expected: &[&str]) -> Value {
    let outcome = sandbox.run(&format!("cpb check {arguments} -o json"));
    let report = outcome.json();
    let label = |finding: &Value| {
        format!("{} {}", finding["severity"].as_str().unwrap(), finding["code"].as_str().unwrap())
    };
    assert_eq!(
        report["findings"].as_array().unwrap().iter().map(label).collect::<Vec<_>>(),
        expected,
        "{:#}",
        report["findings"]
    );
    assert_eq!(outcome.code, Some(expected.iter().any(|label| label.starts_with("error")).into()));
    report
}

#[track_caller]
fn assert_mentions(finding: &Value, expected: &[&str]) {
    let text =
        format!("{} {}", finding["message"].as_str().unwrap(), finding["fix"].as_str().unwrap());
    assert!(expected.iter().all(|part| text.contains(part)), "{text}");
}

#[test]
fn a_valid_bundle_gets_two_lines_and_its_sizes_on_request() {
    let sandbox = Sandbox::with_bundle();
    check(&sandbox, &[]);
    let shown = sandbox.run("cpb check --strict image").succeeds().prints("0 errors, 0 warnings");
    assert_eq!(shown.stdout.lines().count(), 2, "{}", shown.stdout);
    let shown = sandbox.run("cpb check -v image").succeeds();
    shown.prints("limit of 1048576").prints("[#...................]  headroom");
}

#[test]
fn each_fault_has_its_code_file_and_line() {
    type Damage = fn(&Sandbox);
    let cases: [(Damage, &str, &str, Option<usize>); 20] = [
        (|sandbox| sandbox.chmod(CRD, 0o600), "warning private-file", CRD, None),
        (
            |sandbox| edit(sandbox, CSV, "  version: 1.2.0", " version: 1.2.0"),
            "error invalid-yaml",
            CSV,
            Some(24),
        ),
        (
            |sandbox| _ = sandbox.write(EXTRA, "kind: A\nurl: \"a\\/b\"\n"),
            "error invalid-yaml",
            EXTRA,
            Some(2),
        ),
        (
            |sandbox| _ = sandbox.write(EXTRA, "kind: A\n# \x1b[0m\n"),
            "error invalid-yaml",
            EXTRA,
            Some(2),
        ),
        (
            |sandbox| _ = sandbox.write(EXTRA, "--- {kind: A}\n"),
            "error invalid-yaml",
            EXTRA,
            Some(1),
        ),
        (
            |sandbox| edit(sandbox, CRD, "---", "# Licence\n---"),
            "error empty-first-document",
            CRD,
            Some(1),
        ),
        (|sandbox| sandbox.remove(CSV), "error no-csv", "image/manifests", None),
        (|sandbox| sandbox.remove(CRD), "error missing-crd", CSV, Some(38)),
        (
            |sandbox| edit(sandbox, ANNOTATIONS, "snapshot-operator", ""),
            "error no-package",
            ANNOTATIONS,
            Some(5),
        ),
        (
            |sandbox| edit(sandbox, ANNOTATIONS, "stable,fast", "' ,'"),
            "warning no-channel",
            ANNOTATIONS,
            Some(6),
        ),
        (
            |sandbox| edit(sandbox, ANNOTATIONS, "stable,fast", "a: b"),
            "error invalid-annotations",
            ANNOTATIONS,
            Some(6),
        ),
        (
            |sandbox| _ = sandbox.write("image/manifests/crds/a", ""),
            "error subdirectory",
            "image/manifests/crds",
            None,
        ),
        (|sandbox| sandbox.remove("image/metadata"), "error no-bundle", "image", None),
        (
            |sandbox| _ = sandbox.write(EXTRA, format!("{ACCOUNT}---\n# none\n---\nkind: [")),
            "warning several-documents",
            EXTRA,
            Some(6),
        ),
        (
            |sandbox| {
                _ = sandbox.write(
                    EXTRA,
                    "{\"kind\": \"Secret\", \"metadata\": {\"name\": \"a\"}, \
                    \"type\": \"\\/\"}\n{}",
                )
            },
            "warning several-documents",
            EXTRA,
            Some(2),
        ),
        (|sandbox| _ = sandbox.write(EXTRA, "replicas: 1\n"), "warning skipped-value", EXTRA, None),
        (|sandbox| _ = sandbox.write(EXTRA, sandbox.read(CSV)), "warning second-csv", EXTRA, None),
        (
            |sandbox| _ = sandbox.write("image/manifests/a.bak", "[ no yaml"),
            "warning stray-file",
            "image/manifests/a.bak",
            None,
        ),
        (
            |sandbox| _ = sandbox.write("image/manifests/a:b.yaml", ACCOUNT),
            "warning renamed-key",
            "image/manifests/a:b.yaml",
            None,
        ),
        (
            |sandbox| _ = sandbox.write("image/manifests/annotations.yaml", "kind: A"),
            "error not-stored",
            "image/manifests/annotations.yaml",
            None,
        ),
    ];
    for (damage, label, file, line) in cases {
        let sandbox = Sandbox::with_bundle();
        damage(&sandbox);
        let finding = &check(&sandbox, &[label])["findings"][0];
        assert_eq!((&finding["file"], &finding["line"]), (&json!(file), &json!(line)), "{label}");
    }
}

#[test]
fn a_manifest_as_people_save_it_passes_or_names_the_cause() {
    let sandbox = Sandbox::with_bundle();
    for (form, bytes) in saved_forms(&sandbox.read(CSV)) {
        sandbox.write(CSV, bytes);
        match form {
            // The big-endian form survives being split into lines, so Kubernetes reads it.
            "UTF-16LE" => check(&sandbox, &["error utf-16"]),
            "comment" => check(&sandbox, &["error empty-first-document"]),
            _ => check(&sandbox, &[]),
        };
    }
}

#[test]
fn a_default_channel_outside_the_channels_unpacks_and_warns() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, ANNOTATIONS, "stable,fast", "beta");
    let report = check(&sandbox, &["warning default-channel-elsewhere"]);
    assert_mentions(
        &report["findings"][0],
        &["\"stable\"", "(beta)", "another bundle", "FOREIGN KEY"],
    );
    sandbox.run("cpb check --strict image").fails(1, &["1 warning", "default-channel-elsewhere"]);

    let configmap = ConfigMap::create();
    configmap.extract(&sandbox, "-m image -z").run().succeeds();
    assert_eq!(
        configmap.get()["metadata"]["annotations"][format!("{PREFIX}channel.default.v1")],
        "stable"
    );
}

#[test]
fn an_own_namespace_operator_gets_a_note_on_its_operator_group() {
    let sandbox = Sandbox::with_bundle();
    for mode in ["AllNamespaces", "SingleNamespace"] {
        edit(
            &sandbox,
            CSV,
            &format!("{mode}, supported: true"),
            &format!("{mode}, supported: false"),
        );
    }
    let report = check(&sandbox, &["note no-all-namespaces"]);
    assert_mentions(
        &report["findings"][0],
        &["OperatorGroup has targetNamespaces with its own namespace alone"],
    );
    sandbox.run("cpb check --strict image").succeeds();
}

#[test]
fn a_bundle_above_one_mebibyte_is_judged_for_each_kind_of_olm() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(EXTRA, format!("{ACCOUNT}lines:\n{}", "- some words\n".repeat(92_000)));
    let report = check(&sandbox, &["note needs-gzip"]);
    assert_mentions(&report["findings"][0], &["OpenShift before 4.9", "1048576"]);
    edit(
        &sandbox,
        ANNOTATIONS,
        "annotations:\n",
        "annotations:\n  com.redhat.openshift.versions: v4.8\n",
    );
    edit(&sandbox, CSV, "minKubeVersion: 1.25.0", "minKubeVersion: 1.19.0");
    check(&sandbox, &["warning needs-gzip"]);
    check_with(&sandbox, "image --openshift-version 4.8", &["error needs-gzip"]);
    edit(&sandbox, ANNOTATIONS, "v4.8", "v4.9");
    check(&sandbox, &[]);

    let sandbox = oversize_bundle();
    let report = check(&sandbox, &["error too-large-for-stock-olm", "note needs-gzip"]);
    assert_mentions(&report["findings"][0], &["cpb fit"]);
    assert_eq!(report["unpacker"], "stock");
    let for_cpb = "image --ignore needs-gzip --unpacker cpb";
    let report = check_with(&sandbox, for_cpb, &["warning too-large-for-stock-olm"]);
    assert_eq!(report["unpacker"], "cpb");
    let denied = format!("{for_cpb} --deny too-large-for-stock-olm");
    check_with(&sandbox, &denied, &["error too-large-for-stock-olm"]);
    // Among several, sizes are measured only as far as the verdict needs.
    sandbox.add_bundle("small");
    edit(&sandbox, "small/metadata/annotations.yaml", "snapshot-operator", "other");
    check_with(
        &sandbox,
        "image small --ignore replaces-unknown",
        &["error too-large-for-stock-olm", "note needs-gzip"],
    );
    sandbox.run("cpb fit --all image fitted").succeeds();
    sandbox.run("cpb check --strict fitted").succeeds();

    sandbox.write(EXTRA, repetitive_crd("huges", 400, 30));
    check(
        &sandbox,
        &["error object-too-large", "error too-large-for-stock-olm", "note needs-gzip"],
    );
    sandbox.write(EXTRA, format!("{ACCOUNT}data: x{}\n", noise(1, 1_100_000)));
    check(&sandbox, &["error too-large"]);
}

#[test]
fn near_the_limit_it_warns_and_lists_the_icon() {
    let sandbox = Sandbox::with_bundle();
    edit(
        &sandbox,
        CSV,
        "  maturity:",
        &format!("  icon: [{{base64data: x{}}}]\n  maturity:", noise(1, 950_000)),
    );
    let size = &check(&sandbox, &["warning near-limit"])["size"];
    assert!(
        (950_000..size["stock_bytes"].as_u64().unwrap())
            .contains(&size["icon_bytes"].as_u64().unwrap())
    );
    check_with(&sandbox, "image ./missing", &["error cannot-open", "warning near-limit"]);
    sandbox.run("cpb check image").succeeds().prints("(the icon").prints("[###################.]");
}

#[test]
fn no_value_of_a_secret_is_printed() {
    let sandbox = Sandbox::with_bundle();
    for (fields, key) in [
        ("stringData: {pin: 86753091}", "stringData[pin]"),
        ("stringData: {pin: [86753091]}", "stringData[pin]"),
        ("stringData: pin=86753091", "stringData"),
        ("StringData: {pin: 8675309.1}", "StringData[pin]"),
        ("data: {pin: '86753091!'}", "data[pin]"),
        ("data: 86753091", "data"),
    ] {
        let secret = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\n{fields}\n");
        sandbox.write(EXTRA, secret);
        for format in ["text", "json", "github", "sarif"] {
            let checked = sandbox.run(&format!("cpb check image -o {format}")).exits(1).prints(key);
            assert!(!format!("{checked:?}").contains("8675309"), "{checked:?}");
        }
    }
}

#[test]
fn github_gets_annotations_that_a_file_name_cannot_break_out_of() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/manifests/a,%\n::b.yaml", "kind: A\n b: c\n");
    let shown = sandbox.run("cpb check image -o github").fails(1, &["invalid-yaml"]);
    let shown = shown
        .prints(r"::error file=image/manifests/a%2C%25\n%3A%3Ab.yaml,line=2,title=invalid-yaml::");
    assert_eq!(shown.stdout.lines().filter(|line| line.trim_start().starts_with("::")).count(), 2);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = Sandbox::with_bundle();
    sandbox.remove(CSV);
    let on_terminal = |no_color| {
        let line = format!("{} check image", crate::support::binary().display());
        let mut script = Command::new("script");
        script.args(["-qc", &line, "/dev/null"]).current_dir(sandbox.path(""));
        script.env("TERM", "xterm").env("NO_COLOR", no_color).run().prints("error[no-csv]").stdout
    };
    assert!(on_terminal("").contains("\x1b[1;31m"));
    assert!(
        !on_terminal("1").contains('\x1b')
            && !sandbox.run("cpb check image").stdout.contains('\x1b')
    );
}

#[test]
fn a_tar_is_checked_and_fitted_and_only_a_source_that_cannot_be_opened_is_no_finding() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(EXTRA, "replicas: 1\n");
    Command::new("tar")
        .args(["czf", "b.tar.gz", "-C", "image", "."])
        .current_dir(sandbox.path(""))
        .run()
        .succeeds();
    assert_eq!(
        sandbox.run("cpb check b.tar.gz -o json").succeeds().json()["findings"][0]["file"],
        "manifests/extra.yaml"
    );
    sandbox.run("cpb fit b.tar.gz out").succeeds();
    assert_eq!(
        crate::support::files_in(&sandbox.path("out")),
        crate::support::files_in(&sandbox.path("image"))
    );
    assert_eq!(sandbox.run("cpb check ./missing -o json").fails(4, &["missing"]).stdout, "");
}

#[test]
fn an_image_whose_bundle_the_job_could_not_see_or_read_is_reported() {
    let sandbox = Sandbox::new();
    sandbox.add_bundle("root/bundle");
    sandbox.chmod("root/bundle/metadata/annotations.yaml", 0o600);
    for line in [
        "tar cf layer.tar -C root bundle",
        "umoci init --layout layout",
        "umoci new --image layout:1",
        "umoci raw add-layer --image layout:1 layer.tar",
    ] {
        sandbox.tool(line).succeeds();
    }
    sandbox.run("cpb check oci:layout:1").fails(1, &["hidden-by-volume"]).prints("has mode 0600");
    sandbox.run("cpb check layer.tar").succeeds().prints("private-file");
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn corpus_bundles_unpack_and_their_size_is_estimated_within_two_percent() {
    let sandbox = Sandbox::new();
    for (name, record) in crate::corpus::recorded("stored") {
        // Some were written for opm's tests, with old CRDs, no install mode and a package name
        // that opm now refuses. metallb has a placeholder caBundle.
        let after_unpacking = "removed-api,no-install-mode,opm-refuses,crd-not-established";
        let mut check = sandbox.command(&format!("cpb check --ignore {after_unpacking} -o json"));
        let checked = check.arg(corpus().join(&name)).run().succeeds();
        let estimate = checked.json()["size"]["stock_bytes"].as_f64().unwrap();
        assert!((estimate / record["stored_bytes"].as_f64().unwrap() - 1.0).abs() < 0.02, "{name}");
    }
}
