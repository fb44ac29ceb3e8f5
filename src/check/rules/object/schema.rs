//! Whether the schema of a CRD's version is structural. Its CEL rules are left to a cluster.

use super::Validator;
use crate::base::yaml::Kind;
use crate::check::findings::shown;
use crate::olm::field::Field;

const INT_OR_STRING: &str = "x-kubernetes-int-or-string";
const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";
const EMBEDDED: &str = "x-kubernetes-embedded-resource";
const LIST_TYPE: &str = "x-kubernetes-list-type";
const LIST_KEYS: &str = "x-kubernetes-list-map-keys";
const MAP_TYPE: &str = "x-kubernetes-map-type";
const CEL: &str = "x-kubernetes-validations";

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
/// What gives a value its structure, and so may not appear in an alternative.
const STRUCTURE: [&str; 6] =
    ["type", "description", "title", "default", "nullable", "additionalProperties"];
/// Nor may these.
const EXTENSIONS: [&str; 7] =
    [INT_OR_STRING, PRESERVE, EMBEDDED, LIST_TYPE, LIST_KEYS, MAP_TYPE, CEL];
/// What the schema of `metadata` may not have.
const NOT_IN_METADATA: [&str; 6] =
    ["description", "title", "required", "nullable", "additionalProperties", PRESERVE];

pub fn validate(validator: &mut Validator, version: &Field) {
    let root = version.get("schema.openAPIV3Schema");
    if !root.is_set() {
        let fix =
            format_args!("describe the fields, or give it `type: object` and `{PRESERVE}: true`");
        validator.invalid_schema(&root, "is missing", fix);
        return;
    }
    let type_ = root.get("type");
    if !matches!(type_.text(), "" | "object") {
        validator.invalid_schema(&type_, "is not object at the root", "use object");
    }
    let with_status = ["allOf", "anyOf", "oneOf", "not", "default", "enum"];
    let has_status = version.get("subresources.status").is_set();
    for (name, field) in root.fields().filter(|(_, field)| !field.is_empty()) {
        if matches!(name, "nullable" | "additionalProperties")
            || has_status && with_status.contains(&name)
        {
            validator.invalid_schema(&field, "is not allowed at the root", "remove it");
        }
    }
    resource_fields(validator, &root);
    let metadata = root.get("properties.metadata");
    for (name, field) in metadata.fields().filter(|(_, field)| !field.is_empty()) {
        let is_allowed = match name {
            "properties" => field.entries().all(|(key, _)| matches!(key, "name" | "generateName")),
            _ => !NOT_IN_METADATA.contains(&name),
        };
        if !is_allowed {
            let fix = "keep only `type: object`";
            validator.invalid_schema(&field, "specifies more of metadata than its name", fix);
        }
    }
    node(validator, &root);
}

/// Most nodes have two or three keywords, so it goes by those that are there.
fn node(validator: &mut Validator, schema: &Field) {
    let type_ = schema.get("type");
    match type_.text() {
        "" if schema.get(INT_OR_STRING).is_true() || schema.get(PRESERVE).is_true() => {}
        "" => {
            let fix = format!("give it a type, or `{PRESERVE}: true`");
            validator.invalid_schema(&type_, "is missing", fix);
        }
        "array" if !schema.get("items").is_set() => {
            validator.invalid_schema(&schema.get("items"), "is missing", "give the items a schema");
        }
        known if TYPES.contains(&known) => {}
        _ => {
            let fix = format!("use one of {}", TYPES.join(", "));
            validator.invalid_schema(&type_, "is not a valid type", fix);
        }
    }
    for (keyword, field) in schema.fields().filter(|(_, field)| field.is_set()) {
        if let Some((problem, fix)) = misuse(keyword, &field, schema) {
            validator.invalid_schema(&field, problem, fix);
            continue;
        }
        match keyword {
            "properties" => {
                for (_, property) in field.entries() {
                    node(validator, &property);
                }
            }
            "items" | "additionalProperties" if field.value.kind() == Kind::Map => {
                node(validator, &field);
            }
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(validator, keyword, &field, schema),
            "default" => default_value(validator, &field, schema),
            "pattern" => pattern(validator, &field),
            EMBEDDED if field.is_true() => {
                if !schema.get(PRESERVE).is_true() && schema.get("properties").is_empty() {
                    let fix = format!("add `{PRESERVE}: true`");
                    validator.invalid_schema(&field, "has no properties", fix);
                }
                resource_fields(validator, schema);
            }
            CEL if !field.is_empty() => validator.leave_to_cluster("CEL rules"),
            MAP_TYPE => validator.one_of(&field, &["atomic", "granular"]),
            LIST_TYPE => list_type(validator, &field, schema),
            _ => {}
        }
    }
}

