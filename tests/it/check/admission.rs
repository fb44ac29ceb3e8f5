//! `check --cluster`, where the API server warns, or admits a Deployment and none of its pods.

use std::net::TcpListener;

use serde_json::json;

use super::cluster::Trial;
use super::{CSV, SERVICE, assert_mentions, check_with, edit};
use crate::support::cluster::{self, kubectl};
use crate::support::mock::{Mock, Reply};
use crate::support::{EACH_SECOND, Run, Sandbox, eventually};

/// With a pod that the level `baseline` allows, and `restricted` does not.
fn unrestricted_trial() -> Trial {
    let trial = Trial::new();
    edit(&trial.sandbox, CSV, "runAsNonRoot: true", "runAsNonRoot: false");
    trial
}

fn set_levels(trial: &Trial, enforce: &str, warn: &str) {
    let namespace = &trial.place.namespace;
    let labels = format!(
        "pod-security.kubernetes.io/enforce={enforce} pod-security.kubernetes.io/warn={warn}"
    );
    kubectl(&format!("label namespace {namespace} {labels}")).run().succeeds();
    // The admission plugin learns of the labels through a watch.
    let on_host = json!({"spec": {"hostNetwork": true}});
    let line = format!("run a --image a --overrides {on_host} --dry-run=server -n {namespace}");
    eventually(EACH_SECOND, || {
        let answer = kubectl(&line).run().stderr;
        if answer.contains("PodSecurity") { Ok(()) } else { Err(answer) }
    });
}

#[test]
fn pod_security_is_an_error_where_the_namespace_enforces_it() {
    for (enforce, warn, expected) in [
        ("restricted", "restricted", &["error violates-pod-security"][..]),
        ("restricted", "privileged", &["error violates-pod-security"]),
        ("baseline", "restricted", &["warning violates-pod-security"]),
        ("privileged", "restricted", &["warning violates-pod-security"]),
        ("baseline", "baseline", &[]),
    ] {
        let trial = unrestricted_trial();
        set_levels(&trial, enforce, warn);
        for finding in trial.gives(expected)["findings"].as_array().unwrap() {
            assert_mentions(
                finding,
                &["restricted:latest", "runAsNonRoot", &trial.place.namespace],
            );
            assert_eq!(finding["field"], "spec.install.spec.deployments[0]");
        }
        let pods = kubectl(&format!("get pods -o name -n {}", trial.place.namespace)).run();
        assert_eq!(pods.succeeds().stdout, "");
    }
}

#[test]
fn a_warning_of_a_higher_level_hides_no_violation_of_the_enforced_one() {
    let trial = unrestricted_trial();
    edit(&trial.sandbox, CSV, "containerPort: 8443", "containerPort: 8443, hostPort: 8443");
    set_levels(&trial, "baseline", "restricted");
    let report = trial.gives(&["error violates-pod-security"]);
    assert_mentions(&report["findings"][0], &["baseline:latest", "hostPort"]);
}

#[test]
fn the_label_decides_where_no_pod_can_be_tried() {
    for (enforce, warn, severity, message) in [
        ("restricted", "restricted", "error", "refuses"),
        ("baseline", "restricted", "warning", "warns of"),
        ("restricted", "privileged", "warning", "could not be tried"),
    ] {
        let trial = unrestricted_trial();
        let account = "serviceAccountName: snapshot-operator\n                securityContext";
        let absent =
            account.replace("securityC", "runtimeClassName: absent\n                securityC");
        edit(&trial.sandbox, CSV, account, &absent);
        set_levels(&trial, enforce, warn);
        let violation = format!("{severity} violates-pod-security");
        let report = trial.gives(&[&violation, "warning missing-reference"]);
        assert_mentions(&report["findings"][0], &[message]);
    }
}

#[test]
fn any_other_warning_is_a_note() {
    let trial = Trial::new();
    edit(&trial.sandbox, SERVICE, "  ports:", "  externalName: a.example\n  ports:");
    let report = trial.gives(&["note cluster-warning"]);
    assert_mentions(&report["findings"][0], &["Service", "externalName is ignored"]);
}

#[test]
fn an_aggregated_api_that_is_down_is_named() {
    let sandbox = Sandbox::with_bundle();
    let required = "  apiservicedefinitions:
    required: [{name: a, group: metrics.example.com, version: v1beta1, kind: Gauge}]
  install:";
    edit(&sandbox, CSV, "  install:", required);
    // A real one would fail the discovery of every test beside this one.
    let mock =
        Mock::answering(TcpListener::bind("127.0.0.1:0").unwrap(), |_, request| {
            match request.head.split([' ', '?']).nth(1).unwrap() {
                "/version" => Reply::ok(&json!({"gitVersion": "v1.34.0"})),
                path if path.contains("metrics") => Reply::new(503, "", "service unavailable"),
                _ => Reply::status(404, "not found"),
            }
        });
    sandbox.write("config", cluster::kubeconfig(json!({"server": mock.url()}), json!({})));
    sandbox.run("cpb check image --cluster --kubeconfig config").fails(
        6,
        &["metrics.example.com/v1beta1 Gauge", "describe apiservice v1beta1.metrics.example.com"],
    );
}

#[test]
fn a_cluster_is_judged_for_cpb_once_both_of_its_images_are_patched() {
    let (_turn, trial) = (cluster::turn_to_run_olm(), Trial::new());
    trial.sandbox.mkdir("image/manifests/crds");
    let namespace = &trial.place.namespace;
    for (images, unpacker, severity) in [
        ("", "stock", "error"),
        ("--util-image=r.example/cpb:1 --opmImage r.example/opm:1", "stock", "error"),
        ("--util-image=r.example/cpb:1 --opmImage r.example/cpb-opm:1", "cpb", "warning"),
    ] {
        let deployment = format!("deployment catalog-operator -n {namespace}");
        kubectl(&format!("create {deployment} --image a -- catalog {images}")).run().succeeds();
        let report = trial.gives(&[&format!("{severity} empty-subdirectory")]);
        assert_eq!(report["unpacker"], unpacker);
        let flags =
            format!("--kubeconfig {} -n {namespace}", cluster::file("kubeconfig").display());
        let told = format!("image --cluster {flags} --ignore no-olm --unpacker stock");
        check_with(&trial.sandbox, &told, &["error empty-subdirectory"]);
        kubectl(&format!("delete {deployment}")).run().succeeds();
    }
}
