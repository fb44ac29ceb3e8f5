//! Finding the kubeconfig, and exec credential plugins.

use serde_json::{Value, json};

use crate::support::cluster::{self, kubeconfig};
use crate::support::{Outcome, Run, Sandbox};

const VERSION: &str = "client.authentication.k8s.io/v1";
const DOCTOR: &str = "cpb doctor -n kube-public";

fn config(user: Value) -> String {
    let settings = json!({"server": cluster::text("server"), "certificate-authority": cluster::file("ca.crt")});
    kubeconfig(settings, user)
}

/// A kubeconfig in `kube/` whose plugin is this script, which finds `status` in `$CREDENTIAL`.
fn with_plugin(script: &str, status: Value) -> Sandbox {
    let sandbox = Sandbox::with_bundle();
    let credential = json!({"apiVersion": VERSION, "kind": "ExecCredential", "status": status});
    sandbox.link("kube/bin/shell", "/bin/sh");
    sandbox.write(
        "kube/config",
        config(json!({"exec": {
            "apiVersion": VERSION,
            "command": "bin/shell",
            "args": ["-c", script],
            "env": [{"name": "CREDENTIAL", "value": credential.to_string()}],
            "provideClusterInfo": true,
            "installHint": "Get it from\nyour cloud.",
        }})),
    );
    sandbox
}

fn doctor(sandbox: &Sandbox) -> Outcome {
    let outcome = sandbox.run(&format!("{DOCTOR} --kubeconfig kube/config"));
    assert!(!format!("{outcome:?}").contains(&cluster::text("admin.token")));
    outcome
}

#[test]
fn the_kubeconfig_is_found_by_kubectls_rules() {
    let sandbox = Sandbox::new();
    let good = config(json!({"token": cluster::text("admin.token")}));
    sandbox.write("home/.kube/config", &good);
    sandbox.write("good", &good);
    sandbox.write("bad", config(json!({"token": "wrong"})));
    sandbox.write("elsewhere", "current-context: gone\n");
    let run = |flags: &str, variable: &str| {
        let mut command = sandbox.command(&format!("{DOCTOR} {flags}"));
        command.env("HOME", sandbox.path("home")).env("KUBECONFIG", variable).run()
    };
    run("", "").succeeds();
    run("", "bad:good").fails(6, &["401"]);
    run("", "missing:good:bad").succeeds();
    run("--kubeconfig good", "bad").succeeds();
    run("", "elsewhere:good").fails(6, &["no context \"gone\""]);
    run("--context c", "elsewhere:good").succeeds();
    sandbox.remove("home/.kube/config");
    run("", "").fails(6, &["no cluster", "--kubeconfig"]);
}

#[test]
fn a_plugin_gives_a_token_or_a_certificate_and_runs_once_for_doctor_alone() {
    let script = r#"printf '%s\n' "$KUBERNETES_EXEC_INFO" >>asked; printf %s "$CREDENTIAL""#;
    for status in [
        json!({"token": cluster::text("admin.token")}),
        json!({"clientCertificateData": cluster::text("admin.crt"), "clientKeyData": cluster::text("admin.key")}),
    ] {
        let sandbox = with_plugin(script, status);
        sandbox.run("cpb extract -m image -c a -k kube/config").fails(6, &["exec plugin"]);
        sandbox.run("cpb extract -m image -c a -k kube/config -l 1").exits(5);
        assert!(!sandbox.path("asked").exists());

        doctor(&sandbox).succeeds();
        let asked: Value = serde_json::from_str(&sandbox.read("asked")).unwrap();
        assert_eq!(
            (&asked["apiVersion"], &asked["spec"]["interactive"]),
            (&json!(VERSION), &json!(false))
        );
        assert_eq!(asked["spec"]["cluster"]["server"], cluster::text("server"));
    }
}

#[test]
fn a_plugin_that_fails_is_named_and_its_output_is_not_shown() {
    let token = json!({"token": cluster::text("admin.token")});
    for (script, status, words) in [
        ("exit 3", &token, "\"bin/shell\" failed with exit status: 3"),
        (r#"echo "x$CREDENTIAL""#, &token, "other than an ExecCredential"),
        (r#"echo "$CREDENTIAL""#, &json!({}), "neither a token nor"),
        (r#"while echo "$CREDENTIAL"; do :; done 2>&-"#, &token, "limit of 1048576 bytes"),
    ] {
        doctor(&with_plugin(script, status.clone())).fails(6, &[words]);
    }
    let sandbox = with_plugin("echo session expired >&2; exit 1", token);
    doctor(&sandbox).exits(6).logs("session expired");
    sandbox.remove("kube/bin/shell");
    doctor(&sandbox)
        .fails(6, &["cannot be run: No such file or directory (Get it from your cloud.)"]);
}
