//! The defaults and the patterns within a CRD's schema.

use super::Judge;
use super::schema_terms::{EMBEDDED, PRESERVE, flaw};
use crate::base::yaml::Kind;
use crate::check::findings::shown;
use crate::olm::field::Field;

/// A default has to be valid by its own schema. This sees to its types, fields and enums.
pub fn default_value(judge: &mut Judge, value: &Field, schema: &Field) {
    let type_ = schema.get("type").text();
    let fits = match (type_, value.value.kind()) {
        ("", _) | (_, Kind::Null) => return,
        ("integer", Kind::Float) => value.number().fract() == 0.0,
        ("integer" | "number", Kind::Int) | ("number", Kind::Float) => true,
        ("string", Kind::String) | ("boolean", Kind::Bool) => true,
        ("array", Kind::List) | ("object", Kind::Map) => true,
        _ => false,
    };
    let choices = schema.get("enum");
    if !fits {
        let problem = format!("is {}, which is not of its schema's type", shown(value.value));
        flaw(judge, value, &problem, "correct the default; quotes make a value a string");
    } else if type_ == "string"
        && !choices.is_empty()
        && !choices.texts().any(|it| it == value.text())
    {
        flaw(judge, value, "is not in its schema's enum", "use one of the listed values");
    }
    value.items().for_each(|item| default_value(judge, &item, &schema.get("items")));
    if type_ != "object" || schema.get(EMBEDDED).is_true() {
        return;
    }
    let (properties, others) = (schema.get("properties"), schema.get("additionalProperties"));
    for (key, entry) in value.entries() {
        match properties.key(key) {
            property if property.is_set() => default_value(judge, &entry, &property),
            _ if others.is_set() => default_value(judge, &entry, &others),
            _ if schema.get(PRESERVE).is_true() => {}
            _ => flaw(judge, &entry, "is no field of its schema", "remove it, or declare it"),
        }
    }
}

/// Go's regular expressions lack what needs backtracking.
pub fn pattern(judge: &mut Judge, field: &Field) {
    let mut rest = field.text().as_bytes();
    let mut is_in_class = false;
    let lacking = loop {
        rest = match rest {
            [] | [b'\\', b'Q', ..] => return,
            [b'\\', b'1'..=b'7', b'0'..=b'7', after @ ..] => after,
            [b'\\', b'1'..=b'9', ..] => break "a back-reference",
            [b'\\', b'u', ..] => break "\\u",
            [b'\\', _, after @ ..] => after,
            [b'(', b'?', b'=' | b'!', ..] | [b'(', b'?', b'<', b'=' | b'!', ..] if !is_in_class => {
                break "a look-around";
            }
            [byte, after @ ..] => {
                is_in_class = *byte == b'[' || is_in_class && *byte != b']';
                after
            }
        };
    };
    flaw(
        judge,
        field,
        &format!("has {lacking}, which Go does not know"),
        "write it in RE2's syntax",
    );
}
