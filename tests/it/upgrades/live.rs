//! The verdicts on two bundles, compared with what a live OLM does. `ci/olm` starts one.
//!
//! A case in `cases/` is one of `check/live`, which describes the old bundle, with more keys:
//!
//! - `new` is laid over the case to make the new bundle, which replaces the old one.
//! - `widget` is a custom resource, but for its kind and name, that is there before the upgrade.
//! - An expectation may name what the upgrade `loses`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde_json::json;

use crate::check::live::case::{self, Case};
use crate::check::live::catalog::Catalog;
use crate::check::live::trial::{Bench, Ending, Installer, publish};
use crate::check::live::{MAX_AT_ONCE, stand_ins};
use crate::doctor::olm::api::{items, merged, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::{chosen, side_by_side, with_olm};
use crate::doctor::olm::v1::V1;
use crate::support::Sandbox;

#[test]
fn each_live_upgrade_gets_its_verdict() {
    let cases = cases();
    let mut failed = side_by_side(&cases, 2, |case| &case.name, assert_verdict::<Classic>);
    failed.extend(side_by_side(&cases, 2, |case| &case.name, assert_verdict::<V1>));
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

#[test]
#[ignore = "needs OLM's programs: run it with ci/olm"]
fn upgrades_on_classic_olm_end_as_predicted() {
    upgrade_all::<Classic>();
}

#[test]
#[ignore = "needs OLM v1's programs: run it with ci/olm --v1"]
fn upgrades_on_olm_v1_end_as_predicted() {
    upgrade_all::<V1>();
}

fn cases() -> Vec<Case> {
    case::all("upgrades/cases", &["new", "widget"])
}

/// Into the folders `old` and `new`.
fn write(case: &Case, sandbox: &Sandbox) -> [PathBuf; 2] {
    let successor = json!({
        "csv": {"metadata": {"name": "CASE.v2.0.0"}},
        "spec": {"version": "2.0.0", "replaces": "CASE.v1.0.0"},
    });
    // As any real operator has them. Without, classic OLM starts the new version in spite of a step
    // that fails, and the old one may take the obstacle with it before the step is tried again.
    let rule = json!({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]});
    let permissions = json!([{"serviceAccountName": "operator", "rules": [rule]}]);
    let old = case.edited(json!({"strategy": {"clusterPermissions": permissions}}));
    let new = old.edited(merged(successor, case.row["new"].clone()));
    [old.write(sandbox, "old"), new.write(sandbox, "new")]
}

fn assert_verdict<O: Installer>(case: &Case) {
    let (sandbox, expected) = (Sandbox::new(), case.expected(O::NAME));
    write(case, &sandbox);
    let target = format!("--kube-version 1.34 --olm {} --unpacker cpb", O::NAME);
    let report = sandbox.run(&format!("cpb upgrades {target} -o json old new")).json();
    for (severity, code) in [("error", expected.error), ("warning", expected.warning)] {
        let mut found = BTreeSet::new();
        for finding in items(&report, "/findings") {
            if finding["severity"] == severity {
                found.insert(text(finding, "/code").to_owned());
            }
        }
        assert_eq!(found, BTreeSet::from_iter(code), "on {}: {:#}", O::NAME, report["findings"]);
    }
}

fn upgrade_all<O: Installer>() {
    let all = cases();
    let chosen = chosen(&Vec::from_iter(all.iter().map(|case| case.name.as_str())));
    let cases = Vec::from_iter(all.iter().filter(|case| chosen.contains(case.name.as_str())));
    with_olm(|olm: &O, api, images| {
        let bench = Bench::new(olm, api, images);
        stand_ins::create(api, &stand_ins::of_add_ons());
        let run = |case: &&Case| upgrade(case, &bench);
        let failed = side_by_side(&cases, MAX_AT_ONCE, |case| &case.name, run);
        assert!(failed.is_empty(), "these cases failed: {failed:?}");
    });
}

fn upgrade<O: Installer>(case: &Case, bench: &Bench<O>) {
    let (sandbox, expected) = (Sandbox::new(), case.expected(O::NAME));
    let folders = write(case, &sandbox);
    let [old, new] = folders.each_ref().map(|folder| Catalog::render(folder).unwrap());
    let ending = bench.install_then(&case.name, &folders[0], &old, None, |install, ending| {
        // Both OLMs often update an object right after they create it, which fails alike.
        if let Ending::Failed(reason) | Ending::Unfinished(reason) = &ending {
            let is_same = expected.says.as_ref().is_some_and(|words| reason.contains(words));
            assert!(is_same, "the old bundle {ending}");
            return Ending::Failed(format!("already in the first install: {reason}"));
        }
        if let Some(widget) = case.row.get("widget") {
            install.create_widget("existing", widget.clone());
        }
        publish(install, 2, &folders[1]);
        offer(install, &old, &new);
        let ending = bench.follow(install, &new, expected.says.as_deref());
        if let Some(lost) = &expected.loses {
            let (resource, name) = lost.split_once('/').unwrap();
            install.await_value(resource, &name.replace("CASE", &case.name), "/reason", "NotFound");
        } else if case.row.get("widget").is_some() {
            let name = format!("widgets.{}.example.com", case.name);
            let crd = install.get("customresourcedefinitions", &name);
            assert!(crd["spec"].is_object() && crd["metadata"]["deletionTimestamp"].is_null());
        }
        ending
    });
    eprintln!("{} {ending}", case.name);
    ending.assert_is(&expected);
}

fn offer<O: Installer>(install: &Install<O>, old: &Catalog, new: &Catalog) {
    let [_, _, old_bundle] = old.entries(&install.image(1));
    let [package, mut channel, new_bundle] = new.entries(&install.image(2));
    channel["entries"].as_array_mut().unwrap().push(json!({"name": old.name()}));
    O::serve(install, &[package, channel, old_bundle, new_bundle]);
}