/// The problem and its fix, if `schema` may not have this keyword with this value.
fn misuse(keyword: &str, field: &Field, schema: &Field) -> Option<(&'static str, &'static str)> {
    Some(match keyword {
        "items" if field.value.kind() != Kind::Map => {
            ("is not one schema", "give all items the same schema")
        }
        "additionalProperties" if !field.is_true() && !schema.get("properties").is_empty() => {
            ("is set together with properties", "keep one of the two")
        }
        "uniqueItems" if field.is_true() => ("is true", "use `x-kubernetes-list-type: set`"),
        PRESERVE if !field.is_true() => ("is false", "remove it"),
        PRESERVE | EMBEDDED if field.is_true() && schema.get(INT_OR_STRING).is_true() => {
            ("is set together with x-kubernetes-int-or-string", "remove it")
        }
        EMBEDDED | MAP_TYPE if !field.is_empty() && schema.get("type").text() != "object" => {
            ("needs `type: object`", "remove it, or correct the type")
        }
        LIST_KEYS if !field.is_empty() && schema.get(LIST_TYPE).text() != "map" => {
            ("needs `x-kubernetes-list-type: map`", "add that, or remove it")
        }
        "$ref" | "$schema" | "id" | "definitions" | "dependencies" | "patternProperties"
        | "additionalItems"
            if !field.is_empty() =>
        {
            ("is not supported", "remove it, and write the schema out")
        }
        _ => return None,
    })
}

fn resource_fields(validator: &mut Validator, schema: &Field) {
    let properties = schema.get("properties");
    for (name, expected) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let property = properties.key(name);
        let type_ = property.get("type");
        if !type_.is_empty() && type_.text() != expected {
            let fix = format!("use {expected}");
            validator.invalid_schema(&type_, format!("is not {expected}"), fix);
        }
    }
}

fn list_type(validator: &mut Validator, field: &Field, schema: &Field) {
    validator.one_of(field, &["atomic", "set", "map"]);
    let (items, keys) = (schema.get("items"), schema.get(LIST_KEYS));
    let holds_objects = items.get("type").text() == "object";
    match field.text() {
        _ if schema.get("type").text() != "array" => {
            let fix = "remove it, or correct the type";
            validator.invalid_schema(field, "needs `type: array`", fix);
        }
        "set" if holds_objects && items.get(MAP_TYPE).text() != "atomic" => {
            let fix = format!("give the items `{MAP_TYPE}: atomic`");
            validator.invalid_schema(field, "is a set of objects that are not atomic", fix);
        }
        "map" if keys.is_empty() || !holds_objects => {
            let problem = format!("needs {LIST_KEYS}, and objects as items");
            validator.invalid_schema(field, problem, "add them");
        }
        "map" => {
            let properties = items.get("properties");
            for key in keys.items() {
                let property = properties.key(key.text());
                let is_always_there =
                    property.get("default").is_set() || items.get("required").contains(key.text());
                if !property.is_set() || matches!(property.get("type").text(), "array" | "object") {
                    let fix = "name one that is";
                    validator.invalid_schema(&key, "is not a scalar property of the items", fix);
                } else if !is_always_there {
                    let fix = "require it, or give it a default";
                    validator.invalid_schema(&key, "may be absent from an item", fix);
                }
            }
        }
        _ => {}
    }
}

