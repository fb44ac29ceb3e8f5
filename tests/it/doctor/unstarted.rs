//! Pods that never start, with the messages of the runtimes, the kubelet and the scheduler.

use serde_json::json;

use super::causes::ended;
use super::state::{Install, waiting, with};
use super::{assert_contains, diagnosis};

#[test]
fn what_the_runtimes_say_of_a_pull() {
    for (error, code) in [
        (
            "rpc error: code = NotFound desc = failed to pull and unpack image: \
             no match for platform in manifest: not found",
            "image-lacks-platform",
        ),
        (
            "choosing image instance: no image found in manifest list for architecture arm64, \
             variant \"v8\", OS linux",
            "image-lacks-platform",
        ),
        (
            "no matching manifest for linux/arm64/v8 in the manifest list entries",
            "image-lacks-platform",
        ),
        (
            "(Mirrors also failed: [mirror.example/etcd: manifest unknown]): \
             registry.example/etcd: dial tcp: i/o timeout",
            "image-not-mirrored",
        ),
        (
            "failed to do request: tls: failed to verify certificate: x509: \
             certificate signed by unknown authority",
            "image-certificate",
        ),
        ("unexpected status from HEAD request: 401 UNAUTHORIZED", "image-unauthorized"),
        (
            "reading manifest v1: unauthorized: access to the requested resource is not authorized",
            "image-unauthorized",
        ),
        (
            "failed to resolve reference: registry.example/hub/etcd:v1.0.0: not found",
            "image-not-found",
        ),
        (
            "reading manifest v1.0.0 in registry.example/hub/etcd: manifest unknown",
            "image-not-found",
        ),
        (
            "failed to authorize: failed to fetch anonymous token: dial tcp: \
             lookup registry.example: no such host",
            "image-pull-failed",
        ),
    ] {
        // The pod's status has lost the reason, and the event has it.
        let install = Install::new("etcd");
        let image = install.bundle_image();
        let backing_off =
            waiting("ImagePullBackOff", &format!("Back-off pulling image \"{image}\""));
        let event = install.pod_event(
            Some("pull"),
            "Failed",
            &format!("Failed to pull image \"{image}\": {error}"),
        );
        let finding =
            diagnosis(&[install.running_job(30), install.pod(0, "pull", backing_off), event], code);
        assert_contains(&finding["message"], &image);
        assert_contains(&finding["evidence"]["text"], error);
    }
}

#[test]
fn a_tool_image_with_no_variant_for_the_node_is_named_with_its_container() {
    let state = waiting("ErrImagePull", "no match for platform in manifest: not found");
    let finding = ended("extract", state, "image-lacks-platform");
    assert_eq!(
        finding["message"],
        "the image registry.example/opm:v1 has no variant for the node's CPU, which is arm64"
    );
    assert_contains(&finding["fix"], "--opmImage=");
}

#[test]
fn a_refused_pull_names_the_secret_that_should_have_let_it_in() {
    let install = Install::new("etcd");
    let pod = install.pod(0, "pull", waiting("ErrImagePull", "401 Unauthorized"));
    let catalog = install.object("operators.coreos.com/v1alpha1", "CatalogSource", "hub");
    let missing = "Unable to retrieve some image pull secrets (hub-pull); \
        attempting to pull the image may not succeed.";
    for (witness, words) in [
        (with(catalog, "spec.secrets", ["hub-pull"]), "hub-pull of its spec.secrets is missing"),
        (
            install.pod_event(None, "FailedToRetrieveImagePullSecret", missing),
            "the pull Secret hub-pull does not exist",
        ),
    ] {
        let objects = [install.running_job(30), install.configmap(), pod.clone(), witness];
        assert_contains(&diagnosis(&objects, "image-unauthorized")["message"], words);
    }
}

#[test]
fn a_pod_with_no_node_or_a_bad_one() {
    let install = Install::new("etcd");
    let (job, node) = (install.running_job(400), install.node("amd64"));
    let starting = install.pod(0, "util", waiting("PodInitializing", ""));
    let taint = "0/1 nodes are available: 1 node(s) had untolerated taint {dedicated: db}.";
    let condition = json!([{
        "type": "PodScheduled",
        "status": "False",
        "reason": "Unschedulable",
        "message": taint,
    }]);
    let unscheduled = with(install.new_pod(0), "status.conditions", condition);
    let finding = diagnosis(&[job.clone(), unscheduled.clone(), node.clone()], "pod-unschedulable");
    assert_contains(&finding["evidence"]["text"], taint);
    let cordon = "0/1 nodes are available: 1 node(s) were unschedulable.";
    let unscheduled = with(unscheduled, "status.conditions.0.message", cordon);
    let cordoned = with(node.clone(), "spec.unschedulable", true);
    let finding = diagnosis(&[job.clone(), unscheduled, cordoned], "pod-unschedulable");
    assert_contains(&finding["fix"], &format!("#   kubectl uncordon {}", install.node));

    let silent = json!([{
        "type": "Ready",
        "status": "Unknown",
        "message": "Kubelet stopped posting node status.",
    }]);
    let evicted = json!({
        "phase": "Failed",
        "reason": "Evicted",
        "message": "The node was low on resource: ephemeral-storage.",
    });
    let own_limit = "Pod ephemeral local storage usage exceeds the total limit of containers 10Mi.";
    diagnosis(
        &[
            job.clone(),
            with(starting.clone(), "status", with(evicted.clone(), "message", own_limit)),
        ],
        "storage-limit",
    );
    let no_pause = install.pod_event(
        None,
        "FailedCreatePodSandBox",
        "failed to get sandbox image \"pause:3\": pull access denied",
    );
    let no_network =
        install.pod_event(None, "FailedCreatePodSandBox", "failed to setup network for sandbox");
    for (objects, message) in [
        (vec![starting.clone(), with(node.clone(), "status.conditions", silent)], "is not ready"),
        (
            vec![
                starting.clone(),
                with(node.clone(), "status.nodeInfo.operatingSystem", "windows"),
            ],
            "runs windows",
        ),
        (vec![with(starting.clone(), "status", evicted), node.clone()], "(Evicted)"),
        (vec![starting.clone(), no_pause], "pause image pause:3"),
        (vec![starting, no_network, node], "network"),
    ] {
        let finding = diagnosis(&[objects, vec![job.clone()]].concat(), "node-cannot-run-pod");
        assert_contains(&finding["message"], message);
        assert_contains(&finding["fix"], &install.node);
    }
}
