//! Whether Go can decode an object into its type.

use std::collections::BTreeSet;

use super::{Validator, spelling};
use crate::base::yaml::Kind;
use crate::check::findings::{kind_of, shown};
use crate::olm::field::Field;
use crate::olm::kinds::{CRD, CSV};
use crate::olm::target::Targets;
use crate::olm::target::table::LATE_KEYS_ON_OPENSHIFT;
use crate::olm::types::{Scalar, Struct, Type, WhenAbsent};
use crate::report::codes::{Code, check as codes};

/// The lists whose items may repeat in a pod, and in an older OpenShift's ClusterServiceVersion.
const LATE_KEYS: [&str; 3] = ["env", "hostAliases", "imagePullSecrets"];

/// Required fields, and lists with keys, are validated on the way.
pub fn validate(validator: &mut Validator, field: &Field, type_: &Type) {
    let type_ = type_.for_value(field.value);
    let code = match (type_, field.value.kind()) {
        (Type::Any | Type::Either(_), _) | (Type::List(..) | Type::Map(_), Kind::Null) => return,
        (Type::Scalar(scalar), _) if scalar.accepts(field.value) => return,
        (Type::Struct(id), Kind::Map | Kind::Null) => return structure(validator, field, id.get()),
        (Type::List(type_, _), Kind::List) => {
            for item in field.items() {
                validate(validator, &item, type_);
            }
            return;
        }
        (Type::Map(entry), Kind::Map) => {
            for (_, value) in field.entries() {
                validate(validator, &value, entry);
            }
            return;
        }
        (&Type::Scalar(scalar), _) => code(scalar),
        _ => codes::WRONG_TYPE,
    };
    let (expected, fix) = type_.expectation_and_fix(field.value.kind());
    validator.decode_errors += 1;
    let outcome = format!("the {} cannot be decoded", validator.subject);
    // Reports end up in the logs of CI, so they show no value of a Secret.
    let is_secret = validator.subject == "Secret";
    let found = if is_secret { kind_of(field.value).to_owned() } else { shown(field.value) };
    validator.report(code, outcome, field, format_args!("must be {expected}, but is {found}"), fix);
}

fn structure(validator: &mut Validator, field: &Field, type_: &Struct) {
    for member in &type_.members {
        if member.when_absent == WhenAbsent::Refused {
            required(validator, field, member.name);
        }
    }
    for (name, value) in field.fields() {
        let member = type_.member(name);
        if member.is_none_or(|member| member.name != name) {
            spelling::validate(validator, field, type_, name, &value);
        }
        let Some(member) = member else { continue };
        if !value.is_set() && !matches!(member.type_, Type::Scalar(_)) {
            continue;
        }
        // OLM v1 converts these two from a map, and so drops a key in another letter case.
        let is_dropped = member.name != name && [CSV, CRD].contains(&validator.subject);
        validator.on(if is_dropped { Targets::CLASSIC } else { Targets::ALL }, |validator| {
            let errors_before = validator.decode_errors;
            validate(validator, &value, &member.type_);
            if let Type::List(_, keys) = &member.type_
                && !keys.is_empty()
                && validator.decode_errors == errors_before
            {
                distinct(validator, &value, member.name, keys);
            }
        });
    }
}

/// No CRD sees a ClusterServiceVersion on OLM v1.
fn required(validator: &mut Validator, parent: &Field, name: &str) {
    let field = parent.get(name);
    if field.is_set() {
        return;
    }
    let is_csv = validator.subject == CSV;
    validator.on(if is_csv { Targets::CLASSIC } else { Targets::ALL }, |validator| {
        validator.require(&field);
    });
    if is_csv && let Some(subject) = made_by_v1_with(parent, name) {
        validator.on(Targets::V1, |validator| {
            validator.derived(subject, |validator| _ = validator.require(&field));
        });
    }
}

