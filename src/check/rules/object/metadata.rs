//! What the API server asks of every object's `metadata`.

use super::Validator;
use crate::base::yaml::Kind;
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::report::codes::{Severity, check as codes};

pub const REMOVE_EXPORTED: &str = "remove it, with all else that `kubectl get` added";
pub const MAX_ANNOTATION_BYTES: usize = 256 << 10;
/// For other kinds, a finalizer with no domain gets only a warning.
const STRICT_ON_FINALIZERS: [&str; 10] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "ConfigMap",
    "NetworkPolicy",
    "PriorityClass",
    "Role",
    "RoleBinding",
    "Secret",
    "Service",
    "ServiceAccount",
];

pub fn validate(validator: &mut Validator, metadata: &Field, kind: &BundleKind) {
    name(validator, metadata, kind.form);
    let own_labels = metadata.get("labels");
    // An untyped object loses all its labels, unvalidated, if one is not a string.
    let are_dropped = own_labels.entries().any(|(_, label)| label.value.kind() != Kind::String);
    if kind.is_typed() || !are_dropped {
        labels(validator, &own_labels);
    }
    annotations(validator, &metadata.get("annotations"));
    finalizers(validator, &metadata.get("finalizers"), kind);
    owners(validator, &metadata.get("ownerReferences"), kind);
    let version = metadata.get("resourceVersion");
    if version.text().parse::<u64>().is_ok_and(|number| number != 0) {
        let outcome = "the API server creates no object that has a resource version";
        // Helm clears it.
        validator.on(Targets::CLASSIC, |validator| {
            validator.report(codes::EXPORTED_OBJECT, outcome, &version, "is set", REMOVE_EXPORTED);
        });
    }
    let uid = metadata.get("uid");
    if !uid.is_empty() && matches!(kind.name, "ConfigMap" | "Secret" | "ServiceAccount") {
        let message = "metadata.uid is set, so the InstallPlan fails whenever OLM updates the \
                       object, as it often does right after creating it";
        let finding = uid.place().finding(codes::EXPORTED_OBJECT, message, REMOVE_EXPORTED);
        validator.push(finding.with_severity(Severity::Warning).on(Targets::CLASSIC));
    }
}

fn name(validator: &mut Validator, metadata: &Field, form: NameForm) {
    let (name, prefix) = (metadata.get("name"), metadata.get("generateName"));
    if !prefix.is_empty() {
        // The API server adds to it, so it may end in a dash.
        let completed = prefix.text().strip_suffix('-').map(|start| format!("{start}a"));
        let text = completed.as_deref().unwrap_or(prefix.text());
        validator.form(codes::INVALID_NAME, &prefix, text, form);
    }
    if !name.is_empty() || prefix.is_empty() {
        validator.require_name(&name, form);
        return;
    }
    validator.on(Targets::V1, |validator| {
        let outcome = "OLM v1 looks each object up by its name, and would fail";
        let fix = "write a name in place of generateName";
        validator.report(codes::MISSING_FIELD, outcome, &name, "is missing", fix);
    });
}

fn finalizers(validator: &mut Validator, finalizers: &Field, kind: &BundleKind) {
    let needs_domain = STRICT_ON_FINALIZERS.contains(&kind.name);
    for finalizer in finalizers.items() {
        let name = finalizer.text();
        let is_standard = matches!(name, "kubernetes" | "orphan" | "foregroundDeletion");
        if needs_domain && !is_standard && !name.contains('/') {
            let fix = "remove it, or write it as the controller does: example.com/name";
            validator.refuse(codes::INVALID_NAME, &finalizer, "has no domain", fix);
        } else {
            validator.form(codes::INVALID_NAME, &finalizer, name, NameForm::QualifiedName);
        }
    }
    if finalizers.contains("orphan") && finalizers.contains("foregroundDeletion") {
        let fix = "keep one of the two";
        validator.invalid(finalizers, "has both orphan and foregroundDeletion", fix);
    }
}

fn owners(validator: &mut Validator, owners: &Field, kind: &BundleKind) {
    const FIX: &str = "remove the owner reference: OLM sets its own";
    let mut first_controller = None;
    for owner in owners.items() {
        for name in ["apiVersion", "kind", "name"] {
            validator.require(&owner.get(name));
        }
        let (uid, controller) = (owner.get("uid"), owner.get("controller"));
        if uid.is_empty() {
            let is_filled_in = owner.get("kind").text() == CSV && gets_owner_uid(kind);
            validator.on(if is_filled_in { Targets::V1 } else { Targets::ALL }, |validator| {
                validator.refuse(codes::MISSING_FIELD, &uid, "is missing", FIX);
            });
        }
        if controller.is_true() {
            // The API server drops exact repeats. OLM v1 adds the ClusterExtension as a controller.
            let is_second = *first_controller.get_or_insert(owner.value) != owner.value;
            validator.on(if is_second { Targets::ALL } else { Targets::V1 }, |validator| {
                validator.invalid(&controller, "gives it a second controller", FIX);
            });
        }
    }
}

/// Whether classic OLM fills in the UID of an owner that is a ClusterServiceVersion. It does for
/// the kinds that live in a namespace, but for its own.
fn gets_owner_uid(kind: &BundleKind) -> bool {
    !matches!(kind.name, CRD | "Subscription" | "PriorityClass")
        && !kind.name.starts_with("Cluster")
        && !kind.name.starts_with("Console")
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
    use crate::check::rules::tests::{V1, assert_object, assert_object_on};

    const ACCOUNT: &str = "{kind: ServiceAccount, metadata: {name: a}}";

    #[test]
    fn names_labels_and_owners_are_validated() {
        let cases: &[(&str, &[&str])] = &[
            ("metadata/name = A", &["invalid-name metadata.name"]),
            ("metadata = {}", &["missing-field metadata.name"]),
            ("metadata = {generateName: a-}", &[]),
            ("metadata/labels = {a: b c}", &["invalid-label metadata.labels[a]"]),
            ("metadata/annotations = {a b: c}", &["invalid-name metadata.annotations[a b]"]),
            ("metadata/finalizers = [a.io]", &["invalid-name metadata.finalizers[0]"]),
            ("metadata/resourceVersion = '7'", &["exported-object metadata.resourceVersion"]),
            ("metadata/uid = a", &["exported-object metadata.uid"]),
            ("metadata/resourceVersion = '0'", &[]),
        ];
        assert_object(ACCOUNT, cases);
    }

    #[test]
    fn only_classic_olm_completes_names_and_owners() {
        let owner = "metadata/ownerReferences = \
                     [{apiVersion: a.io/v1, kind: ClusterServiceVersion, name: a}]";
        let no_uid = &["missing-field metadata.ownerReferences[0].uid"][..];
        let controller = format!(
            "{owner}; metadata/ownerReferences/0/uid = a; \
                                  metadata/ownerReferences/0/controller = true"
        );
        let of_cluster_role = format!("{owner}; kind = ClusterRole");
        assert_object(ACCOUNT, &[(owner, &[]), (&controller, &[]), (&of_cluster_role, no_uid)]);
        let cases: &[(&str, &[&str])] = &[
            (owner, no_uid),
            (&controller, &["invalid-value metadata.ownerReferences[0].controller"]),
            ("metadata = {generateName: a-}", &["missing-field metadata.name"]),
        ];
        assert_object_on(V1, ACCOUNT, cases);
    }
}
