//! What an upgrade does to CRDs.

use std::{env, fs};

use crate::doctor::olm::api::{items, text};
use crate::support::{Outcome, Run, Sandbox};

const CRD: &str = "manifests/storage.example.com_snapshotschedules.yaml";
const CSV: &str = "manifests/snapshot-operator.clusterserviceversion.yaml";

/// From the example bundle to one in which each text is replaced.
fn upgrade(options: &str, edits: &[(&str, &str)]) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.add_bundle("old");
    sandbox.add_bundle("new");
    for file in [CRD, CSV].map(|file| format!("new/{file}")) {
        let mut text = sandbox.read(&file).replace("1.2.0", "1.3.0");
        for (old, new) in edits {
            text = text.replace(old, new);
        }
        sandbox.write(&file, text);
    }
    sandbox.run(&format!("cpb upgrades old new {options}"))
}

#[test]
fn a_new_required_field_may_fail_on_classic_olm_and_is_refused_by_v1() {
    let edits = [("required: [schedule]", "required: [schedule, claims, keep]")];
    upgrade("", &edits)
        .succeeds()
        .prints("warning[upgrade-tightens-schema]")
        .prints("in v1, spec.claims becomes required");
    upgrade("--olm v1", &edits)
        .exits(1)
        .prints("error[crd-upgrade-refused]")
        .prints("in v1, spec.claims, spec.keep become required")
        .prints("crdUpgradeSafety.enforcement: None");
}

#[test]
fn a_removed_field_is_pruned_on_classic_olm_and_refused_by_v1() {
    let edits = [(" paused:", " suspended:")];
    let removed = "in v1, spec.paused is removed";
    upgrade("--strict", &edits).succeeds().prints("note[upgrade-drops-field]").prints(removed);
    upgrade("--olm v1", &edits).exits(1).prints("error[crd-upgrade-refused]").prints(removed);
}

#[test]
fn the_scope_cannot_change() {
    let edits = [("scope: Namespaced", "scope: Cluster")];
    let change = "goes from Namespaced to Cluster";
    upgrade("", &edits).exits(1).prints("error[upgrade-changes-immutable]").prints(change);
    upgrade("--olm v1", &edits).exits(1).prints("error[crd-upgrade-refused]").prints(change);
}

#[test]
fn v1_deletes_a_dropped_crd() {
    let edits = [("snapshotschedules", "timetables")];
    let dropped = "drops the CRD snapshotschedules.storage.example.com";
    upgrade("", &edits).succeeds().prints("warning[upgrade-drops-crd]").prints(dropped);
    upgrade("--olm v1", &edits).exits(1).prints("error[upgrade-drops-crd]").prints("deletes it");
}

#[test]
fn only_the_first_openshift_with_v1_minds_a_description() {
    let edits = [("at set times", "on time")];
    upgrade("--olm v1 --openshift-version 4.19 --strict", &edits).succeeds();
    upgrade("--olm v1 --openshift-version 4.18", &edits).prints("warning[crd-not-compared]");
}

#[test]
fn the_summary_has_versions_and_the_topmost_fields() {
    let beta = "    - {name: v2beta1, served: false, storage: false, \
                schema: {openAPIV3Schema: {type: object}}}\n    - name: v1\n      served";
    let edits = [
        ("    - name: v1\n      served", beta),
        ("    claims:", "    selector:"),
        ("default: 7", "default: 8"),
        ("at set times", "on time"),
    ];
    let mut changes = Vec::new();
    for change in items(&upgrade("-o json", &edits).json(), "/changes") {
        let parts = ["/topic", "/action", "/subject", "/detail"].map(|part| text(change, part));
        changes.push(parts.join(" ").trim_end().to_owned());
    }
    changes.retain(|change| !change.starts_with("image"));
    changes.sort();
    let expected = [
        "field added SnapshotSchedule v1 spec.selector",
        "field changed SnapshotSchedule v1 spec.keep default",
        "field removed SnapshotSchedule v1 spec.claims",
        "version added SnapshotSchedule v2beta1 not served",
    ];
    assert_eq!(changes, expected);
}

/// The table has the columns `name` and `verdict`, and each name is a folder with `old` and `new`.
#[test]
#[ignore = "needs a table in CPB_CRD_VERDICTS, and its pairs in CPB_CRD_VERDICT_BUNDLES"]
fn public_upgrades_get_the_verdict_of_the_real_preflight() {
    let variable = |name| env::var(name).expect(name);
    let (table, folder) = (variable("CPB_CRD_VERDICTS"), variable("CPB_CRD_VERDICT_BUNDLES"));
    let table = fs::read_to_string(table).unwrap();
    let mut rows = table.lines().map(|row| row.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap();
    let [name, verdict] =
        ["name", "verdict"].map(|title| header.iter().position(|&own| own == title).unwrap());
    let (sandbox, mut wrong) = (Sandbox::new(), Vec::new());
    for row in rows {
        let mut command = sandbox.command("cpb upgrades --olm v1 --kube-version 1.34 -o json");
        let pair = ["old", "new"].map(|side| format!("{folder}/{}/{side}", row[name]));
        let report = command.args(pair).run().json();
        let findings = report["findings"].as_array().unwrap();
        let is_refused = findings.iter().any(|finding| finding["code"] == "crd-upgrade-refused");
        if is_refused != (row[verdict] == "blocked") {
            wrong.push(row[name]);
        }
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}
