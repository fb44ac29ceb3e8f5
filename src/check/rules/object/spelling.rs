//! Keys that are dropped in silence, because they are misspelt or in the wrong letter case.

use super::Validator;
use crate::check::rules::similar;
use crate::olm::field::Field;
use crate::olm::kinds::{BundleKind, CRD, CSV};
use crate::olm::target::Targets;
use crate::olm::types::{Struct, Type};
use crate::report::codes::check as codes;

/// Real fields that the table of types leaves out, and words that only look like a slip.
const NO_SLIPS: [&str; 6] = ["apiVersion", "kind", "spec", "status", "example", "maxKubeVersion"];

/// The fields of a ClusterServiceVersion's spec that `opm` looks up by their exact names.
const READ_BY_OPM: [&str; 7] = [
    "version",
    "release",
    "replaces",
    "skips",
    "relatedImages",
    "customresourcedefinitions",
    "apiservicedefinitions",
];
/// How the paths start of all that OLM v1 reads of a ClusterServiceVersion.
const READ_BY_V1: [&str; 4] =
    ["metadata", "spec.installModes", "spec.install.spec", "spec.webhookdefinitions"];

/// How the paths end of fields that no install does without.
const ESSENTIAL: &str = "spec.installModes spec.install install.spec spec.deployments \
    rules.verbs rules.apiGroups rules.resources \
    webhookdefinitions.generateName webhookdefinitions.deploymentName \
    webhookdefinitions.containerPort webhookdefinitions.admissionReviewVersions \
    spec.group spec.scope spec.names names.kind names.plural spec.versions versions.name \
    versions.storage versions.schema schema.openAPIV3Schema openAPIV3Schema.type \
    additionalPrinterColumns.name additionalPrinterColumns.type additionalPrinterColumns.jsonPath \
    spec.ports.port roleRef roleRef.kind roleRef.name subjects.kind subjects.name";

/// For each `key` of a struct that is not exactly the name of one of its fields.
pub fn validate(
    validator: &mut Validator,
    parent: &Field,
    type_: &Struct,
    key: &str,
    value: &Field,
) {
    if value.is_empty() || NO_SLIPS.contains(&key) {
        return;
    }
    // The table has only a few of these fields for classic OLM. For v1 they are all seen again.
    let is_partial = type_.member("finalizers").is_some() && type_.member("labels").is_none();
    match struct_at("Meta", "") {
        Some(whole) if is_partial => validator.on(Targets::CLASSIC, |validator| {
            unknown_key(validator, parent, whole, key, value);
        }),
        _ => unknown_key(validator, parent, type_, key, value),
    }
}

fn unknown_key(
    validator: &mut Validator,
    parent: &Field,
    type_: &Struct,
    key: &str,
    value: &Field,
) {
    let mut names = type_.members.iter().map(|member| member.name);
    let Some(meant) = similar::meant(key, &mut names) else { return };
    if parent.key(meant).is_set() {
        return;
    }
    let path = without_indexes(parent);
    if path.starts_with("status") {
        return;
    }
    match type_.member(key) {
        // Below a key that is dropped itself, nothing more is lost.
        Some(_) if struct_at(validator.subject, &path).is_none() => {}
        Some(member) => wrong_case(validator, parent, &path, member.name, value),
        None if parent.get(meant).is_set() => {}
        None => validator.push(similar::misspelt(value, meant)),
    }
}

/// Classic OLM decodes its own types in any letter case. OLM v1 and the API server do not.
fn wrong_case(validator: &mut Validator, parent: &Field, path: &str, meant: &str, value: &Field) {
    let kind = validator.subject;
    let whole_path = if path.is_empty() { meant.to_owned() } else { format!("{path}.{meant}") };
    let fix = format_args!("did you mean {meant}?");
    let problem = "is in the wrong letter case";
    if kind == CSV && matches!(&*whole_path, "spec" | "spec.version") {
        validator.report(codes::OPM_REFUSES, "`opm` would refuse the bundle", value, problem, fix);
    } else if kind == CSV && path == "spec" && READ_BY_OPM.contains(&meant) {
        validator.report(codes::MISSPELT_KEY, "`opm` ignores a key", value, problem, fix);
    } else if BundleKind::named(kind).is_some_and(|kind| !kind.is_typed()) {
        validator.push(similar::misspelt(value, meant));
    } else {
        let (code, outcome) = if is_essential(kind, parent, &whole_path) {
            (codes::MISSING_FIELD, "OLM v1 ignores a key that the install needs")
        } else if kind != CSV || READ_BY_V1.iter().any(|start| whole_path.starts_with(start)) {
            (codes::MISSPELT_KEY, "OLM v1 ignores a key")
        } else {
            return;
        };
        validator.on(Targets::V1, |validator| validator.report(code, outcome, value, problem, fix));
    }
}

