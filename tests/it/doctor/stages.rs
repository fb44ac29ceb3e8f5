//! Causes that the live test cannot bring about: they need a kubelet, another release, or time.

use serde_json::{Value, json};

use super::state::{Install, ago, exited, waiting, with};
use super::{assert_contains, assert_healthy, codes, diagnosis, examine};
use crate::support::{PREFIX, Sandbox, example_bundle, files_in};

pub fn at_home(install: &Install, object: Value) -> Value {
    with(object, "metadata.namespace", &*install.home)
}

/// What every dump has: the time, a catalog that is well, and an OperatorGroup.
pub fn surroundings(install: &Install) -> Vec<Value> {
    let catalog = install.object("operators.coreos.com/v1alpha1", "CatalogSource", "hub");
    let group = install.object("operators.coreos.com/v1", "OperatorGroup", "group");
    vec![
        with(catalog, "status.connectionState.lastObservedState", "READY"),
        at_home(install, group),
        install.node("arm64"),
    ]
}

pub fn subscribed(install: &Install, age: u64, status: Value) -> Vec<Value> {
    let subscription = with(install.subscription("", "", ""), "status", status);
    [surroundings(install), vec![with(subscription, "metadata.creationTimestamp", ago(age))]]
        .concat()
}

pub fn unresolved(install: &Install, message: &str) -> Vec<Value> {
    subscribed(
        install,
        600,
        json!({"conditions": [{"type": "ResolutionFailed", "status": "True", "message": message}]}),
    )
}

/// A CSV that has waited this long for a pod whose container is in this state.
pub fn installing(install: &Install, age: u64, container: Value, more: &[Value]) -> Vec<Value> {
    let created = |object| with(object, "metadata.creationTimestamp", ago(age));
    let csv = with(
        install.csv("Installing", "InstallWaiting", "not available"),
        "spec.install.spec.deployments",
        json!([{"name": "etcd"}]),
    );
    let pod = at_home(install, install.object("v1", "Pod", "etcd-5d8f-x7k2p"));
    let pod = with(
        pod,
        "spec",
        json!({"nodeName": install.node, "containers": [{"name": "manager", "image": "etcd:1"}]}),
    );
    let status = json!({
        "conditions": [{"type": "Ready", "status": "False"}],
        "containerStatuses": [with(container, "name", "manager")],
    });
    let objects = vec![created(csv), created(with(pod, "status", status))];
    [subscribed(install, age, json!({"currentCSV": install.csv_name()})), objects, more.to_vec()]
        .concat()
}

#[test]
fn an_operators_pod_is_judged_like_any_other() {
    let install = Install::new("etcd");
    let looping = |last| json!({"state": waiting("CrashLoopBackOff", ""), "lastState": last});
    let probe = |kind: &str| {
        let event =
            install.pod_event(Some("manager"), "Unhealthy", &format!("{kind} probe failed: 500"));
        with(at_home(&install, event), "involvedObject.name", "etcd-5d8f-x7k2p")
    };
    let running = json!({"state": {"running": {}}});
    for (age, container, events, code) in [
        (20, looping(exited(1, "exec /manager: exec format error")), vec![], "wrong-architecture"),
        (
            20,
            looping(exited(1, "/manager: version `GLIBC_2.34' not found (required by /manager)")),
            vec![],
            "missing-program",
        ),
        (
            20,
            looping(with(exited(137, ""), "terminated.reason", "OOMKilled")),
            vec![],
            "out-of-memory",
        ),
        (
            20,
            looping(exited(1, "write /data/db: no space left on device")),
            vec![probe("Startup")],
            "pod-crashing",
        ),
        (90, looping(exited(137, "")), vec![probe("Liveness")], "probe-failed"),
        (200, running.clone(), vec![probe("Readiness")], "probe-failed"),
        (
            20,
            json!({"state": waiting("CreateContainerConfigError", "secret \"key\" not found")}),
            vec![],
            "pod-cannot-start",
        ),
        (400, running.clone(), vec![], "unknown-cause"),
    ] {
        let finding = diagnosis(&installing(&install, age, container, &events), code);
        assert_eq!(finding["subscriptions"], json!([format!("{}/etcd", install.home)]));
        assert!(!finding["fix"].to_string().contains("REGISTRY"), "cpb cures no operator");
    }
    assert_healthy(&installing(&install, 20, running, &[probe("Readiness")]));
    assert_healthy(&installing(
        &install,
        20,
        json!({"state": exited(1, "no certificate yet")}),
        &[],
    ));
}

