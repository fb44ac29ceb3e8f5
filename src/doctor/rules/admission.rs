//! The Job's pod was not admitted.

use super::{Case, Cause};
use crate::doctor::clue::Clue;
use crate::doctor::kubectl::remark;
use crate::finding::Code;

const QUOTA: Code = Code::error("pod-quota");
const POD_SECURITY: Code = Code::error("pod-security");
const OTHER: Code = Code::error("pod-refused");

/// `exceeded quota: NAME, requested: ...`, or `failed quota: NAME: must specify limits.cpu`.
pub fn quota(case: &Case, clue: &Clue) -> Option<Cause> {
    let after = |words| clue.text.split_once(words).map(|(_, rest)| rest);
    let rest = after("exceeded quota: ").or_else(|| after("failed quota: "))?;
    let name = rest.split([',', ':']).next().filter(|_| clue.is(&["FailedCreate"]))?;
    let advice = if clue.says(&["must specify"]) {
        "OLM sets no limits. Give the namespace a LimitRange with default ones, or drop limits from the quota:"
    } else {
        "Raise the quota, or free some of it:"
    };
    let message =
        format!("the ResourceQuota {}/{name} refuses the Job's pod", case.unpack.namespace);
    Some(Cause::new(QUOTA, message, [remark(advice), case.command("edit resourcequota", &[name])]))
}

pub fn pod_security(case: &Case, clue: &Clue) -> Option<Cause> {
    let namespace = case.unpack.namespace;
    let fix = if clue.says(&["violates podsecurity"]) {
        let label = case.kubectl.run("label --overwrite namespace", &[namespace]);
        vec![
            remark(
                "Run the catalog operator with --set-workload-user-id=true, or admit its pods as they are:",
            ),
            format!("{label} pod-security.kubernetes.io/enforce=baseline"),
        ]
    } else if clue.says(&[
        "security context constraint",
        "podsecuritypolicy",
        "pod security policy",
    ]) {
        vec![remark(
            "Allow what the evidence names for the service accounts of this namespace. On OpenShift, run the catalog operator without --set-workload-user-id.",
        )]
    } else if clue.says(&["container has runasnonroot"]) {
        vec![remark(
            "Run the catalog operator with --set-workload-user-id=true, so that its pods get a user.",
        )]
    } else {
        return None;
    };
    let message = format!("the pod security rules of namespace {namespace} refuse the Job's pod");
    Some(Cause::new(POD_SECURITY, message, fix))
}

pub fn other(case: &Case, clue: &Clue) -> Option<Cause> {
    // A new service account takes a moment to be seen.
    (clue.is(&["FailedCreate"]) && (case.has_had_its_time() || !clue.says(&["service account"]))).then(|| {
        let fix = [remark("Exempt unpack pods from the webhook, policy or LimitRange that the evidence names.")];
        let message = format!("the API server refuses to create the Job's pod in {}", case.unpack.namespace);
        Cause::new(OTHER, message, fix)
    })
}
