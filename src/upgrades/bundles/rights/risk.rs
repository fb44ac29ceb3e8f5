//! Which rights deserve a second look.

use super::set::{ALL, Right};
use crate::olm::kinds::RBAC_GROUP;
use crate::upgrades::bundles::change::Risk;

const WRITE: &str = "create update patch";
const CONNECT: &str = "get create";

/// The group, the resources and the verbs that lead to more rights than they are.
const ESCALATIONS: [(&str, &str, &str); 10] = [
    (RBAC_GROUP, "roles clusterroles", "escalate bind create update patch"),
    (RBAC_GROUP, "rolebindings clusterrolebindings", WRITE),
    ("", "users groups serviceaccounts", "impersonate"),
    ("", "serviceaccounts/token", "create"),
    ("", "pods/exec pods/attach pods/portforward nodes/proxy", CONNECT),
    ("", "pods/ephemeralcontainers", WRITE),
    ("certificates.k8s.io", "certificatesigningrequests/approval signers", "update approve sign"),
    (
        "admissionregistration.k8s.io",
        "mutatingwebhookconfigurations validatingwebhookconfigurations",
        WRITE,
    ),
    ("security.openshift.io", "securitycontextconstraints", "use create update patch"),
    ("operators.coreos.com", "subscriptions installplans clusterserviceversions", WRITE),
];

/// The roles that each cluster has, and that give much.
const WELL_KNOWN: [(&str, Risk); 3] = [
    ("ClusterRole cluster-admin", Risk::Everything),
    ("ClusterRole admin", Risk::Escalation),
    ("ClusterRole edit", Risk::Escalation),
];

pub fn of(right: Right) -> Option<Risk> {
    if right.is_role() {
        let known = WELL_KNOWN.iter().find(|(role, _)| *role == right.resource);
        return Some(known.map_or(Risk::Unseen, |(_, risk)| *risk));
    }
    let escalates = |&(group, resources, verbs): &_| allows(right, group, resources, verbs);
    if right.resource == ALL && matches!(right.group, "" | ALL) {
        Some(Risk::Everything)
    } else if matches!(right.verb, "escalate" | "impersonate") || ESCALATIONS.iter().any(escalates)
    {
        Some(Risk::Escalation)
    } else if allows(right, "", "secrets", right.verb) {
        Some(Risk::Secrets)
    } else {
        [right.group, right.resource, right.verb]
            .iter()
            .any(|part| part.contains(ALL))
            .then_some(Risk::Wildcard)
    }
}

/// Whether it allows any of the verbs on any of the resources.
fn allows(right: Right, group: &str, resources: &str, verbs: &str) -> bool {
    let is_matched = |resource: &str| match right.resource.strip_prefix(ALL) {
        Some(subresource) => resource.ends_with(subresource),
        None => resource == right.resource,
    };
    (right.group == ALL || right.group == group)
        && resources.split(' ').any(is_matched)
        && (right.verb == ALL || verbs.split(' ').any(|verb| verb == right.verb))
}
