//! Holds an object against its Go type.

use super::Judge;
use crate::base::yaml::Kind;
use crate::olm::field::Field;
use crate::olm::types::{Scalar, Struct, Type, WhenAbsent};
use crate::report::codes::check as codes;

/// Tells whether Go can decode it. What the type says of required fields and of lists with keys
/// is judged on the way.
pub fn judge(judge: &mut Judge, field: &Field, type_: &Type) -> bool {
    let kind = field.value.kind();
    match (type_.for_value(field.value), kind) {
        (Type::Any | Type::Either(_), _) | (Type::List(..) | Type::Map(_), Kind::Null) => true,
        (Type::Scalar(scalar), _) => {
            scalar.accepts(field.value) || wrong_scalar(judge, field, *scalar)
        }
        (Type::Struct(id), Kind::Map | Kind::Null) => of_struct(judge, field, id.get()),
        (Type::Map(entry), Kind::Map) => {
            all(field.entries().map(|(_, value)| self::judge(judge, &value, entry)))
        }
        (Type::List(item, keys), Kind::List) => {
            let is_decoded = all(field.items().map(|value| self::judge(judge, &value, item)));
            if is_decoded && !keys.is_empty() {
                judge.distinct(field, |item| identity(item, keys));
            }
            is_decoded
        }
        (Type::List(..), _) => wrong_type(judge, field, "a list", "start each item with \"- \""),
        (Type::Struct(_) | Type::Map(_), _) => wrong_type(
            judge,
            field,
            "a map",
            "write `name: value` lines, and check their indentation",
        ),
    }
}

fn of_struct(judge: &mut Judge, field: &Field, structure: &Struct) -> bool {
    for member in structure.members.iter().filter(|it| it.when_absent == WhenAbsent::Refused) {
        let required = field.get(member.name);
        if !required.is_set() {
            judge.require(&required);
        }
    }
    all(field.fields().map(|(name, value)| match structure.member(name) {
        Some(member) if value.is_set() || matches!(member.type_, Type::Scalar(_)) => {
            self::judge(judge, &value, &member.type_)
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

fn wrong_scalar(judge: &mut Judge, field: &Field, scalar: Scalar) -> bool {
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
    let found = judge.shown(field);
    let problem = format!("must be {}, but is {found}", scalar.expectation());
    judge.undecodable(code, field, &problem, fix);
    false
}

fn wrong_type(judge: &mut Judge, field: &Field, expected: &str, fix: &str) -> bool {
    let problem = format!("must be {expected}, but is {}", judge.shown(field));
    judge.undecodable(codes::WRONG_TYPE, field, &problem, fix);
    false
}
