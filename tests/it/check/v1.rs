//! `check --olm v1`, and the line on OLM v1 without it.

use std::net::TcpListener;

use serde_json::{Value, json};

use super::cluster::Trial;
use super::{ANNOTATIONS, CSV, EXTRA, assert_mentions, check, check_with, edit};
use crate::support::cluster::{self, kubectl};
use crate::support::documents::oversize_bundle;
use crate::support::mock::{Mock, Reply};
use crate::support::{Run, Sandbox};

const V1: &str = "image --olm v1";
const WEBHOOK: &str = "  webhookdefinitions:
    - {type: MutatingAdmissionWebhook, generateName: m.example.com, containerPort: 443,
       deploymentName: snapshot-operator, sideEffects: None, admissionReviewVersions: [v1]}
  install:";

fn narrow(sandbox: &Sandbox) {
    edit(sandbox, CSV, "AllNamespaces, supported: true", "AllNamespaces, supported: false");
}

#[test]
fn one_line_tells_whether_v1_would_take_the_bundle_and_why_not() {
    let sandbox = Sandbox::with_bundle();
    sandbox.run("cpb check image").succeeds().prints("OLM v1 would take it.\n");
    assert!(!sandbox.run("cpb check image --olm classic").stdout.contains("v1"));

    narrow(&sandbox);
    let line = "Not for OLM v1 (v1-install-mode): the operator does not support AllNamespaces";
    sandbox.run("cpb check image").succeeds().prints(line);
    let on_v1 = &check(&sandbox, &["note no-all-namespaces"])["bundles"][0]["olm_v1"];
    assert_eq!(json!([on_v1["installs"], on_v1["codes"]]), json!([false, ["v1-install-mode"]]));
    let report = check_with(&sandbox, V1, &["error v1-install-mode"]);
    assert_mentions(&report["findings"][0], &["watch all namespaces"]);
}

#[test]
fn an_api_service_is_refused() {
    let sandbox = Sandbox::with_bundle();
    let owned = "  apiservicedefinitions:
    owned: [{group: a.example, version: v1, kind: A, name: as, deploymentName: snapshot-operator}]
  install:";
    edit(&sandbox, CSV, "  install:", owned);
    check(&sandbox, &[]);
    check_with(&sandbox, V1, &["error v1-api-service"]);
}

#[test]
fn the_size_limit_does_not_count_but_every_document_does() {
    let sandbox = oversize_bundle();
    assert_eq!(check_with(&sandbox, V1, &[])["size"], Value::Null);
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: a}\n";
    sandbox
        .write(EXTRA, format!("# Licence\n---\n{account}---\n{}", account.replace(": a}", ": B}")));
    assert_eq!(check_with(&sandbox, V1, &["error invalid-name"])["findings"][0]["line"], 9);
}

#[test]
fn webhooks_need_cert_manager_or_a_recent_openshift() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CSV, "  install:", WEBHOOK);
    check_with(&sandbox, V1, &["note needs-cert-manager"]);
    check_with(&sandbox, &format!("{V1} --openshift-version 4.20"), &["error v1-webhooks"]);
    check_with(&sandbox, &format!("{V1} --openshift-version 4.21"), &[]);
    sandbox.run(&format!("cpb check {V1} --openshift-version 4.17")).fails(2, &["4.18"]);

    let range = "annotations:\n  com.redhat.openshift.versions: v4.12\n";
    edit(&sandbox, ANNOTATIONS, "annotations:\n", range);
    let report = check_with(&sandbox, V1, &["warning v1-webhooks"]);
    assert_mentions(&report["findings"][0], &["OpenShift 4.18 to 4.20"]);
}

