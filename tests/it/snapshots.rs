//! Whole reports for the examples and the recorded dumps, so that a review shows what a change does
//! to the output.

use std::path::Path;

use crate::support::snapshot::{assert_report, assert_snapshot, transcript};
use crate::support::{Files, Sandbox, files_in};

const CSV: &str = "image/manifests/snapshot-operator.clusterserviceversion.yaml";
const CRD: &str = "image/manifests/storage.example.com_snapshotschedules.yaml";
const SERVICE: &str = "image/manifests/snapshot-operator-metrics_v1_service.yaml";
const ANNOTATIONS: &str = "image/metadata/annotations.yaml";

/// A name, and the text to replace in one file of the example bundle.
const EDITS: &[(&str, &str, &str, &str)] = &[
    ("unquoted-annotation", CSV, "categories: Storage", "certified: false"),
    ("loose-version", CSV, "version: 1.2.0", "version: v1.2"),
    ("newer-kubernetes", CSV, "minKubeVersion: 1.25.0", "minKubeVersion: 1.99.0"),
    ("no-install-mode", CSV, "supported: true", "supported: false"),
    (
        "other-selector",
        CSV,
        "matchLabels:\n                app.",
        "matchLabels:\n                x.",
    ),
    ("unowned-version", CSV, "        version: v1\n", "        version: v2\n"),
    ("removed-api", CRD, "apiextensions.k8s.io/v1", "apiextensions.k8s.io/v1beta1"),
    ("misnamed-crd", CRD, "plural: snapshotschedules", "plural: schedules"),
    ("unsupported-kind", SERVICE, "kind: Service", "kind: Endpoints"),
    ("invalid-yaml", SERVICE, "kind: Service", "kind: [Service"),
    ("no-package", ANNOTATIONS, "bundle.package.v1", "bundle.packet.v1"),
];

fn files_of(folder: &str) -> Files {
    files_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder))
}

#[test]
fn doctor_on_the_example_and_each_recorded_dump() {
    let mut dumps = files_of("tests/recorded");
    // The reports on an older OLM would only repeat the others.
    dumps.retain(|file, _| !file.starts_with("0.25/"));
    dumps.insert("example.json".to_owned(), files_of("examples")["stuck.json"].clone());
    let sandbox = Sandbox::new();
    for (file, dump) in dumps {
        sandbox.write("dump.json", dump);
        let name = format!("doctor.{}", file.trim_end_matches(".json").replace('/', "."));
        assert_report(&name, |flags| sandbox.run(&format!("cpb doctor --from dump.json {flags}")));
    }
}

#[test]
fn doctor_on_all_recorded_dumps_as_one_cluster() {
    let sandbox = Sandbox::new();
    for (file, dump) in files_of("tests/recorded") {
        // Each folder is of another cluster.
        if !file.contains('/') {
            sandbox.write(&format!("dumps/{file}"), dump);
        }
    }
    assert_snapshot("doctor.all", &transcript(&sandbox.run("cpb doctor --from dumps")));
}

#[test]
fn check_on_the_example_and_on_edits_of_it() {
    let check = |name: &str, sandbox: &Sandbox| {
        let name = format!("check.{name}");
        assert_report(&name, |flags| sandbox.run(&format!("cpb check image {flags}")));
    };
    check("example", &Sandbox::with_bundle());
    for (name, file, old, new) in EDITS {
        let sandbox = Sandbox::with_bundle();
        let text = sandbox.read(file);
        assert!(text.contains(old), "{name}");
        sandbox.write(file, text.replace(old, new));
        check(name, &sandbox);
    }
}

#[test]
fn check_for_github_and_in_sarif() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(CSV, sandbox.read(CSV).replace("categories: Storage", "certified: false"));
    for format in ["github", "sarif"] {
        let printed = transcript(&sandbox.run(&format!("cpb check image -o {format}")));
        let printed = printed.replace(env!("CARGO_PKG_VERSION"), "VERSION");
        assert_snapshot(&format!("check.as-{format}"), &printed);
    }
}

#[test]
fn help_of_each_command() {
    let sandbox = Sandbox::new();
    for command in ["audit", "check", "doctor", "extract", "fit", "upgrades"] {
        let printed = transcript(&sandbox.run(&format!("cpb {command} --help")));
        assert_snapshot(&format!("help.{command}"), &printed);
    }
}
