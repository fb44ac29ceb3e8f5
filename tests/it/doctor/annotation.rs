//! The failure that `extract` leaves on its ConfigMap.

use serde_json::json;

use super::load::doctor;
use super::{assert_contains, sole_finding};
use crate::support::cluster::{self, ConfigMap, kubeconfig};
use crate::support::mock::{Mock, Reply};
use crate::support::{Run, Sandbox};

#[test]
fn it_outlives_the_job_is_no_data_and_goes_with_the_next_success() {
    let (sandbox, target) = (Sandbox::with_bundle(), ConfigMap::create());
    let settings = json!({
        "server": cluster::text("server"),
        "certificate-authority": cluster::file("ca.crt"),
    });
    sandbox.write("config", kubeconfig(settings, json!({"token": target.grant_as_olm()})));
    let extract = |flags: &str| {
        let mut command = target.extract(&sandbox, flags);
        command.env("KUBECONFIG", "config").env("CONTAINER_IMAGE", "hub/etcd:v1").run()
    };
    let examine = || doctor(&format!("-n {} -o json", target.namespace));
    let before = target.get();
    extract("-m image -l 10 --dry-run").exits(5);
    assert_eq!(target.get(), before);

    for (flags, exit_code, code) in
        [("-m image -l 10", 5, "bundle-too-large"), ("-m gone", 4, "bad-bundle")]
    {
        let failed = extract(flags).exits(exit_code);
        let after = target.get();
        assert!(after["data"].is_null() && after["binaryData"].is_null());
        assert_eq!(after["metadata"]["ownerReferences"], before["metadata"]["ownerReferences"]);
        let finding = sole_finding(examine(), code);
        assert_eq!(finding["evidence"]["text"], failed.last_line().trim_start_matches("error: "));
        assert_contains(&finding["message"], "hub/etcd:v1");
    }

    extract("-m image -z").succeeds();
    assert_eq!(examine().succeeds().json()["findings"], json!([]));
    let stored = target.files();
    extract("-m gone").exits(4);
    assert_eq!(target.files(), stored);
}

#[test]
fn it_is_one_quiet_attempt_and_none_after_a_failure_of_the_api() {
    let sandbox = Sandbox::with_bundle();
    let configmap = || Reply::ok(&json!({"metadata": {"name": "a"}}));
    let without_cluster = sandbox.run("cpb extract -m gone -c a").exits(4).stderr;
    let run = |bundle: &str, replies: Vec<Reply>| {
        let mock = Mock::start(replies);
        sandbox.write("config", kubeconfig(json!({"server": mock.url()}), json!({})));
        (sandbox.run(&format!("cpb extract -m {bundle} -c a -k config")), mock.methods())
    };
    for (replies, expected) in [
        (vec![Reply::status(503, "later")], "GET"),
        (vec![Reply::Silence], "GET"),
        (vec![configmap(), Reply::status(409, "conflict")], "GET PUT"),
        (vec![Reply::ok(&json!({"metadata": {"annotations": 7}}))], "GET PUT"),
    ] {
        let (outcome, methods) = run("gone", replies);
        assert_eq!((outcome.exits(4).stderr, &*methods), (without_cluster.clone(), expected));
    }
    let (outcome, methods) = run("image", vec![configmap(), Reply::status(413, "too large")]);
    assert_eq!((outcome.code, &*methods), (Some(5), "GET PUT"));
}
