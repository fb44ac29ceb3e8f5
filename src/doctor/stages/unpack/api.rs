//! `extract` could not store the bundle, in client-go's words or ours.

use serde_json::json;

use super::progress::Unpack;
use crate::base::failure::Exit;
use crate::cluster::objects::{Labels, UNPACK_LABEL};
use crate::cluster::within;
use crate::doctor::fix::{choice, remark, word};
use crate::doctor::pod::{Case, Cause, Clue};
use crate::report::codes::doctor as codes;

fn extract_says(clue: &Clue, phrases: &[&str]) -> bool {
    clue.is_output_of("extract") && clue.says(phrases)
}

/// `default` before OLM 0.39, and since then one for each bundle.
fn service_account<'a>(case: &Case<'a>) -> &'a str {
    case.template().and_then(|template| template.service_account.as_deref()).unwrap_or("default")
}

pub fn no_token(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    extract_says(clue, &["serviceaccount/token: no such file"]).then(|| {
        let (namespace, account) = (unpack.namespace, service_account(case));
        let patch = word(json!({"automountServiceAccountToken": true}));
        let fix = [
            remark("Let the service account mount its token, and exempt it from any policy that turns that off:"),
            format!("{} -p {patch}", case.command("patch serviceaccount", &[account])),
        ];
        let message = format!("the pod has no token: that of service account {namespace}/{account} is not mounted");
        Cause::new(codes::TOKEN_MISSING, message, fix)
    })
}

/// The words of the connection that failed are the API server's here, and not the pod's.
pub fn webhook_down(case: &Case, _: &Unpack, clue: &Clue) -> Option<Cause> {
    let (_, rest) = clue.text.split_once("failed calling webhook \"")?;
    let name = rest.split('"').next().filter(|_| clue.is_output_of("extract"))?;
    let fix = [
        remark(
            "Bring its service back, or exempt the ConfigMaps of this namespace from it. It is one of these:",
        ),
        case.context
            .kubectl
            .run("get validatingwebhookconfigurations,mutatingwebhookconfigurations", &[]),
    ];
    let message =
        format!("the admission webhook {name} is down, so the API server takes no ConfigMap");
    Some(Cause::new(codes::API_REFUSED, message, fix))
}

pub fn untrusted(case: &Case, _: &Unpack, clue: &Clue) -> Option<Cause> {
    let by_us =
        extract_says(clue, &["cannot talk to the api server"]) && clue.says(&["certificate"]);
    (by_us || extract_says(clue, &["x509: "])).then(|| {
        let fix = [
            remark("The certificate has to name the address of the kubernetes Service, be valid by the clock of the node,"),
            remark("and be signed by the authority in this ConfigMap:"),
            case.command("get configmap kube-root-ca.crt -o yaml", &[]),
        ];
        Cause::new(codes::API_CERTIFICATE, "the pod does not trust the API server's certificate", fix)
    })
}

/// Go reports a refused CONNECT by its bare status, after the URL.
pub fn proxy(_: &Case, _: &Unpack, clue: &Clue) -> Option<Cause> {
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
        Cause::new(codes::API_PROXY, "the pod's request to the API server went to a proxy, and got no further", fix)
    })
}

pub fn forbidden(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    extract_says(clue, &["is forbidden: user"]).then(|| {
        let (namespace, account) = (unpack.namespace, service_account(case));
        let user = word(format_args!("system:serviceaccount:{namespace}:{account}"));
        let configmap = format!("configmap/{}", unpack.name);
        let fix = [
            remark("OLM makes the Role and RoleBinding anew with the ConfigMap. If this says no after the retry, find what removes them:"),
            choice(format!("{} --as {user}", case.command("auth can-i update", &[&configmap]))),
        ];
        let message = format!("RBAC does not let service account {namespace}/{account} write the bundle's ConfigMap");
        Cause::new(codes::API_FORBIDDEN, message, fix)
    })
}

pub fn unreachable(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    let by_go = ["dial tcp", "i/o timeout", "tls handshake timeout", "connection reset by peer"];
    let by_us =
        extract_says(clue, &["cannot talk to the api server"]) && clue.says(&["(gave up after "]);
    if !extract_says(clue, &by_go) && !by_us {
        return None;
    }
    let namespace = unpack.namespace;
    let no_labels = Labels::default();
    let labels = case.template().map_or(&no_labels, |template| &template.labels);
    let selecting: Vec<_> = within(&case.context.snapshot.network_policies, namespace, "")
        .filter(|policy| policy.selects(labels))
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
            [advice, case.context.kubectl.create(&opening)],
        )
    } else {
        let advice = remark(
            "Check the network plugin, kube-proxy and any firewall between the node and these endpoints:",
        );
        (
            String::new(),
            [advice, case.context.kubectl.run_in("default", "get endpointslices kubernetes", &[])],
        )
    };
    let policies = Some(selecting.iter().map(|policy| policy.id.name.clone()).collect());
    let message = format!("the pod cannot reach the API server{message}");
    Some(Cause { policies, ..Cause::new(codes::API_UNREACHABLE, message, fix) })
}

pub fn refused(case: &Case, unpack: &Unpack, clue: &Clue) -> Option<Cause> {
    let by_go = extract_says(
        clue,
        &["directory: unauthorized", "admission webhook", "validatingadmissionpolicy"],
    );
    let by_us = clue.is_output_of("extract") && clue.exit_code == Some(Exit::Api as i64);
    (by_go || by_us).then(|| {
        let fix = [
            remark("Mend what the evidence names. These may refuse the update of a ConfigMap:"),
            case.context
                .kubectl
                .run("get validatingwebhookconfigurations,mutatingwebhookconfigurations", &[]),
        ];
        Cause::new(
            codes::API_REFUSED,
            format!("the API server did not take {}", unpack.bundle()),
            fix,
        )
    })
}
