//! Finding the real API server, trusting it, and signing in.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::cluster::{self, ConfigMap, kubectl};
use crate::support::jail::Jail;
use crate::support::{Outcome, Run, Sandbox, mock, saved_forms};

struct Scene {
    sandbox: Sandbox,
    target: ConfigMap,
}

impl Scene {
    fn new() -> Self {
        Self { sandbox: Sandbox::with_bundle(), target: ConfigMap::create() }
    }

    /// With the test cluster's URL, unless `settings` has a server.
    fn extract(&self, mut settings: Value, user: Value) -> Outcome {
        settings.as_object_mut().unwrap().entry("server").or_insert(cluster::text("server").into());
        self.extract_with(cluster::kubeconfig(settings, user))
    }

    fn extract_with(&self, kubeconfig: impl AsRef<[u8]>) -> Outcome {
        self.sandbox.write("kube/config", kubeconfig);
        self.sandbox.run(&format!("cpb extract -m image -k kube/config {}", self.target.flags()))
    }

    fn pod(&self) -> Jail<'_> {
        Jail::new(&self.sandbox).binary_at("/cpb").bundle_image("image")
    }

    fn openssl(&self, line: &str) {
        Command::new("openssl")
            .args(line.split(' '))
            .current_dir(self.sandbox.mkdir("kube"))
            .run()
            .succeeds();
    }
}

fn trusting() -> Value {
    json!({"certificate-authority": cluster::file("ca.crt")})
}

fn admin() -> Value {
    json!({"token": cluster::text("admin.token")})
}

fn data(name: &str) -> String {
    BASE64_STANDARD.encode(cluster::text(name))
}

#[test]
fn every_kind_of_credential_and_trust_works() {
    let scene = Scene::new();
    scene.sandbox.write("kube/token", format!("\u{FEFF}{}\r\n", cluster::text("admin.token")));
    scene.sandbox.write("kube/ca.crt", cluster::text("ca.crt").replace('\n', "\r\n"));
    for (settings, user) in [
        (json!({"certificate-authority": "ca.crt"}), json!({"tokenFile": "token"})),
        (
            json!({"certificate-authority-data": data("ca.crt"), "tls-server-name": "kubernetes.default.svc"}),
            admin(),
        ),
        (json!({"certificate-authority-data": data("server.crt")}), admin()),
        (json!({"insecure-skip-tls-verify": true, "tls-server-name": "other.test"}), admin()),
        (
            trusting(),
            json!({"client-certificate-data": data("admin.crt"), "client-key-data": data("admin.key")}),
        ),
        (
            trusting(),
            json!({"client-certificate": cluster::file("admin.crt"), "client-key": cluster::file("admin.key")}),
        ),
    ] {
        scene.extract(settings, user).succeeds();
    }
    assert_eq!(scene.target.files().len(), 3);
}

#[test]
fn an_rsa_client_certificate_of_version_1_works() {
    let scene = Scene::new();
    scene
        .openssl("req -newkey rsa:2048 -nodes -subj /O=system:masters/CN=old -keyout key -out csr");
    let (ca, ca_key) = (cluster::file("ca.crt"), cluster::file("ca.key"));
    scene.openssl(&format!(
        "x509 -req -in csr -CA {} -CAkey {} -set_serial 2 -out crt",
        ca.display(),
        ca_key.display()
    ));
    scene.extract(trusting(), json!({"client-certificate": "crt", "client-key": "key"})).succeeds();
}

#[test]
fn a_kubeconfig_reads_the_same_however_it_was_saved() {
    let scene = Scene::new();
    for (_, bytes) in saved_forms(&cluster::text("kubeconfig")) {
        scene.extract_with(bytes).succeeds();
    }
}

