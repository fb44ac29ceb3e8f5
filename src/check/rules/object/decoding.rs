//! Whether Go can decode an object into its type.

use super::Validator;
use crate::base::yaml::Kind;
use crate::check::findings::{kind_of, shown};
use crate::olm::field::Field;
use crate::olm::types::{Scalar, Struct, Type, WhenAbsent};
use crate::report::codes::{Code, check as codes};

/// Tells whether it can. Required fields, and lists with keys, are validated on the way.
pub fn validate(validator: &mut Validator, field: &Field, type_: &Type) -> bool {
    let kind = field.value.kind();
    match (type_.for_value(field.value), kind) {
        (Type::Any | Type::Either(_), _) | (Type::List(..) | Type::Map(_), Kind::Null) => true,
        (Type::Scalar(scalar), _) => {
            scalar.accepts(field.value) || wrong_scalar(validator, field, *scalar)
        }
        (Type::Struct(id), Kind::Map | Kind::Null) => structure(validator, field, id.get()),
        (Type::Map(entry), Kind::Map) => {
            all(field.entries().map(|(_, value)| self::validate(validator, &value, entry)))
        }
        (Type::List(item, keys), Kind::List) => {
            let is_decoded =
                all(field.items().map(|value| self::validate(validator, &value, item)));
            if is_decoded && !keys.is_empty() {
                validator.distinct(field, |item| identity(item, keys));
            }
            is_decoded
        }
        (Type::List(..), _) => undecodable(
            validator,
            codes::WRONG_TYPE,
            field,
            "a list",
            "start each item with \"- \"",
        ),
        (Type::Struct(_) | Type::Map(_), _) => {
            let fix = "write `name: value` lines, and check their indentation";
            undecodable(validator, codes::WRONG_TYPE, field, "a map", fix)
        }
    }
}

fn structure(validator: &mut Validator, field: &Field, type_: &Struct) -> bool {
    for member in &type_.members {
        if member.when_absent == WhenAbsent::Refused && !field.get(member.name).is_set() {
            validator.require(&field.get(member.name));
        }
    }
    all(field.fields().map(|(name, value)| match type_.member(name) {
        Some(member) if value.is_set() || matches!(member.type_, Type::Scalar(_)) => {
            self::validate(validator, &value, &member.type_)
        }
        _ => true,
    }))
}

/// Unlike [`Iterator::all`], it goes on to the end.
fn all(verdicts: impl Iterator<Item = bool>) -> bool {
    verdicts.filter(|is_decoded| !is_decoded).count() == 0
}

fn identity(item: &Field, keys: &[&str]) -> String {
    let part = |key: &&str| match item.get(key) {
        value if *key == "protocol" && value.is_empty() => "protocol \"TCP\"".to_owned(),
        value if value.value.as_f64().is_some() => format!("{key} {}", value.number()),
        value => format!("{key} {:?}", value.text()),
    };
    keys.iter().map(part).collect::<Vec<_>>().join(" and ")
}

fn wrong_scalar(validator: &mut Validator, field: &Field, scalar: Scalar) -> bool {
    let code = match scalar {
        Scalar::Version | Scalar::Release => codes::INVALID_VERSION,
        Scalar::Quantity => codes::INVALID_QUANTITY,
        _ => codes::WRONG_TYPE,
    };
    let fix = match (scalar, field.value.kind()) {
        (Scalar::String | Scalar::Release, Kind::Bool | Kind::Int | Kind::Float) => {
            "put the value in quotes"
        }
        (Scalar::String, _) => {
            "put text that has ': ' or starts with [ or { in quotes, or check its indentation"
        }
        (Scalar::Bool | Scalar::Int32 | Scalar::Int64 | Scalar::Float, Kind::String) => {
            "write such a value, with no quotes"
        }
        (Scalar::Version, _) => "write three numbers; anything further goes after a '-' or a '+'",
        _ => "write such a value",
    };
    undecodable(validator, code, field, scalar.expectation(), fix)
}

/// Always false, which is the caller's verdict.
fn undecodable(
    validator: &mut Validator,
    code: Code,
    field: &Field,
    expected: &str,
    fix: &str,
) -> bool {
    let outcome = format!("the {} cannot be decoded", validator.subject);
    // Reports end up in the logs of CI, so they show no value of a Secret.
    let is_secret = validator.subject == "Secret";
    let found = if is_secret { kind_of(field.value).to_owned() } else { shown(field.value) };
    validator.report(code, outcome, field, format_args!("must be {expected}, but is {found}"), fix);
    false
}
