//! `extract` could not store the bundle, by client-go's message or ours.

use serde_json::{Value as Json, json};

use crate::base::failure::Exit;
use crate::cluster::objects::{Labels, UNPACK_LABEL};
use crate::doctor::finding::Finding;
use crate::doctor::fix::{comment, commented_out, quoted};
use crate::doctor::rules::pod::{Case, Clue};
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

const MOUNT_TOKEN: &str =
    "Let the service account mount its token, and exempt it from any policy that turns that off:";
const RESTORE_WEBHOOK: &str = "Bring its service back, or exempt the ConfigMaps of this namespace \
    from it. It is one of these:";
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
    let change = quoted(json!({"automountServiceAccountToken": true}));
    let patch = format!("{} -p {change}", case.command("patch serviceaccount", &[account]));
    let message = format!(
        "the pod has no token: that of service account {namespace}/{account} is not mounted"
    );
    Some(case.cause(codes::TOKEN_MISSING, message, [comment(MOUNT_TOKEN), patch]))
}

/// The connection that failed is the API server's here, and not the pod's.
pub fn webhook_down(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    if !clue.is_output_of("extract") {
        return None;
    }
    let name = clue.text_after("failed calling webhook \"")?.split('"').next()?;
    let fix = [comment(RESTORE_WEBHOOK), case.context.kubectl.list_webhooks()];
    let message =
        format!("the admission webhook {name} is down, so the API server takes no ConfigMap");
    Some(case.cause(codes::API_REFUSED, message, fix))
}

pub fn untrusted(case: &Case, _: &Unpack, clue: &Clue) -> Option<Finding> {
    let by_us = extract_says(clue, &[NO_ANSWER]) && clue.mentions(&["certificate"]);
    if !by_us && !extract_says(clue, &["x509: "]) {
        return None;
    }
    let fix = [
        comment(CHECK_CERTIFICATE),
        comment("and be signed by the authority in this ConfigMap:"),
        case.command("get configmap kube-root-ca.crt -o yaml", &[]),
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
    let user = quoted(format_args!("system:serviceaccount:{namespace}:{account}"));
    let can_i = case.command("auth can-i update", &[&format!("configmap/{}", unpack.name)]);
    let fix = [comment(CHECK_RIGHTS), commented_out(format!("{can_i} --as {user}"))];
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
    let (namespace, kubectl, no_labels) = (case.namespace, case.context.kubectl, Labels::default());
    let labels = case.template.map_or(&no_labels, |template| &template.labels);
    let policies = case.context.objects.policies_of(namespace, labels);
    let mut message = "the pod cannot reach the API server".to_owned();
    let fix = if policies.iter().any(|policy| policy.limits_egress) {
        message += &format!(", and a NetworkPolicy in {namespace} limits its egress");
        [comment(ALLOW_EGRESS), kubectl.create(&egress_policy(namespace, labels))]
    } else {
        [comment(CHECK_NETWORK), kubectl.run_in("default", "get endpointslices kubernetes", &[])]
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
    let advice = comment("Fix the error quoted above. These may refuse the update of a ConfigMap:");
    let message = format!("the API server did not take {}", the_bundle(unpack.bundle_image()));
    Some(case.cause(codes::API_REFUSED, message, [advice, case.context.kubectl.list_webhooks()]))
}
