//! Pastes a script as a user of its own, and reads from the API server's audit log what it wrote.

use serde_json::{Value, json};

use super::api::text;
use super::census::Key;
use crate::doctor::load::paste_with;
use crate::support::cluster::{self, unique_name};
use crate::support::{EACH_SECOND, Sandbox, eventually};

pub struct Write {
    pub key: Key,
    /// Whether it only set the annotation that wakes OLM.
    pub is_wake: bool,
}

pub fn paste(script: &str) -> Vec<Write> {
    let (sandbox, user) = (Sandbox::new(), unique_name("fix"));
    let [authority, key] = ["ca.crt", "ca.key"].map(cluster::file);
    sandbox.tool(&format!(
        "openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
         -keyout user.key -out user.crt -subj /O=system:masters/O=audited/CN={user} \
         -addext extendedKeyUsage=clientAuth -CA {} -CAkey {}",
        authority.display(),
        key.display()
    ));
    let kubeconfig = cluster::kubeconfig(
        json!({"server": cluster::text("server"), "certificate-authority": authority}),
        json!({"client-certificate": "user.crt", "client-key": "user.key"}),
    );
    paste_with(&sandbox.write("kubeconfig", kubeconfig), script);
    completed_requests(&user).iter().filter_map(write).collect()
}

/// A request is logged before it is served, and again when it is complete, which may be after its
/// client has the answer.
fn completed_requests(user: &str) -> Vec<Value> {
    eventually(EACH_SECOND, || {
        let log = cluster::text("audit.log");
        let own = log.lines().filter(|line| line.contains(user));
        let events = own.filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let (received, completed): (Vec<_>, Vec<_>) =
            events.partition(|event| event["stage"] == "RequestReceived");
        if received.len() == completed.len() { Ok(completed) } else { Err(log) }
    })
}

fn write(event: &Value) -> Option<Write> {
    let field = |name| text(&event["objectRef"], name);
    let is_refused = event["responseStatus"]["code"].as_u64() >= Some(300);
    if is_refused || field("/apiGroup") == "authorization.k8s.io" {
        return None;
    }
    // The log gives a Namespace itself as its namespace.
    let namespace = if field("/resource") == "namespaces" { "" } else { field("/namespace") };
    let request = &event["requestObject"];
    let time = &request["metadata"]["annotations"]["cpb.wake"];
    Some(Write {
        key: Key::new(field("/resource"), namespace, field("/name")),
        is_wake: *request == json!({"metadata": {"annotations": {"cpb.wake": time}}}),
    })
}
