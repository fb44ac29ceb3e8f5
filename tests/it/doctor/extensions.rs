//! OLM v1 in states that the live cases do not reach: a recorded extension, with the conditions
//! that the source of some release gives it.

use std::path::Path;

use serde_json::{Value, json};

use super::edited::{an_hour_later, find, recorded};
use super::saving::assert_saved_alike_for_each_choice;
use super::{assert_contains, assert_healthy, codes, diagnosis, examine, list};
use crate::support::{Sandbox, files_in};

const NAME: &str = "edge";
const CONTROLLER: &str = "operator-controller-controller-manager";
const RESOLVED: &str = r#"error for resolved bundle "edge.v2.0.0" with version "2.0.0": "#;
const ACCOUNT: &str = "system:serviceaccount:edge:installer";

/// One error a line: the code, a phrase of the finding, and OLM's message. `@` stands for
/// `RESOLVED`, and `~` for a new line.
const ERRORS: &str = include_str!("extension-errors.txt");

/// Version 1.0.0 is installed and runs, and has done so for an hour.
fn installed() -> Vec<Value> {
    let mut objects = recorded("v1/no-upgrade-path.edge");
    extension(&mut objects)["spec"]["source"]["catalog"]["version"] = Value::Null;
    tell(&mut objects, "Succeeded", "Desired state reached");
    an_hour_later(&mut objects);
    objects
}

fn extension(objects: &mut [Value]) -> &mut Value {
    find(objects, "ClusterExtension", NAME)
}

fn own_crd() -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": "lamps.example.com",
            "labels": {"olm.operatorframework.io/owner-name": NAME},
        },
    })
}

fn tell(objects: &mut [Value], reason: &str, message: &str) {
    let metadata = extension(objects)["metadata"].clone();
    let condition = |kind, reason, message| {
        json!({
            "type": kind,
            "status": "True",
            "reason": reason,
            "message": message,
            "observedGeneration": metadata["generation"],
            "lastTransitionTime": metadata["creationTimestamp"],
        })
    };
    extension(objects)["status"]["conditions"] =
        json!([condition("Installed", "Succeeded", ""), condition("Progressing", reason, message)]);
}

fn failing(message: &str) -> Vec<Value> {
    let mut objects = installed();
    tell(
        &mut objects,
        "Retrying",
        &message.replacen('@', RESOLVED, usize::from(message.starts_with('@'))).replace('~', "\n"),
    );
    objects
}

fn errors() -> impl Iterator<Item = [&'static str; 3]> {
    ERRORS.trim().lines().map(|line| Vec::from_iter(line.split(" | ")).try_into().unwrap())
}

fn coverage(objects: &mut [Value]) -> &mut Value {
    &mut find(objects, "Coverage", "doctor")["content"]
}

/// When the cluster was read.
fn now(objects: &mut [Value]) -> String {
    let seconds = coverage(objects)["readAt"]["secs_since_epoch"].as_u64().unwrap();
    let time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
    humantime::format_rfc3339_seconds(time).to_string()
}

fn line(objects: &[Value]) -> Value {
    examine(objects, "-o json").json()["extensions"][0].take()
}

fn without(mut objects: Vec<Value>, is_taken: impl Fn(&Value) -> bool) -> Vec<Value> {
    objects.retain(|object| !is_taken(object));
    objects
}

fn without_controllers(objects: Vec<Value>) -> Vec<Value> {
    without(objects, |object| object["metadata"]["namespace"] == "olmv1-system")
}

#[test]
fn each_error_has_a_cause_and_a_fix_of_its_own() {
    for [code, phrase, message] in errors() {
        let finding = diagnosis(&failing(message), code);
        assert!(finding.to_string().contains(phrase), "no {phrase:?} in {finding:#}");
        assert!(!finding["fix"].as_str().unwrap().contains("Fix the error quoted above"));
        assert_eq!(finding["extensions"], json!([NAME]));
    }
}

