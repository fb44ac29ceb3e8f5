//! Recorded dumps, changed as OLM's source says that it would change them.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{assert_contains, assert_healthy, diagnosis, examine, sole_finding};

pub fn recorded(name: &str) -> Vec<Value> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/recorded/{name}.json"));
    let dump: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    dump["items"].as_array().unwrap().clone()
}

pub fn find<'o>(objects: &'o mut [Value], kind: &str, name: &str) -> &'o mut Value {
    objects
        .iter_mut()
        .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
        .unwrap()
}

fn remove(objects: &mut Vec<Value>, name: &str) {
    objects.retain(|object| object["metadata"]["name"] != name);
}

pub fn an_hour_later(objects: &mut [Value]) {
    let time = &mut find(objects, "Coverage", "doctor")["content"]["readAt"]["secs_since_epoch"];
    *time = json!(time.as_u64().unwrap() + 3600);
}

fn succeed(objects: &mut [Value], csv: &str) {
    let status = &mut find(objects, "ClusterServiceVersion", csv)["status"];
    *status = json!({"phase": "Succeeded", "lastTransitionTime": status["lastTransitionTime"]});
}

fn tell(objects: &mut [Value], subscription: &str, kind: &str, reason: &str, message: &str) {
    find(objects, "Subscription", subscription)["status"]["conditions"] =
        json!([{"type": kind, "status": "True", "reason": reason, "message": message}]);
}

#[test]
fn a_csv_that_has_succeeded_without_a_ready_pod_is_not_installed() {
    let mut objects = recorded("pod-crashing.crash");
    remove(&mut objects, "crash.v1.0.0");
    succeed(&mut objects, "crash.v2.0.0");
    find(&mut objects, "Subscription", "crash")["status"]["conditions"] = json!([]);
    find(&mut objects, "Deployment", "crash")["status"]["availableReplicas"] = Value::Null;
    diagnosis(&objects, "pod-crashing");
}

#[test]
fn a_replaced_csv_has_to_go() {
    let mut objects = recorded("csv-failed.selector");
    succeed(&mut objects, "selector.v2.0.0");
    let old = find(&mut objects, "ClusterServiceVersion", "selector.v1.0.0");
    old["metadata"]["deletionTimestamp"] = old["status"]["lastTransitionTime"].clone();
    assert_healthy(&objects);
    an_hour_later(&mut objects);
    let finding = diagnosis(&objects, "deletion-blocked");
    assert_contains(&finding["message"], "selector.v1.0.0 has been deleted");
    assert_eq!(finding["subscriptions"], json!(["selector/selector"]));
}

#[test]
fn an_upgrade_whose_plan_cannot_be_written_is_stuck() {
    let mut objects = recorded("csv-failed.selector");
    remove(&mut objects, "selector.v1.0.0");
    succeed(&mut objects, "selector.v2.0.0");
    tell(&mut objects, "selector", "BundleUnpackFailed", "EnsureInstallPlanFailed", "quota");
    assert_healthy(&objects);
    an_hour_later(&mut objects);
    diagnosis(&objects, "plan-failed");
}

#[test]
fn a_saved_dump_gives_no_verdict_on_other_namespaces() {
    let mut objects = recorded("pod-crashing.crash");
    sole_finding(examine(&objects, "-n crsh -o json"), "not-seen");
    // Some kinds are read everywhere, even for one namespace.
    let coverage = &mut find(&mut objects, "Coverage", "doctor")["content"];
    coverage["choice"]["namespace"] = "crash".into();
    coverage["namespaces"] = json!(["crash", "other"]);
    sole_finding(examine(&objects, "-n other -o json"), "not-seen");
}

