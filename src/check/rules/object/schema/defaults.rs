//! Whether a schema's default is valid by that schema.

use std::fmt::Display;

use super::{ALTERNATIVES, EMBEDDED, INT_OR_STRING, PRESERVE};
use crate::base::yaml::{Kind, Value};
use crate::check::findings::{brief, shown};
use crate::check::rules::object::Validator;
use crate::olm::crd;
use crate::olm::field::Field;

/// Each item of a default meets each keyword, and each entry of an `enum` or a `required`.
const MAX_COMPARISONS: usize = 10_000;

pub fn validate(validator: &mut Validator, default: &Field, schema: &Field) {
    Defaults { validator, comparisons: 0 }.value(default, schema, false);
}

struct Defaults<'v> {
    validator: &'v mut Validator,
    comparisons: usize,
}

impl Defaults<'_> {
    fn refuse(&mut self, value: &Field, problem: &dyn Display) {
        self.validator.invalid_schema(value, problem, "correct the default, or its schema");
    }

    /// A list that `keeps_unknown` fields does so for its items.
    fn value(&mut self, value: &Field, schema: &Field, keeps_unknown: bool) {
        let kind = value.value.kind();
        if !has_type(value, schema) {
            let problem = format_args!("is {}, which is not of its type", shown(value.value));
            let fix = "correct the default; quotes make a value a string";
            self.validator.invalid_schema(value, problem, fix);
            return;
        }
        if kind == Kind::Null || !self.may_compare(schema) {
            return;
        }
        for (keyword, constraint) in schema.fields().filter(|(_, field)| field.is_set()) {
            self.constraint(value, keyword, &constraint, schema);
        }
        let keeps_unknown = keeps_unknown || schema.get(PRESERVE).is_true();
        let items = schema.get("items");
        if items.is_set() {
            for item in value.items() {
                self.value(&item, &items, keeps_unknown);
            }
        }
        if kind == Kind::Map {
            self.entries(value, schema, keeps_unknown);
        }
    }

    fn entries(&mut self, value: &Field, schema: &Field, keeps_unknown: bool) {
        let (properties, others) = (schema.get("properties"), schema.get("additionalProperties"));
        let is_embedded = schema.get(EMBEDDED).is_true();
        for (key, entry) in value.entries() {
            let property = properties.key(key);
            if is_embedded && matches!(key, "apiVersion" | "kind" | "metadata") {
                continue;
            }
            if property.is_set() {
                self.value(&entry, &property, false);
            } else if others.is_true() || others.value.kind() == Kind::Map {
                self.value(&entry, &others, false);
            } else if others.is_set() || !keeps_unknown {
                let fix = "remove it, or declare it";
                self.validator.invalid_schema(&entry, "is not a field of its schema", fix);
            }
        }
    }

    fn constraint(&mut self, value: &Field, keyword: &str, constraint: &Field, schema: &Field) {
        let kind = value.value.kind();
        match keyword {
            "enum" if !constraint.is_empty() && self.may_compare(constraint) => {
                let is_listed = constraint.items().any(|item| are_equal(item.value, value.value));
                if !is_listed {
                    let fix = "use one of the listed values";
                    self.validator.invalid_schema(value, "is not in its schema's enum", fix);
                }
            }
            "required" if kind == Kind::Map && self.may_compare(constraint) => {
                // A null that is there is refused for its type, or allowed.
                let properties = schema.get("properties");
                let is_missing = |name: &&str| {
                    !value.key(name).is_set() && !properties.key(name).get("nullable").is_true()
                };
                if let Some(name) = constraint.texts().find(is_missing) {
                    self.refuse(value, &format_args!("lacks the required field {}", brief(name)));
                }
            }
            "pattern" | "format" if kind == Kind::String => {
                self.validator.leave_to_cluster("the patterns and formats of CRD defaults");
            }
            // It gives the two types, which have been judged.
            "anyOf" if schema.get(INT_OR_STRING).is_true() => {}
            EMBEDDED if constraint.is_true() && !is_resource(value) => {
                self.refuse(value, &"lacks the apiVersion or the kind of an embedded resource");
            }
            _ if ALTERNATIVES.contains(&keyword) => {
                self.validator.leave_to_cluster("the alternatives of CRD defaults");
            }
            _ if exceeds(value, keyword, constraint.number(), schema) => {
                let limit = constraint.number();
                self.refuse(value, &format_args!("breaks its schema's `{keyword}: {limit}`"));
            }
            _ => {}
        }
    }

    fn may_compare(&mut self, collection: &Field) -> bool {
        self.comparisons += collection.items().len() + collection.value.entries().len();
        if self.comparisons > MAX_COMPARISONS {
            self.validator.leave_to_cluster("very large CRD defaults");
        }
        self.comparisons <= MAX_COMPARISONS
    }
}

fn has_type(value: &Field, schema: &Field) -> bool {
    let is_whole = value.value.as_f64().is_some_and(|number| number.fract() == 0.0);
    match (schema.get("type").text(), value.value.kind()) {
        ("", Kind::Null | Kind::String) => true,
        ("", _) => {
            is_whole || !schema.get(INT_OR_STRING).is_true() || !schema.get("anyOf").is_set()
        }
        (_, Kind::Null) => schema.get("nullable").is_true(),
        ("integer", _) => is_whole,
        ("number", Kind::Int | Kind::Float) | ("string", Kind::String) => true,
        ("boolean", Kind::Bool) | ("array", Kind::List) | ("object", Kind::Map) => true,
        _ => false,
    }
}

fn is_resource(value: &Field) -> bool {
    !value.key("apiVersion").is_empty() && !value.key("kind").is_empty()
}

/// To JSON, 1 and 1.0 are the same.
fn are_equal(left: Value, right: Value) -> bool {
    left == right || left.as_f64().is_some_and(|number| right.as_f64() == Some(number))
}

/// Whether `keyword` sets a limit for this kind of value, which the value breaks.
fn exceeds(value: &Field, keyword: &str, limit: f64, schema: &Field) -> bool {
    let size = match (keyword, value.value.kind()) {
        ("minimum" | "maximum" | "multipleOf", Kind::Int | Kind::Float) => value.number(),
        ("minLength" | "maxLength", Kind::String) => value.text().chars().count() as f64,
        ("minItems" | "maxItems", Kind::List) => value.items().len() as f64,
        ("minProperties" | "maxProperties", Kind::Map) => value.value.entries().len() as f64,
        _ => return false,
    };
    let exclusive = if keyword == "minimum" { "exclusiveMinimum" } else { "exclusiveMaximum" };
    crd::breaks_bound(size, keyword, limit, schema.get(exclusive).is_true())
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_property;

    #[test]
    fn a_default_must_keep_to_its_schema() {
        for (property, field) in [
            ("type: string, default: 1", "default"),
            ("type: integer, enum: [1], default: 2", "default"),
            ("type: integer, minimum: 1, default: 0", "default"),
            ("type: number, maximum: 1, exclusiveMaximum: true, default: 1", "default"),
            ("type: string, maxLength: 1, default: ab", "default"),
            ("type: array, items: {type: string}, default: [null]", "default[0]"),
            ("type: object, default: {b: 1}", "default[b]"),
            ("type: object, required: [b], default: {}", "default"),
            ("type: string, maxLength: 1, default: é", ""),
            ("type: number, enum: [1], default: 1.0", ""),
            ("type: object, additionalProperties: {type: string, default: 1}", ""),
        ] {
            assert_property(property, field);
        }
    }
}