#[test]
fn no_fix_deletes_an_extension_or_a_crd_without_saying_what_goes_with_it() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded/v1");
    let edited = errors().map(|[_, _, message]| list(&failing(message)).into_bytes());
    let (sandbox, mut deletions) = (Sandbox::new(), 0);
    for dump in files_in(&folder).into_values().chain(edited) {
        sandbox.write("dump", dump);
        let report = sandbox.run("cpb doctor --from dump -o json").json();
        let fix = report["findings"][0]["fix"].as_str().unwrap().to_lowercase();
        let lines = Vec::from_iter(fix.lines());
        for (place, line) in lines.iter().enumerate() {
            let Some((_, deleted)) = line.split_once("delete ") else { continue };
            let doomed =
                ["clusterextension", "customresourcedefinition", "crd", "the extension", "the crd"];
            if doomed.iter().any(|name| deleted.starts_with(name)) {
                deletions += 1;
                let mut around = lines.iter().skip(place.saturating_sub(1)).take(3);
                assert!(line.starts_with('#'), "{fix}");
                assert!(around.any(|near| near.contains("their custom resources")), "{fix}");
            }
        }
    }
    assert!(deletions > 3);
}

#[test]
fn an_error_that_may_only_be_early_gets_a_moment_and_a_lasting_one_none() {
    let young = |message: &str| {
        let mut objects = failing(message);
        extension(&mut objects)["metadata"]["managedFields"][0]["time"] = now(&mut objects).into();
        objects
    };
    let denied =
        format!(r#"@forbidden: x is forbidden: User "{ACCOUNT}" cannot get resource "pods""#);
    for message in [r#"no bundles found for package "edge""#, &denied] {
        assert_healthy(&young(message));
        assert_eq!(line(&young(message))["state"], "in progress");
    }
    diagnosis(&young("@apiServiceDefintions are not supported"), "bundle-unsupported");
}

#[test]
fn conditions_of_an_older_generation_prove_nothing() {
    let changed = |mut objects: Vec<Value>, time: Value| {
        let own = extension(&mut objects);
        own["metadata"]["generation"] = 9.into();
        own["metadata"]["managedFields"][0]["time"] = time;
        own["spec"]["source"]["catalog"]["version"] = "2.x".into();
        objects
    };
    let just_now = json!(now(&mut installed()));
    for objects in [installed(), failing("something new"), without_controllers(installed())] {
        let objects = changed(objects, just_now.clone());
        assert_healthy(&objects);
        let line = line(&objects);
        assert_eq!(
            [&line["state"], &line["version"], &line["wanted"]],
            ["in progress", "1.0.0", "2.x"]
        );
    }
    for (objects, phrase) in
        [(installed(), "does not do its work"), (without_controllers(installed()), "no pod of it")]
    {
        let mut objects = changed(objects, just_now.clone());
        an_hour_later(&mut objects);
        assert_contains(&diagnosis(&objects, "olm-not-running")["message"], phrase);
    }
    // Nothing tells when it was changed, and the controller runs.
    let mut objects = changed(installed(), Value::Null);
    extension(&mut objects)["metadata"]["managedFields"] = Value::Null;
    assert_healthy(&objects);
}

#[test]
fn a_controller_is_missed_only_where_the_other_was_seen() {
    assert_healthy(&without_controllers(installed()));
    let objects = without(installed(), |object| {
        object["metadata"]["name"].as_str().unwrap().starts_with(CONTROLLER)
    });
    assert_contains(&diagnosis(&objects, "olm-not-running")["message"], "does not exist");
}

#[test]
fn a_deployment_that_has_just_been_changed_does_not_run_the_new_version_yet() {
    let mut objects = installed();
    assert_eq!(line(&objects)["state"], "installed");
    find(&mut objects, "Deployment", NAME)["metadata"]["generation"] = 9.into();
    assert_healthy(&objects);
    assert_eq!(line(&objects)["stage"], "pods");
}

#[test]
fn only_a_deployment_that_somebody_has_scaled_down_is_stopped() {
    let mut objects = installed();
    let deployment = find(&mut objects, "Deployment", NAME);
    (deployment["spec"]["replicas"], deployment["status"]) = (0.into(), json!({}));
    assert_healthy(&objects);
    find(&mut objects, "Deployment", NAME)["metadata"]["generation"] = 2.into();
    diagnosis(&objects, "operator-not-running");
}

#[test]
fn an_upgrade_of_a_paused_deployment_is_not_installed() {
    let mut objects = installed();
    find(&mut objects, "Deployment", NAME)["spec"]["paused"] = true.into();
    assert_eq!(line(&objects)["state"], "installed");
    find(&mut objects, "Deployment", NAME)["status"]["updatedReplicas"] = Value::Null;
    assert_contains(&diagnosis(&objects, "operator-not-running")["message"], "is paused");
}

#[test]
fn a_crd_that_is_being_deleted_is_told_of() {
    let mut crd = own_crd();
    crd["metadata"]["deletionTimestamp"] = "2020-01-01T00:00:00Z".into();
    let outcome = examine(&[vec![crd.clone()], installed()].concat(), "-o json").succeeds();
    assert_eq!(codes(&outcome), ["crd-conflict"]);
    let refusal =
        r#"@CustomResourceDefinition.apiextensions.k8s.io "lamps.example.com" is invalid: "#;
    let finding = diagnosis(&[vec![crd], failing(refusal)].concat(), "crd-conflict");
    assert_contains(&finding["message"], "lamps.example.com is being deleted");
}

#[test]
fn a_missing_account_may_be_a_missing_namespace() {
    let mut objects = failing("retrying to get installed bundle");
    let goal = &mut extension(&mut objects)["status"]["conditions"][0];
    goal["status"] = "Unknown".into();
    goal["message"] = r#"list: failed to get token: serviceaccounts "installer" not found"#.into();
    let finding = diagnosis(&objects, "installer-account");
    assert_contains(&finding["message"], "or the whole namespace edge does not");
}

#[test]
fn a_deleted_extension_waits_for_whoever_has_a_finalizer() {
    let deleted = |finalizers: Value| {
        let mut objects = installed();
        let metadata = &mut extension(&mut objects)["metadata"];
        metadata["deletionTimestamp"] = metadata["creationTimestamp"].clone();
        metadata["finalizers"] = finalizers;
        objects
    };
    let finding = diagnosis(&deleted(json!(["backup.example.com/hold"])), "deletion-blocked");
    assert_contains(&finding["message"], "backup.example.com/hold, which is not that of any");
    assert_contains(&finding["fix"], "all their custom resources go too");
    let finding = diagnosis(&deleted(json!(["orphan"])), "deletion-blocked");
    assert!(!finding["fix"].as_str().unwrap().contains("patch"));

    let crd = own_crd();
    let objects = [vec![crd], deleted(json!(["foregroundDeletion", "example.com/hold"]))].concat();
    let finding = diagnosis(&objects, "deletion-blocked");
    assert_contains(&finding["message"], "that of the operator of the ClusterExtension edge");
    assert_contains(&finding["fix"], "kubectl get -A lamps.example.com");

    let mut objects = deleted(json!(["olm.operatorframework.io/cleanup-unpack-cache"]));
    assert_eq!(diagnosis(&objects, "olm-not-running")["extensions"], json!([NAME]));
    extension(&mut objects)["metadata"]["deletionTimestamp"] = now(&mut objects).into();
    assert_healthy(&objects);
    assert_eq!(line(&objects)["stage"], "deletion");
}

#[test]
fn catalogs_that_were_not_seen_are_not_taken_to_be_missing() {
    let objects = failing(r#"no bundles found for package "edge""#);
    let mut objects = without(objects, |object| object["kind"] == "ClusterCatalog");
    let finding = diagnosis(&objects, "no-such-package");
    assert_contains(&finding["related"][0], "ClusterCatalogs were not seen");
    coverage(&mut objects)["examined"]["ClusterCatalog"] = 0.into();
    assert_contains(&diagnosis(&objects, "catalog-missing")["message"], "has no ClusterCatalog");
}

#[test]
fn a_catalog_whose_update_fails_still_serves() {
    let mut objects = without(installed(), |object| {
        object["kind"] == "ClusterCatalog" && object["metadata"]["name"] != NAME
    });
    coverage(&mut objects)["choice"]["namespace"] = Value::Null;
    let conditions = &mut find(&mut objects, "ClusterCatalog", NAME)["status"]["conditions"];
    conditions[0]["reason"] = "Retrying".into();
    conditions[0]["message"] = "error storing fbc: error walking FBC root: bad".into();
    let outcome = examine(&objects, "-o json").succeeds();
    assert_eq!(codes(&outcome), ["catalog-not-serving"]);
    assert_contains(&outcome.json()["findings"][0]["message"], "serves its old content");
}

#[test]
fn boxcutter_is_not_done_until_its_revision_has_rolled_out() {
    let mut objects = installed();
    tell(&mut objects, "RollingOut", "Revision 2.0.0 is rolling out.");
    let probe = json!({"type": "Available", "status": "False", "message": "Object Certificate"});
    extension(&mut objects)["status"]["activeRevisions"] = json!([{}, {"conditions": [probe]}]);
    let finding = diagnosis(&objects, "extension-not-installed");
    assert_contains(&finding["evidence"]["text"], "Object Certificate");
    assert_eq!(line(&objects)["wanted"], "2.0.0");
    find(&mut objects, "Deployment", NAME)["status"]["conditions"][0]["lastUpdateTime"] =
        now(&mut objects).into();
    assert_healthy(&objects);
    let message = "Revision has not rolled out for 10 minute(s). \
        Last status: Revision 2.0.0 is rolling out.";
    tell(&mut objects, "ProgressDeadlineExceeded", message);
    assert_eq!(diagnosis(&objects, "extension-not-installed")["mayPass"], false);
}

#[test]
fn a_gate_is_read_from_the_arguments_of_the_controller() {
    let mut objects =
        failing("@unsupported bundle: bundle does not support AllNamespaces install mode");
    let pod = &mut find(&mut objects, "Deployment", CONTROLLER)["spec"]["template"]["spec"];
    pod["containers"][0]["args"] =
        json!(["--feature-gates=A=true,SingleOwnNamespaceInstallSupport=false"]);
    let finding = diagnosis(&objects, "bundle-unsupported");
    assert_contains(&finding["related"][0], "SingleOwnNamespaceInstallSupport=false");
    assert_saved_alike_for_each_choice(list(&objects).as_bytes());
}

#[test]
fn an_extension_may_hold_openshift_back() {
    let holding = |name: &str| {
        let message = format!(r#"Found: bundle "a" for ClusterExtension "{name}"."#);
        let verdict = json!({"type": "Upgradeable", "status": "False", "message": message});
        let operator = json!({
            "apiVersion": "config.openshift.io/v1",
            "kind": "ClusterOperator",
            "metadata": {"name": "olm"},
            "status": {"conditions": [verdict]},
        });
        [vec![operator], installed()].concat()
    };
    assert_eq!(codes(&examine(&holding(NAME), "-o json").succeeds()), ["blocks-cluster-upgrade"]);
    assert_healthy(&holding("edge-2"));
}

#[test]
fn a_subscription_of_the_same_package_is_named() {
    let subscription = json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "Subscription",
        "metadata": {"namespace": "classic", "name": "old"},
        "spec": {"name": NAME},
        "status": {"state": "AtLatestKnown", "installedCSV": "edge.v1.0.0"},
    });
    let mut objects = [vec![subscription], installed()].concat();
    let outcome = examine(&objects, "-o json").succeeds();
    assert_eq!(codes(&outcome), ["installed-twice"]);
    assert_eq!(outcome.json()["findings"][0]["subscriptions"], json!(["classic/old"]));

    let taken = "CustomResourceDefinition 'a.example.com' already exists in namespace '' and \
        cannot be managed by operator-controller";
    tell(&mut objects, "Retrying", taken);
    extension(&mut objects)["status"]["install"] = Value::Null;
    let finding = diagnosis(&objects, "object-conflict");
    assert_contains(&finding["message"], "the Subscription classic/old");
    assert_contains(&finding["fix"], "-n classic delete clusterserviceversion edge.v1.0.0");
}

#[test]
fn one_extension_can_be_chosen() {
    let objects = recorded("v1/image-not-found.broken");
    let report = examine(&objects, "--extension broken-beside -o json").exits(1).json();
    assert_eq!(report["extensions"].as_array().unwrap().len(), 1);
    assert_eq!(report["findings"][0]["extensions"], json!(["broken-beside"]));
    examine(&objects, "--extension absent").exits(1).prints("error[not-seen]");
}