#[test]
fn the_resolvers_other_messages_are_quoted_and_old_ones_are_told_from_new() {
    let install = Install::new("etcd");
    let heads = "no channel heads (entries not replaced by another entry) found in channel \"a\" \
        of package \"etcd\"";
    assert_eq!(
        diagnosis(&unresolved(&install, heads), "resolution-failed")["evidence"]["text"],
        heads
    );
    for outdated in [
        "constraints not satisfiable: no operators found in package b in the catalog referenced \
         by subscription b, subscription b exists"
            .to_owned(),
        format!("error using catalogsource {}/deleted: failed to list bundles", install.namespace),
    ] {
        assert_contains(
            &diagnosis(&unresolved(&install, &outdated), "stale-failure")["fix"],
            "cpb.wake=",
        );
    }

    // Before 0.19 there is no condition.
    let event = with(
        install.job_event("ResolutionFailed", heads),
        "involvedObject",
        json!({"kind": "Namespace", "name": install.home}),
    );
    let silent = |age| subscribed(&install, age, json!({"lastUpdated": ago(age)}));
    diagnosis(&[silent(60), vec![event]].concat(), "resolution-failed");
    assert_healthy(&silent(60));
    diagnosis(&silent(600), "unknown-cause");
}

#[test]
fn a_catalog_is_given_time_to_start_unless_olm_refuses_it() {
    let install = Install::new("etcd");
    let objects = unresolved(
        &install,
        &format!("error using catalogsource {}/hub: connection refused", install.namespace),
    );
    let with_catalog = |age, status| {
        let catalog = with(
            with(objects[0].clone(), "status", status),
            "metadata.creationTimestamp",
            ago(age),
        );
        [&objects[1..], &[catalog]].concat()
    };
    let failing = json!({"connectionState": {"lastObservedState": "TRANSIENT_FAILURE"}});
    assert_healthy(&with_catalog(10, failing.clone()));
    diagnosis(&with_catalog(600, failing), "catalog-unreachable");
    diagnosis(
        &with_catalog(
            10,
            json!({"reason": "SpecInvalidError", "message": "image and address unset"}),
        ),
        "catalog-invalid",
    );
    let refusal = json!({
        "reason": "RegistryServerError",
        "message": "pods \"hub-x\" is forbidden: violates PodSecurity \"restricted:latest\"",
    });
    assert_contains(
        &diagnosis(&with_catalog(10, refusal), "catalog-pod-failed")["fix"],
        "securityContextConfig",
    );
}

