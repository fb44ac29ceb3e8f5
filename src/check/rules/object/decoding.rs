//! Whether Go can decode an object into its type.

use super::{Validator, spelling};
use crate::base::yaml::Kind;
use crate::check::findings::{kind_of, shown};
use crate::olm::field::Field;
use crate::olm::types::{Scalar, Struct, Type, WhenAbsent};
use crate::report::codes::{Code, check as codes};

/// Required fields, and lists with keys, are validated on the way.
pub fn validate(validator: &mut Validator, field: &Field, type_: &Type) {
    let (code, expected, fix) = match (type_.for_value(field.value), field.value.kind()) {
        (Type::Any | Type::Either(_), _) | (Type::List(..) | Type::Map(_), Kind::Null) => return,
        (Type::Scalar(scalar), _) if scalar.accepts(field.value) => return,
        (Type::Struct(id), Kind::Map | Kind::Null) => return structure(validator, field, id.get()),
        (Type::List(item, keys), Kind::List) => return list(validator, field, item, keys),
        (Type::Map(entry), Kind::Map) => {
            for (_, value) in field.entries() {
                validate(validator, &value, entry);
            }
            return;
        }
        (&Type::Scalar(scalar), found) => (code(scalar), scalar.expectation(), fix(scalar, found)),
        (Type::List(..), _) => (codes::WRONG_TYPE, "a list", "start each item with \"- \""),
        (Type::Struct(_) | Type::Map(_), _) => {
            (codes::WRONG_TYPE, "a map", "write `name: value` lines, and check their indentation")
        }
    };
    validator.decode_errors += 1;
    let outcome = format!("the {} cannot be decoded", validator.subject);
    // Reports end up in the logs of CI, so they show no value of a Secret.
    let is_secret = validator.subject == "Secret";
    let found = if is_secret { kind_of(field.value).to_owned() } else { shown(field.value) };
    validator.report(code, outcome, field, format_args!("must be {expected}, but is {found}"), fix);
}

fn structure(validator: &mut Validator, field: &Field, type_: &Struct) {
    for member in &type_.members {
        if member.when_absent == WhenAbsent::Refused && !field.get(member.name).is_set() {
            validator.require(&field.get(member.name));
        }
    }
    for (name, value) in field.fields() {
        let member = type_.member(name);
        if member.is_none_or(|member| member.name != name) {
            spelling::validate(validator, field, type_, name, &value);
        }
        let Some(member) = member else { continue };
        if value.is_set() || matches!(member.type_, Type::Scalar(_)) {
            validate(validator, &value, &member.type_);
        }
    }
}

fn list(validator: &mut Validator, field: &Field, type_: &Type, keys: &[&str]) {
    let errors_before = validator.decode_errors;
    for item in field.items() {
        validate(validator, &item, type_);
    }
    if validator.decode_errors == errors_before && !keys.is_empty() {
        validator.distinct(field, |item| identity(item, keys));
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

fn fix(scalar: Scalar, found: Kind) -> &'static str {
    match (scalar, found) {
        (Scalar::String | Scalar::Release, Kind::Bool | Kind::Int | Kind::Float) => {
            "put the value in quotes"
        }
        (Scalar::String, _) => {
            "put text that has ': ' or starts with [ or { in quotes, or check its indentation"
        }
        (Scalar::Bool | Scalar::I32 | Scalar::I64 | Scalar::Float, Kind::String) => {
            "write a value of that type, without quotes"
        }
        (Scalar::Version, _) => "write three numbers; anything further goes after a '-' or a '+'",
        _ => "write a value of that type",
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CSV, assert_object};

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
}
