//! `extract` could not store the bundle, in client-go's words or ours.

use serde_json::json;

use super::{Case, Cause};
use crate::doctor::clue::Clue;
use crate::doctor::kubectl::{remark, word};
use crate::doctor::objects::{Labels, UNPACK_LABEL};
use crate::failure::Exit;
use crate::finding::Code;

const NO_TOKEN: Code = Code::error("token-missing");
const PROXY: Code = Code::error("api-proxy");
const FORBIDDEN: Code = Code::error("api-forbidden");
const UNREACHABLE: Code = Code::error("api-unreachable");
const REFUSED: Code = Code::error("api-refused");

fn extract_says(clue: &Clue, phrases: &[&str]) -> bool {
    clue.is_output_of("extract") && clue.says(phrases)
}

/// `default` before OLM 0.39, and since then one for each bundle.
fn service_account<'a>(case: &Case<'a>) -> &'a str {
    case.template().and_then(|template| template.service_account.as_deref()).unwrap_or("default")
}

pub fn no_token(case: &Case, clue: &Clue) -> Option<Cause> {
    extract_says(clue, &["serviceaccount/token: no such file"]).then(|| {
        let (namespace, account) = (case.unpack.namespace, service_account(case));
        let patch = word(json!({"automountServiceAccountToken": true}));
        let fix = [
            remark("Let the service account mount its token, and exempt it from any policy that turns that off:"),
            format!("{} -p {patch}", case.command("patch serviceaccount", &[account])),
        ];
        let message = format!("the pod has no token: that of service account {namespace}/{account} is not mounted");
        Cause { needs_configmap: account == case.unpack.name, ..Cause::new(NO_TOKEN, message, fix) }
    })
}

/// Go reports a refused CONNECT by its bare status, after the URL.
pub fn proxy(_: &Case, clue: &Clue) -> Option<Cause> {
    let words = [
        "proxyconnect",
        "\": forbidden",
        "proxy authentication required",
        ": the proxy ",
        "reach the proxy ",
        "in place of the api server",
    ];
    extract_says(clue, &words).then(|| {
        let fix = [remark(
            "Add the service CIDR, or the address in the evidence, to NO_PROXY wherever the pod gets HTTPS_PROXY from.",
        )];
        Cause::new(PROXY, "the pod's request to the API server went to a proxy, and got no further", fix)
    })
}

pub fn forbidden(case: &Case, clue: &Clue) -> Option<Cause> {
    extract_says(clue, &["is forbidden: user"]).then(|| {
        let (namespace, account) = (case.unpack.namespace, service_account(case));
        let user = word(format_args!("system:serviceaccount:{namespace}:{account}"));
        let configmap = format!("configmap/{}", case.unpack.name);
        let fix = [
            remark("OLM makes the Role and RoleBinding anew with the ConfigMap. If this says no after the retry, find what removes them:"),
            format!("{} --as {user}", case.command("auth can-i update", &[&configmap])),
        ];
        let message = format!("RBAC does not let service account {namespace}/{account} write the bundle's ConfigMap");
        Cause::new(FORBIDDEN, message, fix)
    })
}

pub fn unreachable(case: &Case, clue: &Clue) -> Option<Cause> {
    let by_go = ["dial tcp", "i/o timeout", "tls handshake timeout", "connection reset by peer"];
    let by_us =
        extract_says(clue, &["cannot talk to the api server"]) && clue.says(&["(gave up after "]);
    if !extract_says(clue, &by_go) && !by_us {
        return None;
    }
    let namespace = case.unpack.namespace;
    let no_labels = Labels::default();
    let labels = case.template().map_or(&no_labels, |template| &template.labels);
    let selecting: Vec<_> = (case.snapshot.policies.values())
        .filter(|policy| policy.id.namespace == namespace && policy.selects(labels))
        .collect();
    let (message, fix) = if selecting.iter().any(|policy| policy.limits_egress) {
        let label = if labels.contains_key(UNPACK_LABEL) { UNPACK_LABEL } else { "job-name" };
        let opening = json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "NetworkPolicy",
            "metadata": {"name": "bundle-unpack-egress", "namespace": namespace},
            "spec": {
                "podSelector": {"matchExpressions": [{"key": label, "operator": "Exists"}]},
                "policyTypes": ["Egress"],
                "egress": [{}],
            },
        });
        let advice = remark(
            "Let unpack pods out. They need only the API server, so you may narrow this to its endpoints:",
        );
        (
            format!(", and a NetworkPolicy in {namespace} limits its egress"),
            [advice, case.kubectl.create(&opening)],
        )
    } else {
        let advice = remark(
            "Check the network plugin, kube-proxy and any firewall between the node and these endpoints:",
        );
        (
            String::new(),
            [advice, case.kubectl.run_in("default", "get endpointslices kubernetes", &[])],
        )
    };
    let policies = Some(selecting.iter().map(|policy| policy.id.name.clone()).collect());
    let message = format!("the pod cannot reach the API server{message}");
    Some(Cause { policies, ..Cause::new(UNREACHABLE, message, fix) })
}

pub fn refused(case: &Case, clue: &Clue) -> Option<Cause> {
    let by_go = extract_says(
        clue,
        &["directory: unauthorized", "admission webhook", "failed calling webhook", "x509: "],
    );
    let by_us = clue.is_output_of("extract") && clue.exit_code == Some(Exit::Api as i64);
    (by_go || by_us).then(|| {
        let fix = [
            remark("Mend what the evidence names. These may refuse the update of a ConfigMap:"),
            case.kubectl
                .run("get validatingwebhookconfigurations,mutatingwebhookconfigurations", &[]),
        ];
        Cause::new(REFUSED, format!("the API server did not take {}", case.bundle()), fix)
    })
}
