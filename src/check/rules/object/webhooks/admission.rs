//! What the API server asks of a validating or a mutating webhook.

use std::collections::BTreeSet;

use super::MUTATING;
use crate::check::rules::object::core::{choice, in_range};
use crate::check::rules::object::{Validator, metadata};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

const MAX_TIMEOUT_SECONDS: i32 = 30;

pub fn validate(validator: &mut Validator, webhook: &Field) {
    name(validator, &webhook.get("generateName"));
    choice(validator, &webhook.get("failurePolicy"), &["Fail", "Ignore"]);
    choice(validator, &webhook.get("matchPolicy"), &["Equivalent", "Exact"]);
    side_effects(validator, &webhook.get("sideEffects"));
    if webhook.get("type").text() == MUTATING {
        choice(validator, &webhook.get("reinvocationPolicy"), &["Never", "IfNeeded"]);
    }
    in_range(validator, &webhook.get("timeoutSeconds"), 1, MAX_TIMEOUT_SECONDS);
    metadata::selector(validator, &webhook.get("objectSelector"));
    for entry in webhook.get("rules").items() {
        rule(validator, &entry);
    }
}

fn name(validator: &mut Validator, name: &Field) {
    if !NameForm::Subdomain.allows(name.text()) || name.text().matches('.').count() < 2 {
        let problem = "is not a lower-case domain of three parts or more";
        let fix = "use a name such as vwidget.example.com";
        validator.refuse(codes::INVALID_NAME, name, problem, fix);
        return;
    }
    // Classic OLM finds the configuration by a label that holds the name.
    validator.on(Targets::CLASSIC, |validator| {
        validator.form(codes::INVALID_LABEL, name, name.text(), NameForm::LabelValue);
    });
}

/// To declare None would be a lie for the two classes that only the API v1beta1 had.
fn side_effects(validator: &mut Validator, class: &Field) {
    if matches!(class.text(), "Some" | "Unknown") {
        let problem = format_args!("is {}, and must be None or NoneOnDryRun", class.text());
        let fix = "use None if the webhook changes nothing else; otherwise make it skip its side \
                   effects on a dry run, and use NoneOnDryRun";
        validator.invalid(class, problem, fix);
    } else {
        choice(validator, class, &["None", "NoneOnDryRun"]);
    }
}

fn rule(validator: &mut Validator, rule: &Field) {
    for list in ["operations", "apiGroups", "apiVersions"] {
        let list = rule.get(list);
        if validator.require(&list) && list.items().len() > 1 && list.contains("*") {
            validator.invalid(&list, "has * among other entries", "keep either * or the others");
        }
    }
    for operation in rule.get("operations").items() {
        validator.one_of(&operation, &["CREATE", "UPDATE", "DELETE", "CONNECT", "*"]);
    }
    for version in rule.get("apiVersions").items() {
        validator.require(&version);
    }
    resources(validator, &rule.get("resources"));
    choice(validator, &rule.get("scope"), &["Namespaced", "Cluster", "*"]);
}

/// No wildcard may cover another entry, but the API server sees that only in some orders.
fn resources(validator: &mut Validator, resources: &Field) {
    validator.require(resources);
    let (mut with_any_subresource, mut of_any_resource) = (BTreeSet::new(), BTreeSet::new());
    let mut last_plain = "*";
    let mut overlaps = resources.items().len() > 1 && resources.contains("*/*");
    for entry in resources.items() {
        if !validator.require(&entry) {
            continue;
        }
        let Some((resource, subresource)) = entry.text().split_once('/') else {
            last_plain = entry.text();
            continue;
        };
        overlaps |=
            with_any_subresource.contains(resource) || of_any_resource.contains(subresource);
        if subresource == "*" {
            with_any_subresource.insert(resource);
        }
        if resource == "*" {
            of_any_resource.insert(subresource);
        }
    }
    if overlaps || last_plain != "*" && resources.contains("*") {
        let fix = "remove what the wildcard covers";
        validator.invalid(resources, "has a wildcard that covers another entry", fix);
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_webhooks;

    #[test]
    fn a_configuration_is_validated_on_both_olms() {
        for (edit, finding) in [
            ("generateName = a.io", "invalid-name #[0].generateName"),
            ("webhookPath = a", "invalid-value #[0].webhookPath"),
            ("webhookPath = ''", ""),
            ("failurePolicy = ''", "invalid-value #[0].failurePolicy"),
            ("sideEffects = Some", "invalid-value #[0].sideEffects"),
            ("timeoutSeconds = 0", "invalid-value #[0].timeoutSeconds"),
            ("admissionReviewVersions = [v2]", "invalid-value #[0].admissionReviewVersions"),
        ] {
            assert_webhooks(&[(&format!("#0/{edit}"), finding, finding)]);
        }
    }

    #[test]
    fn a_wildcard_may_not_cover_a_later_resource() {
        let overlap = "invalid-value #[0].rules[0].resources";
        for (resources, finding) in [
            ("'*', a", overlap),
            ("a, '*'", ""),
            ("'*', a/b", ""),
            ("a, '*/*'", overlap),
            ("a/*, a/b", overlap),
            ("a/b, a/*", ""),
            ("'*/b', a/b", overlap),
        ] {
            let rule = "operations: ['*'], apiGroups: [''], apiVersions: [v1]";
            let edit = format!("#0/rules = [{{{rule}, resources: [{resources}]}}]");
            assert_webhooks(&[(&edit, finding, finding)]);
        }
    }

    #[test]
    fn only_classic_olm_makes_a_label_of_the_name() {
        let edit = format!("#0/generateName = {}.b.io", "a".repeat(60));
        assert_webhooks(&[(&edit, "invalid-label #[0].generateName", "")]);
    }
}
