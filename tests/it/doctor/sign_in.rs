//! Finding the kubeconfig, exec credential plugins, and OIDC.

use std::net::TcpListener;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::support::cluster::{self, ConfigMap, kubeconfig, kubectl};
use crate::support::mock::{Mock, Reply};
use crate::support::{Outcome, Run, Sandbox};

const VERSION: &str = "client.authentication.k8s.io/v1";
/// Whether the cluster has OLM's kinds depends on the tests that ran before.
const DOCTOR: &str = "cpb doctor -n kube-public --ignore olm-not-installed";

fn config(user: Value) -> String {
    let settings = json!({
        "server": cluster::text("server"),
        "certificate-authority": cluster::file("ca.crt"),
    });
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
        json!({
            "clientCertificateData": cluster::text("admin.crt"),
            "clientKeyData": cluster::text("admin.key"),
        }),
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
    for (script, status, message) in [
        ("exit 3", &token, "\"bin/shell\" failed with exit status: 3"),
        (r#"echo "x$CREDENTIAL""#, &token, "other than an ExecCredential"),
        (r#"echo "$CREDENTIAL""#, &json!({}), "neither a token nor"),
        (r#"while echo "$CREDENTIAL"; do :; done 2>&-"#, &token, "limit of 1048576 bytes"),
    ] {
        doctor(&with_plugin(script, status.clone())).fails(6, &[message]);
    }
    let sandbox = with_plugin("echo session expired >&2; exit 1", token);
    doctor(&sandbox).exits(6).logs("session expired");
    sandbox.remove("kube/bin/shell");
    doctor(&sandbox)
        .fails(6, &["cannot be run: No such file or directory (Get it from your cloud.)"]);
}

#[test]
fn a_plugin_that_the_kuberc_forbids_is_not_run() {
    let token = json!({"token": cluster::text("admin.token")});
    let sandbox = with_plugin(r#": >ran; echo "$CREDENTIAL""#, token);
    let run = |policy: &str, variable: &str| {
        sandbox.write("home/.kube/kuberc", format!("credentialPluginPolicy: {policy}\n"));
        let mut doctor = sandbox.command(&format!("{DOCTOR} --kubeconfig kube/config"));
        doctor.env("HOME", sandbox.path("home")).env("PATH", sandbox.path("kube/bin"));
        doctor.env("KUBERC", variable).run()
    };
    let allowing = |entry: &str| format!("Allowlist\ncredentialPluginAllowlist: [{entry}]");
    for policy in ["DenyAll", &allowing("command: /bin/sh"), &allowing("command: other/shell")] {
        run(policy, "").fails(6, &["kuberc: it does not allow the exec plugin kube/bin/shell"]);
    }
    run("denyall", "").fails(6, &["has to be AllowAll"]);
    run("AllowAll", "gone").fails(6, &["cannot read gone"]);
    assert!(!sandbox.path("ran").exists());

    let by_path = allowing(&format!("name: {}", sandbox.path("kube/bin/shell").display()));
    for policy in ["AllowAll", &allowing("command: shell"), &by_path] {
        run(policy, "").succeeds();
    }
    run("DenyAll", "off").succeeds();
}

#[test]
fn an_oidc_token_is_used_and_kubectl_renews_it_as_the_fix_says() {
    // The API server takes a service account's token, and to a client it is as any other JWT.
    let ConfigMap { namespace, .. } = ConfigMap::create();
    let in_namespace = |line| kubectl(&format!("create -n {namespace} {line}")).run().succeeds();
    in_namespace("serviceaccount ann".to_owned());
    let binding = format!("--clusterrole cluster-admin --serviceaccount {namespace}:ann");
    in_namespace(format!("clusterrolebinding {namespace} {binding}"));
    let fresh = in_namespace("token ann".to_owned()).stdout;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let issuer = format!("http://{}", listener.local_addr().unwrap());
    let answer = json!({"token_endpoint": issuer, "access_token": "a", "id_token": fresh.trim()});
    Mock::on(listener, vec![Reply::ok(&answer)]);

    let sandbox = Sandbox::new();
    let expired = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp": 1e9}"#));
    let save = |refresh_token: &str| {
        let settings = json!({
            "idp-issuer-url": issuer,
            "client-id": "cpb",
            "id-token": expired,
            "refresh-token": refresh_token,
        });
        let user = json!({"auth-provider": {"name": "oidc", "config": settings}});
        sandbox.write("kube/config", config(user))
    };
    let run_kubectl = |line: &str| {
        kubectl(line).env("KUBECONFIG", sandbox.path("kube/config")).run().succeeds();
    };

    save("hunter2");
    let message = ["expired at 2001-09-09T01:46:40Z", "`kubectl get --raw /version`"];
    let stderr = doctor(&sandbox).fails(6, &message).stderr;
    assert!(!stderr.contains(&expired) && !stderr.contains("hunter2"));
    run_kubectl("get --raw /version");
    doctor(&sandbox).succeeds();

    save("");
    doctor(&sandbox).fails(6, &["set-credentials USER --auth-provider-arg=id-token=TOKEN`"]);
    run_kubectl(&format!("config set-credentials u --auth-provider-arg=id-token={fresh}"));
    doctor(&sandbox).succeeds();
}

#[test]
fn credentials_that_expire_during_a_run_are_read_again() {
    let sandbox = Sandbox::with_bundle();
    let file = sandbox.write("token", "first");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = Mock::answering(listener, move |turn, request| {
        std::fs::write(&file, "second").unwrap();
        if turn == 0 || request.head.contains("Bearer second") {
            Reply::ok(&json!({"kind": "List", "metadata": {}, "items": []}))
        } else {
            Reply::status(401, "Unauthorized")
        }
    });
    let settings = json!({"server": server.url()});
    sandbox.write("config", kubeconfig(settings, json!({"tokenFile": "token"})));
    let outcome = sandbox.run("cpb doctor --kubeconfig config");
    assert!(!format!("{outcome:?}").contains("Unauthorized"), "{outcome:?}");
    let requests = server.requests();
    assert_eq!(requests[1].head.replace("Bearer first", "Bearer second"), requests[2].head);
    assert!(requests[3..].iter().all(|request| request.head.contains("Bearer second")));
}
