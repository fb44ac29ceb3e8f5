//! No credential that the cluster quotes gets into a report or a dump.

use serde_json::json;

use super::saving::{crashing, log, saved_alike};
use super::state::{Install, exited, waiting, with};
use super::{assert_contains, diagnosis, list};
use crate::support::Sandbox;
use crate::support::cluster::kubeconfig;
use crate::support::mock::{Mock, Reply};

const MESSAGE: &str = concat!(
    r#"postgres://admin:hunter2@db DB_PASSWORD="hunter2 hunter2" access_token=hunter2 "#,
    r#"{"apiKey":"hunter2"} Authorization: Bearer hunter2"#
);
const MASKED: &str = "postgres://admin:***@db";

/// Returns the report as text.
#[track_caller]
fn assert_masked_everywhere(dump: String) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("dump", dump);
    let reports = ["text", "json", "github", "sarif"].map(|format| {
        let outcome = sandbox.run(&format!("cpb doctor --from dump -o {format}")).exits(1);
        outcome.stdout + &outcome.stderr
    });
    for text in reports.iter().chain([&saved_alike(&sandbox, "")]) {
        assert!(!text.contains("hunter2"), "{text}");
    }
    reports[0].clone()
}

fn with_log(install: &Install, text: &str) -> String {
    let pod = format!("{}/etcd-5d8f-x7k2p", install.home);
    list(&crashing(install, "")) + &log(&pod, "manager", text)
}

#[test]
fn each_place_that_is_quoted_is_masked() {
    let install = Install::new("etcd");
    let failure = json!({"exitCode": 4, "message": format!("error: {MESSAGE} token=\"hunter2\"")});
    let annotations = json!({"cpb.lastFailure": failure.to_string()});
    let saved_log = json!({
        "apiVersion": "cpb/v1",
        "kind": "Log",
        "metadata": {"namespace": install.home, "name": "etcd-5d8f-x7k2p"},
        "content": MESSAGE,
    });
    let dumps = [
        with_log(&install, MESSAGE),
        list(&crashing(&install, MESSAGE)),
        list(&[crashing(&install, ""), vec![saved_log]].concat()),
        list(&[install.running_job(400), install.job_event("FailedCreate", MESSAGE)]),
        list(&[with(install.configmap(), "metadata.annotations", annotations)]),
        list(&[install.subscription("BundleUnpackFailed", "ErrorPreventedUnpacking", MESSAGE)]),
        list(&[install.csv("Failed", "InstallComponentFailed", MESSAGE)]),
    ];
    for dump in dumps {
        let report = assert_masked_everywhere(dump);
        assert!(report.contains(MASKED), "{report}");
    }
}

#[test]
fn only_the_arguments_that_rules_read_are_saved() {
    let install = Install::new("etcd");
    let mut objects = install.backed_off("util", exited(1, "exec format error"));
    let arguments = json!(["--token", "hunter2", "-p", "hunter2"]);
    objects[0] = with(objects[0].take(), "spec.containers.0.args", arguments);
    assert!(assert_masked_everywhere(list(&objects)).contains("wrong-architecture"));
}

#[test]
fn shortening_never_separates_a_credential_from_its_name() {
    let install = Install::new("etcd");
    // Longer than a line of a report, than a message, and than what is kept of a log.
    for bytes in [400, 10_000, 40_000, 200_000] {
        let message = format!("failed with password={}", "hunter2".repeat(bytes / 7));
        assert_masked_everywhere(with_log(&install, &format!("{message}\nlast line")));
        assert_masked_everywhere(list(&crashing(&install, &message)));
    }
}

#[test]
fn a_servers_refusal_is_masked() {
    let message = format!("{MESSAGE} password={}", "hunter2".repeat(300));
    let (sandbox, mock) = (Sandbox::new(), Mock::start(vec![Reply::status(400, &message)]));
    sandbox.write("config", kubeconfig(json!({"server": mock.url()}), json!({})));
    let outcome = sandbox.run("cpb doctor --kubeconfig config").fails(6, &[MASKED]);
    assert!(!outcome.stderr.contains("hunter2"), "{outcome:?}");
}

#[test]
fn text_that_only_looks_like_a_credential_keeps_its_verdict() {
    let image = format!("registry.example/vault-token:v1@sha256:{}", "0a".repeat(32));
    let install = Install { util_image: image.clone(), ..Install::new("etcd") };
    for (message, code) in [
        ("failed to fetch anonymous token: 401 Unauthorized", "image-unauthorized"),
        ("failed to fetch oauth token: x509: unknown authority", "image-certificate"),
        ("reading manifest: manifest unknown", "image-not-found"),
    ] {
        let message = format!("initializing source docker://{image}: {message}");
        let pod = install.pod(0, "util", waiting("ErrImagePull", &message));
        let finding = diagnosis(&[install.running_job(400), pod], code);
        assert_contains(&finding["evidence"]["text"], &message);
        assert_eq!(finding["image"], image);
    }
}
