//! What keeps a bundle out of a catalog or from being resolved, and keys that are lost in silence.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use super::{ANNOTATIONS, CSV, assert_mentions, check, check_with, edit};
use crate::support::{Outcome, Run, Sandbox};

const REFUSED: &str = "error opm-refuses";
const UNRESOLVED: &str = "error invalid-dependency";
const DEPENDS: &str = "error v1-dependency";
const IGNORED: &str = "warning ignored-metadata";
const MISSPELT: &str = "warning misspelt-key";

const REPLACES: &str = "replaces: snapshot-operator.v1.1.0";

#[derive(Debug, Clone, Copy)]
enum Change {
    /// The one entry of `dependencies.yaml`.
    Dependency(&'static str),
    /// A file of `metadata/`, and its content.
    File(&'static str, &'static str),
    /// One of the ClusterServiceVersion's.
    Annotation(&'static str, &'static str),
    /// A further line of its spec.
    Spec(&'static str),
    RelatedImage(&'static str),
    Edit(&'static str, &'static str, &'static str),
}

use Change::{Annotation, Dependency, Edit, File, RelatedImage, Spec};

/// Each with its findings on classic OLM, and on OLM v1.
const CASES: &[(Change, &[&str], &[&str])] = &[
    (Dependency("{type: olm.package, value: {packageName: b, version: 1.x}}"), &[], &[DEPENDS]),
    (
        Dependency("{type: olm.package, value: {packageName: b, version: ^1.0.0}}"),
        &["error invalid-version"],
        &[DEPENDS],
    ),
    (
        Dependency("{type: olm.package, value: {packageName: snapshot-operator, version: 1.1.0}}"),
        &[UNRESOLVED],
        &[DEPENDS],
    ),
    (Dependency("{type: olm.gvk, value: {version: 1}}"), &[REFUSED], &[REFUSED, DEPENDS]),
    (Dependency("{type: olm.gvk, kind: B}"), &[REFUSED], &[REFUSED, DEPENDS]),
    (Dependency("{type: olm.constraint, value: {cell: {rule: a}}}"), &[UNRESOLVED], &[DEPENDS]),
    (Dependency("{type: olm.label, value: {label: b}}"), &[IGNORED], &[IGNORED]),
    (Dependency("{type: olm.packages, value: {}}"), &[MISSPELT], &[MISSPELT]),
    (Dependency("olm.gvk, {type: olm.constraint}"), &[IGNORED], &[IGNORED]),
    (File("dependencies.yaml", "dependency: [{type: olm.gvk}]"), &[MISSPELT], &[MISSPELT]),
    (File(".a", "Dependencies: [{Type: olm.constraint}]"), &[UNRESOLVED], &[DEPENDS]),
    (
        File("properties.yaml", "properties: [{type: olm.package.required, value: b}]"),
        &[REFUSED],
        &[REFUSED, DEPENDS],
    ),
    (
        File("properties.yaml", "properties: [{type: olm.package, value: {packageName: b}}]"),
        &[IGNORED],
        &[IGNORED],
    ),
    (File("properties.yaml", "properties: [{type: olm.deprecated}]"), &[UNRESOLVED], &[]),
    (File("properties.yaml", "properties: a"), &[IGNORED], &["error wrong-type"]),
    (
        Annotation("olm.properties", r#"[{"type": "olm.maxOpenShiftVersion", "value": 4.8}]"#),
        &[],
        &[],
    ),
    (Annotation("olm.properties", r#"[{"type": "olm.gvk.required"}]"#), &[UNRESOLVED], &[DEPENDS]),
    (
        Annotation("olm.properties", r#"[{"type": "olm.package", "value": {}}]"#),
        &[REFUSED],
        &[REFUSED],
    ),
    (
        Annotation("olm.properties", "[{type: olm.constraint}]"),
        &[IGNORED],
        &["error invalid-value"],
    ),
    (
        Annotation(
            "olm.properties",
            r#"[{"type": "olm.package", "value": {"packageName": "b", "version": "1.0.0"}}]"#,
        ),
        &[REFUSED],
        &[REFUSED],
    ),
    (Annotation("olm.skiprange", "<1.2.0"), &[MISSPELT], &[MISSPELT]),
    (
        Edit(
            CSV,
            "    owned:",
            "    required: [{name: snapshotschedules.storage.example.com, version: v1, \
             kind: SnapshotSchedule}]\n    owned:",
        ),
        &[],
        &[DEPENDS],
    ),
    (
        Spec("apiservicedefinitions: {required: [{group: b.io, version: v1, kind: B}]}"),
        &[],
        &[DEPENDS],
    ),
    (
        Spec("apiServiceDefinitions: {required: [{group: b.io, version: v1, kind: B}]}"),
        &[MISSPELT],
        &[MISSPELT],
    ),
    (RelatedImage("oci://b.io/a"), &[REFUSED], &[REFUSED]),
    (Spec("relatedImages: [{name: a, value: B}]"), &[], &[]),
    (RelatedImage("b.io/Snapshot"), &[REFUSED], &[REFUSED]),
    (RelatedImage("b.io/a@sha256:abc"), &[REFUSED], &[REFUSED]),
    (
        Edit(CSV, " image: registry.example/snapshot-operator:v1.2.0", " image: '[::1]/a'"),
        &[REFUSED],
        &[REFUSED],
    ),
    (RelatedImage("a_b.io/a"), &[], &[]),
    (RelatedImage("B.io:5000/a__b:V_1"), &[], &[]),
    (Spec("release: '2'"), &[REFUSED], &[REFUSED]),
    (Spec("skips: [snapshot-operator.v1.2.0]"), &[REFUSED], &[REFUSED]),
    (Edit(CSV, REPLACES, "replaces: snapshot-operator.v1.2.0"), &[REFUSED], &[REFUSED]),
    (Edit(CSV, "  version: 1.2.0", "  Version: 1.2.0"), &[REFUSED], &[REFUSED]),
    (Edit(ANNOTATIONS, "snapshot-operator", "snapshot.operator"), &[REFUSED], &[REFUSED]),
    (Edit(ANNOTATIONS, "channel.default", "channels.default"), &[MISSPELT], &[MISSPELT]),
    (Edit(CSV, "replaces:", "replace:"), &[MISSPELT], &[MISSPELT]),
    (Edit(CSV, "args:", "Args:"), &[], &[MISSPELT]),
    (Edit(CSV, "installModes:", "installmodes:"), &[], &["error missing-field"]),
];

fn changed(change: Change) -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    let write = |name, content: &str| sandbox.write(&format!("image/metadata/{name}"), content);
    let add = |anchor, line: &str| edit(&sandbox, CSV, anchor, &format!("{line}\n{anchor}"));
    match change {
        Dependency(entry) => _ = write("dependencies.yaml", &format!("dependencies: [{entry}]")),
        File(name, content) => _ = write(name, content),
        Annotation(key, value) => add("    categories:", &format!("    {key}: '{value}'")),
        Spec(line) => add("  maturity:", &format!("  {line}")),
        RelatedImage(name) => {
            add("  maturity:", &format!("  relatedImages: [{{image: '{name}'}}]"))
        }
        Edit(file, from, to) => edit(&sandbox, file, from, to),
    }
    sandbox
}

#[test]
fn each_change_has_its_findings_on_each_olm() {
    for &(change, on_classic, on_v1) in CASES {
        println!("{change:?}");
        let sandbox = changed(change);
        check(&sandbox, on_classic);
        check_with(&sandbox, "image --olm v1", on_v1);
    }
}

#[test]
fn findings_name_what_is_required_and_what_was_meant() {
    let sandbox = changed(CASES[0].0);
    let line = "Not for OLM v1 (v1-dependency): the bundle requires the package \"b\", and OLM v1";
    sandbox.run("cpb check image").succeeds().prints(line);
    let sandbox = changed(Dependency("{type: olm.package, value: {versionRange: 1.x}}"));
    let report = check(&sandbox, &["error invalid-version"]);
    assert_mentions(&report["findings"][0], &["did you mean version, in place of versionRange?"]);
    let sandbox = changed(Spec("skipRange: <1.2.0"));
    let report = check(&sandbox, &[MISSPELT]);
    assert_mentions(&report["findings"][0], &["did you mean metadata.annotations[olm.skipRange]?"]);
}

#[test]
#[ignore = "needs CPB_OLM"]
fn bundles_are_refused_and_get_dependencies_as_opm_does() {
    for &(change, on_classic, on_v1) in CASES {
        let sandbox = changed(change);
        let rendered = opm(&sandbox, ["render", "image"]);
        if rendered.code != Some(0) {
            assert_eq!(on_classic, [REFUSED], "{change:?}: {}", rendered.stderr);
            continue;
        }
        let bundle = rendered.json();
        let is_requirement = |property: &Value| {
            let types = ["olm.package.required", "olm.gvk.required", "olm.constraint"];
            types.iter().any(|type_| property["type"] == *type_)
        };
        let has_dependency = bundle["properties"].as_array().unwrap().iter().any(is_requirement);
        assert_eq!(has_dependency, on_v1.contains(&DEPENDS), "{change:?}");
        sandbox.write("catalog/catalog.json", catalog_of(&bundle, &sandbox.read(CSV)));
        let validated = opm(&sandbox, ["validate", "catalog"]);
        let is_refused = validated.code != Some(0);
        assert_eq!(is_refused, on_classic == [REFUSED], "{change:?}: {}", validated.stderr);
    }
}

fn opm(sandbox: &Sandbox, arguments: [&str; 2]) -> Outcome {
    let folder = PathBuf::from(env::var_os("CPB_OLM").expect("CPB_OLM names the folder of opm"));
    // It takes a name that is no folder's for an image, and would pull that.
    let mut command = Command::new("unshare");
    command.arg("-rn").arg(folder.join("opm")).args(arguments).current_dir(sandbox.path("")).run()
}

/// With one channel, which has the edges of the ClusterServiceVersion.
fn catalog_of(bundle: &Value, csv: &str) -> String {
    let edge = |key| csv.lines().find_map(|line| line.strip_prefix(key));
    let skips = Vec::from_iter(edge("  skips: ").map(|list| list.trim_matches(['[', ']'])));
    let entry = json!({"name": bundle["name"], "replaces": edge("  replaces: "), "skips": skips});
    let name = &bundle["package"];
    let package = json!({"schema": "olm.package", "name": name, "defaultChannel": "a"});
    let channel =
        json!({"schema": "olm.channel", "name": "a", "package": name, "entries": [entry]});
    format!("{package}\n{channel}\n{bundle}\n")
}