#[test]
fn the_dry_runs_are_of_what_v1_would_create() {
    let Trial { sandbox, place } = Trial::new();
    let (kubeconfig, namespace) = (cluster::file("kubeconfig"), &place.namespace);
    let arguments = format!("{V1} --cluster --kubeconfig {} -n {namespace}", kubeconfig.display());
    check_with(&sandbox, &arguments, &[]);

    // Only the server knows of the quota, and only v1 of the second document.
    kubectl(&format!("create quota none --hard secrets=0 -n {namespace}")).run().succeeds();
    let mut patch = kubectl(&format!("patch quota none -n {namespace} --subresource status -p"));
    patch.arg(r#"{"status":{"hard":{"secrets":"0"},"used":{"secrets":"0"}}}"#).run().succeeds();
    let object = |kind| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\n");
    sandbox.write(EXTRA, format!("{}---\n{}", object("ServiceAccount"), object("Secret")));
    let report = check_with(&sandbox, &arguments, &["error refused-by-cluster"]);
    assert_mentions(&report["findings"][0], &["Secret", "exceeded quota"]);

    sandbox.write(EXTRA, object("ServiceAccount"));
    kubectl(&format!("create serviceaccount a -n {namespace}")).run().succeeds();
    let report = check_with(&sandbox, &arguments, &["error refused-by-cluster"]);
    assert_mentions(&report["findings"][0], &["ServiceAccount a exists"]);
    let release = "meta.helm.sh/release-name=other";
    kubectl(&format!("annotate serviceaccount a {release} -n {namespace}")).run().succeeds();
    let report = check_with(&sandbox, &arguments, &["warning refused-by-cluster"]);
    assert_mentions(&report["findings"][0], &["Helm release other"]);

    sandbox.remove(EXTRA);
    edit(&sandbox, CSV, "  install:", WEBHOOK);
    let report = check_with(&sandbox, &arguments, &["error missing-api"]);
    assert_mentions(&report["findings"][0], &["cert-manager"]);
}

/// No OpenShift runs here, so this is its discovery alone.
#[test]
fn a_cluster_gives_its_release_its_olm_and_its_gates() {
    let sandbox = Sandbox::with_bundle();
    narrow(&sandbox);
    edit(&sandbox, CSV, "  install:", WEBHOOK);
    let mock = Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), |_, request| {
        let serving = |kind| json!({"resources": [{"name": "a", "kind": kind}]});
        let args = ["--feature-gates=SingleOwnNamespaceInstallSupport=true"];
        let pod = json!({"spec": {"containers": [{"name": "manager", "args": args}]}});
        let answers = [
            ("/version ", json!({"gitVersion": "v1.33.5"})),
            ("/apis/config%2Eopenshift%2Eio/v1 ", serving("ClusterVersion")),
            ("/apis/olm%2Eoperatorframework%2Eio/v1 ", serving("ClusterExtension")),
            ("/apis/apps/v1/deployments?", json!({"items": [{"spec": {"template": pod}}]})),
        ];
        let answer = answers.iter().find(|(path, _)| request.head.contains(path));
        answer.map_or(Reply::status(404, "not found"), |(_, body)| Reply::ok(body))
    });
    sandbox.write("config", cluster::kubeconfig(json!({"server": mock.url()}), json!({})));
    let expected = ["error v1-webhooks", "note no-all-namespaces"];
    let report = check_with(&sandbox, "image --cluster --kubeconfig config", &expected);
    assert_eq!(json!([report["olm"], report["openshift_version"]]), json!(["v1", "4.20"]));
    assert_mentions(&report["findings"][1], &["watchNamespace"]);
}

#[test]
fn the_line_on_v1_counts_the_package_rules_and_what_is_ignored() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CSV, "replaces: snapshot-operator.v1.1.0", "replaces: snapshot-operator.v1.2.0");
    sandbox.run("cpb check image").exits(1).prints("Not for OLM v1 (opm-refuses).");
    narrow(&sandbox);
    let ignoring = sandbox.run("cpb check image --ignore opm-refuses,v1-install-mode");
    ignoring.succeeds().prints("Not for OLM v1 (v1-install-mode)");
}

#[test]
fn the_line_on_v1_names_the_releases_that_it_does_not_hold_for() {
    let sandbox = Sandbox::with_bundle();
    sandbox
        .run("cpb check image --openshift-version 4.14")
        .prints("OLM v1 would take it on Kubernetes 1.36; OpenShift 4.14 has no v1.");
    edit(&sandbox, CSV, "  install:", WEBHOOK);
    sandbox.run("cpb check image").prints("OLM v1 would take it where cert-manager is.");
    let range = "annotations:\n  com.redhat.openshift.versions: v4.12\n";
    edit(&sandbox, ANNOTATIONS, "annotations:\n", range);
    sandbox.run("cpb check image").prints("would take it, though not on OpenShift 4.18 to 4.20.");
}

#[test]
fn a_hook_of_helm_is_not_created() {
    let sandbox = Sandbox::with_bundle();
    for (hook, expected) in
        [("crd-install", &["warning v1-helm-hook"][..]), ("test, Pre-Install", &[])]
    {
        let metadata = json!({"name": "a", "annotations": {"helm.sh/hook": hook}});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata});
        sandbox.write(EXTRA, secret.to_string());
        check_with(&sandbox, V1, expected);
    }
}
