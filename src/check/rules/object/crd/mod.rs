//! What the API server asks of a CustomResourceDefinition.

mod conversion;
mod version;

use super::Validator;
use crate::check::findings::brief;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::report::codes::check as codes;

pub fn validate(validator: &mut Validator, object: &Field) {
    let spec = object.get("spec");
    names(validator, object);
    if !object.get("apiVersion").text().ends_with("/v1") {
        validator.leave_to_cluster("the schemas of v1beta1 CRDs");
        return;
    }
    approval(validator, object);
    validator.one_of(&spec.get("scope"), &["Namespaced", "Cluster"]);
    let preserves = spec.get("preserveUnknownFields");
    if preserves.is_true() {
        let fix = "set x-kubernetes-preserve-unknown-fields in the schema instead";
        validator.invalid(&preserves, "is true", fix);
    }
    conversion::validate(validator, &spec.get("conversion"));
    let versions = spec.get("versions");
    let stored = versions.items().filter(|version| version.get("storage").is_true()).count();
    if validator.require(&versions) && stored != 1 {
        let problem = format_args!("has {stored} with `storage: true`");
        validator.invalid(&versions, problem, "mark exactly one version as the stored one");
    }
    validator.distinct(&versions, |version| format!("the name {:?}", version.get("name").text()));
    for version in versions.items() {
        version::validate(validator, &version);
    }
}

fn names(validator: &mut Validator, object: &Field) {
    let (group, names) = (object.get("spec.group"), object.get("spec.names"));
    validator.require_name(&group, NameForm::Subdomain);
    if !group.is_empty() && !group.text().contains('.') {
        let fix = "use a domain, such as example.com";
        validator.refuse(codes::INVALID_NAME, &group, "has no dot", fix);
    }
    validator.require_name(&names.get("plural"), NameForm::LetterLabel);
    validator.require(&names.get("kind"));
    for (name, has_capitals) in [("singular", false), ("kind", true), ("listKind", true)] {
        let name = names.get(name);
        let text = if has_capitals { name.text().to_lowercase() } else { name.text().to_owned() };
        if !text.is_empty() {
            validator.form(codes::INVALID_NAME, &name, &text, NameForm::LetterLabel);
        }
    }
    let list_kind = names.get("listKind");
    if !list_kind.is_empty() && list_kind.text() == names.get("kind").text() {
        validator.refuse(codes::INVALID_NAME, &list_kind, "is the kind itself", "leave it out");
    }
    for list in ["shortNames", "categories"] {
        for name in names.get(list).items() {
            validator.require_name(&name, NameForm::LetterLabel);
        }
    }

    let (name, plural) = (object.get("metadata.name"), names.get("plural").text());
    let expected = format!("{plural}.{}", group.text());
    if !plural.is_empty() && !group.is_empty() && !name.is_empty() && name.text() != expected {
        let fix = format_args!("name it {}", brief(&expected));
        validator.refuse(codes::INVALID_NAME, &name, "is not the plural and the group", fix);
    }
}

fn approval(validator: &mut Validator, object: &Field) {
    let domain = format!(".{}", object.get("spec.group").text());
    if !domain.ends_with(".k8s.io") && !domain.ends_with(".kubernetes.io") {
        return;
    }
    let annotations = object.get("metadata.annotations");
    let approval = annotations.key("api-approved.kubernetes.io");
    let (scheme, rest) = approval.text().split_once("://").unwrap_or_default();
    let is_url = NameForm::LabelValue.allows(scheme) && !scheme.is_empty() && !rest.is_empty();
    if !is_url && !approval.text().starts_with("unapproved") {
        let fix =
            "set it to the URL of the API's approval, or to a text that starts with `unapproved`";
        let problem = "is needed in Kubernetes' own groups";
        validator.refuse(codes::MISSING_FIELD, &approval, problem, fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, assert_object};

    #[test]
    fn names_and_versions_are_validated() {
        let cases: &[(&str, &[&str])] = &[
            ("metadata/name = dogs.a.io", &["invalid-name metadata.name"]),
            ("spec/names/listKind = Cat", &["invalid-name spec.names.listKind"]),
            ("spec/scope = Global", &["invalid-value spec.scope"]),
            ("spec/versions/0/storage = false", &["invalid-value spec.versions"]),
            ("spec/preserveUnknownFields = true", &["invalid-value spec.preserveUnknownFields"]),
            ("apiVersion = apiextensions.k8s.io/v1beta1; spec/scope = Global", &[]),
            (
                "spec/group = a.k8s.io; metadata/name = cats.a.k8s.io",
                &["missing-field metadata.annotations[api-approved.kubernetes.io]"],
            ),
            (
                "spec/group = a.k8s.io; metadata/name = cats.a.k8s.io; \
                 apiVersion = apiextensions.k8s.io/v1beta1",
                &[],
            ),
        ];
        assert_object(CRD, cases);
    }
}
