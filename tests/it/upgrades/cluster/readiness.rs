//! What blocks a move to another release, or to OLM v1.

use serde_json::{Value, json};

use super::recording::offline;
use super::written::{Operator, unquoted};
use crate::doctor::olm::api::items;
use crate::doctor::state::with;
use crate::support::{Outcome, Run, Sandbox};

const MAX: &str = "olm.maxOpenShiftVersion";
const INVALID: &str = "anything but one MAJOR.MINOR blocks every minor upgrade";

fn lantern(versions: usize) -> Operator {
    Operator::new("lantern", "apps", versions)
}

fn on_both(operator: &Operator) -> [Vec<Value>; 2] {
    [operator.on_classic().into(), operator.on_v1().into()]
}

/// On Kubernetes 1.24. Returns the text, and the first install's line of the JSON.
fn ask(operator: &Operator, objects: &[Value], flags: &str) -> (Outcome, Value) {
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node"}});
    let objects = [objects, &[with(node, "status.nodeInfo.kubeletVersion", "v1.24.3")]].concat();
    let sandbox = Sandbox::new();
    sandbox
        .write("dump", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    sandbox.write("catalog/all.json", operator.catalog());
    let line = format!("cpb upgrades --from dump --catalog catalog {flags}");
    let mut report = offline(&sandbox, &format!("{line} -o json")).run().json();
    (offline(&sandbox, &line).run(), report["installs"][0].take())
}

#[track_caller]
fn assert_blocks((text, line): (Outcome, Value), code: &str, ready: Option<&str>) -> Outcome {
    assert_eq!(line["state"], "blocks the target", "{}", text.stdout);
    assert_eq!(line["first_ready"], json!(ready), "{}", text.stdout);
    assert!(items(&line, "/codes").contains(&json!(code)), "{}", text.stdout);
    text.exits(1)
}

fn old_budget() -> Value {
    json!({
        "apiVersion": "policy/v1beta1",
        "kind": "PodDisruptionBudget",
        "metadata": {"name": "lantern"},
        "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "lantern"}}},
    })
}

#[test]
fn an_operator_that_blocks_nothing_is_ready() {
    let operator = lantern(1);
    for objects in on_both(&operator) {
        for flags in ["--kube-version 1.34", "--openshift-version 4.20"] {
            let (text, line) = ask(&operator, &objects, flags);
            assert_eq!(line["first_ready"], "1.0.0");
            let text = text.succeeds().prints("The one install is up to date, and ready for ");
            text.prints("which APIs the operators' own code calls");
        }
    }
}

#[test]
fn an_install_is_looked_for_in_the_namespace_that_was_named() {
    let operator = lantern(1);
    let sandbox = Sandbox::new();
    sandbox.write("dump", json!({"kind": "List", "items": operator.on_classic()}).to_string());
    let outcome = offline(&sandbox, "cpb upgrades ops/lantern --from dump").run().exits(2);
    assert!(outcome.stderr.contains("no install named lantern was seen in ops"));
}

#[test]
fn a_plan_that_keeps_failing_is_quoted() {
    let operator = lantern(2);
    let mut objects = Vec::from(operator.on_classic());
    objects[0]["status"]["currentCSV"] = json!("lantern.v2.0.0");
    objects[0]["status"]["installPlanRef"] = json!({"name": "install-a", "namespace": "apps"});
    objects.push(json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "InstallPlan",
        "metadata": {"name": "install-a", "namespace": "apps"},
        "spec": {"approved": true, "clusterServiceVersionNames": ["lantern.v2.0.0"]},
        "status": {"phase": "Installing", "message": "a webhook denied the request"},
    }));
    let (text, line) = ask(&operator, &objects, "");
    assert_eq!(line["state"], "in progress");
    text.prints("the InstallPlan apps/install-a keeps failing: a webhook denied the request");
}

