//! What is reported, and how often, as Jobs come and go.

use serde_json::{Value, json};

use super::state::{Install, ago, exited, waiting, with};
use super::{assert_contains, assert_healthy, codes, diagnosis, examine};

const WRONG_CPU: &str = "exec /bin/cp: exec format error";

#[test]
fn a_deadline_with_one_event_names_the_image_and_with_none_guesses_nothing() {
    let install = Install::new("etcd");
    let job = install.failed_job("DeadlineExceeded", 60);
    let image = install.bundle_image();
    let event = install.pod_event(None, "BackOff", &format!("Back-off pulling image \"{image}\""));
    let finding = diagnosis(&[job.clone(), event], "image-pull-failed");
    assert_eq!((&finding["container"], &finding["image"]), (&json!("pull"), &json!(image)));

    let slow = install.pod_event(Some("pull"), "Pulling", &format!("Pulling image \"{image}\""));
    assert_contains(
        &diagnosis(&[job.clone(), slow], "image-pull-failed")["message"],
        "not finished",
    );

    let finding = diagnosis(&[job], "unknown-cause");
    assert_contains(&finding["message"], "the cause is unknown");
    assert_contains(&finding["fix"], &format!("skopeo inspect --raw docker://{image}"));
    assert_eq!(finding["evidence"]["text"], "DeadlineExceeded");
}

#[test]
fn an_old_failure_comes_with_its_age_and_what_to_delete() {
    let install = Install { is_old: true, ..Install::new("etcd") };
    let (namespace, name) = (&install.namespace, install.name());
    let objects = [install.failed_job("DeadlineExceeded", 3 * 86_400), install.node("amd64")];
    let shown = examine(&[objects.into(), install.given_up()].concat(), "").exits(1);
    shown
        .prints("error[stale-failure]")
        .prints("failed 3 days ago (DeadlineExceeded)")
        .prints(&format!("kubectl -n {namespace} delete --ignore-not-found job {name}\n"))
        .prints(&format!("kubectl -n {} delete installplan install-x7k2p\n", install.home))
        .prints("annotate --overwrite subscriptions.operators.coreos.com etcd cpb.wake=");
}

#[test]
fn a_fix_uses_only_what_that_release_has_and_spares_a_running_job() {
    let install = Install::new("etcd");
    let fix = |job: Value| {
        let mut pod = install.pod(0, "util", exited(1, WRONG_CPU));
        pod["spec"]["containers"] = job["spec"]["template"]["spec"]["containers"].clone();
        diagnosis(&[job, pod], "wrong-architecture")["fix"].to_string()
    };
    let today = install.failed_job("BackoffLimitExceeded", 9);
    let with_retry = with(today.clone(), "spec.ttlSecondsAfterFinished", Value::Null);
    let unlabelled = with(with_retry.clone(), "metadata.labels", Value::Null);
    let without_gzip =
        with(unlabelled.clone(), "spec.template.spec.containers.0.command.10", "--debug");
    let offers = |job, expected| fix(job).contains(expected);
    assert!(
        offers(with_retry, "min-retry-interval")
            && !offers(unlabelled.clone(), "min-retry-interval")
    );
    assert!(offers(unlabelled, "--opmImage") && !offers(without_gzip, "--opmImage"));
    assert!(offers(today, "delete") && !offers(install.running_job(30), "delete"));
}

