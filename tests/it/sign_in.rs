//! Finding the real API server, trusting it, and signing in.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::cluster::{self, ConfigMap, kubectl};
use crate::support::jail::Jail;
use crate::support::{Outcome, Run, Sandbox, eventually, mock, saved_forms};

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

    /// Reads the ConfigMap with the kubeconfig that `extract` was last given.
    fn kubectl(&self) -> Outcome {
        let ConfigMap { namespace, name } = &self.target;
        let mut get =
            kubectl(&format!("get --raw /api/v1/namespaces/{namespace}/configmaps/{name}"));
        get.env("KUBECONFIG", self.sandbox.path("kube/config")).run()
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
            json!({
                "certificate-authority-data": data("ca.crt"),
                "tls-server-name": "kubernetes.default.svc",
            }),
            admin(),
        ),
        (json!({"certificate-authority-data": data("server.crt")}), admin()),
        (json!({"insecure-skip-tls-verify": true, "tls-server-name": "other.test"}), admin()),
        (
            trusting(),
            json!({
                "client-certificate-data": data("admin.crt"),
                "client-key-data": data("admin.key"),
            }),
        ),
        (
            trusting(),
            json!({
                "client-certificate": cluster::file("admin.crt"),
                "client-key": cluster::file("admin.key"),
            }),
        ),
    ] {
        scene.extract(settings, user).succeeds();
    }
    assert_eq!(scene.target.files().len(), 3);
}

#[test]
fn what_kubectl_skips_is_no_obstacle() {
    let scene = Scene::new();
    for (field, value) in [("tokenFile", "gone"), ("client-key-data", "AAAA")] {
        let mut user = admin();
        user[field] = value.into();
        scene.extract(trusting(), user).succeeds();
        scene.kubectl().succeeds();
    }
}

#[test]
fn each_part_of_an_impersonation_reaches_the_server() {
    let scene = Scene::new();
    let ConfigMap { namespace, .. } = &scene.target;
    let token = scene.target.grant_as_olm();
    let account = format!("--serviceaccount {namespace}:default");
    for line in [
        format!("clusterrole {namespace} --verb impersonate --resource users,groups"),
        format!("clusterrolebinding {namespace} --clusterrole {namespace} {account}"),
        format!("rolebinding team -n {namespace} --clusterrole cluster-admin --group équipe"),
    ] {
        kubectl(&format!("create {line}")).run().succeeds();
    }
    let as_ann = |field: &str, value: Value| {
        scene.extract(trusting(), json!({"token": token, "as": "ann", field: value}))
    };
    // RBAC changes take a moment to apply.
    eventually(Duration::from_millis(100), || {
        let outcome = as_ann("as-groups", json!(["first", "équipe", "last"]));
        if outcome.code == Some(0) { Ok(()) } else { Err(outcome.stderr) }
    });
    scene.kubectl().succeeds();
    for (field, value, message) in [
        ("as-groups", json!(["other"]), "User \"ann\" cannot get"),
        ("as-uid", json!("id-7"), "\"id-7\" is forbidden"),
        ("as-user-extra", json!({"cpb.test/a%b": ["c"]}), "\"userextras/cpb.test/a%b\""),
    ] {
        as_ann(field, value).fails(6, &[message]);
        scene.kubectl().logs(message);
    }
}

#[test]
fn an_impersonation_that_cannot_be_sent_is_never_dropped() {
    let scene = Scene::new();
    for (mut user, message) in [
        (json!({"as-groups": ["viewers"]}), "no user in `as`"),
        (json!({"as-uid": "7"}), "no user in `as`"),
        (json!({"as-user-extra": {"a": ["b"]}}), "no user in `as`"),
        (json!({"as": " "}), "has an as that is blank"),
        (json!({"as": "a\r\nb"}), "invalid in a header"),
        (json!({"as": ["ann"]}), "is not text"),
        (json!({"as": "ann", "as-groups": "viewers"}), "as-groups that is not a list"),
        (json!({"as": "ann", "as-user-extra": ["a"]}), "not a map of lists"),
    ] {
        user["token"] = cluster::text("admin.token").into();
        scene.extract(trusting(), user).fails(6, &[message]);
    }
    assert!(scene.target.files().is_empty());
}

/// The API server has no passwords any more, but gateways in front of it do.
#[test]
fn a_password_is_sent_and_never_quoted() {
    let scene = Scene::new();
    let gateway = mock::Mock::start(vec![mock::Reply::status(401, "YW5uOmh1bnRlcjI= is wrong")]);
    let user = json!({"username": "ann", "password": "hunter2"});
    scene.extract(json!({"server": gateway.url()}), user).fails(6, &["[token] is wrong"]);
    assert!(gateway.requests()[0].head.contains("authorization: Basic YW5uOmh1bnRlcjI=\r\n"));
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
        (json!({"server": "ftp://localhost"}), admin(), "not an http(s) URL"),
        (trusting(), json!({"token": "wrong"}), "401 Unauthorized"),
        (trusting(), json!({"token": "a\r\nX-Evil: b"}), "characters that no token has"),
        (trusting(), json!({"auth-provider": {"name": "gcp"}}), "dropped for an exec plugin"),
        (trusting(), json!({}), "403 Forbidden"),
        (trusting(), certificate("AAAA"), "the client key is not an unencrypted"),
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
    let address = banner.rsplit(' ').next().unwrap();
    let settings = json!({"server": format!("http://{address}")});
    let outcome = scene.extract(settings.clone(), json!({"exec": {"command": "aws"}}));
    let as_another = scene.extract(settings, json!({"as": "ann"}));
    // With no scheme, and a user that is not there.
    let bare = cluster::kubeconfig(json!({"server": address}), json!({}));
    let bare = scene.extract_with(bare.replace(r#""user": "u""#, r#""user": "gone""#));
    let by_go = scene.kubectl();
    proxy.kill().and_then(|()| proxy.wait()).unwrap();
    outcome.succeeds();
    as_another.fails(6, &["User \"ann\" cannot get"]);
    by_go.succeeds();
    bare.succeeds();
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