/// `keyword` is `not`, or one that has a list.
fn alternatives(validator: &mut Validator, keyword: &str, field: &Field, schema: &Field) {
    let types = field.items().map(|item| (item.get("type").text(), item.value.entries().len()));
    if keyword == "anyOf" && types.eq([("integer", 1), ("string", 1)]) {
        return;
    }
    for item in field.items() {
        alternative(validator, &item, schema);
    }
    if keyword == "not" {
        alternative(validator, field, schema);
    }
}

fn alternative(validator: &mut Validator, alternative: &Field, schema: &Field) {
    for (keyword, field) in alternative.fields().filter(|(_, field)| !field.is_empty()) {
        match keyword {
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(validator, keyword, &field, schema),
            "items" => self::alternative(validator, &field, &schema.get("items")),
            "properties" => {
                let declared = schema.get("properties");
                for (key, property) in field.entries() {
                    self::alternative(validator, &property, &declared.key(key));
                }
            }
            "pattern" => pattern(validator, &field),
            _ if STRUCTURE.contains(&keyword) || EXTENSIONS.contains(&keyword) => {
                let fix = "move it out of allOf, anyOf, oneOf or not";
                validator.invalid_schema(&field, "is not allowed in an alternative", fix);
            }
            _ => {}
        }
    }
}

/// A default has to be valid by its own schema. This checks its types, fields and enums.
fn default_value(validator: &mut Validator, value: &Field, schema: &Field) {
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
        let fix = "correct the default; quotes make a value a string";
        validator.invalid_schema(value, problem, fix);
    } else if type_ == "string" && !choices.is_empty() && !choices.contains(value.text()) {
        let fix = "use one of the listed values";
        validator.invalid_schema(value, "is not in its schema's enum", fix);
    }
    for item in value.items() {
        default_value(validator, &item, &schema.get("items"));
    }
    if type_ != "object" || schema.get(EMBEDDED).is_true() {
        return;
    }
    let (properties, others) = (schema.get("properties"), schema.get("additionalProperties"));
    for (key, entry) in value.entries() {
        let property = properties.key(key);
        if property.is_set() || others.is_set() {
            default_value(validator, &entry, if property.is_set() { &property } else { &others });
        } else if !schema.get(PRESERVE).is_true() {
            let fix = "remove it, or declare it";
            validator.invalid_schema(&entry, "is not a field of its schema", fix);
        }
    }
}

/// Go's regular expressions lack what needs backtracking.
fn pattern(validator: &mut Validator, field: &Field) {
    let mut rest = field.text().as_bytes();
    let mut is_in_class = false;
    let unsupported = loop {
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
    let fix = "write it in RE2's syntax";
    validator.invalid_schema(field, format!("has {unsupported}, which Go does not support"), fix);
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, assert_object};

    const PROPERTY: &str = "spec/versions/0/schema/openAPIV3Schema/properties/a";

    #[test]
    fn a_schema_must_be_structural() {
        for (property, field) in [
            ("{}", "type"),
            ("{type: array}", "items"),
            ("{type: string, $ref: a}", "$ref"),
            ("{type: string, default: 1}", "default"),
            ("{type: string, enum: [a], default: b}", "default"),
            ("{type: string, pattern: '(?=a)'}", "pattern"),
            ("{type: string, oneOf: [{type: string}]}", "oneOf[0].type"),
            ("{type: string, x-kubernetes-map-type: atomic}", "x-kubernetes-map-type"),
            ("{type: object, default: {b: 1}}", "default[b]"),
            ("{type: array, items: {type: string}, uniqueItems: true}", "uniqueItems"),
        ] {
            let finding = format!("invalid-schema $.properties[a].{field}");
            assert_object(CRD, &[(&format!("{PROPERTY} = {property}"), &[&finding])]);
        }
    }

    #[test]
    fn what_only_looks_wrong_passes() {
        for property in [
            "{x-kubernetes-preserve-unknown-fields: true}",
            "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}",
            "{type: string, pattern: '[(?=]'}",
            "{type: number, default: 1}",
        ] {
            assert_object(CRD, &[(&format!("{PROPERTY} = {property}"), &[])]);
        }
    }
}