#[test]
fn a_young_job_may_lose_a_pod_or_wait_for_a_node() {
    let install = Install::new("etcd");
    let starting = install.pod(1, "util", waiting("PodInitializing", ""));
    let preempted =
        with(install.new_pod(0), "status", json!({"phase": "Failed", "reason": "Preempting"}));
    let crowded = json!([{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]);
    let unscheduled = with(install.new_pod(0), "status.conditions", crowded);
    assert_healthy(&[install.running_job(5), unscheduled, install.node("amd64")]);
    assert_healthy(&[install.running_job(90), preempted, starting, install.node("amd64")]);
}

#[test]
fn every_job_is_mapped_to_its_bundle_and_subscription() {
    let failing = Install::new("etcd-operator");
    // OLM marks both Subscriptions of the namespace as failed.
    let (bystander, young) = (failing.beside("etcd"), failing.beside("young"));
    let others = vec![bystander.complete_job(), young.running_job(5)];
    let objects = [
        failing.backed_off("util", exited(1, WRONG_CPU)),
        failing.given_up(),
        bystander.given_up(),
        others,
    ]
    .concat();
    let finding = diagnosis(&objects, "wrong-architecture");
    assert_eq!(finding["subscriptions"], json!([format!("{}/etcd-operator", failing.home)]));

    let report = examine(&objects, "-o json").json();
    for (install, state) in [(&failing, "failed"), (&bystander, "complete"), (&young, "running")] {
        let job = report["jobs"]
            .as_array()
            .unwrap()
            .iter()
            .find(|job| job["name"] == install.name())
            .unwrap();
        assert_eq!(
            (&job["bundleImage"], &job["state"]),
            (&json!(install.bundle_image()), &json!(state))
        );
    }
    let unnamed = report["jobs"].as_array().unwrap().iter().find(|job| job["state"] == "running");
    assert_eq!(unnamed.unwrap()["operator"], Value::Null);
    examine(&objects, &format!("-n {}", failing.home)).exits(1);
    examine(&objects, &format!("-n {}", failing.namespace)).exits(1);
    examine(&objects, "-n elsewhere").exits(1).prints("does not cover namespace elsewhere");
    examine(&objects, "-n elsewhere -A").exits(1);
}

#[test]
fn jobs_that_failed_alike_are_one_finding_and_other_causes_are_apart() {
    let first = Install::new("a");
    let alike = (0..7).map(|number| first.beside(&format!("p{number}")));
    let mut objects: Vec<_> =
        alike.flat_map(|install| install.backed_off("util", exited(1, WRONG_CPU))).collect();
    let finding = diagnosis(&objects, "wrong-architecture");
    assert_eq!(
        [&finding["jobs"], &finding["pods"]].map(|list| list.as_array().unwrap().len()),
        [7, 28]
    );
    examine(&objects, "").prints("and 2 more Jobs");

    objects.extend(
        first.backed_off("extract", with(exited(137, ""), "terminated.reason", "OOMKilled")),
    );
    objects.push(first.job_event(
        "FailedCreate",
        "pods \"a\" is forbidden: exceeded quota: few, requested: pods=1",
    ));
    let mut found = codes(&examine(&objects, "-o json"));
    found.sort();
    assert_eq!(found, ["out-of-memory", "pod-quota", "wrong-architecture"]);
}

#[test]
fn a_job_that_is_replaced_again_and_again_is_a_loop_unless_each_one_ends() {
    let install = Install::new("etcd");
    let events = |reason| -> Vec<Value> {
        let of_job =
            |uid| with(install.job_event(reason, "Created pod"), "involvedObject.uid", uid);
        ["1", "2", "3"].map(of_job).into()
    };
    let started = events("SuccessfulCreate");
    diagnosis(&[started.clone(), vec![install.running_job(1)]].concat(), "job-loop");
    assert_eq!(diagnosis(&started, "job-loop")["jobs"][0]["name"], install.name());
    diagnosis(&[with(started[0].clone(), "count", 40)], "job-loop");
    assert_healthy(&[started.clone(), events("Completed")].concat());
    assert_healthy(&[started, vec![install.complete_job()]].concat());
}

#[test]
fn a_resolved_problem_is_not_reported() {
    let install = Install::new("etcd");
    let failed = install.backed_off("util", exited(1, WRONG_CPU));
    let retried = with(install.complete_job(), "metadata.name", install.pod_name(9));
    assert_healthy(&[failed, vec![retried]].concat());

    let orphan =
        with(install.pod(1, "util", exited(1, WRONG_CPU)), "metadata.creationTimestamp", ago(900));
    let overcome = [
        install.job_event("FailedCreate", "exceeded quota: few, requested: pods=1"),
        install.pod_event(None, "FailedScheduling", "0/1 nodes are available"),
        install.pod_event(None, "FailedMount", "failed to sync configmap cache"),
        install.pod_event(Some("util"), "Failed", "Failed to pull image \"a\": not found"),
        install.pod(0, "pull", waiting("PodInitializing", "")),
        orphan,
        install.node("amd64"),
    ];
    assert_healthy(&[&overcome[..], &[install.running_job(60)]].concat());
    let stuck = diagnosis(&[&overcome[..], &[install.running_job(400)]].concat(), "unknown-cause");
    assert_eq!(stuck["jobs"][0]["state"], "stuck");
}

#[test]
fn other_jobs_and_other_kinds_of_the_same_name_are_left_alone() {
    let install = Install { is_old: true, ..Install::new("etcd") };
    let backup = json!([{"name": "extract", "image": "a", "command": ["tar", "-c", "data"]}]);
    let job =
        with(install.failed_job("DeadlineExceeded", 9), "spec.template.spec.containers", backup);
    let knative = with(install.given_up().remove(0), "apiVersion", "messaging.knative.dev/v1");
    let copy = with(
        install.csv("Failed", "InstallCheckFailed", ""),
        "metadata.labels",
        json!({"olm.copiedFrom": "a"}),
    );
    assert_healthy(&[job, knative, copy]);
}

#[test]
fn a_subscription_that_waits_on_no_job_is_still_reported() {
    let install = Install::new("etcd");
    assert_contains(
        &diagnosis(&install.given_up(), "unknown-cause")["evidence"]["text"],
        "BackoffLimitExceeded",
    );
    let old = Install { is_old: true, ..install.clone() };
    assert_contains(
        &diagnosis(&old.given_up(), "stale-failure")["fix"],
        "delete installplan install-x7k2p",
    );
    diagnosis(
        &[install.subscription("BundleUnpackFailed", "ErrorPreventedUnpacking", "no CSV")],
        "bad-bundle",
    );

    let waits = [install.subscription("BundleUnpacking", "UnpackingInProgress", "")];
    diagnosis(&waits, "not-seen");
    let with_jobs = [&waits[..], &[install.object("batch/v1", "Job", "backup")]].concat();
    examine(&with_jobs, "").succeeds().prints("warning[no-unpack-job]").prints("in progress");
    examine(&with_jobs, "--strict").exits(1);
    assert_healthy(&[&waits[..], &[install.running_job(5)]].concat());
}
