//! Whether a value that fits one field's old schema may not fit its new one.

use super::edits::{Edit, unquoted};
use crate::olm::crd::{Difference, Role, Schema};

const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

/// Those that the validator checks, and some string fails. It ignores their dashes.
const STRING_FORMATS: &str = "bsonobjectid uri email hostname ipv4 ipv6 cidr mac uuid uuid3 uuid4 \
    uuid5 isbn isbn10 isbn13 creditcard ssn hexcolor rgbcolor byte date duration datetime \
    k8sshortname k8slongname";

/// Past so many, alternatives that change count as narrower.
const MAX_ALTERNATIVES: usize = 100;

pub fn narrower_type<'s>(old: &'s Schema, new: &'s Schema) -> Option<Edit<'s>> {
    let type_of = |schema: &'s Schema| {
        if schema.is(INT_OR_STRING) { INT_OR_STRING } else { schema.word("type") }
    };
    let keyword = match (type_of(old), type_of(new)) {
        (before, after) if before == after => return None,
        (_, "") | ("integer", "number") | ("integer" | "string", INT_OR_STRING) => return None,
        _ if old.get("type") == new.get("type") => INT_OR_STRING,
        _ => "type",
    };
    Some(Edit::Keyword(Difference { keyword, old: old.get(keyword), new: new.get(keyword) }))
}

/// All but the type and the required fields.
pub fn narrower<'s>(old: &'s Schema, new: &'s Schema) -> Vec<Edit<'s>> {
    let mut edits = Vec::new();
    for difference in old.differences(new) {
        match difference {
            Difference { keyword: "enum", new: None, .. } => {}
            Difference { keyword: "enum", old: None, .. } => {
                edits.push(Edit::GainsEnum(new.list("enum")));
            }
            Difference { keyword: "enum", .. } => {
                let dropped = old.beyond(new, "enum");
                if !dropped.is_empty() {
                    edits.push(Edit::Disallows(dropped));
                }
            }
            _ if narrows(difference.keyword, old, new) => edits.push(Edit::Keyword(difference)),
            _ => {}
        }
    }
    for role in Role::ALTERNATIVES {
        if alternatives_narrow(role, old, new) {
            edits.push(Edit::Nested(role, old.children_in(role), new.children_in(role)));
        }
    }
    edits
}

/// For a keyword in which they differ.
fn narrows(keyword: &str, old: &Schema, new: &Schema) -> bool {
    let type_ = old.word("type");
    let holds = |wanted: &[&str]| type_.is_empty() || wanted.contains(&type_);
    let is_numeric = holds(&["integer", "number"]);
    match keyword {
        "nullable" => old.is(keyword) && (new.get("type").is_some() || new.is(INT_OR_STRING)),
        "pattern" => holds(&["string"]) && new.get(keyword).is_some(),
        "format" => format_narrows(old, new),
        "additionalProperties" => new.get(keyword) == Some("false"),
        "multipleOf" if is_numeric => new.number(keyword).is_some_and(|factor| {
            let before = old.number(keyword).or((type_ == "integer").then_some(1.0));
            before.is_none_or(|before| before % factor != 0.0)
        }),
        "minimum" | "maximum" => is_numeric && bound_narrows(keyword, old, new),
        "exclusiveMinimum" | "exclusiveMaximum" => {
            let bound = if keyword == "exclusiveMinimum" { "minimum" } else { "maximum" };
            is_numeric && old.get(bound) == new.get(bound) && bound_narrows(bound, old, new)
        }
        "minLength" | "maxLength" => holds(&["string"]) && bound_narrows(keyword, old, new),
        "minItems" | "maxItems" => holds(&["array"]) && bound_narrows(keyword, old, new),
        "minProperties" | "maxProperties" => holds(&["object"]) && bound_narrows(keyword, old, new),
        _ => false,
    }
}

fn format_narrows(old: &Schema, new: &Schema) -> bool {
    let [before, after] = [old, new].map(|schema| schema.word("format").replace('-', ""));
    match (new.word("type"), &*after) {
        ("integer", "int32") | ("number", "float") => true,
        ("string" | "", _) => before != after && STRING_FORMATS.split(' ').any(|own| own == after),
        _ => false,
    }
}

fn bound_narrows(keyword: &str, old: &Schema, new: &Schema) -> bool {
    // A maximum is a minimum of the negated values.
    let sign = if keyword.starts_with("min") { 1.0 } else { -1.0 };
    let is_whole = old.word("type") == "integer";
    let lowest = |schema: &Schema| {
        let bound = sign * schema.number(keyword)?;
        let is_exclusive = match keyword {
            "minimum" => schema.is("exclusiveMinimum"),
            "maximum" => schema.is("exclusiveMaximum"),
            _ => false,
        };
        let lowest = if is_exclusive { bound.next_up() } else { bound };
        Some(if is_whole { lowest.ceil() } else { lowest })
    };
    let Some(after) = lowest(new) else { return false };
    let implied = match keyword {
        "minLength" | "minItems" => 0.0,
        "minProperties" => old.list("required").len() as f64,
        _ => f64::NEG_INFINITY,
    };
    let size = |value: &&str| match keyword {
        "minLength" | "maxLength" => Some(unquoted(value).chars().count() as f64),
        _ => value.parse().ok(),
    };
    let allowed = old.list("enum");
    let is_enum_within = !allowed.is_empty()
        && allowed.iter().all(|value| size(value).is_some_and(|size: f64| sign * size >= after));
    lowest(old).unwrap_or(implied).max(implied) < after && !is_enum_within
}

fn alternatives_narrow(role: Role, old: &Schema, new: &Schema) -> bool {
    let (before, after) = (old.children_in(role), new.children_in(role));
    if after.is_empty() || before == after {
        return false;
    }
    if before.len().max(after.len()) > MAX_ALTERNATIVES {
        return true;
    }
    let keeps_all = !before.is_empty() && before.iter().all(|own| after.contains(own));
    let mut added = after.iter().filter(|own| !before.contains(own));
    match role {
        // It spells out the two types, which have been judged.
        Role::AnyOf if new.is(INT_OR_STRING) && after[0].word("type") == "integer" => false,
        Role::AnyOf => !keeps_all,
        Role::OneOf => !keeps_all || !added.all(|added| requires_new_field(added, old)),
        _ => added.next().is_some(),
    }
}

/// No existing value matches such an alternative.
fn requires_new_field(alternative: &Schema, old: &Schema) -> bool {
    let is_closed = !old.keeps_unknown_fields() && !old.children_in(Role::Property).is_empty();
    let is_new = |name: &&str| old.field(Role::Property, &unquoted(name)).is_none();
    is_closed && alternative.list("required").iter().any(is_new)
}