#[test]
fn the_highest_openshift_is_compared_as_openshift_does() {
    for (max, wanted, blocks) in [
        (json!("4.19"), "4.19", false),
        (json!("4.19"), "4.20", true),
        (json!("4.9"), "4.12", true),
        (unquoted("4.20"), "4.20", false),
        (unquoted("4.10"), "4.12", true),
        (json!("4.22"), "5.0", true),
        (json!("4.23"), "5.0", false),
        (json!("5.0"), "4.23", false),
        (json!("4.23"), "5.1", true),
        (json!("4.99"), "5.0", false),
        (json!("4.99"), "5.1", true),
        (json!("3.11"), "4.12", true),
        (json!("6.0"), "5.1", false),
    ] {
        let mut operator = lantern(1);
        operator.bundle(1).add_property(MAX, max.clone());
        for objects in on_both(&operator) {
            let (text, line) = ask(&operator, &objects, &format!("--openshift-version {wanted}"));
            let expected = if blocks { "blocks the target" } else { "up to date" };
            assert_eq!(line["state"], expected, "{max} on {wanted}: {}", text.stdout);
            assert!(!text.exits(blocks.into()).stdout.contains(INVALID), "{max}");
        }
    }
}

#[test]
fn an_invalid_highest_openshift_blocks_every_upgrade() {
    for (values, on_classic) in [
        (json!(["4.30.1"]), true),
        (json!(["4.30.0-rc1"]), true),
        (json!(["latest"]), true),
        (json!([""]), true),
        (json!([null]), true),
        (json!(["4.30", "4.31"]), true),
        (json!(["4.30.0"]), false),
        (json!(["v4.30"]), false),
    ] {
        let mut operator = lantern(1);
        for value in items(&values, "") {
            operator.bundle(1).add_property(MAX, value.clone());
        }
        for (objects, is_invalid) in on_both(&operator).iter().zip([on_classic, true]) {
            let (text, _) = ask(&operator, objects, "--openshift-version 4.12");
            assert_eq!(text.stdout.contains(INVALID), is_invalid, "{values}: {}", text.stdout);
            text.exits(is_invalid.into());
        }
    }
}

#[test]
fn the_highest_openshift_means_nothing_to_kubernetes() {
    let mut operator = lantern(1);
    operator.bundle(1).add_property(MAX, json!("4.11"));
    ask(&operator, &operator.on_classic(), "--kube-version 1.34").0.succeeds();

    let group = json!({"apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion"});
    let version = with(with(group, "metadata.name", "version"), "status.desired.version", "4.11.9");
    let objects = [&operator.on_classic()[..], &[version]].concat();
    assert_blocks(ask(&operator, &objects, "--kube-version 1.25"), "blocks-cluster-upgrade", None)
        .prints("lantern 1.0.0 blocks OpenShift 4.12: its olm.maxOpenShiftVersion is 4.11");
}

#[test]
fn the_first_ready_version_has_none_of_the_obstacles() {
    let mut operator = lantern(4);
    operator.bundle(1).add_property(MAX, json!("4.11"));
    operator.bundle(2).manifests.push(old_budget());
    for objects in on_both(&operator) {
        let answer = ask(&operator, &objects, "--openshift-version 4.12");
        assert_blocks(answer, "blocks-cluster-upgrade", Some("3.0.0"))
            .prints("; ready from 3.0.0")
            .prints("first upgrade it to 3.0.0");
    }
}

#[test]
fn a_removed_api_blocks_from_the_release_that_removes_it() {
    let mut operator = lantern(2);
    operator.bundles.iter_mut().for_each(|bundle| bundle.manifests.push(old_budget()));
    for objects in on_both(&operator) {
        ask(&operator, &objects, "--kube-version 1.24").0.succeeds();
        assert_blocks(ask(&operator, &objects, "--kube-version 1.25"), "removed-api", None)
            .prints("policy/v1beta1 PodDisruptionBudget was removed in Kubernetes 1.25")
            .prints("no version on its path is ready");
    }
}

#[test]
fn a_version_outside_its_range_is_not_on_its_path() {
    let mut operator = lantern(2);
    operator.bundle(1).manifests.push(old_budget());
    let [extension, catalog] = operator.on_v1();
    let objects = [with(extension, "spec.source.catalog.version", "1.x"), catalog];
    assert_blocks(ask(&operator, &objects, "--kube-version 1.25"), "removed-api", None)
        .prints("try a wider range");
}

