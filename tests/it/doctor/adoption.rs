//! Which way of adopting cpb is in use, and which is offered.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::state::{Install, exited, with};
use super::{diagnosis, examine};
use crate::support::Run;

fn named(api: &str, kind: &str) -> Value {
    json!({"apiVersion": api, "kind": kind, "metadata": {"name": "cpb-unpack"}})
}

#[test]
fn the_way_in_use_is_named() {
    let install = Install::new("etcd");
    let operator = |args: &[&str]| {
        let pod = with(
            install.object("v1", "Pod", "catalog-operator-1"),
            "metadata.labels.app",
            "catalog-operator",
        );
        with(with(pod, "spec.containers", json!([{"args": args}])), "status.phase", "Running")
    };
    let [policy, binding] = ["MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding"]
        .map(|kind| named("admissionregistration.k8s.io/v1", kind));
    let image = json!([{"name": "image", "expression": "'r.example/cpb:2'"}]);
    let kyverno = with(named("policies.kyverno.io/v1", "MutatingPolicy"), "spec.variables", image);
    let stock = install.pod(0, "extract", exited(0, ""));
    let adopted = with(stock.clone(), "metadata.annotations", json!({"cpb.adoptedBy": "policy"}));
    for (objects, way, message) in [
        (vec![policy.clone(), binding], json!("policy"), "cpb is in use, by the admission policy"),
        (vec![adopted], json!("policy"), "1 of 1 unpack pod had it"),
        (vec![policy], json!(null), "has no binding"),
        (vec![kyverno], json!("kyverno"), "by the Kyverno policy cpb-unpack (r.example/cpb:2)"),
        (vec![named("kyverno.io/v1", "ClusterPolicy")], json!("kyverno"), "by the Kyverno policy"),
        (
            vec![operator(&["--util-image", "olm:1", "--util-image=r.example/cpb:1"])],
            json!("patch"),
            "(r.example/cpb:1)",
        ),
        (
            vec![operator(&["--util-image=cpb:1", "-util-image", "olm:1"]), stock],
            json!(null),
            "cpb is not in use",
        ),
        (vec![install.node("amd64")], json!(null), "could not be seen"),
    ] {
        let objects = [objects, vec![named("v1", "Namespace")]].concat();
        assert_eq!(examine(&objects, "-o json").json()["cpb"]["way"], way);
        examine(&objects, "").succeeds().prints(message);
    }
}

#[test]
fn a_new_cluster_is_offered_the_policy_and_a_pod_that_runs_cpb_nothing() {
    let fix = |install: &Install| {
        let node = with(install.node("amd64"), "status.nodeInfo.kubeletVersion", "v1.36.1");
        let killed = with(exited(137, ""), "terminated.reason", "OOMKilled");
        let finding = diagnosis(
            &[install.backed_off("extract", killed), vec![node]].concat(),
            "out-of-memory",
        );
        finding["fix"].as_str().unwrap().to_owned()
    };
    let install = Install::new("etcd");
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR"));
    let chosen = fix(&install).replace("#   policy=", "policy=");
    let script = format!("kubectl() {{ [ $1 != apply ] || cat; }}\n{chosen}");
    let mut shell = Command::new("sh");
    let applied = shell
        .args(["-ec", &script])
        .current_dir(checkout)
        .env("REGISTRY", "r.example")
        .run()
        .succeeds();
    let policy = fs::read_to_string(checkout.join("deploy/policy.yaml")).unwrap();
    assert_eq!(applied.stdout, policy.replace("'registry.example/olm/cpb:", "'r.example/cpb:"));
    assert!(
        !fix(&Install { util_image: "r.example/cpb:1".into(), ..install }).contains("REGISTRY")
    );
}
