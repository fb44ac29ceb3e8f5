//! The pod was not admitted.

use serde_json::json;

use super::case::{Case, Cause, Owner, Release};
use super::clue::Clue;
use crate::cluster::objects::Id;
use crate::doctor::fix::{choice, remark};
use crate::report::codes::doctor as codes;

/// `exceeded quota: NAME, requested: ...`, or `failed quota: NAME: must specify limits.cpu`.
pub fn quota(case: &Case, clue: &Clue) -> Option<Cause> {
    let after = |words| clue.text.split_once(words).map(|(_, rest)| rest);
    let rest = after("exceeded quota: ").or_else(|| after("failed quota: "))?;
    let name = rest.split([',', ':']).next().filter(|_| clue.is(&["FailedCreate"]))?;
    let advice = if clue.says(&["must specify"]) {
        "The pod lacks what the quota counts. Give the namespace a LimitRange with defaults, or drop that from the quota:"
    } else {
        "Raise the quota, or free some of it:"
    };
    let namespace = case.workload.namespace;
    let message = format!("the ResourceQuota {namespace}/{name} refuses {}", case.the_pod());
    let fix = [remark(advice), choice(case.command("edit resourcequota", &[name]))];
    Some(Cause::new(codes::POD_QUOTA, message, fix))
}

pub fn pod_security(case: &Case, clue: &Clue) -> Option<Cause> {
    let namespace = case.workload.namespace;
    let fix = match () {
        () if clue.is_output() => return None,
        () if clue.says(&["violates podsecurity"]) => {
            let level =
                if clue.says(&["podsecurity \"baseline"]) { "privileged" } else { "baseline" };
            let label = case.context.kubectl.run("label --overwrite namespace", &[namespace]);
            let relax = choice(format!("{label} pod-security.kubernetes.io/enforce={level}"));
            [make_it_comply(case), vec![remark("Or admit the pod as it is:"), relax]].concat()
        }
        () if clue.says(&[
            "security context constraint",
            "podsecuritypolicy",
            "pod security policy",
        ]) =>
        {
            vec![remark("Allow what the evidence names for the service account of the pod.")]
        }
        () if clue.says(&["container has runasnonroot"]) => make_it_comply(case),
        () => return None,
    };
    let message =
        format!("the pod security rules of namespace {namespace} refuse {}", case.the_pod());
    Some(Cause::new(codes::POD_SECURITY, message, fix))
}

fn make_it_comply(case: &Case) -> Vec<String> {
    match case.workload.owner {
        Owner::Unpack(_, Release::Later) => vec![remark(
            "Run the catalog operator with --set-workload-user-id=true, so that its pods get a user.",
        )],
        Owner::Unpack(..) => {
            vec![remark("Update OLM, whose later releases give their pods a user.")]
        }
        Owner::Catalog(name) => {
            let change =
                json!({"spec": {"grpcPodConfig": {"securityContextConfig": "restricted"}}});
            let catalog = Id::new(case.workload.namespace, name);
            vec![
                remark(
                    "If the catalog image can run without root, which all but old SQLite ones can:",
                ),
                choice(case.context.kubectl.patch("catalogsource", &catalog, &change)),
            ]
        }
        Owner::Operator | Owner::Olm => {
            vec![remark(
                "Ask its author for a version with the securityContext that the evidence names.",
            )]
        }
    }
}

pub fn other(case: &Case, clue: &Clue) -> Option<Cause> {
    // A new service account takes a moment to be seen.
    let is_early = clue.says(&["service account"]) && !case.has_waited();
    (clue.is(&["FailedCreate"]) && !is_early).then(|| {
        let fix = [remark("Mend what the evidence names, or exempt the pod from that webhook, policy or LimitRange.")];
        let (pod, namespace) = (case.the_pod(), case.workload.namespace);
        let message = format!("the API server refuses to create {pod} in {namespace}");
        Cause::new(codes::POD_REFUSED, message, fix)
    })
}
