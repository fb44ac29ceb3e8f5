//! What could not be seen is never "nothing wrong".

use std::io::{BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use super::load::doctor;
use super::state::{Install, with};
use super::{codes, examine};
use crate::support::cluster::kubeconfig;
use crate::support::mock::{self, Reply};
use crate::support::{Outcome, Sandbox};

/// Runs `doctor` against an empty cluster that answers any of `paths` with `status`.
fn against_fault(paths: &'static [&str], status: u16, flags: &str) -> Outcome {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", listener.local_addr().unwrap());
    mock::serve(listener, move |client| {
        let mut stream = BufReader::new(client);
        let head = mock::read_head(&mut stream)?;
        let is_faulty = paths.iter().any(|path| head.contains(path));
        let reply = if is_faulty {
            Reply::status(status, "etcd is unhealthy")
        } else {
            Reply::ok(&json!({"items": []}))
        };
        let Reply::Raw(reply) = reply else { unreachable!() };
        stream.get_mut().write_all(&reply)
    });
    let sandbox = Sandbox::new();
    sandbox.write("config", kubeconfig(json!({"server": server}), json!({})));
    sandbox.run(&format!("cpb doctor --kubeconfig config {flags}"))
}

#[test]
fn a_list_that_fails_is_a_finding() {
    against_fault(&["/pods?"], 500, "")
        .exits(1)
        .prints("error[not-seen]")
        .prints("etcd is unhealthy");
    against_fault(&["/subscriptions?"], 403, "").exits(1).prints("error[not-seen]");
    against_fault(&["/clusterpolicies?"], 403, "").succeeds();
}

#[test]
fn a_cluster_without_olm_is_said_to_be_so() {
    against_fault(&["operators.coreos.com", "operatorframework.io/v1"], 404, "")
        .exits(1)
        .prints("error[olm-not-installed]");
    against_fault(&["operators.coreos.com"], 404, "").succeeds();
}

#[test]
fn kyvernos_policy_is_offered_only_where_kyverno_serves_its_kind() {
    let offered = |absent| against_fault(absent, 404, "-o json").json()["cpb"]["suggested"].take();
    assert_eq!(offered(&["admissionregistration"]), "kyverno");
    assert_eq!(offered(&["admissionregistration", "policies.kyverno.io"]), "patch");
}

#[test]
fn waiting_for_nothing_is_no_success() {
    against_fault(&[], 200, "--wait 1s").fails(1, &["after 1s", "a ClusterExtension to be seen"]);
    against_fault(&[], 200, "--wait 5").fails(2, &["90s or 5m"]);
}

#[test]
fn a_namespace_that_does_not_exist_is_refused() {
    doctor("-n no-such-place").fails(2, &["has no namespace no-such-place"]);
}

#[test]
fn a_dump_without_csvs_cannot_show_an_install_to_be_healthy() {
    let subscription =
        with(Install::new("etcd").subscription("", "", ""), "status.state", "AtLatestKnown");
    assert_eq!(codes(&examine(&[subscription], "-o json --strict").exits(1)), ["not-seen"]);
}
