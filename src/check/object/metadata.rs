//! What the API server asks of every object's `metadata`.

use super::Judge;
use crate::base::yaml;
use crate::olm::field::Field;
use crate::olm::kinds::{CSV, Kind};
use crate::olm::names::Form;
use crate::report::codes::check as codes;

const ANNOTATION_BYTES: usize = 256 << 10;

pub fn judge(judge: &mut Judge, metadata: &Field, kind: &Kind) {
    let name = metadata.get("name");
    if !name.is_empty() || metadata.get("generateName").is_empty() {
        judge.require_name(&name, kind.form);
    }
    let own_labels = metadata.get("labels");
    let are_dropped = own_labels.entries().any(|(_, it)| it.value.kind() != yaml::Kind::String);
    if kind.is_typed() || !are_dropped {
        labels(judge, &own_labels);
    }
    annotations(judge, &metadata.get("annotations"));
    for finalizer in metadata.get("finalizers").items() {
        judge.form(codes::INVALID_NAME, &finalizer, finalizer.text(), Form::QualifiedName);
    }
    for owner in metadata.get("ownerReferences").items() {
        for name in ["apiVersion", "kind", "name"] {
            judge.require(&owner.get(name));
        }
        // OLM fills in the UID of a ClusterServiceVersion.
        if owner.get("kind").text() != CSV {
            judge.require(&owner.get("uid"));
        }
    }
    let version = metadata.get("resourceVersion");
    if version.text().parse::<u64>().is_ok_and(|number| number != 0) {
        judge.report(
            codes::EXPORTED_OBJECT,
            "the API server creates no object that has a resource version",
            &version,
            "is set",
            "remove it, with all else that `kubectl get` added",
        );
    }
}

pub fn labels(judge: &mut Judge, labels: &Field) {
    for (key, label) in labels.entries() {
        judge.form(codes::INVALID_LABEL, &label, key, Form::QualifiedName);
        judge.form(codes::INVALID_LABEL, &label, label.text(), Form::LabelValue);
    }
}

pub fn annotations(judge: &mut Judge, annotations: &Field) {
    let mut total = 0;
    for (key, annotation) in annotations.entries() {
        judge.form(codes::INVALID_NAME, &annotation, &key.to_lowercase(), Form::QualifiedName);
        total += key.len() + annotation.text().len();
    }
    if total > ANNOTATION_BYTES {
        let largest = annotations.entries().max_by_key(|(_, annotation)| annotation.text().len());
        judge.refuse(
            codes::ANNOTATIONS_TOO_LARGE,
            annotations,
            format_args!("has {total} bytes, above the limit of {ANNOTATION_BYTES}"),
            format_args!("shorten {}", largest.map(|(_, it)| it.to_string()).unwrap_or_default()),
        );
    }
}
