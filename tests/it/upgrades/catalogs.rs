//! `cpb upgrades` on two catalogs.

use serde_json::{Value, json};

use crate::support::blobs::Package;
use crate::support::{Sandbox, snapshot};

const OLD: &[(&str, &str)] = &[("stable", "1.0.0; 1.1.0 r:1.0.0"), ("1.0", "1.0.0")];

fn catalogs(old: &[&Package], new: &[&Package]) -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, packages) in [("old.json", old), ("new.json", new)] {
        sandbox.write(file, packages.iter().map(|package| package.json()).collect::<String>());
    }
    sandbox
}

/// The report, and "severity code" for each finding.
fn compare(sandbox: &Sandbox, arguments: &str) -> (Value, Vec<String>) {
    let outcome = sandbox.run(&format!("cpb upgrades {arguments} -o json"));
    let report = outcome.json();
    let label = |own: &Value| format!("{} {}", own["severity"], own["code"]).replace('"', "");
    let labels: Vec<_> = report["findings"].as_array().unwrap().iter().map(label).collect();
    outcome.exits(labels.iter().any(|label| label.starts_with("error")).into());
    (report, labels)
}

#[test]
fn every_version_of_the_old_catalog_needs_a_way_to_the_new_head() {
    let kept = ("1.0", "1.0.0");
    for (channels, expected) in [
        (&[("stable", "1.2.0 range:<1.2.0"), kept][..], &[][..]),
        (&[("stable", "1.1.0 r:1.0.0; 1.2.0 r:1.1.0"), kept], &[]),
        (&[("stable", "1.2.0 r:1.1.0"), kept], &["error stranded"]),
        (&[("stable", "1.0.0"), kept], &["error stranded"]),
        (&[("stable", "1.2.0 range:<1.2.0")], &["warning channel-removed"]),
        (&[("2.0", "2.0.0"), kept], &["error channel-removed"]),
        (&[("1.0", "1.0.0 range:>1.0.0")], &["error channel-removed", "warning empty-skip-range"]),
        (&[("stable", "1.0.0; 1.0.1 r:1.0.0 range:>=1.0.0"), kept], &["warning downgrade-edge"]),
        (&[("stable", "1.1.0; 1.2.0"), kept], &["error invalid-catalog"]),
    ] {
        let sandbox = catalogs(&[&Package::new("a", OLD)], &[&Package::new("a", channels)]);
        for olm in ["classic", "v1"] {
            let (_, labels) = compare(&sandbox, &format!("old.json new.json --olm {olm}"));
            assert_eq!(labels, expected, "{channels:?}");
        }
    }
}

#[test]
fn a_downgrade_is_never_the_fix() {
    let [old, new] = ["1.0.0; 2.0.0 r:1.0.0", "1.0.0"].map(|own| Package::new("a", &[("a", own)]));
    let (report, _) = compare(&catalogs(&[&old], &[&new]), "old.json new.json");
    assert!(report["findings"][0]["fix"].as_str().unwrap().contains("a new head above 2.0.0"));
    assert_eq!(report["findings"][0]["edge"], Value::Null);
}

#[test]
fn the_report_names_what_vanishes_and_lists_new_heads() {
    let new = [("stable", "1.2.0 r:1.1.0"), ("1.2", "1.2.0")];
    let stranding = [("stable", "1.0.0; 1.1.0 s:1.0.0; 1.2.0 r:1.1.0 s:1.1.0")];
    let sandbox = catalogs(
        &[&Package::new("lantern", OLD), &Package::new("harbour", OLD)],
        &[&Package::new("lantern", &new), &Package::new("beacon", &stranding)],
    );
    let (report, labels) = compare(&sandbox, "old.json new.json");
    let codes = ["package-removed", "channel-removed", "stranded", "stranded"];
    assert_eq!(labels, codes.map(|code| format!("error {code}")));
    let head = "lantern.v1.2.0";
    assert_eq!(
        report["packages"][1]["channels"][1]["versions"],
        json!([
            {"name": "lantern.v1.0.0", "version": "1.0.0", "next": null, "stranded": true},
            {"name": "lantern.v1.1.0", "version": "1.1.0", "next": head, "stranded": false},
        ])
    );
    assert_eq!(
        compare(&sandbox, "old.json new.json --package harbour").1,
        ["error package-removed"]
    );
    let run = |flags: &str| sandbox.run(&format!("cpb upgrades old.json new.json {flags}"));
    snapshot::assert_report("upgrades_catalogs", run);
}

