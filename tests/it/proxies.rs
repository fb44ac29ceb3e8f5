//! The proxy variables. Only the mock proxy knows the name `api.cpb.test`.

use serde_json::json;

use crate::api_faults::configmap;
use crate::support::cluster::{self, ConfigMap};
use crate::support::jail::Jail;
use crate::support::mock::{Mock, Reply};
use crate::support::{Outcome, Run, Sandbox};

fn extract_through(variable: &str, proxy: &str, server: &str, flags: &str) -> Outcome {
    let sandbox = Sandbox::with_bundle();
    let settings = json!({"server": server, "certificate-authority": cluster::file("ca.crt"), "tls-server-name": "localhost"});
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
        "CONNECT api.cpb.test:443 HTTP/1.1\r\nHost: api.cpb.test:443\r\nProxy-Authorization: Basic dXNlcjpwQHNz\r\n\r\n"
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
        (Jail::new(&sandbox).with("--unshare-net").binary_at("/cpb").bundle_image("image"))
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
