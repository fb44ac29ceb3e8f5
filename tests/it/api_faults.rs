//! What `extract` retries, and what it does not.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::mock::{self, Mock, Reply};
use crate::support::{Run, Sandbox, cluster, noise};

const TOKEN: &str = "s3cr3t-t0ken";

pub fn configmap(version: &str) -> Reply {
    Reply::ok(
        &json!({"metadata": {"resourceVersion": version, "future": [1]}, "alsoNew": {"a": true}}),
    )
}

fn extract(sandbox: &Sandbox, server: &str, timeout: &str) -> Command {
    sandbox
        .write("config", cluster::kubeconfig(json!({"server": server}), json!({"token": TOKEN})));
    let mut command =
        sandbox.command("cpb extract -m image -k config -n space -c name -l 99999999");
    command.env("CPB_API_TIMEOUT", timeout);
    command
}

#[test]
fn a_conflict_reads_again_and_unknown_fields_survive() {
    let mock = Mock::start(vec![configmap("1"), Reply::status(409, "modified"), configmap("2")]);
    extract(&Sandbox::with_bundle(), &format!("{}/prefix/", mock.url()), "60").run().succeeds();
    assert_eq!(mock.methods(), "GET PUT GET PUT");
    let put = &mock.requests()[3];
    assert!(
        put.head.starts_with("PUT /prefix/api/v1/namespaces/space/configmaps/name HTTP/1.1\r\n")
    );
    let body: Value = serde_json::from_slice(&put.body).unwrap();
    assert_eq!(body["metadata"]["resourceVersion"], "2");
    assert_eq!((&body["metadata"]["future"], &body["alsoNew"]), (&json!([1]), &json!({"a": true})));
}

#[test]
fn transient_faults_are_retried_on_either_request() {
    let cut_short = Reply::Raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n{".into());
    for fault in [
        Reply::status(500, "x"),
        Reply::new(502, "", "<html>"),
        Reply::status(429, "x"),
        Reply::Raw(vec![]),
        cut_short,
    ] {
        let mock = Mock::start(vec![fault.clone(), configmap("1"), fault, configmap("1")]);
        extract(&Sandbox::with_bundle(), &mock.url(), "60").run().succeeds().logs("trying again");
        assert_eq!(mock.methods(), "GET GET PUT GET PUT");
    }
}

#[test]
fn retry_after_sets_the_pause_and_cannot_outlast_the_budget() {
    let sandbox = Sandbox::with_bundle();
    let busy = |seconds| Reply::new(429, &format!("Retry-After: {seconds}\r\n"), "slow down");
    let mock = Mock::start(vec![busy(1), configmap("1")]);
    extract(&sandbox, &mock.url(), "60").run().succeeds().logs("trying again in 1.0s");
    let mock = Mock::start(vec![busy(3600)]);
    extract(&sandbox, &mock.url(), "60").run().fails(6, &["429", "slow down", "after 1 attempt "]);
}

#[test]
fn permanent_refusals_fail_at_once_with_the_servers_message_and_no_token() {
    for (status, message, code, fix) in [
        (401, "Unauthorized", 6, "renew the token"),
        (403, "is forbidden", 6, "RBAC"),
        (404, "not found", 6, "has to exist"),
        (422, "field is immutable", 6, "the error that the server reports"),
        (422, "Too long: may not be more than 1048576 bytes", 5, "the one that applies"),
        (413, "Request entity too large", 5, "the one that applies"),
        (500, "etcdserver: request is too large", 5, "the one that applies"),
        (302, "moved", 6, "redirects are not followed"),
    ] {
        let mock = Mock::start(vec![
            configmap("1"),
            Reply::status(status, &format!("{message} {TOKEN}\x1b")),
        ]);
        let failed = extract(&Sandbox::with_bundle(), &mock.url(), "60").arg("--debug").run();
        let failed = failed.fails(code, &[&status.to_string(), message, fix]);
        assert!(!failed.stderr.contains(TOKEN) && !failed.stderr.contains('\x1b'));
        assert_eq!(mock.methods(), "GET PUT");
    }
}

#[test]
fn a_413_in_mid_body_is_not_taken_for_a_lost_connection() {
    let sandbox = Sandbox::with_bundle();
    sandbox.write("image/manifests/big.yaml", noise(1, 8 << 20));
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    mock::serve(listener, |mut client| {
        let is_get = mock::read_head(&mut BufReader::new(&client))?.starts_with("GET");
        let reply = if is_get { configmap("1") } else { Reply::new(413, "", "too big") };
        let Reply::Raw(bytes) = reply else { unreachable!() };
        client.write_all(&bytes)
    });
    extract(&sandbox, &url, "60").run().fails(5, &["413", "too big"]);
}

#[test]
fn one_dead_connection_does_not_use_up_the_budget() {
    let mock = Mock::start(vec![Reply::Silence, configmap("1")]);
    extract(&Sandbox::with_bundle(), &mock.url(), "8").run().succeeds().logs("no answer in time");
}

#[test]
fn a_port_that_refuses_is_tried_until_it_opens() {
    let sandbox = Sandbox::with_bundle();
    // On an address that no other test uses, so that the port stays free.
    let address = TcpListener::bind("127.0.0.77:0").unwrap().local_addr().unwrap();
    let url = format!("http://{address}");
    extract(&sandbox, &url, "0.5")
        .run()
        .fails(6, &[&address.to_string(), "Connection refused", "NetworkPolicy"]);

    let mut child = extract(&sandbox, &url, "60").stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.next().unwrap().unwrap().contains("Connection refused"));
    let mock = Mock::on(TcpListener::bind(address).unwrap(), vec![configmap("1")]);
    assert!(child.wait().unwrap().success());
    assert_eq!(mock.methods(), "GET PUT");
}

