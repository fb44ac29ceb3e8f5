//! APIs that come and go with the releases of Kubernetes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{ANNOTATIONS, CSV, EXTRA, assert_mentions, check, check_with, crd, edit};
use crate::support::cluster::{self, kubectl, unique_name};
use crate::support::{EACH_SECOND, Run, Sandbox, eventually};

fn with_object(api_version: &str, kind: &str) -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    sandbox
        .write(EXTRA, format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: a}}\n"));
    sandbox
}

#[test]
fn a_removed_api_is_an_error_unless_the_bundle_is_meant_for_older_releases() {
    let sandbox = with_object("policy/v1beta1", "PodDisruptionBudget");
    assert_mentions(
        &check(&sandbox, &["error removed-api"])["findings"][0],
        &["1.25", "policy/v1"],
    );
    check_with(&sandbox, "image --kube-version 1.25", &["error removed-api"]);
    check_with(&sandbox, "image --kube-version v1.24.3", &["error kube-too-old"]);
    sandbox.run("cpb check image --kube-version 4.12").fails(2, &["such as 1.34"]);

    let limited = "annotations:\n  com.redhat.openshift.versions: v4.6-v4.12\n";
    edit(&sandbox, CSV, "minKubeVersion: 1.25.0", "minKubeVersion: 1.19.0");
    edit(&sandbox, ANNOTATIONS, "annotations:\n", limited);
    check(&sandbox, &["error removed-api"]);
    edit(&sandbox, ANNOTATIONS, "v4.12", "v4.11");
    check(&sandbox, &["note removed-api"]);
    check_with(&sandbox, "image --kube-version 1.34", &["error removed-api"]);
}

#[test]
fn help_names_the_release_that_is_checked_for_by_default() {
    let sandbox = Sandbox::with_bundle();
    let report = check(&sandbox, &[]);
    let release = report["kube_version"].as_str().unwrap();
    sandbox.run("cpb check --help").prints(&format!("a bundle names, or {release}]"));
}

#[test]
fn a_min_kube_version_above_the_release_is_an_error() {
    let sandbox = Sandbox::with_bundle();
    edit(&sandbox, CSV, "minKubeVersion: 1.25.0", "minKubeVersion: 1.99.2");
    assert_mentions(&check(&sandbox, &["error kube-too-old"])["findings"][0], &["--kube-version"]);
    check_with(&sandbox, "image --kube-version 1.99", &[]);
}

/// A bundle with a CRD of a group of its own, whose conversion webhook has this `caBundle`.
fn with_ca_bundle(pem: &str) -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    let conversion = format!(
        "  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {{caBundle: '{}', service: {{name: a, namespace: b}}}}
",
        BASE64_STANDARD.encode(pem)
    );
    sandbox
        .write(EXTRA, crd(&format!("others.{}.example", unique_name("group")), "") + &conversion);
    sandbox
}

#[test]
fn a_placeholder_ca_bundle_is_an_error_where_the_crd_is_never_established() {
    let armoured = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    for (pem, is_established) in
        [("\n", false), (armoured, false), ("", true), (&cluster::text("ca.crt"), true)]
    {
        let sandbox = with_ca_bundle(pem);
        let expected: &[_] = if is_established { &[] } else { &["error crd-not-established"] };
        check(&sandbox, expected);

        let file = sandbox.path(EXTRA);
        kubectl("create -f").arg(&file).run().succeeds();
        let reason = if is_established { "InitialNamesAccepted" } else { "InvalidCABundle" };
        eventually(EACH_SECOND, || {
            let mut get = kubectl("get -o jsonpath={.status.conditions[*].reason} -f");
            let reasons = get.arg(&file).run().stdout;
            if reasons.contains(reason) { Ok(()) } else { Err(reasons) }
        });
    }
    let sandbox = with_ca_bundle("\n");
    check_with(&sandbox, "image --kube-version 1.30", &[]);
    let limited = "annotations:\n  com.redhat.openshift.versions: v4.12-v4.17\n";
    edit(&sandbox, ANNOTATIONS, "annotations:\n", limited);
    check(&sandbox, &["note crd-not-established"]);
    check_with(&sandbox, "image --kube-version 1.31", &["error crd-not-established"]);
}

#[test]
fn an_old_crd_is_gone_but_old_rbac_is_converted_by_olm() {
    let sandbox = with_object("rbac.authorization.k8s.io/v1beta1", "ClusterRole");
    check(&sandbox, &[]);
    sandbox.write(EXTRA, crd("others.example.com", "").replace("k8s.io/v1", "k8s.io/v1beta1"));
    assert_mentions(&check(&sandbox, &["error removed-api"])["findings"][0], &["1.22"]);
}

#[test]
fn an_add_ons_kind_is_a_note_unless_the_bundle_brings_it() {
    let sandbox = with_object("monitoring.coreos.com/v1", "ServiceMonitor");
    assert_mentions(&check(&sandbox, &["note needs-api"])["findings"][0], &["Prometheus Operator"]);
    let own = crd("servicemonitors.monitoring.coreos.com", "").replace("Other", "ServiceMonitor");
    sandbox.write("image/manifests/monitors.yaml", own);
    check(&sandbox, &[]);

    check(&with_object("projectcalico.org/v3", "NetworkPolicy"), &["note needs-api"]);
    check(&with_object("v1", "NetworkPolicy"), &["error missing-api"]);
}

#[test]
fn a_kind_that_olm_learnt_late_is_judged_for_the_releases_of_the_bundle() {
    let sandbox = with_object("console.openshift.io/v1", "ConsolePlugin");
    check(&sandbox, &["note needs-api"]);
    check_with(&sandbox, "image --openshift-version 4.19", &["error unsupported-kind"]);
    check_with(&sandbox, "image --openshift-version 5.0", &[]);
    sandbox.run("cpb check image --openshift-version 1.34").fails(2, &["such as 4.20"]);

    let range = "annotations:\n  com.redhat.openshift.versions: v4.14-v4.18\n";
    edit(&sandbox, ANNOTATIONS, "annotations:\n", range);
    let report = check(&sandbox, &["error unsupported-kind"]);
    assert_eq!(report["bundles"][0]["openshift_versions"], serde_json::json!(["4.14", "4.18"]));
    check_with(&sandbox, "image --openshift-version 4.20", &[]);
    edit(&sandbox, ANNOTATIONS, "-v4.18", "");
    let report = check(&sandbox, &["warning unsupported-kind"]);
    assert_mentions(&report["findings"][0], &["affects OpenShift 4.14 to 4.19"]);
    sandbox.run("cpb check image").prints("Checked offline, for OpenShift 4.14 to 5.0");
}

#[test]
fn the_last_line_names_what_was_not_judged() {
    let sandbox = Sandbox::with_bundle();
    let rule = "a: {type: integer, x-kubernetes-validations: [{rule: self > 0}]}";
    sandbox.write(EXTRA, crd("others.example.com", rule));
    let report = sandbox.run("cpb check image").succeeds().stdout;
    assert!(report.ends_with("Not judged without --cluster: CEL rules.\n"), "{report}");

    let constraint = "dependencies: [{type: olm.constraint, value: {cel: {rule: 'true'}}}]";
    sandbox.write("image/metadata/dependencies.yaml", constraint);
    sandbox.run("cpb check image").succeeds().prints("Not judged: the CEL rule of a dependency.\n");
}
