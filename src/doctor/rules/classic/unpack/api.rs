//! `extract` could not store the bundle, by client-go's message or ours.

use serde_json::{Value as Json, json};

use crate::base::failure::Exit;
use crate::cluster::objects::{Direction, Id, Labels, Peer, Traffic, UNPACK_LABEL};
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, FIX_QUOTED_ERROR, choice, comment, look};
use crate::doctor::rules::pod::{Case, Clue};
use crate::doctor::rules::{network, obstacle};
use crate::doctor::unpack::{Unpack, the_bundle};
use crate::report::codes::doctor as codes;

/// How cpb begins where it gets no answer.
const NO_ANSWER: &str = "cannot talk to the api server";
/// Go reports a refused CONNECT by its bare status, after the URL.
const PROXIED: [&str; 6] = [
    "proxyconnect",
    "\": forbidden",
    "proxy authentication required",
    ": the proxy ",
    "reach the proxy ",
    "in place of the api server",
];

/// A policy sees the port of the server itself, and not the 443 of its Service.
const API_PORTS: [u64; 3] = [6443, 443, 8443];

const MOUNT_TOKEN: &str =
    "Let the service account mount its token, and exempt it from any policy that turns that off:";
const CHECK_CERTIFICATE: &str = "The certificate has to name the address of the kubernetes \
    Service, be valid by the clock of the node,";
const BYPASS_PROXY: &str = "Add the service CIDR, or the address in the evidence, to NO_PROXY \
    wherever the pod gets HTTPS_PROXY from.";
const CHECK_RIGHTS: &str = "OLM recreates the Role and RoleBinding with the ConfigMap. If this \
    says no after the retry, find what removes them:";
const ALLOW_EGRESS: &str =
    "Let unpack pods out. They need only the API server, so you may narrow this to its endpoints:";
const CHECK_NETWORK: &str =
    "Check the network plugin, kube-proxy and any firewall between the node and these endpoints:";

/// `default` before OLM 0.39, and since then one for each bundle.
fn service_account<'a>(case: &Case<'a>) -> &'a str {
    case.template.and_then(|template| template.service_account.as_deref()).unwrap_or("default")
}

fn extract_says(clue: &Clue, phrases: &[&str]) -> bool {
    clue.is_output_of("extract") && clue.mentions(phrases)
}

pub fn no_token(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    if !extract_says(clue, &["serviceaccount/token: no such file"]) {
        return None;
    }
    let (namespace, account) = (case.namespace, service_account(case));
    let change = json!({"automountServiceAccountToken": true});
    let patch = choice::patch("serviceaccount", &Id::new(namespace, account), &change);
    let message = format!(
        "the pod has no token: that of service account {namespace}/{account} is not mounted"
    );
    Some(case.cause(codes::TOKEN_MISSING, message, [comment(MOUNT_TOKEN), patch]))
}

/// The connection that failed is the API server's here, and not the pod's.
pub fn third_party(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    if !clue.is_output_of("extract") {
        return None;
    }
    // Go's logger escapes the quotes.
    let obstacle = obstacle::find(case.context, &clue.text.replace("\\\"", "\""))?;
    let message = format!("the API server takes no ConfigMap: {}", obstacle.why);
    Some(case.cause(codes::API_REFUSED, message, obstacle.fix))
}

pub fn untrusted(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    let by_us = extract_says(clue, &[NO_ANSWER]) && clue.mentions(&["certificate"]);
    if !by_us && !extract_says(clue, &["x509: "]) {
        return None;
    }
    let fix = [
        comment(CHECK_CERTIFICATE),
        comment("and be signed by the authority in this ConfigMap:"),
        look::get("configmap kube-root-ca.crt -o yaml", case.namespace),
    ];
    let message = "the pod does not trust the API server's certificate";
    Some(case.cause(codes::API_CERTIFICATE, message, fix))
}

pub fn proxy(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    if !extract_says(clue, &PROXIED) {
        return None;
    }
    let message = "the pod's request to the API server went to a proxy, and got no further";
    Some(case.cause(codes::API_PROXY, message, [comment(BYPASS_PROXY)]))
}

pub fn forbidden(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Finding> {
    if !extract_says(clue, &["is forbidden: user"]) {
        return None;
    }
    let (namespace, account) = (case.namespace, service_account(case));
    let can_i = Command::kubectl(namespace, "auth can-i update");
    let can_i = can_i.value(format_args!("configmap/{}", unpack.name)).words("--as");
    let user = format!("system:serviceaccount:{namespace}:{account}");
    let fix = [comment(CHECK_RIGHTS), choice::run(can_i.value(user))];
    let message = format!(
        "RBAC does not let service account {namespace}/{account} write the bundle's ConfigMap"
    );
    Some(case.cause(codes::API_FORBIDDEN, message, fix))
}

pub fn unreachable(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    let by_go = ["dial tcp", "i/o timeout", "tls handshake timeout", "connection reset by peer"];
    let by_us = extract_says(clue, &[NO_ANSWER]) && clue.mentions(&["(gave up after "]);
    if !by_us && !extract_says(clue, &by_go) {
        return None;
    }
    let (namespace, no_labels) = (case.namespace, Labels::default());
    let labels = case.template.map_or(&no_labels, |template| &template.labels);
    let policies = case.context.cluster.policies_of(namespace, labels);
    let (direction, peer) = (Direction::Egress, Peer::Host);
    let traffic = Traffic { direction, peer, ports: &API_PORTS, port_name: "" };
    let mut message = "the pod cannot reach the API server".to_owned();
    let fix = if let Some(limits) = network::obstruction(case.context, namespace, labels, &traffic)
    {
        message += &format!(", and {limits} its egress");
        [comment(ALLOW_EGRESS), choice::apply(&egress_policy(namespace, labels))]
    } else {
        [comment(CHECK_NETWORK), look::get("endpointslices kubernetes", "default")]
    };
    let mut finding = case.cause(codes::API_UNREACHABLE, message, fix);
    let names = policies.iter().map(|policy| policy.id.name.clone());
    finding.facts.network_policies = Some(names.collect());
    Some(finding)
}

fn egress_policy(namespace: &str, pod: &Labels) -> Json {
    let label = if pod.contains_key(UNPACK_LABEL) { UNPACK_LABEL } else { "job-name" };
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": "bundle-unpack-egress", "namespace": namespace},
        "spec": {
            "podSelector": {"matchExpressions": [{"key": label, "operator": "Exists"}]},
            "policyTypes": ["Egress"],
            "egress": [{}],
        },
    })
}

pub fn refused(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Finding> {
    let by_go = ["directory: unauthorized", "admission webhook", "validatingadmissionpolicy"];
    let by_us = clue.is_output_of("extract") && clue.exit_code == Some(Exit::Api as i64);
    if !by_us && !extract_says(clue, &by_go) {
        return None;
    }
    let message = format!("the API server did not take {}", the_bundle(unpack.bundle_image()));
    Some(case.cause(codes::API_REFUSED, message, [comment(FIX_QUOTED_ERROR)]))
}
