//! The proxy variables. Only the mock proxy knows the name `api.cpb.test`.

use std::process::Command;

use serde_json::json;

use crate::api_faults::configmap;
use crate::registries::{pull, with_pushed};
use crate::sources::assert_example_copied;
use crate::support::cluster::{self, ConfigMap};
use crate::support::jail::Jail;
use crate::support::mock::{Mock, Reply, Socks};
use crate::support::{Outcome, Run, Sandbox};

fn extract_through(variable: &str, proxy: &str, server: &str, flags: &str) -> Outcome {
    let sandbox = Sandbox::with_bundle();
    let settings = json!({
        "server": server,
        "certificate-authority": cluster::file("ca.crt"),
        "tls-server-name": "localhost",
    });
    sandbox.write(
        "config",
        cluster::kubeconfig(settings, json!({"token": cluster::text("admin.token")})),
    );
    sandbox.command(&format!("cpb extract -m image -k config {flags}")).env(variable, proxy).run()
}

#[test]
fn tls_goes_through_a_tunnel_with_the_proxys_password() {
    let (target, proxy) =
        (ConfigMap::create(), Mock::start(vec![Reply::Tunnel(cluster::address())]));
    let url = format!("user:p%40ss@{}", proxy.address);
    extract_through("https_proxy", &url, "https://api.cpb.test", &target.flags()).succeeds();
    assert_eq!(proxy.methods(), "CONNECT", "one connection serves both requests");
    assert_eq!(
        proxy.requests()[0].head,
        "CONNECT api.cpb.test:443 HTTP/1.1\r\nHost: api.cpb.test:443\r\n\
         Proxy-Authorization: Basic dXNlcjpwQHNz\r\n\r\n"
    );
    assert_eq!(target.files().len(), 3);
}

#[test]
fn plain_http_is_forwarded_and_carries_no_token() {
    let proxy = Mock::start(vec![configmap("1")]);
    extract_through("HTTP_PROXY", &proxy.url(), "http://api.cpb.test:8001", "-c name").succeeds();
    let put = &proxy.requests()[1].head;
    assert!(put.starts_with("PUT http://api.cpb.test:8001/api/v1/"), "{put}");
    assert!(!put.contains("Bearer"));
}

#[test]
fn a_proxys_refusal_blames_the_proxy_and_hides_its_password() {
    for (variable, server) in
        [("HTTPS_PROXY", "https://api.cpb.test"), ("HTTP_PROXY", "http://api.cpb.test")]
    {
        let proxy = Mock::start(vec![Reply::new(403, "", "Forbidden")]);
        let failed = extract_through(
            variable,
            &format!("http://u:hunter2@{}", proxy.address),
            server,
            "-c name",
        );
        let failed = failed.fails(6, &[&format!("the proxy {}", proxy.address), "403", "NO_PROXY"]);
        assert!(!failed.stderr.contains("RBAC") && !failed.stderr.contains("hunter2"));
        assert_eq!(proxy.requests().len(), 1);
    }
}

#[test]
fn socks5_is_spoken_as_kubectl_speaks_it() {
    const DOCTOR: &str = "cpb doctor -n kube-public --ignore olm-not-installed";
    let sandbox = Sandbox::new();
    for (start, login, server, is_in_kubeconfig) in [
        ("socks5://", None, "https://api.cpb.test:6443", true),
        ("socks5://", None, "https://127.0.0.1:1", true),
        ("socks5://ann:p%40ss@", Some("ann:p@ss"), "https://[::1]:1", true),
        ("socks5://ann:unasked@", None, "https://api.cpb.test", false),
        ("socks5h://", None, "https://api.cpb.test", false),
    ] {
        let proxy = Socks::start(cluster::address(), login, 0);
        let url = format!("{start}{}", proxy.address);
        let (setting, variable) = if is_in_kubeconfig { (&*url, "") } else { ("", &*url) };
        let settings = json!({
            "server": server,
            "certificate-authority": cluster::file("ca.crt"),
            "tls-server-name": "localhost",
            "proxy-url": setting,
        });
        let user = json!({"token": cluster::text("admin.token")});
        let config = sandbox.write("config", cluster::kubeconfig(settings, user));
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["get", "--raw", "/api"]).env_remove("NO_PROXY").env_remove("no_proxy");
        for mut client in [kubectl, sandbox.command(DOCTOR)] {
            client.env("KUBECONFIG", &config).env("HTTPS_PROXY", variable).run().succeeds();
        }
        let handshakes = proxy.handshakes.lock().unwrap();
        assert_eq!(handshakes.len(), 2);
        assert_eq!(handshakes[0], handshakes[1], "{url}");
    }
}