#[test]
fn a_bundle_with_no_plan_is_checked_where_the_dump_has_it_and_is_not_saved() {
    let install = Install::new("etcd");
    let waits = subscribed(
        &install,
        900,
        json!({"conditions": [{"type": "BundleUnpacking", "status": "True"}]}),
    );
    let ended =
        |age| with(install.complete_job(), "status.conditions.0.lastTransitionTime", ago(age));
    let unpacked = |age| with(ended(age), "status.conditions.1.lastTransitionTime", ago(age));
    assert_healthy(&[&waits[..], &[unpacked(0)]].concat());
    diagnosis(&[&waits[..], &[unpacked(200)]].concat(), "no-install-plan");

    let files = files_in(&example_bundle().join("manifests")).into_iter();
    let data: Value = files
        .filter(|(name, _)| !name.contains("clusterserviceversion"))
        .map(|(name, text)| (name, String::from_utf8(text).unwrap()))
        .collect();
    let annotations =
        json!({format!("{PREFIX}package.v1"): "etcd", format!("{PREFIX}channels.v1"): "stable"});
    let configmap =
        with(with(install.configmap(), "data", data), "metadata.annotations", annotations);
    let secret = json!({
        "name": "manager",
        "args": ["--password", "hunter2"],
        "env": [{"name": "KEY", "value": "hunter2"}],
    });
    let pod = with(install.object("v1", "Pod", "other"), "spec.containers", [secret]);
    let pod = with(
        pod,
        "metadata.annotations",
        json!({"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}),
    );
    let waits = waits.into_iter().map(|subscription| {
        with(subscription, "spec.config.env", json!([{"name": "KEY", "value": "hunter2"}]))
    });
    let sandbox = Sandbox::new();
    sandbox
        .write("dump", super::list(&Vec::from_iter(waits.chain([unpacked(200), configmap, pod]))));

    let first = sandbox.run("cpb doctor --from dump --save saved -o json").exits(1).json();
    assert_eq!(first["findings"][0]["flaws"][0]["code"], "no-csv");
    assert_eq!(
        sandbox.run("cpb doctor --from saved -o json").json()["findings"],
        first["findings"]
    );
    assert!(
        !["hunter2", "openAPIV3Schema"].iter().any(|secret| sandbox.read("saved").contains(secret))
    );
    sandbox.run("cpb doctor --from dump --save gone/saved").fails(2, &["gone/saved"]);
}

#[test]
fn what_olm_has_not_noticed_is_not_in_progress() {
    let install = Install::new("etcd");
    assert_healthy(&subscribed(&install, 0, Value::Null));
    diagnosis(&subscribed(&install, 90, Value::Null), "olm-not-running");

    let status =
        json!({"state": "AtLatestKnown", "currentCSV": install.csv_name(), "lastUpdated": ago(90)});
    let other = install.beside("other").csv("Succeeded", "InstallSucceeded", "");
    let objects = [subscribed(&install, 90, status), vec![other]].concat();
    assert_eq!(codes(&examine(&objects, "-o json")), ["csv-missing", "no-subscription"]);
}

#[test]
fn olm_v1_is_quoted() {
    let object = |kind, goal, holds, reason| {
        let progress = json!({
            "type": "Progressing",
            "status": "True",
            "reason": reason,
            "message": "of no known kind",
            "lastTransitionTime": ago(90),
        });
        let conditions = json!([{"type": goal, "status": holds}, progress]);
        json!({
            "apiVersion": "olm.operatorframework.io/v1",
            "kind": kind,
            "metadata": {"name": "a"},
            "status": {"conditions": conditions},
        })
    };
    for (kind, goal, code) in [
        ("ClusterExtension", "Installed", "extension-not-installed"),
        ("ClusterCatalog", "Serving", "catalog-not-serving"),
    ] {
        assert_contains(
            &diagnosis(&[object(kind, goal, "False", "Retrying")], code)["evidence"]["text"],
            "of no known kind",
        );
    }
    assert_healthy(&[object("ClusterCatalog", "Serving", "True", "Succeeded")]);
    diagnosis(&[object("ClusterExtension", "Installed", "True", "Succeeded")], "not-seen");
}

#[test]
fn each_subscription_has_one_line_and_may_be_chosen() {
    let install = Install::new("etcd");
    let well = |number| {
        let other = install.beside(&format!("well-{number}"));
        [other.csv("Succeeded", "InstallSucceeded", ""), other.subscription("", "", "")]
    };
    let crashing = json!({"state": waiting("CrashLoopBackOff", "")});
    let objects = installing(&install, 20, crashing, &Vec::from_iter((0..100).flat_map(well)));
    let shown = examine(&objects, "")
        .exits(1)
        .prints("etcd      - (wants 1.0.0)  stuck: pods (pod-crashing)\n")
        .stdout;
    assert_eq!(shown.matches("installed\n").count(), 100);
    assert!(shown.lines().count() < 125);
    examine(&objects, "--subscription well-7").succeeds();
    assert_eq!(codes(&examine(&objects, "--subscription etcd -o json")), ["pod-crashing"]);
    examine(&objects, "--subscription absent").exits(1).prints("error[not-seen]");
}
