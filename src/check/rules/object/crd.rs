//! What the API server asks of a CustomResourceDefinition.

use super::{Validator, schema};
use crate::check::findings::brief;
use crate::net::http::Trust;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::{Targets, table};
use crate::olm::types::decode_base64;
use crate::report::codes::check as codes;

const COLUMN_TYPES: [&str; 5] = ["integer", "number", "string", "boolean", "date"];
const COLUMN_FORMATS: [&str; 9] =
    ["", "int32", "int64", "float", "double", "byte", "date", "date-time", "password"];

pub fn validate(validator: &mut Validator, object: &Field) {
    let spec = object.get("spec");
    names(validator, object);
    ca_bundle(validator, &spec.get("conversion.webhook.clientConfig.caBundle"));
    if !object.get("apiVersion").text().ends_with("/v1") {
        return;
    }
    validator.one_of(&spec.get("scope"), &["Namespaced", "Cluster"]);
    let preserves = spec.get("preserveUnknownFields");
    if preserves.is_true() {
        let fix = "set x-kubernetes-preserve-unknown-fields in the schema instead";
        validator.invalid(&preserves, "is true", fix);
    }
    conversion(validator, &spec.get("conversion"));
    let versions = spec.get("versions");
    let stored = versions.items().filter(|version| version.get("storage").is_true()).count();
    if validator.require(&versions) && stored != 1 {
        let problem = format_args!("has {stored} with `storage: true`");
        validator.invalid(&versions, problem, "mark exactly one version as the stored one");
    }
    validator.distinct(&versions, |version| format!("the name {:?}", version.get("name").text()));
    for version in versions.items() {
        validator.require_name(&version.get("name"), NameForm::LetterLabel);
        schema::validate(validator, &version);
        for column in version.get("additionalPrinterColumns").items() {
            validator.require(&column.get("name"));
            validator.one_of(&column.get("type"), &COLUMN_TYPES);
            validator.one_of(&column.get("format"), &COLUMN_FORMATS);
            json_path(validator, &column.get("jsonPath"), ".");
        }
        let scale = version.get("subresources.scale");
        if scale.is_set() {
            json_path(validator, &scale.get("specReplicasPath"), ".spec.");
            json_path(validator, &scale.get("statusReplicasPath"), ".status.");
        }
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
    let domain = format!(".{}", group.text());
    let annotations = object.get("metadata.annotations");
    let approval = annotations.key("api-approved.kubernetes.io");
    if (domain.ends_with(".k8s.io") || domain.ends_with(".kubernetes.io"))
        && !approval.text().starts_with("unapproved")
        && !approval.text().contains("://")
    {
        let fix =
            "set it to the URL of the API's approval, or to a text that starts with `unapproved`";
        let problem = "is needed in Kubernetes' own groups";
        validator.refuse(codes::MISSING_FIELD, &approval, problem, fix);
    }
}

fn conversion(validator: &mut Validator, conversion: &Field) {
    if !conversion.is_set() {
        return;
    }
    let (strategy, webhook) = (conversion.get("strategy"), conversion.get("webhook"));
    let (client, versions) = (webhook.get("clientConfig"), webhook.get("conversionReviewVersions"));
    validator.one_of(&strategy, &["None", "Webhook"]);
    if strategy.text() == "None" && (client.is_set() || !versions.is_empty()) {
        validator.invalid(&webhook, "is set, but the strategy is None", "remove it");
    }
    if strategy.text() != "Webhook" {
        return;
    }
    if validator.require(&versions) && !versions.contains("v1") && !versions.contains("v1beta1") {
        validator.invalid(&versions, "has no version that the API server supports", "add v1");
    }
    let service = client.get("service");
    if service.is_set() == client.get("url").is_set() {
        let fix = "name the webhook's service";
        validator.invalid(&client, "needs exactly one of url and service", fix);
    } else if service.is_set() {
        validator.require(&service.get("name"));
        validator.require(&service.get("namespace"));
    }
}

fn ca_bundle(validator: &mut Validator, ca: &Field) {
    let pem = decode_base64(ca.text()).unwrap_or_default();
    if !pem.is_empty() && Trust::validate_ca(&pem).is_err() {
        let since = table::CA_BUNDLE_IS_VALIDATED;
        let message = format!(
            "the caBundle holds no certificate, so since Kubernetes {since} the CRD is never \
             established, and OLM waits for it"
        );
        let finding =
            ca.place().finding(codes::CRD_NOT_ESTABLISHED, message, "remove it: OLM sets its own");
        validator.push(finding.on(Targets::CLASSIC).on(Targets::since(since)));
    }
}

fn json_path(validator: &mut Validator, path: &Field, start: &str) {
    if validator.require(path) && !path.text().starts_with(start) {
        let fix = format_args!("start it with {start}");
        validator.invalid(path, "is not a path that is allowed here", fix);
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
        ];
        assert_object(CRD, cases);
    }
}
