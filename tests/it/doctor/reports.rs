//! The states of four public reports: live, then saved in each form, then after the fix.

use std::io::{BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};

use super::load::{apply_choice, apply_fix, doctor, get, load};
use super::state::{Install, exited, waiting, with};
use super::{assert_contains, codes, diagnosis, examine, sole_finding};
use crate::support::cluster::{self, kubectl};
use crate::support::mock::{self, Reply};
use crate::support::{Run, Sandbox};

const OLM_0_22: &str = "quay.io/operator-framework/olm@\
    sha256:2b4fee73c05069d9d2c537c7d3072241097914748abfb938b5b08c969b2f544b";
const OLD_OPM: &str = "quay.io/operator-framework/upstream-opm-builder:latest";

/// Gives the node an address on loopback, where the API server gets this log for one container.
fn serving_log(node: Value, container: &'static str, log: String) -> Value {
    let certificate = CertificateDer::from_pem_file(cluster::file("server.crt")).unwrap();
    let key = PrivateKeyDer::from_pem_file(cluster::file("server.key")).unwrap();
    #[allow(deprecated)]
    let config = rustls::ServerConfig::builder().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    mock::serve(listener, move |client| {
        let session = rustls::ServerConnection::new(config.clone()).unwrap();
        let mut stream = BufReader::new(rustls::StreamOwned::new(session, client));
        let head = mock::read_head(&mut stream)?;
        let is_asked_for = head.split([' ', '?']).nth(1).unwrap().ends_with(container);
        let Reply::Raw(reply) = Reply::new(200, "", if is_asked_for { &log } else { "" }) else {
            unreachable!()
        };
        stream.get_mut().write_all(&reply)
    });
    let node = with(node, "status.daemonEndpoints.kubeletEndpoint.Port", port);
    with(node, "status.addresses", json!([{"type": "InternalIP", "address": "127.0.0.1"}]))
}

fn catalog_operator(install: &Install) -> [Value; 2] {
    let labels = json!({"app": "catalog-operator"});
    let spec = json!({
        "containers": [{"name": "catalog-operator", "image": "olm", "args": ["-namespace", "olm"]}],
    });
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    let deployment = install.object("apps/v1", "Deployment", "catalog-operator");
    [
        with(
            deployment,
            "spec",
            json!({"selector": {"matchLabels": labels}, "template": template}),
        ),
        with(
            with(
                with(install.object("v1", "Pod", "catalog-operator-1"), "spec", spec),
                "status.phase",
                "Running",
            ),
            "metadata.labels",
            labels,
        ),
    ]
}

/// Expects one finding, the same from the cluster and from its dumps, with a fix that works.
fn check_report(install: &Install, objects: Vec<Value>, code: &str, needs_log: bool) -> Value {
    let (namespace, home) = (&install.namespace, &install.home);
    let _turn = cluster::turn_to_run_olm();
    load(install, &[objects, install.given_up(), catalog_operator(install).into()].concat());
    let live = sole_finding(doctor(&format!("-n {home} -o json")), code);
    assert_eq!(live["jobs"][0]["operator"], install.package);
    assert_eq!(live["jobs"][0]["bundleImage"], install.bundle_image());
    assert_eq!(live["subscriptions"], json!([format!("{home}/{}", install.package)]));
    assert_eq!(live["pods"].as_array().unwrap().len(), 4);

    let sandbox = Sandbox::new();
    let help = sandbox.run("cpb doctor --help").succeeds().stdout;
    let line = help.split_once("  kubectl ").unwrap().1.split_once(" -o yaml").unwrap().0;
    let save = |file: &str, line: &str| sandbox.write(file, kubectl(line).run().succeeds().stdout);
    save("saved/all.yaml", &format!("{line} -o yaml"));
    let mut sources = vec!["saved"];
    if needs_log {
        let (pod, container) = (install.pod_name(2), live["container"].as_str().unwrap());
        save(
            &format!("saved/{namespace}_{pod}.log"),
            &format!("logs -n {namespace} {pod} -c {container}"),
        );
    } else {
        save("all.json", &format!("{line} -o json"));
        sources.push("all.json");
    }
    for source in sources {
        let saved = sole_finding(
            sandbox.run(&format!("cpb doctor -n {home} -o json --from {source}")),
            code,
        );
        for field in ["message", "fix", "container", "image", "nodes", "pods", "subscriptions"] {
            assert_eq!(saved[field], live[field], "{field} from {source}");
        }
    }

    apply_choice(&live, "patch deployment");
    apply_fix(&live);
    let deployment = get(&format!("deployment catalog-operator -n {namespace}"));
    let version = env!("CARGO_PKG_VERSION");
    let util = format!("--util-image=registry.example/ours/cpb:{version}");
    let opm = format!("--opmImage=registry.example/ours/cpb-opm:{version}");
    assert_eq!(
        deployment["spec"]["template"]["spec"]["containers"][0]["args"],
        json!(["-namespace", "olm", util, opm])
    );
    assert_eq!(get(&format!("jobs -n {namespace}"))["items"], json!([]));
    assert!(
        get(&format!("subscriptions -n {home}"))["items"][0]["metadata"]["annotations"]["cpb.wake"]
            .is_string()
    );
    assert_eq!(get(&format!("installplans -n {home}"))["items"], json!([]));
    live
}

