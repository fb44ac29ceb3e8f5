//! The pod was not admitted.

use serde_json::json;

use super::case::{Case, OlmRelease, Owner};
use super::clue::Clue;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Command, Step, choice, comment};
use crate::doctor::rules::obstacle;
use crate::report::codes::doctor as codes;

const ADD_DEFAULTS: &str = "The pod lacks what the quota counts. Give the namespace a LimitRange \
    with defaults, or drop that from the quota:";
const SET_USER: &str =
    "Run the catalog operator with --set-workload-user-id=true, so that its pods get a user.";
const RESTRICT_CATALOG: &str =
    "If the catalog image can run without root, which all but old SQLite ones can:";
const ASK_AUTHOR: &str =
    "Ask its author for a version with the securityContext that the evidence names.";
const CREATE_ACCOUNT: &str = "Create the service account that the evidence names. If the bundle \
    should have brought it, tell its author.";
const EXEMPT: &str =
    "Fix the error quoted above, or exempt the pod from that webhook, policy or LimitRange.";

/// `exceeded quota: NAME, requested: ...`, or `failed quota: NAME: must specify limits.cpu`.
pub fn quota(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.is(&["FailedCreate"]) {
        return None;
    }
    let rest = clue.text_after("exceeded quota: ").or(clue.text_after("failed quota: "))?;
    let name = rest.split([',', ':']).next()?;
    let lacks_requests = clue.mentions(&["must specify"]);
    let advice = if lacks_requests { ADD_DEFAULTS } else { "Raise the quota, or free some of it:" };
    let message = format!("the ResourceQuota {}/{name} refuses {}", case.namespace, case.the_pod());
    let fix = [comment(advice), choice::edit("resourcequota", &case.beside(name))];
    Some(case.cause(codes::POD_QUOTA, message, fix))
}

pub fn pod_security(case: &Case, clue: &Clue) -> Option<Finding> {
    const OTHER_RULES: [&str; 3] =
        ["security context constraint", "podsecuritypolicy", "pod security policy"];
    let namespace = case.namespace;
    let fix = if clue.is_output() {
        return None;
    } else if clue.mentions(&["violates podsecurity"]) {
        let level =
            if clue.mentions(&["podsecurity \"baseline"]) { "privileged" } else { "baseline" };
        let label = Command::kubectl("", "label --overwrite namespace").value(namespace);
        let relax =
            choice::run(label.words(&format!("pod-security.kubernetes.io/enforce={level}")));
        [make_it_comply(case), vec![comment("Or admit the pod as it is:"), relax]].concat()
    } else if clue.mentions(&OTHER_RULES) {
        vec![comment("Allow what the evidence names for the service account of the pod.")]
    } else if clue.mentions(&["container has runasnonroot"]) {
        make_it_comply(case)
    } else {
        return None;
    };
    let message =
        format!("the pod security rules of namespace {namespace} refuse {}", case.the_pod());
    Some(case.cause(codes::POD_SECURITY, message, fix))
}

fn make_it_comply(case: &Case) -> Vec<Step> {
    match case.owner {
        Owner::Unpack(_, OlmRelease::Later) => vec![comment(SET_USER)],
        Owner::Unpack(..) => {
            vec![comment("Update OLM, whose later releases give their pods a user.")]
        }
        Owner::Catalog(name) => {
            let change =
                json!({"spec": {"grpcPodConfig": {"securityContextConfig": "restricted"}}});
            let patch = choice::patch("catalogsource", &case.beside(name), &change);
            vec![comment(RESTRICT_CATALOG), patch]
        }
        Owner::Operator | Owner::Extension | Owner::Olm => vec![comment(ASK_AUTHOR)],
    }
}

pub fn other(case: &Case, clue: &Clue) -> Option<Finding> {
    // A new service account takes a moment to be seen.
    if !clue.is(&["FailedCreate"]) || (clue.mentions(&["service account"]) && !case.has_waited()) {
        return None;
    }
    let (pod, namespace) = (case.the_pod(), case.namespace);
    let message = format!("the API server refuses to create {pod} in {namespace}");
    if let Some(obstacle) = obstacle::find(case.context, clue.text) {
        return Some(case.cause(
            codes::POD_REFUSED,
            format!("{message}: {}", obstacle.why),
            obstacle.fix,
        ));
    }
    let advice = if clue.mentions(&["service account"]) { CREATE_ACCOUNT } else { EXEMPT };
    Some(case.cause(codes::POD_REFUSED, message, [comment(advice)]))
}
