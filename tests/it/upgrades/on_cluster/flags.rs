//! Which installs are chosen, and how they are printed.

use serde_json::json;

use super::{embedding, forecasts, install, sandbox_with, upgrades};
use crate::support::Sandbox;

fn two_installs(versions: &[&str]) -> Sandbox {
    let sandbox = sandbox_with(&install("other"));
    sandbox.write("hub/a.json", embedding(versions).json());
    sandbox
}

#[test]
fn the_table_counts_what_is_up_to_date_and_lists_the_rest() {
    let sandbox = two_installs(&["1.1.0"]);
    let outcome = upgrades(&sandbox, "--catalog hub").succeeds();
    assert!(outcome.stdout.starts_with("All 2 installs are up to date.\n"), "{outcome:?}");
    upgrades(&sandbox, "--catalog hub -v")
        .prints("other/snapshots  1.1.0    -     1.1.0  up to date");

    let sandbox = two_installs(&["1.1.0", "1.2.0", "2.0.0"]);
    upgrades(&sandbox, "--catalog hub").succeeds().prints(
        "INSTALL          RUNNING  NEXT   HEAD   STATE\n\
         apps/snapshots   1.1.0    1.2.0  2.0.0  behind\n",
    );
    let install = &upgrades(&sandbox, "--catalog hub -o json").json()["installs"][0];
    let fields = ["namespace", "name", "operator", "running", "next", "head", "path", "state"];
    assert_eq!(
        json!(fields.map(|key| &install[key])),
        json!([
            "apps",
            "snapshots",
            "snapshot-operator",
            "1.1.0",
            "1.2.0",
            "2.0.0",
            ["1.2.0", "2.0.0"],
            "behind"
        ])
    );
}

#[test]
fn an_install_is_chosen_by_its_name_its_package_or_its_namespace() {
    let sandbox = two_installs(&["1.1.0"]);
    for (choice, count) in [
        ("snapshots", 2),
        ("snapshot-operator", 2),
        ("other/snapshots", 1),
        ("-n apps", 1),
        ("-n apps -A", 2),
        ("-n apps --subscription snapshots", 1),
    ] {
        assert_eq!(
            forecasts(&sandbox, &format!("--catalog hub {choice}")).len(),
            count,
            "{choice}"
        );
    }
    upgrades(&sandbox, "--catalog hub snapshot").fails(2, &["did you mean snapshots?"]);
    upgrades(&sandbox, "--catalog hub -n absent")
        .exits(1)
        .prints("does not cover namespace absent");
}

#[test]
fn the_flags_of_a_cluster_and_of_two_sources_do_not_mix() {
    let sandbox = two_installs(&["1.1.0"]);
    sandbox.run("cpb upgrades ./hub").fails(2, &["name two bundles or two catalogs", "--catalog"]);
    sandbox.run("cpb upgrades hub/a.json").fails(2, &["name two bundles or two catalogs"]);
    for flags in ["hub hub", "--package a", "-o mermaid"] {
        upgrades(&sandbox, flags).exits(2);
    }
    sandbox.run("cpb upgrades hub hub --catalog hub").exits(2);
}

#[test]
fn a_finding_that_installs_share_is_printed_once_and_its_text_stays_text() {
    let sandbox = two_installs(&["1.1.0"]);
    let entry =
        json!({"reference": {"schema": "olm.package"}, "message": "\u{1b}[2J\n::error::gone"});
    let blob =
        json!({"schema": "olm.deprecations", "package": "snapshot-operator", "entries": [entry]});
    sandbox.write("hub/b.json", blob.to_string());
    let outcome = upgrades(&sandbox, "--catalog hub").succeeds();
    outcome
        .prints("deprecated: \\u{1b}[2J\\n::error::gone\n  for: apps/snapshots, other/snapshots\n");
    upgrades(&sandbox, "--catalog hub --strict").exits(1);
}

#[test]
fn a_first_install_with_nothing_to_take_is_not_up_to_date() {
    let sandbox = Sandbox::new();
    let mut objects = install("apps");
    objects[0]["status"].take();
    objects.remove(1);
    sandbox.write("dump.json", json!({"kind": "List", "items": objects}).to_string());
    sandbox.write(
        "hub/a.json",
        embedding(&["1.1.0"]).with("1.1.0", "olm.deprecated", json!({})).json(),
    );
    assert_eq!(forecasts(&sandbox, "--catalog hub"), ["- 1.1.0 would fail"]);
}
