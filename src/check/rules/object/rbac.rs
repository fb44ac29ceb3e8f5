//! What the API server asks of roles and their bindings.

use super::{Validator, metadata};
use crate::olm::field::Field;
use crate::olm::kinds::RBAC_GROUP;
use crate::olm::names::NameForm;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Namespace,
    Cluster,
}

pub fn rules(validator: &mut Validator, rules: &Field, scope: Scope) {
    for rule in rules.items() {
        let (verbs, urls) = (rule.get("verbs"), rule.get("nonResourceURLs"));
        // Its type requires that it is there.
        if verbs.is_set() {
            validator.require(&verbs);
        }
        let resource_fields = ["apiGroups", "resources", "resourceNames"];
        if urls.is_empty() {
            validator.require(&rule.get("apiGroups"));
            validator.require(&rule.get("resources"));
        } else if scope == Scope::Namespace {
            let fix = "move the rule to clusterPermissions, or to a ClusterRole";
            validator.invalid(&urls, "cannot be granted within a namespace", fix);
        } else if resource_fields.iter().any(|name| !rule.get(name).is_empty()) {
            validator.invalid(&urls, "shares a rule with resources", "give it a rule of its own");
        }
    }
}

pub fn cluster_role(validator: &mut Validator, role: &Field) {
    rules(validator, &role.get("rules"), Scope::Cluster);
    let aggregation = role.get("aggregationRule");
    if aggregation.is_set() {
        let selectors = aggregation.get("clusterRoleSelectors");
        validator.require(&selectors);
        for selector in selectors.items() {
            metadata::selector(validator, &selector);
        }
    }
}

pub fn binding(validator: &mut Validator, binding: &Field, scope: Scope) {
    let role = binding.get("roleRef");
    validator.one_of(&role.get("apiGroup"), &["", RBAC_GROUP]);
    let kinds =
        if scope == Scope::Cluster { &["ClusterRole"][..] } else { &["Role", "ClusterRole"] };
    validator.one_of(&role.get("kind"), kinds);
    validator.require_name(&role.get("name"), NameForm::PathSegment);
    for subject in binding.get("subjects").items() {
        let (kind, name, group) =
            (subject.get("kind"), subject.get("name"), subject.get("apiGroup"));
        validator.one_of(&kind, &["ServiceAccount", "User", "Group"]);
        if kind.text() == "ServiceAccount" {
            validator.require_name(&name, NameForm::Subdomain);
            validator.one_of(&group, &[""]);
            if scope == Scope::Cluster {
                validator.require(&subject.get("namespace"));
            }
        } else {
            validator.require(&name);
            validator.one_of(&group, &["", RBAC_GROUP]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn only_a_cluster_role_may_grant_urls() {
        let role = "{kind: ClusterRole, metadata: {name: a}, \
                    rules: [{verbs: [get], nonResourceURLs: [/]}]}";
        let cases: &[(&str, &[&str])] = &[
            ("kind = Role", &["invalid-value rules[0].nonResourceURLs"]),
            ("rules/0/resources = [a]", &["invalid-value rules[0].nonResourceURLs"]),
            ("aggregationRule = {}", &["missing-field aggregationRule.clusterRoleSelectors"]),
            ("rules/0/verbs = []", &["missing-field rules[0].verbs"]),
        ];
        assert_object(role, cases);
    }

    #[test]
    fn a_binding_needs_a_role_and_subjects_of_its_scope() {
        let binding = "{kind: RoleBinding, metadata: {name: a}, roleRef: {kind: Role, name: a}}";
        let cases: &[(&str, &[&str])] = &[
            ("kind = ClusterRoleBinding", &["invalid-value roleRef.kind"]),
            ("subjects = [{kind: ServiceAccount, name: a}]", &[]),
            ("subjects = [{kind: Pod, name: a}]", &["invalid-value subjects[0].kind"]),
        ];
        assert_object(binding, cases);
    }
}
