//! The commands that put cpb in the place of OLM's own unpack tools.

use serde_json::json;

use super::case::{Case, Owner, Release};
use crate::doctor::adoption::runs_cpb;
use crate::doctor::fix::{choice, remark, word};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// In the way that suits the cluster. None for a pod that does not unpack, or runs cpb already.
/// Nothing changes unless the admin has set `REGISTRY`.
pub fn to_cpb(case: &Case) -> Option<Vec<String>> {
    let Owner::Unpack(_, release) = case.workload.owner else { return None };
    if case.template().is_some_and(runs_cpb) {
        return None;
    }
    let (adoption, kubectl) = (&case.context.adoption, case.context.kubectl);
    let namespace = case.workload.namespace;
    if case.context.snapshot.opted_out.contains(namespace) {
        let label = kubectl.run("label namespace", &[namespace]);
        return Some(vec![
            remark("This namespace has opted out of the cpb policy. To opt in:"),
            choice(format!("{label} cpb.unpack-")),
        ]);
    }
    if adoption.way.is_some() {
        return Some(vec![remark(
            "cpb is set up, and this pod did not get it. The next one should.",
        )]);
    }
    Some(match adoption.suggested.file() {
        Some(file) => vec![
            remark(
                "To use cpb, set REGISTRY to where you keep its image, and in a checkout of cpb:",
            ),
            format!(
                r#"policy=$(sed "s|registry.example/olm|${{REGISTRY:?}}|" {file}) && printf '%s\n' "$policy" | {}"#,
                kubectl.run("apply -f -", &[])
            ),
        ],
        None => patch(case, release),
    })
}

fn patch(case: &Case, release: Release) -> Vec<String> {
    let namespace = case.context.olm_namespace(case.workload.namespace);
    let append = |(flag, image): &(&str, &str)| {
        let value = format!("--{flag}=REGISTRY/{image}:{VERSION}");
        json!({"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": value})
    };
    let flags = [("util-image", "cpb"), ("opmImage", "cpb-opm")];
    let flags = &flags[..if release == Release::Before0_19 { 1 } else { 2 }];
    let patch = word(serde_json::Value::from_iter(flags.iter().map(append)));
    let patch = patch.replace("REGISTRY", r#"'"${REGISTRY:?}"'"#);
    let verb = format!("patch deployment catalog-operator --type=json -p {patch}");
    let mut lines = vec![
        remark("To use cpb, set REGISTRY to where you keep its images, and point OLM at them:"),
        case.context.kubectl.run_in(namespace, &verb, &[]),
    ];
    if release == Release::Before0_19 {
        lines.push(remark(
            "This OLM is older than 0.19, so only its copying steps can be replaced.",
        ));
    }
    if namespace.starts_with("openshift-") {
        lines.push(remark(
            "OpenShift reverts this patch and supports no such change: there, update the cluster.",
        ));
    }
    lines
}
