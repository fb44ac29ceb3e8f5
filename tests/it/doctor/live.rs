//! How `doctor` reads a cluster.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::load::{doctor, load};
use super::state::{Install, exited, with};
use super::{assert_contains, sole_finding};
use crate::support::cluster::{self, kubeconfig, kubectl};
use crate::support::mock::{self, Mock, Reply};
use crate::support::{PREFIX, Run, Sandbox, binary, noise};

fn broken(install: &Install) -> Vec<Value> {
    let state = exited(1, "exec /bin/cp: exec format error");
    [install.backed_off("util", state), install.given_up(), vec![install.node("s390x")]].concat()
}

#[test]
fn a_healthy_install_gives_no_finding_and_a_line_on_what_was_examined() {
    let install = Install::new("etcd");
    load(
        &install,
        &[
            install.complete_job(),
            install.pod(0, "extract", exited(0, "")),
            with(
                install.configmap(),
                "metadata.annotations",
                json!({format!("{PREFIX}package.v1"): "etcd"}),
            ),
            install.csv("Succeeded", "InstallSucceeded", ""),
            install.subscription("CatalogSourcesUnhealthy", "", ""),
        ],
    );
    let shown = doctor(&format!("-n {}", install.home)).succeeds();
    assert!(
        shown.stdout.contains(
            "etcd      1.0.0    installed\n\nExamined 1 unpack Job (1 complete) for namespace"
        ),
        "{shown:?}"
    );
    shown.prints("0 errors, 0 warnings, 0 notes");
}

#[test]
fn the_whole_cluster_is_searched_unaided_and_as_a_kubectl_plugin() {
    let install = Install::new("etcd");
    load(&install, &broken(&install));
    let sandbox = Sandbox::new();
    sandbox.link("bin/kubectl-cpb", binary());
    let path = format!("{}:{}", sandbox.path("bin").display(), std::env::var("PATH").unwrap());
    let plugin = |line: &str| kubectl(line).env("PATH", &path).current_dir(sandbox.path("")).run();
    let shown = plugin("cpb doctor").exits(1);
    shown.prints(&format!("{} (s390x, kernel 5.15.0, runtime containerd://1.6.6)", install.node));
    plugin("cpb docter").fails(2, &["'doctor'", "see `kubectl cpb --help`"]);
    plugin("cpb").fails(2, &["subcommand"]);
}

#[test]
fn a_pod_is_found_by_olms_label_alone() {
    let install = Install::new("etcd");
    let mut pod = install.pod(0, "util", exited(1, "exec /bin/cp: exec format error"));
    pod["metadata"]["labels"].as_object_mut().unwrap().remove("job-name");
    load(&install, &[pod]);
    let report = doctor(&format!("-n {} -o json --strict", install.namespace));
    let finding = sole_finding(report, "wrong-architecture");
    assert_eq!(finding["severity"], "warning");
    assert_eq!(finding["related"], json!(["no Subscription waits for it"]));
}

#[test]
fn it_only_reads_page_by_page_and_never_a_bundles_data() {
    let install = Install::new("etcd");
    let stored = with(install.beside("other").configmap(), "data.big", noise(1, 900_000));
    let events = (0..260).map(|_| install.job_event("SuccessfulDelete", ""));
    load(&install, &[broken(&install), vec![stored], events.collect()].concat());

    // kubectl removes TLS, and a relay in front of it sees every byte.
    let mut proxy = kubectl("proxy --port 0 --reject-methods ^(POST|PUT|PATCH|DELETE)")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let banner = BufReader::new(proxy.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (port, traffic) = mock::tap(banner.rsplit(' ').next().unwrap().to_owned());
    let sandbox = Sandbox::new();
    sandbox.write(
        "config",
        kubeconfig(json!({"server": format!("http://127.0.0.1:{port}")}), json!({})),
    );
    let outcome =
        sandbox.run(&format!("cpb doctor --kubeconfig config -n {} -o json", install.namespace));
    proxy.kill().and_then(|()| proxy.wait()).unwrap();

    let report = outcome.json();
    assert_eq!(
        (&report["examined"]["Event"], &report["examined"]["ConfigMap"]),
        (&json!(260), &json!(2))
    );
    assert_eq!(report["unseen"], json!([]));
    assert_contains(
        &sole_finding(outcome, "wrong-architecture")["fix"],
        "kubectl --kubeconfig config -n ",
    );
    let traffic = String::from_utf8_lossy(&traffic.lock().unwrap()).into_owned();
    assert!(traffic.contains("&continue=") && !traffic.contains(&noise(1, 900_000)[..100]));
    assert_eq!(traffic.matches(" HTTP/1.1\r\n").count(), traffic.matches("GET /api").count());
}

#[test]
fn with_few_permissions_it_says_what_it_could_not_see_and_goes_on() {
    let install = Install::new("etcd");
    let silent = install.beside("silent").backed_off("pull", exited(9, ""));
    let account = install.object("v1", "ServiceAccount", "viewer");
    load(&install, &[broken(&install), silent, vec![account]].concat());
    let in_namespace =
        |line: &str| kubectl(&format!("-n {} {line}", install.namespace)).run().succeeds();
    let settings = json!({
        "server": cluster::text("server"),
        "certificate-authority": cluster::file("ca.crt"),
    });
    let config = kubeconfig(settings, json!({"token": in_namespace("create token viewer").stdout}));
    let sandbox = Sandbox::new();
    let home = format!("\"user\": \"u\", \"namespace\": \"{}\"", install.namespace);
    sandbox.write("config", config.replace("\"user\": \"u\"", &home));
    sandbox.run("cpb doctor --kubeconfig config").fails(6, &["lists no Jobs", "forbidden"]);

    in_namespace("create role viewer --verb list --resource jobs,pods");
    in_namespace(&format!(
        "create rolebinding viewer --role viewer --serviceaccount {}:viewer",
        install.namespace
    ));
    sandbox
        .run("cpb doctor --kubeconfig config")
        .exits(1)
        .prints("error[wrong-architecture]")
        .prints("Not seen: nodes in the whole cluster: forbidden")
        .prints("Not seen: jobs in olm, openshift-marketplace, the whole cluster: forbidden")
        .prints("Not seen: the log of 1 pod: forbidden");
}

#[test]
fn a_server_that_misbehaves_ends_in_an_error() {
    let endless = json!({"items": [], "metadata": {"continue": "again"}});
    for (reply, message, requests) in [
        (Reply::ok(&endless), "the next page", 2),
        (Reply::new(200, "", "<html>"), "other than a list", 1),
        (Reply::status(401, "Unauthorized"), "renew the token", 1),
        (Reply::Raw(vec![]), "gave up after 3 attempts", 3),
    ] {
        let (sandbox, mock) = (Sandbox::new(), Mock::start(vec![reply]));
        sandbox.write("config", kubeconfig(json!({"server": mock.url()}), json!({})));
        sandbox.run("cpb doctor --kubeconfig config").fails(6, &[message]);
        assert_eq!(mock.requests().len(), requests, "{message}");
    }
}