#[test]
fn only_a_fault_that_is_new_counts() {
    let needy = |name: &str| {
        let required = json!({"packageName": "b", "versionRange": ">=1.0.0"});
        Package::new(name, OLD).with("1.1.0", "olm.package.required", required)
    };
    let sandbox = catalogs(&[&needy("a")], &[&needy("a"), &needy("c")]);
    let (report, labels) = compare(&sandbox, "old.json new.json");
    assert_eq!(labels, ["warning unmet-dependency"]);
    assert_eq!(report["findings"][0]["package"], "c");
}

#[test]
fn the_upgrade_of_a_pruned_version_is_judged_by_what_the_old_catalog_has() {
    let mode = |name: &str| json!({"installModes": [{"type": name, "supported": true}]});
    let old = Package::new("a", &[("a", "1.0.0")]).with(
        "1.0.0",
        "olm.csv.metadata",
        mode("OwnNamespace"),
    );
    let new = Package::new("a", &[("a", "2.0.0 r:1.0.0")]);
    let sandbox =
        catalogs(&[&old], &[&new.with("2.0.0", "olm.csv.metadata", mode("AllNamespaces"))]);
    let (report, labels) = compare(&sandbox, "old.json new.json");
    assert_eq!(labels, ["error upgrade-drops-install-mode"]);
    assert_eq!(report["findings"][0]["file"], "new.json");
}

#[test]
fn a_failing_upgrade_into_any_new_bundle_is_an_error() {
    let mode = |name: &str| json!({"installModes": [{"type": name, "supported": true}]});
    let package = |channel: &str, entries: &str| {
        let versions = entries.split("; ").map(|entry| &entry[..5]);
        versions.fold(Package::new("a", &[(channel, entries)]), |package, version| {
            let name = if version == "1.0.0" { "OwnNamespace" } else { "AllNamespaces" };
            package.with(version, "olm.csv.metadata", mode(name))
        })
    };
    let failure = "error upgrade-drops-install-mode";
    for (new, expected) in [
        (package("a", "1.0.0; 2.0.0 r:1.0.0; 2.0.1 r:2.0.0"), &[failure][..]),
        (package("b", "2.0.0 r:1.0.0"), &[failure, "warning channel-removed"]),
    ] {
        let sandbox = catalogs(&[&package("a", "1.0.0")], &[&new]);
        assert_eq!(compare(&sandbox, "old.json new.json").1, expected);
    }
}

#[test]
fn an_old_catalog_that_was_not_read_whole_is_no_all_clear() {
    let package = Package::new("a", OLD);
    let sandbox = catalogs(&[&package], &[&package]);
    sandbox.run("cpb upgrades old.json new.json").succeeds().prints("heads are the same");
    sandbox.write("old.json", package.json() + "{\"schema\": \"olm.pack");
    assert_eq!(compare(&sandbox, "old.json new.json").1, ["error invalid-catalog"]);
}

#[test]
fn both_sides_are_one_bundle_or_one_catalog() {
    let package = Package::new("a", OLD);
    let sandbox = catalogs(&[&package], &[]);
    sandbox.add_bundle("bundle");
    for release in ["v4.18", "v4.19"] {
        sandbox.write(&format!("catalogs/{release}/a.json"), package.json());
    }
    sandbox.run("cpb upgrades old.json bundle").fails(2, &["two bundles, or two catalogs"]);
    sandbox.run("cpb upgrades old.json catalogs").fails(2, &["catalogs/v4.18, catalogs/v4.19"]);
    sandbox.run("cpb upgrades old.json ./absent").fails(4, &["./absent"]);
}