#[test]
fn a_bundle_that_cannot_be_read_is_never_ready() {
    let mut operator = lantern(1);
    operator.bundle(1).manifests.clear();
    for objects in on_both(&operator) {
        let (text, line) = ask(&operator, &objects, "--kube-version 1.25");
        assert_eq!([&line["state"], &line["first_ready"]], [&json!("not seen"), &Value::Null]);
        text.exits(1).prints("the bundle of lantern 1.0.0 could not be judged");
    }

    let mut operator = lantern(4);
    (1..=2).for_each(|version| operator.bundle(version).manifests.push(old_budget()));
    operator.bundle(3).manifests.clear();
    for objects in on_both(&operator) {
        assert_blocks(ask(&operator, &objects, "--kube-version 1.25"), "removed-api", None)
            .prints("which version is ready could not be seen");
    }
}

#[test]
fn a_move_to_v1_warns_of_what_deletes_data_and_of_what_is_lost() {
    let operator = lantern(1);
    let [subscription, csv, group, catalog] = operator.on_classic();
    let subscription = with(subscription, "spec.installPlanApproval", "Manual");
    let subscription = with(subscription, "spec.config.nodeSelector.zone", "north");
    let mut objects = [subscription, csv, group, catalog];
    objects[1]["metadata"]["annotations"]["olm.targetNamespaces"] = json!("apps");
    let (text, line) = ask(&operator, &objects, "--olm v1");
    assert_eq!([&line["first_ready"], &line["codes"]], [&json!("1.0.0"), &json!(["move-to-v1"])]);
    text.succeeds()
        .prints("to delete it deletes them with all custom resources")
        .prints("--cascade=orphan")
        .prints("as an extension would watch all")
        .prints("no place for its spec.config: nodeSelector")
        .prints("OLM v1 asks for none");

    let (text, line) = ask(&operator, &operator.on_v1(), "--olm v1");
    assert_eq!(line["codes"], json!([]));
    text.succeeds().prints("ready for OLM v1");
}

#[test]
fn what_v1_refuses_blocks_the_move_to_it() {
    let mut operator = lantern(3);
    let modes = json!([{"type": "OwnNamespace", "supported": true}]);
    (1..=2).for_each(|version| {
        operator.bundle(version).set_in_csv("spec.installModes", modes.clone())
    });
    let mut objects = operator.on_classic();
    objects[2]["status"]["namespaces"] = json!(["apps"]);
    assert_blocks(ask(&operator, &objects, "--olm v1"), "v1-install-mode", Some("3.0.0"));

    let (mut operator, needed) = (lantern(1), Operator::new("wick", "apps", 1));
    let required = json!({"packageName": "wick", "versionRange": ">=1.0.0"});
    operator.bundle(1).add_property("olm.package.required", required);
    let [_, wick, ..] = needed.on_classic();
    let objects = [&operator.on_classic()[..], &[wick]].concat();
    assert_blocks(ask(&operator, &objects, "--olm v1"), "v1-dependency", None)
        .prints("OLM v1 supports no dependencies");
}

#[test]
fn webhooks_need_an_olm_v1_that_takes_them() {
    let mut operator = lantern(1);
    operator
        .bundle(1)
        .set_in_csv("spec.webhookdefinitions", json!([super::v1::webhook("lantern")]));
    let objects = operator.on_classic();
    ask(&operator, &objects, "--olm v1")
        .0
        .succeeds()
        .prints("whether the cluster has cert-manager");
    ask(&operator, &objects, "--olm v1 --openshift-version 4.21").0.succeeds();
    let answer = ask(&operator, &objects, "--olm v1 --openshift-version 4.20");
    assert_blocks(answer, "v1-webhooks", None);
}

#[test]
fn two_installs_of_one_crd_cannot_both_become_extensions() {
    let mut operator = lantern(1);
    let mut objects = Vec::new();
    for namespace in ["apps", "others"] {
        operator.namespace = namespace.to_owned();
        let mut own = operator.on_classic();
        own[1]["spec"]["customresourcedefinitions"]["owned"] =
            json!([{"name": "lamps.example.com", "version": "v1", "kind": "Lamp"}]);
        objects.extend(own);
    }
    assert_blocks(ask(&operator, &objects, "--olm v1"), "object-conflict", None)
        .prints("others/lantern.v1.0.0 has the same CRDs");
}