#[test]
fn the_fix_for_a_deleted_csv_leaves_no_orphan_and_frees_a_dependency() {
    let mut objects = recorded("csv-failed.selector");
    remove(&mut objects, "selector.v2.0.0");
    let subscription = find(&mut objects, "Subscription", "selector");
    subscription["status"]["state"] = "UpgradePending".into();
    subscription["status"]["installedCSV"] = "selector.v2.0.0".into();
    subscription["metadata"]["annotations"] = json!({"olm.generated-by": "install-1"});
    let finding = diagnosis(&objects, "csv-missing");
    assert_contains(&finding["fix"], r#""installedCSV":"selector.v1.0.0""#);
    assert_contains(&finding["fix"], r#""olm.generated-by":null"#);
}

#[test]
fn a_dead_conversion_webhook_is_no_fault_of_the_resources() {
    let mut objects = recorded("crd-conflict.schema");
    let message = "error validating existing CRs against new CRD's schema: \
        conversion webhook for a/v1, Kind=A failed";
    for plan in objects.iter_mut().filter(|object| object["status"]["phase"] == "Failed") {
        plan["status"]["message"] = message.into();
    }
    assert_contains(&diagnosis(&objects, "crd-conflict")["fix"], "delete none");
}

#[test]
fn a_catalog_may_be_ready_and_fail() {
    let mut objects = recorded("catalog-unreachable.dead-catalog");
    let catalog = find(&mut objects, "CatalogSource", "dead");
    catalog["status"]["connectionState"]["lastObservedState"] = "READY".into();
    let message = "error using catalogsource dead-catalog/dead: rpc error: code = DeadlineExceeded";
    tell(&mut objects, "dead-catalog", "ResolutionFailed", "ErrorPreventedResolution", message);
    an_hour_later(&mut objects);
    diagnosis(&objects, "catalog-unreachable");
}

#[test]
fn an_orphan_is_found_among_many_versions() {
    let mut objects = recorded("orphaned-csv.orphan");
    let all: String =
        (0..300).map(|minor| format!("hub/orphan/first/orphan.v2.{minor}.0, ")).collect();
    let message = format!(
        "constraints not satisfiable: subscription orphan requires at least one of {all}\
         clusterserviceversion orphan.v1.0.0 exists and is not referenced by a subscription, \
         {all}@existing/orphan//orphan.v1.0.0 and a/b/c/orphan.v3 originate from package orphan"
    );
    tell(&mut objects, "orphan", "ResolutionFailed", "ConstraintsNotSatisfiable", &message);
    diagnosis(&objects, "orphaned-csv");
}

#[test]
fn a_csv_stays_replacing_when_its_successor_is_withdrawn() {
    let mut objects = recorded("csv-failed.selector");
    remove(&mut objects, "selector.v2.0.0");
    objects.retain(|object| object["kind"] != "InstallPlan");
    let old = "selector.v1.0.0";
    find(&mut objects, "Subscription", "selector")["status"] =
        json!({"state": "AtLatestKnown", "currentCSV": old, "installedCSV": old});
    assert_healthy(&objects);
    an_hour_later(&mut objects);
    assert_contains(&diagnosis(&objects, "csv-missing")["message"], "stays Replacing");
}

#[test]
fn an_outdated_error_does_not_hide_a_second_subscription() {
    let mut objects = recorded("deprecated.deprecated");
    let message = "constraints not satisfiable: no operators found in channel fast of package \
        deprecated in the catalog referenced by subscription again, subscription again exists";
    tell(&mut objects, "deprecated", "ResolutionFailed", "ConstraintsNotSatisfiable", message);
    let mut second = find(&mut objects, "Subscription", "deprecated").clone();
    second["metadata"]["name"] = "again".into();
    second["spec"]["channel"] = "stable".into();
    objects.push(second);
    let finding = diagnosis(&objects, "provider-conflict");
    assert_contains(&finding["message"], "both follow the package deprecated");
}

#[test]
fn a_subscription_that_names_another_package_than_its_csvs_is_stuck() {
    let mut objects = recorded("deprecated.deprecated");
    let subscription = find(&mut objects, "Subscription", "deprecated");
    subscription["status"]["conditions"] = json!([]);
    subscription["spec"]["name"] = "other".into();
    let finding = diagnosis(&objects, "resolution-failed");
    assert_contains(&finding["fix"], r#"{"spec":{"name":"deprecated"}}"#);
}

#[test]
fn a_name_with_a_space_in_it_is_quoted() {
    let mut objects = recorded("no-such-channel.channel");
    find(&mut objects, "Subscription", "channel")["spec"]["channel"] = "stable ".into();
    let message = "constraints not satisfiable: no operators found in channel stable  of package \
        channel in the catalog referenced by subscription channel, subscription channel exists";
    tell(&mut objects, "channel", "ResolutionFailed", "ConstraintsNotSatisfiable", message);
    assert_contains(&diagnosis(&objects, "no-such-channel")["message"], r#"channel "stable ","#);
}

#[test]
fn a_plan_from_before_a_change_of_its_subscription_is_not_approved_unasked() {
    let mut objects = recorded("approval-needed.approval");
    find(&mut objects, "Subscription", "approval")["spec"]["startingCSV"] =
        "approval.v0.1.0".into();
    let report = examine(&objects, "-o json").succeeds().json();
    assert_contains(&report["findings"][0]["fix"], "\n#   kubectl -n approval patch installplan");
}

#[test]
fn what_is_in_a_namespace_that_is_being_deleted_is_neither_stuck_nor_installed() {
    for (name, dump) in [("crash", "pod-crashing.crash"), ("deprecated", "deprecated.deprecated")] {
        let mut objects = recorded(dump);
        let since = find(&mut objects, "Subscription", name)["status"]["lastUpdated"].clone();
        let metadata = json!({"name": name, "deletionTimestamp": since});
        objects.push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}));
        assert_healthy(&objects);
        assert_eq!(examine(&objects, "-o json").json()["subscriptions"][0]["state"], "in progress");
    }
}

#[test]
fn an_install_whose_cause_is_ignored_is_not_called_stuck() {
    let objects = recorded("pod-crashing.crash");
    let report = examine(&objects, "--ignore pod-crashing -o json").succeeds().json();
    assert_eq!(report["subscriptions"][0]["state"], "ignored");
}
