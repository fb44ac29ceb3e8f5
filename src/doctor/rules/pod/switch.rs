//! The commands that put cpb in the place of OLM's own unpack tools.

use serde_json::json;

use super::case::{Case, OlmRelease, Owner};
use crate::doctor::adoption::runs_cpb;
use crate::doctor::fix::{Command, Step, choice, comment, quoted};
use crate::olm::unpacker::CATALOG_OPERATOR;

const VERSION: &str = env!("CARGO_PKG_VERSION");

const BY_POLICY: &str =
    "To use cpb, set REGISTRY to where you keep its image, and in a checkout of cpb:";
const ON_OPENSHIFT: &str =
    "OpenShift reverts this patch and supports no such change: there, update the cluster.";

/// The advice, and then the switch where that is a remedy too.
pub fn after(case: &Case, advice: &[&'static str]) -> Vec<Step> {
    advice.iter().copied().map(comment).chain(to_cpb(case).unwrap_or_default()).collect()
}

/// In the way that suits the cluster. None for a pod that does not unpack, or runs cpb already.
/// It changes how every bundle is unpacked, and so is the admin's choice.
pub fn to_cpb(case: &Case) -> Option<Vec<Step>> {
    let Owner::Unpack(_, release) = case.owner else { return None };
    if case.template.is_some_and(runs_cpb) {
        return None;
    }
    let adoption = &case.context.adoption;
    if adoption.opted_out_namespaces.iter().any(|name| name == case.namespace) {
        let opt_in =
            Command::kubectl("", "label namespace").value(case.namespace).words("cpb.unpack-");
        let advice = comment("This namespace has opted out of the cpb policy. To opt in:");
        return Some(vec![advice, choice::run(opt_in)]);
    }
    if adoption.way.is_some() {
        let advice = comment("cpb is set up, and this pod did not get it. The next one should.");
        return Some(vec![advice]);
    }
    let Some(file) = adoption.suggested.file() else { return Some(patch(case, release)) };
    let edit = format!(r#"policy=$(sed "s|registry.example/olm|${{REGISTRY:?}}|" {file})"#);
    let apply = Command::kubectl("", "apply -f -");
    let apply = apply.piped_from(format!(r#"{edit} && printf '%s\n' "$policy""#));
    Some(vec![comment(BY_POLICY), choice::run(apply)])
}

fn patch(case: &Case, release: OlmRelease) -> Vec<Step> {
    let deployment = case.context.olm.deployment(CATALOG_OPERATOR, case.namespace);
    let append = |(flag, image): &(&str, &str)| {
        let value = format!("--{flag}=REGISTRY/{image}:{VERSION}");
        json!({"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": value})
    };
    let flags = [("util-image", "cpb"), ("opmImage", "cpb-opm")];
    let flags = &flags[..if release == OlmRelease::Before0_19 { 1 } else { 2 }];
    let patch = quoted(serde_json::Value::from_iter(flags.iter().map(append)));
    let patch = patch.replace("REGISTRY", r#"'"${REGISTRY:?}"'"#);
    let command = Command::on("patch", "deployment", &deployment).words("--type=json -p");
    let mut fix = vec![
        comment("To use cpb, set REGISTRY to where you keep its images, and point OLM at them:"),
        choice::run(command.words(&patch)),
    ];
    if release == OlmRelease::Before0_19 {
        let limit = "This OLM is older than 0.19, so only its copying steps can be replaced.";
        fix.push(comment(limit));
    }
    if deployment.namespace.starts_with("openshift-") {
        fix.push(comment(ON_OPENSHIFT));
    }
    fix
}
