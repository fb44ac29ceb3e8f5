//! What OLM and `opm` make of the ClusterServiceVersion and of the metadata.

use serde_json::json;

use super::{ANNOTATIONS, CRD, CSV, EXTRA, SERVICE, assert_mentions, check, crd, edit};
use crate::support::Sandbox;

const ARGS: &str = "args: [--metrics-bind-address=:8443]";
const NAME: &str = "name: snapshot-operator.v1.2.0";
const CONTAINER: &str = "spec.install.spec.deployments[0].spec.template.spec.containers[0]";

#[test]
fn each_problem_has_its_code_line_and_field() {
    let long_name = format!("name: {}.v1.2.0", "a".repeat(57));
    let within = |field| format!("{CONTAINER}.{field}");
    for (from, to, label, line, field) in [
        (
            "categories: Storage",
            "certified: false",
            "error wrong-type",
            7,
            "metadata.annotations[certified]",
        ),
        (ARGS, "env: [{name: A, value: 8080}]", "error wrong-type", 78, &*within("env[0].value")),
        (ARGS, "Args: --one", "error wrong-type", 78, &within("Args")),
        (ARGS, "env: [{name: A}, {name: A}]", "error duplicate-entry", 78, &within("env[1]")),
        (
            "memory: 128Mi",
            "memory: 128MB",
            "error invalid-quantity",
            83,
            &within("resources.limits[memory]"),
        ),
        (
            "minKubeVersion: 1.25.0",
            "minKubeVersion: 1.20",
            "error wrong-type",
            26,
            "spec.minKubeVersion",
        ),
        ("1.25.0", "'1.25'", "error will-not-start", 26, "spec.minKubeVersion"),
        ("version: 1.2.0", "version: 1.2.0.1", "error invalid-version", 24, "spec.version"),
        ("image: registry", "other: registry", "error will-not-start", 76, &within("image")),
        ("version: 1.2.0", "version: 1.2", "error invalid-version", 24, "spec.version"),
        (
            "categories: Storage",
            "olm.skipRange: <v1.2.0",
            "warning loose-version",
            7,
            "metadata.annotations[olm.skipRange]",
        ),
        ("version: 1.2.0", "version: v1.2", "error loose-version", 24, "spec.version"),
        ("apiVersion: operators.coreos.com/v1alpha1", "#", "error missing-field", 2, "apiVersion"),
        ("  install:", "  other:", "error missing-field", 18, "spec.install"),
        (
            "strategy: deployment",
            "strategy: helm",
            "error invalid-value",
            44,
            "spec.install.strategy",
        ),
        ("supported: true", "supported: false", "error no-install-mode", 31, "spec.installModes"),
        ("MultiNamespace", "OwnNamespace", "error duplicate-entry", 34, "spec.installModes[2]"),
        (NAME, "name: snapshot-operator.v1.2.0+1", "error invalid-name", 4, "metadata.name"),
        (NAME, &long_name, "error invalid-label", 4, "metadata.name"),
        (
            NAME,
            "name: a\n  resourceVersion: '7'",
            "error exported-object",
            5,
            "metadata.resourceVersion",
        ),
        (
            "- apiGroups: [\"\"]",
            "-",
            "error missing-field",
            56,
            "spec.install.spec.clusterPermissions[0].rules[2].apiGroups",
        ),
        (
            "version: v1\n",
            "version: v2\n",
            "error missing-crd-version",
            38,
            "spec.customresourcedefinitions.owned[0]",
        ),
        (
            "kind: SnapshotSchedule",
            "kind: Schedule",
            "error missing-crd-version",
            38,
            "spec.customresourcedefinitions.owned[0]",
        ),
    ] {
        let sandbox = Sandbox::with_bundle();
        edit(&sandbox, CSV, from, to);
        let finding = &check(&sandbox, &[label])["findings"][0];
        let place = json!([finding["bundle"], finding["file"], finding["line"], finding["field"]]);
        assert_eq!(place, json!(["image", CSV, line, field]), "{to}");
    }
}

#[test]
fn what_olm_forgives_passes() {
    for (file, from, to) in [
        (CSV, "installModes:", "installmodes:"),
        (CSV, "operators.coreos.com/v1alpha1", "operators.coreos.com/v1"),
        (CSV, "displayName: Snapshot Operator", "unknown: [1]"),
        (CSV, "cpu: 10m", "cpu: 0.5"),
        (CSV, ARGS, "env: [{name: A, value: null}]"),
        (SERVICE, "apiVersion: v1\n", ""),
    ] {
        let sandbox = Sandbox::with_bundle();
        edit(&sandbox, file, from, to);
        check(&sandbox, &[]);
    }
}

#[test]
fn an_owned_version_has_to_be_served() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CRD, "served: true", "served: false");
    check(&sandbox, &["error unserved-crd-version"]);
}

#[test]
fn webhooks_are_checked_against_the_install_modes_and_olms_guards() {
    let sandbox = Sandbox::with_bundle();
    let webhook = "  webhookdefinitions:
    - {type: ConversionWebhook, generateName: a.example.com, deploymentName: snapshot-operator,
       sideEffects: None, admissionReviewVersions: [v1], rules: [{apiGroups: [apps]}],
       conversionCRDs: [snapshotschedules.storage.example.com]}
  install:";
    edit(&sandbox, CSV, "  install:", webhook);
    assert_mentions(
        &check(&sandbox, &["error invalid-webhook"])["findings"][0],
        &["AllNamespaces alone"],
    );
    for mode in ["OwnNamespace", "SingleNamespace"] {
        edit(
            &sandbox,
            CSV,
            &format!("{mode}, supported: true"),
            &format!("{mode}, supported: false"),
        );
    }
    check(&sandbox, &[]);
    let sound = sandbox.read(CSV);
    let long_name = format!("ame: {}", "a".repeat(56));
    for (from, to, label) in [
        ("[apps]", "['*']", "error invalid-webhook"),
        ("conversionCRDs: [snapshot", "conversionCRDs: [other", "error invalid-webhook"),
        ("sideEffects: None,", "", "error missing-field"),
        (
            "ame: snapshot-operator,",
            "ame: snapshot-operator, containerPort: 70000,",
            "error invalid-value",
        ),
    ] {
        sandbox.write(CSV, sound.replace(from, to));
        check(&sandbox, &[label]);
    }
    let renamed = sound.replace("ame: snapshot-operator,", &format!("{long_name},"));
    sandbox.write(CSV, renamed.replace("- name: snapshot-operator", &format!("- n{long_name}")));
    assert_mentions(&check(&sandbox, &["error invalid-name"])["findings"][0], &["-service", "64"]);
}