fn is_essential(kind: &str, parent: &Field, path: &str) -> bool {
    let ends_with =
        |end| path.strip_suffix(end).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    match path {
        "metadata" | "metadata.name" => kind != CSV,
        "spec" => matches!(kind, CRD | "Service"),
        "spec.installModes.type" | "spec.installModes.supported" => {
            parent.get("type").text() == "AllNamespaces"
        }
        "spec.webhookdefinitions.sideEffects" => parent.get("type").text() != "ConversionWebhook",
        "spec.ports" => {
            parent.get("clusterIP").text() != "None" && parent.get("type").text() != "ExternalName"
        }
        // The rules for Deployments read them as OLM v1 does, and tell what follows.
        _ if path.starts_with("spec.install.spec.deployments.") => false,
        _ => ESSENTIAL.split(' ').any(ends_with),
    }
}

/// `a.b` for `a[0].b[key]`.
fn without_indexes(field: &Field) -> String {
    let path = field.to_string();
    path.split(']').filter_map(|piece| piece.split('[').next()).collect()
}

/// The struct that these exact names lead to from the struct `root`, through any lists and maps.
pub fn struct_at(root: &str, path: &str) -> Option<&'static Struct> {
    let mut found = innermost(&Type::named(root))?;
    for name in path.split_terminator('.') {
        found = innermost(&found.members.iter().find(|member| member.name == name)?.type_)?;
    }
    Some(found)
}

fn innermost(type_: &Type) -> Option<&'static Struct> {
    match type_ {
        Type::Struct(id) => Some(id.get()),
        Type::List(inner, _) | Type::Map(inner) => innermost(inner),
        Type::Either(both) => innermost(&both[0]),
        Type::Any | Type::Scalar(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, CSV, V1, assert_object, assert_object_on};

    #[test]
    fn a_key_is_misspelt_if_something_is_lost() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/replace = a.v0", &["misspelt-key spec.replace"]),
            ("spec/replace = a.v0; spec/replaces = a.v0", &[]),
            ("spec/replace = ''; spec/maxKubeVersion = 1.30.0; spec/support = a", &[]),
            ("spec/Replaces = a.v0", &["misspelt-key spec.Replaces"]),
            ("@/spec/Replicas = 2", &[]),
            ("@/labels = {a: b}", &["misspelt-key @.labels"]),
        ];
        assert_object(CSV, cases);
        let slip = "spec/versions/0/subresource = {status: {}}";
        assert_object(CRD, &[(slip, &["misspelt-key spec.versions[0].subresource"])]);
    }

    #[test]
    fn the_api_server_drops_keys_of_an_untyped_kind() {
        let budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: a}}";
        let cases: &[(&str, &[&str])] = &[
            ("metadata/labels = {a: b}", &[]),
            ("metadata/lables = {a: b}", &["misspelt-key metadata.lables"]),
            ("spec/minavailable = 1", &["misspelt-key spec.minavailable"]),
        ];
        assert_object(budget, cases);
        assert_object_on(V1, budget, cases);
    }

    #[test]
    fn v1_reads_keys_in_their_exact_case() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/MinKubeVersion = 1.30.0", &[]),
            ("@/spec/Replicas = 2", &["misspelt-key @.spec.Replicas"]),
            (
                "@/spec/template/spec/containers/0/Env = [{Name: a}]",
                &["misspelt-key @.spec.template.spec.containers[0].Env"],
            ),
            (
                "spec/installModes = [{type: AllNamespaces, Supported: true}]",
                &["missing-field spec.installModes[0].Supported"],
            ),
        ];
        assert_object_on(V1, CSV, cases);
    }
}