/// The object that needs the field all the same. A Deployment's fields have rules of their own.
fn made_by_v1_with(parent: &Field, name: &str) -> Option<&'static str> {
    let type_ = parent.get("type").text();
    let converts = type_ == "ConversionWebhook" && !parent.get("conversionCRDs").is_empty();
    match name {
        "verbs" => Some("operator's role"),
        "admissionReviewVersions" if converts => Some("CRDs that the webhook converts"),
        "admissionReviewVersions" | "sideEffects" if type_.ends_with("AdmissionWebhook") => {
            Some("webhook's configuration")
        }
        _ => None,
    }
}

/// Only the CRD of the ClusterServiceVersion has lists with keys.
fn distinct<'d>(validator: &mut Validator, list: &Field<'d, '_>, name: &str, keys: &[&str]) {
    // Few lists have a repeated key, and that is cheaper to rule out than to describe.
    let mut seen = BTreeSet::new();
    let first_key = |item: Field<'d, '_>| item.get(keys[0]).text();
    if list.items().all(|item| seen.insert(first_key(item))) {
        return;
    }
    let late =
        [Targets::KUBERNETES, Targets::OPENSHIFT.and(Targets::since(LATE_KEYS_ON_OPENSHIFT))];
    let releases = if LATE_KEYS.contains(&name) { &late[..] } else { &[Targets::ALL] };
    for &targets in releases {
        validator.on(targets.and(Targets::CLASSIC), |validator| {
            validator.distinct(list, |item| identity(item, keys));
        });
    }
}

fn identity(item: &Field, keys: &[&str]) -> String {
    let part = |key: &&str| match item.get(key) {
        value if *key == "protocol" && value.is_empty() => "protocol \"TCP\"".to_owned(),
        value if value.value.as_f64().is_some() => format!("{key} {}", value.number()),
        value => format!("{key} {:?}", value.text()),
    };
    keys.iter().map(part).collect::<Vec<_>>().join(" and ")
}

fn code(scalar: Scalar) -> Code {
    match scalar {
        Scalar::Version | Scalar::Release => codes::INVALID_VERSION,
        Scalar::Quantity => codes::INVALID_QUANTITY,
        _ => codes::WRONG_TYPE,
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, V1, assert_object, assert_object_on, openshift};

    #[test]
    fn values_must_fit_their_go_types() {
        let cases: &[(&str, &[&str])] = &[
            ("spec/displayName = 1", &["wrong-type spec.displayName"]),
            ("spec/Keywords = a", &["wrong-type spec.Keywords"]),
            ("spec/provider = [a]", &["wrong-type spec.provider"]),
            ("spec/unknown = [a]", &[]),
            ("spec/version = 1.2.3.4", &["invalid-version spec.version"]),
            ("@/spec/replicas = 1.0", &[]),
            ("@/spec/replicas = '1'", &["wrong-type @.spec.replicas"]),
            (
                "@/spec/template/spec/volumes = [{name: a}, {name: a}]",
                &["duplicate-entry @.spec.template.spec.volumes[1]"],
            ),
        ];
        assert_object(CSV, cases);
    }

    #[test]
    fn the_crd_of_the_csv_is_classic_olms_alone() {
        let env = "@/spec/template/spec/containers/0/env = [{name: A}, {name: A}]";
        let repeated = ["duplicate-entry @.spec.template.spec.containers[0].env[1]"];
        assert_object_on(openshift(17), CSV, &[(env, &repeated)]);
        assert_object_on(openshift(16), CSV, &[(env, &[])]);
        let cases: &[(&str, &[&str])] = &[
            (env, &[]),
            ("spec/Keywords = a", &[]),
            ("spec/install/spec/permissions = [{serviceAccountName: a}]", &[]),
            (
                "spec/install/spec/permissions = [{rules: [{apiGroups: [a], resources: [a]}]}]",
                &["missing-field spec.install.spec.permissions[0].rules[0].verbs"],
            ),
            ("@/spec/selector = null", &["will-not-start @.spec.selector"]),
        ];
        assert_object_on(V1, CSV, cases);
    }
}