#[test]
fn a_registry_without_tls_is_reached_through_socks5() {
    let (sandbox, registry) = with_pushed("team/bundle:v1");
    let proxy = Socks::start(registry.address.to_string(), None, 0);
    let mut pull = pull(&sandbox, "far.cpb.test/team/bundle:v1 --plain-http");
    pull.env("HTTP_PROXY", format!("socks5://{}", proxy.address)).run().succeeds();
    assert_example_copied(&sandbox);
}

#[test]
fn a_socks_proxys_refusal_names_the_cause_and_hides_the_password() {
    let socks = |login, code| Socks::start(cluster::address(), login, code).address;
    for (start, proxy, message) in [
        ("socks5://", socks(Some("u:other"), 0), "wants a user and a password"),
        ("socks5://u:hunter2@", socks(Some("u:other"), 0), "refused the user and the password"),
        ("socks5://u:hunter2@", socks(None, 2), "does not allow this connection"),
        ("socks5://u:hunter2@", socks(None, 99), "does not speak SOCKS5"),
        ("socks4://u:hunter2@", socks(None, 0), "is not an http://, https:// or socks5:// URL"),
    ] {
        let url = format!("{start}{proxy}");
        let failed = extract_through("HTTPS_PROXY", &url, "https://api.cpb.test", "-c name");
        assert!(!failed.fails(6, &[message]).stderr.contains("hunter2"));
    }
}

#[test]
fn no_token_for_loopback_goes_through_a_proxy_in_the_clear() {
    let (sandbox, proxy) = (Sandbox::with_bundle(), Mock::start(vec![configmap("1")]));
    let settings = json!({"server": "http://127.0.0.1:1", "proxy-url": proxy.url()});
    sandbox.write("config", cluster::kubeconfig(settings, json!({"token": "secret", "as": "ann"})));
    sandbox.run("cpb extract -m image -k config -c name").succeeds();
    assert_eq!(proxy.methods(), "GET PUT");
    for request in proxy.requests() {
        assert!(!request.head.contains("secret") && request.head.contains("-user: ann\r\n"));
    }
}

#[test]
fn loopback_is_never_proxied() {
    let (target, proxy) = (ConfigMap::create(), Mock::start(vec![Reply::new(403, "", "")]));
    extract_through("HTTPS_PROXY", &proxy.url(), &cluster::text("server"), &target.flags())
        .succeeds();
    assert_eq!(proxy.methods(), "");
}

#[test]
fn a_cidr_in_no_proxy_is_honoured() {
    let sandbox = Sandbox::with_bundle();
    // In a network namespace of its own nothing answers, and the error tells which way was tried.
    let extract = |no_proxy| {
        Jail::new(&sandbox)
            .with("--unshare-net")
            .binary_at("/cpb")
            .bundle_image("image")
            .service_account("token")
            .env("KUBERNETES_SERVICE_HOST", "192.0.2.1")
            .env("HTTPS_PROXY", "http://127.0.0.1:3128")
            .env("NO_PROXY", no_proxy)
            .env("CPB_API_TIMEOUT", "0.2")
            .run("/cpb extract -c name")
    };
    extract(".svc,198.51.100.0/24").fails(6, &["cannot reach the proxy 127.0.0.1:3128"]);
    assert!(
        !extract(".svc, 192.0.2.0/24")
            .fails(6, &["192.0.2.1:", "unreachable"])
            .stderr
            .contains("proxy")
    );
}