#[test]
fn a_kind_that_olm_does_not_install_is_an_error() {
    for (kind, message) in [("Deployment", "spec.install"), ("PodMonitor", "let the operator")] {
        let sandbox = Sandbox::with_bundle();
        sandbox.write(EXTRA, format!("apiVersion: a.io/v1\nkind: {kind}\nmetadata: {{name: a}}\n"));
        assert_mentions(
            &check(&sandbox, &["error unsupported-kind"])["findings"][0],
            &[kind, message],
        );
    }
}

#[test]
fn metadata_is_read_as_opm_reads_it() {
    const DEPENDENCIES: &str = "image/metadata/dependencies.yaml";
    let sandbox = Sandbox::with_bundle();
    let needing = |version| {
        format!(
            "dependencies:\n- type: olm.package\n  value: {{packageName: a, version: {version}}}\n"
        )
    };
    sandbox.write(DEPENDENCIES, needing("'>= 1.0.0 <2.0.0 || 3.0.0'"));
    check(&sandbox, &[]);
    for range in ["'>=1.0'", "v1.0.0", "^1.0.0", "'*'"] {
        sandbox.write(DEPENDENCIES, needing(range));
        check(&sandbox, &["error invalid-version"]);
    }
    sandbox.write(DEPENDENCIES, needing("1.0.0").replace("- type", "  type"));
    check(&sandbox, &["warning ignored-metadata"]);
    sandbox.remove(DEPENDENCIES);
    sandbox.write("image/metadata/dependency.yaml", needing("1.0"));
    check(&sandbox, &["error opm-refuses"]);
    sandbox.remove("image/metadata/dependency.yaml");
    sandbox.write(DEPENDENCIES, needing("1.0"));
    assert_eq!(
        check(&sandbox, &["error opm-refuses"])["findings"][0]["field"],
        "dependencies[0].value.version"
    );
    sandbox.write(DEPENDENCIES, format!("# Needs\n---\n{}", needing("1.0.0")));
    check(&sandbox, &["warning ignored-metadata"]);
    sandbox.write(DEPENDENCIES, "# None yet\n");

    sandbox.write(ANNOTATIONS, format!("---\n# Licence\n{}", sandbox.read(ANNOTATIONS)));
    check(&sandbox, &[]);
    sandbox.write(ANNOTATIONS, format!("# Licence\n{}", sandbox.read(ANNOTATIONS)));
    assert_mentions(&check(&sandbox, &["error opm-refuses"])["findings"][0], &["above the ---"]);
}

#[test]
fn a_last_line_that_kubernetes_drops_is_reported() {
    let sandbox = Sandbox::with_bundle();
    for (length, end, expected) in [
        (4096, "", &["error lost-last-line"][..]),
        (8192, "", &["error lost-last-line"]),
        (4096, "\n", &[]),
        (4097, "", &[]),
    ] {
        let last = format!("{:x<length$}", "  key: ");
        sandbox.write(EXTRA, format!("kind: ConfigMap\nmetadata: {{name: a}}\ndata:\n{last}{end}"));
        let report = check(&sandbox, expected);
        assert!(expected.is_empty() || report["findings"][0]["line"] == 4);
    }
}

#[test]
fn a_crd_has_to_become_established() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CRD, "  names:", "  names:\n    shortNames: [ss]");
    for (name, expected) in [
        ("others.example.com", &[][..]),
        ("others.storage.example.com", &["error crd-not-established"]),
    ] {
        sandbox.write(EXTRA, crd(name, "").replace("kind: Other", "kind: Other, shortNames: [ss]"));
        check(&sandbox, expected);
    }
}

#[test]
fn an_admission_webhook_needs_a_valid_name_and_path() {
    let long_name = format!("{}.example.com", "v".repeat(52));
    for (name, path, expected) in [
        ("v.example.com", "/validate/a.b/", &[][..]),
        ("v.example", "/", &["error invalid-name"]),
        (&*long_name, "/", &["error invalid-label"]),
        ("v.example.com", "validate", &["error invalid-value"]),
        ("v.example.com", "/validate_a", &["error invalid-value"]),
    ] {
        let sandbox = Sandbox::with_bundle();
        let webhook = format!(
            "  webhookdefinitions:
    - {{type: ValidatingAdmissionWebhook, generateName: {name}, webhookPath: {path},
       deploymentName: snapshot-operator, sideEffects: None, admissionReviewVersions: [v1]}}
  install:"
        );
        edit(&sandbox, CSV, "  install:", &webhook);
        check(&sandbox, expected);
    }
}

#[test]
fn opm_reads_the_first_of_two_operators() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write(EXTRA, sandbox.read(CSV).replace("version: v1\n", "version: v1alpha1\n"));
    let report = check(&sandbox, &["error missing-crd-version", "warning second-csv"]);
    assert_eq!(report["findings"][0]["file"], EXTRA);
}
