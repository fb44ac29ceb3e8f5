//! `--save`, and what its dump gives without the cluster and the catalog.

use serde_json::{Value, json};

use super::{embedding, forecasts, install, object, sandbox_with, upgrades};
use crate::support::Sandbox;
use crate::support::blobs::Package;
use crate::support::dist::in_repository;

/// The next version needs an API of a package that is not installed, and that needs a label.
/// A custom resource lacks a required field, which only a look at it can tell.
fn with_dependencies() -> Sandbox {
    let secret = json!({"data": {"password": "aHVudGVyMg"}});
    let resource = json!({"spec": {"password": "hunter2"}});
    let mut objects = install("private");
    objects.push(object("v1", "Secret", "apps/login", secret));
    objects.push(object("storage.example.com/v1", "SnapshotSchedule", "apps/nightly", resource));
    let sandbox = sandbox_with(&objects);
    let api = json!({"group": "a.example.com", "version": "v1", "kind": "Disk"});
    let constraint = json!({"any": {"constraints": [{"gvk": api}]}});
    let own = embedding(&["1.1.0", "1.2.0", "1.3.0"]).with("1.3.0", "olm.constraint", constraint);
    let disks = Package::new("disks", &[("stable", "1.0.0")]).with("1.0.0", "olm.gvk", api);
    let label = json!({"label": "fast"});
    let packages = [
        own,
        disks.with("1.0.0", "olm.label.required", label.clone()),
        Package::new("bus", &[("stable", "1.0.0")]).with("1.0.0", "olm.label", label),
        Package::new("unrelated", &[("stable", "1.0.0")]),
    ];
    sandbox.write("hub/a.json", String::from_iter(packages.iter().map(Package::json)));
    sandbox
}

fn verdicts(report: &Value) -> Value {
    json!([report["installs"], report["findings"], report["catalogs"]])
}

#[test]
fn a_dump_gives_the_same_report_and_has_nothing_else() {
    let sandbox = with_dependencies();
    let first =
        upgrades(&sandbox, "--catalog hub -n apps -o json --save saved.json").exits(1).json();
    assert_eq!(first["installs"][0]["path"], json!(["1.2.0", "1.3.0"]));
    assert_eq!(first["installs"][0]["codes"], json!(["upgrade-refuses-resources"]));
    sandbox.remove("hub");
    let again = sandbox.run("cpb upgrades --from saved.json -o json --save again.json").exits(1);
    assert_eq!(verdicts(&again.json()), verdicts(&first));
    assert_eq!(
        verdicts(&sandbox.run("cpb upgrades --from again.json -o json").json()),
        verdicts(&first)
    );

    let saved = sandbox.read("saved.json");
    for absent in ["private", "unrelated", "hunter2", "aHVudGVyMg", "olm.bundle.object"] {
        assert!(!saved.contains(absent), "{absent} is in {saved}");
    }
    sandbox.run("cpb upgrades --from saved.json -n private").exits(1).prints("not-seen");
}

#[test]
fn another_catalog_is_judged_anew_even_where_its_bundles_have_the_same_names() {
    let sandbox = with_dependencies();
    upgrades(&sandbox, "--catalog hub --save saved.json").exits(1);
    let mut broken = embedding(&["1.1.0", "1.2.0"]);
    broken = broken.with("1.2.0", "olm.bundle.object", json!({"data": "eyJraW5kIjoiSm9iIn0="}));
    sandbox.write("broken/a.json", broken.json());
    sandbox
        .run("cpb upgrades --from saved.json --catalog broken")
        .exits(1)
        .prints("error[unsupported-kind]");
}

/// The file is never written anew: it stands for what users have stored with 0.3.0.
#[test]
fn a_dump_of_the_first_release_with_this_command_gives_its_report() {
    let sandbox = Sandbox::new();
    sandbox.link("dump.json", in_repository("examples/upgrades.json"));
    let expected = [
        "2.0.0 2.0.0 awaits approval",
        "- 1.0.0 up to date",
        "- 4.0.0 stranded",
        "2.0.0 2.0.0 would fail",
    ];
    assert_eq!(forecasts(&sandbox, ""), expected);
}