#[test]
fn a_server_that_is_no_api_server_gets_no_put() {
    for (reply, cause) in [
        (Reply::new(200, "", "<html>sign in</html>"), "other than a ConfigMap"),
        (Reply::ok(&json!({"kind": "Secret", "metadata": {}})), "other than a ConfigMap"),
        (Reply::status(200, "try later"), "with a failure: try later"),
        (Reply::Raw(b"SSH-2.0-OpenSSH\r\n\r\n".into()), "is not HTTP"),
        (Reply::new(200, "", &" ".repeat(33 << 20)), "above the limit of 33554432 bytes"),
    ] {
        let mock = Mock::start(vec![reply]);
        extract(&Sandbox::with_bundle(), &mock.url(), "60").run().fails(6, &[cause]);
        assert_eq!(mock.methods(), "GET");
    }
}

#[test]
fn a_put_has_stored_only_if_the_answer_is_the_configmap() {
    let failure =
        json!({"kind": "Status", "metadata": {}, "status": "Failure", "message": "no room"});
    let success =
        json!({"kind": "Status", "metadata": {"resourceVersion": "2"}, "status": "Success"});
    let other = json!({"kind": "ConfigMap", "metadata": {"name": "other", "resourceVersion": "2"}});
    let not_it = "other than the ConfigMap that it was to store";
    for (reply, cause) in [
        (Reply::new(200, "", "<html>sign in</html>"), not_it),
        (Reply::new(202, "", ""), not_it),
        (Reply::new(204, "", ""), not_it),
        (Reply::ok(&json!({"metadata": {}})), not_it),
        (Reply::ok(&success), not_it),
        (Reply::ok(&other), not_it),
        (Reply::ok(&failure), "200 OK, but with a failure: no room"),
    ] {
        let mock = Mock::start(vec![configmap("1"), reply]);
        let failed = extract(&Sandbox::with_bundle(), &mock.url(), "60").run().fails(6, &[cause]);
        assert!(!failed.stderr.contains("Stored"));
        assert_eq!(mock.methods(), "GET PUT");
    }
}