#[test]
fn olm_2861_an_amd64_cp_in_the_s390x_image() {
    let install = Install { is_old: true, util_image: OLM_0_22.into(), ..Install::new("etcd") };
    let log = "standard_init_linux.go:228: exec user process caused: exec format error";
    let node = serving_log(install.node("s390x"), "/util", format!("{log}\n"));
    let objects = [install.backed_off("util", exited(1, "")), vec![node]].concat();
    let finding = check_report(&install, objects, "wrong-architecture", true);
    let message =
        format!("/bin/cp of {OLM_0_22} is built for another CPU than the node's, which is s390x");
    assert_eq!(finding["message"], message);
    assert_eq!(finding["evidence"]["text"], log);
    assert_eq!(finding["jobs"][0]["csv"], "etcd.v1.0.0");
}

#[test]
fn olm_3058_no_threads_on_centos_7() {
    let install = Install::new("keycloak-operator");
    let reason = "runtime/cgo: pthread_create failed: Operation not permitted";
    let trace =
        "runtime.systemstack_switch()\n\t/usr/local/go/src/runtime/asm_amd64.s:459\n".repeat(60);
    let log = format!("{reason}\nSIGABRT: abort\n\ngoroutine 0 [idle]:\n{trace}rip    0x7f3c\n");
    // The kubelet keeps the end of the log, which has lost the reason.
    let state = exited(2, &log[log.len() - 2048..]);
    let node =
        with(install.node("amd64"), "status.nodeInfo.kernelVersion", "3.10.0-1160.el7.x86_64");
    let node = with(node, "status.nodeInfo.containerRuntimeVersion", "containerd://1.5.2");
    let objects = [install.backed_off("extract", state), vec![serving_log(node, "/extract", log)]];
    let finding = check_report(&install, objects.concat(), "threads-refused", true);
    assert_eq!(finding["evidence"]["text"], reason);
    assert_eq!(finding["container"], "extract");
    let node = json!({
        "name": install.node,
        "architecture": "amd64",
        "kernel": "3.10.0-1160.el7.x86_64",
        "runtime": "containerd://1.5.2",
    });
    assert_eq!(finding["nodes"], json!([node]));
}

#[test]
fn olm_2846_init_error_on_arm64_with_no_log() {
    let install =
        Install { is_old: true, util_image: OLM_0_22.into(), ..Install::new("metallb-operator") };
    let objects = [install.backed_off("util", exited(1, "")), vec![install.node("arm64")]].concat();
    let finding = check_report(&install, objects, "wrong-architecture", false);
    assert_eq!((&finding["container"], &finding["image"]), (&json!("util"), &json!(OLM_0_22)));
    assert_contains(&finding["message"], "amd64 alone, and the node is arm64");
}

#[test]
fn k3s_backoff_limit_exceeded_and_nothing_else() {
    let install =
        Install { is_old: true, opm_image: OLD_OPM.into(), ..Install::new("argocd-operator") };
    let objects =
        [install.backed_off("extract", exited(1, "")), vec![install.node("arm64")]].concat();
    let finding = check_report(&install, objects, "wrong-architecture", false);
    assert_eq!((&finding["container"], &finding["image"]), (&json!("extract"), &json!(OLD_OPM)));
    assert_eq!(finding["jobs"][0]["reason"], "BackoffLimitExceeded");
}

#[test]
fn k3s_the_catalog_image_has_no_arm64_build_either() {
    let install = Install::new("argocd-operator");
    let pod = |status: Value| {
        let spec = json!({
            "nodeName": install.node,
            "containers": [{"name": "registry-server", "image": "hub/catalog"}],
        });
        let pod = with(
            install.object("v1", "Pod", "hub-x7k2p"),
            "metadata.labels",
            json!({"olm.catalogSource": "hub"}),
        );
        with(
            with(pod, "spec", spec),
            "status.containerStatuses",
            [with(status, "name", "registry-server")],
        )
    };
    let last = exited(1, "exec /bin/opm: exec format error");
    let crashing = pod(json!({"state": waiting("CrashLoopBackOff", ""), "lastState": last}));
    let finding = diagnosis(&[crashing, install.node("arm64")], "catalog-pod-failed");
    assert_contains(&finding["message"], "hub/catalog is built for another CPU");
    let recovered = pod(json!({"state": {"running": {}}, "lastState": last}));
    assert!(codes(&examine(&[recovered], "-o json")).is_empty());
}

#[test]
fn a_silent_exit_is_no_proof_of_a_wrong_architecture() {
    let known = Install { opm_image: OLD_OPM.into(), ..Install::new("a") };
    let silent = |install: &Install, cpu| {
        let objects = [install.backed_off("extract", exited(1, "")), vec![install.node(cpu)]];
        diagnosis(&objects.concat(), "unknown-cause")
    };
    assert!(!silent(&known, "amd64")["fix"].to_string().contains("audit"));
    let finding = silent(&Install::new("a"), "arm64");
    assert_contains(
        &finding["fix"],
        "cpb audit --platform linux/arm64 docker://registry.example/opm:v1",
    );
    assert_eq!(finding["pods"].as_array().unwrap().len(), 4);
}