#[test]
fn the_variable_wins_over_the_flag_and_may_list_files() {
    let Scene { sandbox, target } = Scene::new();
    sandbox.write("first", "users: [{name: admin, user: {token: wrong}}]\n");
    let extract = |list: String| {
        target.extract(&sandbox, "-m image -k missing").env("KUBECONFIG", list).run()
    };
    let real = cluster::file("kubeconfig");
    extract(format!("missing:{}:first", real.display())).succeeds();
    extract(format!("first:{}", real.display())).fails(6, &["401"]);
}

#[test]
fn bad_settings_fail_at_once_and_name_the_cause() {
    let scene = Scene::new();
    scene.openssl(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout other.key -out other.crt",
    );
    let mut wrong_name = trusting();
    wrong_name["tls-server-name"] = "other.test".into();
    let certificate =
        |key: &str| json!({"client-certificate-data": data("admin.crt"), "client-key-data": key});
    for (settings, user, cause) in [
        (json!({"certificate-authority": "other.crt"}), admin(), "signed by an unknown authority"),
        (json!({}), admin(), "certificate does not verify"),
        (wrong_name, admin(), "not valid for name \"other.test\""),
        (json!({"certificate-authority": "gone.crt"}), admin(), "cannot read kube/gone.crt"),
        (json!({"certificate-authority-data": "AAAA"}), admin(), "holds no PEM certificate"),
        (json!({"server": "ftp://localhost"}), admin(), "no http(s) URL"),
        (trusting(), json!({"token": "wrong"}), "401 Unauthorized"),
        (trusting(), json!({"token": "a\r\nX-Evil: b"}), "characters that no token has"),
        (trusting(), json!({}), "403 Forbidden"),
        (trusting(), certificate("AAAA"), "the client key is no unencrypted"),
        (trusting(), certificate(&data("server.key")), "does not belong"),
        (
            trusting(),
            json!({"exec": {"command": "aws"}}),
            "exec plugin, which this command does not support. Fix: run `kubectl proxy`",
        ),
    ] {
        assert_eq!(
            scene.extract(settings, user).fails(6, &[cause]).stderr.lines().count(),
            1,
            "{cause}"
        );
    }
    scene.extract_with("a: b\n c: d\n").fails(6, &["kubeconfig kube/config: line 2"]);
    scene.extract_with("current-context: gone\n").fails(6, &["there is no context \"gone\""]);
    scene.sandbox.run("cpb extract -m image -c name").fails(6, &["no cluster", "--kubeconfig"]);
}

#[test]
fn kubectl_proxy_is_a_way_round_exec_plugins() {
    let scene = Scene::new();
    let mut proxy = kubectl("proxy --port 0").stdout(Stdio::piped()).spawn().unwrap();
    let banner = BufReader::new(proxy.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let server = format!("http://{}", banner.rsplit(' ').next().unwrap());
    let outcome = scene.extract(json!({"server": server}), json!({"exec": {"command": "aws"}}));
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
    outcome.succeeds();
    assert_eq!(scene.target.files().len(), 3);
}

#[test]
fn a_pod_reaches_the_server_over_ipv6_and_only_its_own_configmap() {
    let scene = Scene::new();
    let port = mock::relay("[::1]:0", cluster::address()).to_string();
    let token = scene.target.grant_as_olm();
    let pod = || {
        scene
            .pod()
            .service_account(&token)
            .env("KUBERNETES_SERVICE_HOST", "::1")
            .env("KUBERNETES_SERVICE_PORT", &port)
    };
    pod().run(&format!("/cpb extract {}", scene.target.flags())).succeeds();
    pod()
        .run(&format!("/cpb extract -n {} -c other", scene.target.namespace))
        .fails(6, &[&format!("[::1]:{port}"), "cannot get resource \"configmaps\"", "RBAC"]);
}

#[test]
fn a_pod_without_a_token_fails_at_once_naming_the_setting() {
    (Scene::new()
        .pod()
        .env("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        .env("KUBERNETES_SERVICE_PORT", "443"))
    .with("--unshare-net")
    .run("/cpb extract -c name")
    .fails(
        6,
        &["/var/run/secrets/kubernetes.io/serviceaccount/token", "automountServiceAccountToken"],
    );
}
