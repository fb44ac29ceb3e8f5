//! What the API server asks of roles and their bindings.

use super::Judge;
use crate::olm::field::Field;
use crate::olm::names::Form;

const GROUP: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Namespace,
    Cluster,
}

pub fn rules(judge: &mut Judge, rules: &Field, scope: Scope) {
    for rule in rules.items() {
        let (verbs, urls) = (rule.get("verbs"), rule.get("nonResourceURLs"));
        // Its type requires that it is there.
        if verbs.is_set() {
            judge.require(&verbs);
        }
        let of_resources = ["apiGroups", "resources", "resourceNames"];
        if urls.is_empty() {
            judge.require(&rule.get("apiGroups"));
            judge.require(&rule.get("resources"));
        } else if scope == Scope::Namespace {
            let fix = "move the rule to clusterPermissions, or to a ClusterRole";
            judge.invalid(&urls, "cannot be granted within a namespace", fix);
        } else if of_resources.iter().any(|name| !rule.get(name).is_empty()) {
            judge.invalid(&urls, "shares a rule with resources", "give it a rule of its own");
        }
    }
}

pub fn binding(judge: &mut Judge, binding: &Field, scope: Scope) {
    let role = binding.get("roleRef");
    judge.one_of(&role.get("apiGroup"), &["", GROUP]);
    let kinds =
        if scope == Scope::Cluster { &["ClusterRole"][..] } else { &["Role", "ClusterRole"] };
    judge.one_of(&role.get("kind"), kinds);
    judge.require_name(&role.get("name"), Form::PathSegment);
    for subject in binding.get("subjects").items() {
        let (kind, name, group) =
            (subject.get("kind"), subject.get("name"), subject.get("apiGroup"));
        judge.one_of(&kind, &["ServiceAccount", "User", "Group"]);
        if kind.text() == "ServiceAccount" {
            judge.require_name(&name, Form::Subdomain);
            judge.one_of(&group, &[""]);
            if scope == Scope::Cluster {
                judge.require(&subject.get("namespace"));
            }
        } else {
            judge.require(&name);
            judge.one_of(&group, &["", GROUP]);
        }
    }
}
