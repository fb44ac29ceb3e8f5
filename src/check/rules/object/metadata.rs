//! What the API server asks of every object's `metadata`.

use super::Validator;
use crate::base::yaml::Kind;
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CSV};
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::report::codes::check as codes;

const MAX_ANNOTATION_BYTES: usize = 256 << 10;

pub fn validate(validator: &mut Validator, metadata: &Field, kind: &BundleKind) {
    let name = metadata.get("name");
    if !name.is_empty() || metadata.get("generateName").is_empty() {
        validator.require_name(&name, kind.form);
    }
    let own_labels = metadata.get("labels");
    // An untyped object loses all its labels, unvalidated, if one is not a string.
    let are_dropped = own_labels.entries().any(|(_, label)| label.value.kind() != Kind::String);
    if kind.is_typed() || !are_dropped {
        labels(validator, &own_labels);
    }
    annotations(validator, &metadata.get("annotations"));
    for finalizer in metadata.get("finalizers").items() {
        validator.form(codes::INVALID_NAME, &finalizer, finalizer.text(), NameForm::QualifiedName);
    }
    for owner in metadata.get("ownerReferences").items() {
        for name in ["apiVersion", "kind", "name"] {
            validator.require(&owner.get(name));
        }
        // OLM fills in the UID of a ClusterServiceVersion.
        if owner.get("kind").text() != CSV {
            validator.require(&owner.get("uid"));
        }
    }
    let version = metadata.get("resourceVersion");
    if version.text().parse::<u64>().is_ok_and(|number| number != 0) {
        let outcome = "the API server creates no object that has a resource version";
        let fix = "remove it, with all else that `kubectl get` added";
        // Helm clears it.
        validator.on(Targets::CLASSIC, |validator| {
            validator.report(codes::EXPORTED_OBJECT, outcome, &version, "is set", fix);
        });
    }
}

pub fn labels(validator: &mut Validator, labels: &Field) {
    for (key, label) in labels.entries() {
        validator.form(codes::INVALID_LABEL, &label, key, NameForm::QualifiedName);
        validator.form(codes::INVALID_LABEL, &label, label.text(), NameForm::LabelValue);
    }
}

/// A label selector: `matchLabels` and `matchExpressions`.
pub fn selector(validator: &mut Validator, selector: &Field) {
    labels(validator, &selector.get("matchLabels"));
    for expression in selector.get("matchExpressions").items() {
        let (key, operator) = (expression.get("key"), expression.get("operator"));
        let values = expression.get("values");
        validator.form(codes::INVALID_LABEL, &key, key.text(), NameForm::QualifiedName);
        validator.one_of(&operator, &["In", "NotIn", "Exists", "DoesNotExist"]);
        match operator.text() {
            "In" | "NotIn" => _ = validator.require(&values),
            "Exists" | "DoesNotExist" if !values.is_empty() => {
                let fix = "remove it, or use In or NotIn";
                validator.invalid(&values, "is set, but the operator takes no values", fix);
            }
            _ => {}
        }
        for value in values.items() {
            validator.form(codes::INVALID_LABEL, &value, value.text(), NameForm::LabelValue);
        }
    }
}

pub fn annotations(validator: &mut Validator, annotations: &Field) {
    let mut total = 0;
    for (key, annotation) in annotations.entries() {
        let lower_case = key.to_lowercase();
        validator.form(codes::INVALID_NAME, &annotation, &lower_case, NameForm::QualifiedName);
        total += key.len() + annotation.text().len();
    }
    if total > MAX_ANNOTATION_BYTES {
        let largest = annotations.entries().max_by_key(|(_, annotation)| annotation.text().len());
        let largest = largest.map(|(_, field)| field.to_string()).unwrap_or_default();
        let problem = format!("has {total} bytes, above the limit of {MAX_ANNOTATION_BYTES}");
        let fix = format!("shorten {largest}");
        validator.refuse(codes::ANNOTATIONS_TOO_LARGE, annotations, problem, fix);
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn names_labels_and_owners_are_validated() {
        let cases: &[(&str, &[&str])] = &[
            ("metadata/name = A", &["invalid-name metadata.name"]),
            ("metadata = {}", &["missing-field metadata.name"]),
            ("metadata = {generateName: a-}", &[]),
            ("metadata/labels = {a: b c}", &["invalid-label metadata.labels[a]"]),
            ("metadata/annotations = {a b: c}", &["invalid-name metadata.annotations[a b]"]),
            ("metadata/resourceVersion = '7'", &["exported-object metadata.resourceVersion"]),
            ("metadata/resourceVersion = '0'", &[]),
        ];
        assert_object("{kind: ServiceAccount, metadata: {name: a}}", cases);
    }
}
