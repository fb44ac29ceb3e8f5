//! What the operator's pods name, and what would make it.

use super::cluster::Trial;
use super::{CSV, EXTRA, assert_mentions, check, edit};
use crate::support::cluster::kubectl;
use crate::support::{Run, Sandbox};

const ACCOUNT: &str = "                serviceAccountName: snapshot-operator";
const ARGS: &str = "args: [--metrics-bind-address=:8443]";

fn name_others(sandbox: &Sandbox) {
    edit(sandbox, CSV, ACCOUNT, &ACCOUNT.replace("snapshot-operator", "manager"));
    edit(sandbox, CSV, ARGS, "envFrom: [{secretRef: {name: licence}}]");
}

#[test]
fn an_account_that_nothing_makes_is_an_error_and_a_secret_a_warning() {
    let sandbox = Sandbox::with_bundle();
    name_others(&sandbox);
    let report = check(&sandbox, &["error missing-service-account", "warning missing-reference"]);
    assert_mentions(&report["findings"][0], &["ServiceAccount manager", "permissions"]);
    assert_mentions(&report["findings"][1], &["Secret licence", "optional"]);

    let object = |kind, name| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: {name}}}\n");
    let (secret, account) = (object("Secret", "licence"), object("ServiceAccount", "manager"));
    sandbox.write(EXTRA, format!("{secret}---\n{account}"));
    let report = check(&sandbox, &["error missing-service-account", "warning several-documents"]);
    assert_mentions(&report["findings"][0], &["a file of its own"]);
    assert_eq!(report["bundles"][0]["olm_v1"]["installs"], true);
}

#[test]
fn what_the_namespace_has_is_not_missed() {
    let trial = Trial::new();
    name_others(&trial.sandbox);
    trial.gives(&["error missing-service-account", "warning missing-reference"]);
    for object in ["serviceaccount manager", "secret generic licence"] {
        kubectl(&format!("create {object} -n {}", trial.place.namespace)).run().succeeds();
    }
    trial.gives(&[]);
}

#[test]
fn a_sample_that_is_called_service_is_to_be_removed() {
    let sandbox = Sandbox::with_bundle();
    sandbox
        .write(EXTRA, "{apiVersion: a.example/v1, kind: Service, metadata: {name: a}, spec: {}}");
    let report = check(&sandbox, &["error sample-resource"]);
    assert_mentions(&report["findings"][0], &["remove it"]);
}

#[test]
fn a_csv_that_names_its_namespace_installs_only_there() {
    let trial = Trial::new();
    let annotation = "olm.operatorNamespace: elsewhere";
    edit(&trial.sandbox, CSV, "categories: Storage", annotation);
    check(&trial.sandbox, &["warning exported-object"]);
    trial.gives(&["error exported-object"]);
    edit(&trial.sandbox, CSV, "elsewhere", &trial.place.namespace);
    trial.gives(&[]);
}

#[test]
fn what_the_operator_itself_brings_is_not_missed_on_a_cluster() {
    let trial = Trial::new();
    let native =
        "  nativeAPIs: [{group: storage.example.com, version: v1, kind: SnapshotSchedule}]";
    edit(&trial.sandbox, CSV, "  install:", &format!("{native}\n  install:"));
    let owner = "{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, \
                 name: snapshot-operator.v1.2.0}";
    let metadata = format!("{{name: a, ownerReferences: [{owner}]}}");
    trial.sandbox.write(EXTRA, format!("apiVersion: v1\nkind: Secret\nmetadata: {metadata}\n"));
    check(&trial.sandbox, &[]);
    trial.gives(&[]);
}
