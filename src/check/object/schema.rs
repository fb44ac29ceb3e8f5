//! Whether the schema of a CRD's version is structural. Its CEL rules are left to a cluster.

use super::Judge;
use super::schema_terms::{
    CEL, EMBEDDED, INT_OR_STRING, LIST_KEYS, LIST_TYPE, MAP_TYPE, PRESERVE, flaw,
};
use super::schema_values::{default_value, pattern};
use crate::base::yaml::Kind;
use crate::olm::field::Field;
use crate::report::codes::check as codes;

const TYPES: [&str; 6] = ["object", "array", "string", "integer", "number", "boolean"];
/// What gives a value its structure, and so may not stand in an alternative.
const STRUCTURE: [&str; 13] = [
    "type",
    "description",
    "title",
    "default",
    "nullable",
    "additionalProperties",
    INT_OR_STRING,
    PRESERVE,
    EMBEDDED,
    LIST_TYPE,
    LIST_KEYS,
    MAP_TYPE,
    CEL,
];

pub fn judge(judge: &mut Judge, version: &Field) {
    let root = version.get("schema.openAPIV3Schema");
    if !root.is_set() {
        let fix =
            format_args!("describe the fields, or give it `type: object` and `{PRESERVE}: true`");
        return judge.refuse(codes::INVALID_SCHEMA, &root, "is missing", fix);
    }
    let type_ = root.get("type");
    if !matches!(type_.text(), "" | "object") {
        flaw(judge, &type_, "is not object at the root", "use object");
    }
    let with_status = ["allOf", "anyOf", "oneOf", "not", "default", "enum"];
    let has_status = version.get("subresources.status").is_set();
    for (name, field) in root.fields().filter(|(_, field)| !field.is_empty()) {
        if matches!(name, "nullable" | "additionalProperties")
            || has_status && with_status.contains(&name)
        {
            flaw(judge, &field, "is not allowed at the root", "remove it");
        }
    }
    resource_fields(judge, &root);
    let metadata = root.get("properties.metadata");
    for (name, field) in metadata.fields().filter(|(_, field)| !field.is_empty()) {
        let is_allowed = match name {
            "properties" => field.entries().all(|(key, _)| matches!(key, "name" | "generateName")),
            _ => !matches!(
                name,
                "description"
                    | "title"
                    | "required"
                    | "nullable"
                    | "additionalProperties"
                    | PRESERVE
            ),
        };
        if !is_allowed {
            flaw(judge, &field, "says more of metadata than its name", "keep only `type: object`");
        }
    }
    node(judge, &root);
}

/// Most nodes have two or three keywords, so it goes by those that are there.
fn node(judge: &mut Judge, schema: &Field) {
    let type_ = schema.get("type");
    let is_on = |keyword| schema.get(keyword).is_true();
    match type_.text() {
        "" if is_on(INT_OR_STRING) || is_on(PRESERVE) => {}
        "" => flaw(judge, &type_, "is missing", &format!("give it a type, or `{PRESERVE}: true`")),
        "array" if !schema.get("items").is_set() => {
            flaw(judge, &schema.get("items"), "is missing", "give the items a schema");
        }
        known if TYPES.contains(&known) => {}
        _ => flaw(judge, &type_, "is no type", &format!("use one of {}", TYPES.join(", "))),
    }
    for (keyword, field) in schema.fields().filter(|(_, field)| field.is_set()) {
        let is_map = field.value.kind() == Kind::Map;
        match keyword {
            "type" | "description" => {}
            "properties" => field.entries().for_each(|(_, property)| node(judge, &property)),
            "items" if is_map => node(judge, &field),
            "items" => flaw(judge, &field, "is not one schema", "give all items the same schema"),
            "additionalProperties" => {
                if !field.is_true() && !schema.get("properties").is_empty() {
                    flaw(judge, &field, "stands beside properties", "keep one of the two");
                } else if is_map {
                    node(judge, &field);
                }
            }
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(judge, keyword, &field, schema),
            "default" => default_value(judge, &field, schema),
            "pattern" => pattern(judge, &field),
            "uniqueItems" if field.is_true() => {
                flaw(judge, &field, "is true", &format!("use `{LIST_TYPE}: set`"));
            }
            "$ref" | "$schema" | "id" | "definitions" | "dependencies" | "patternProperties"
            | "additionalItems"
                if !field.is_empty() =>
            {
                flaw(judge, &field, "is not supported", "remove it, and write the schema out");
            }
            PRESERVE if !field.is_true() => flaw(judge, &field, "is false", "remove it"),
            PRESERVE | EMBEDDED if field.is_true() && is_on(INT_OR_STRING) => {
                flaw(judge, &field, &format!("stands beside {INT_OR_STRING}"), "remove it");
            }
            EMBEDDED | MAP_TYPE if !field.is_empty() && type_.text() != "object" => {
                flaw(judge, &field, "needs `type: object`", "remove it, or correct the type");
            }
            EMBEDDED if field.is_true() => {
                if !is_on(PRESERVE) && schema.get("properties").is_empty() {
                    flaw(judge, &field, "has no properties", &format!("add `{PRESERVE}: true`"));
                }
                resource_fields(judge, schema);
            }
            MAP_TYPE => judge.one_of(&field, &["atomic", "granular"]),
            LIST_TYPE => list_type(judge, &field, schema),
            LIST_KEYS if !field.is_empty() && schema.get(LIST_TYPE).text() != "map" => {
                flaw(judge, &field, &format!("needs `{LIST_TYPE}: map`"), "add that, or remove it");
            }
            _ => {}
        }
    }
}

fn resource_fields(judge: &mut Judge, schema: &Field) {
    let properties = schema.get("properties");
    for (name, expected) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let property = properties.key(name);
        let type_ = property.get("type");
        if !type_.is_empty() && type_.text() != expected {
            flaw(judge, &type_, &format!("is not {expected}"), &format!("use {expected}"));
        }
    }
}

fn list_type(judge: &mut Judge, field: &Field, schema: &Field) {
    judge.one_of(field, &["atomic", "set", "map"]);
    let (items, keys) = (schema.get("items"), schema.get(LIST_KEYS));
    let holds_objects = items.get("type").text() == "object";
    match field.text() {
        _ if schema.get("type").text() != "array" => {
            flaw(judge, field, "needs `type: array`", "remove it, or correct the type");
        }
        "set" if holds_objects && items.get(MAP_TYPE).text() != "atomic" => {
            let fix = format!("give the items `{MAP_TYPE}: atomic`");
            flaw(judge, field, "is a set of objects that are not atomic", &fix);
        }
        "map" if keys.is_empty() || !holds_objects => {
            flaw(judge, field, &format!("needs {LIST_KEYS}, and objects as items"), "add them");
        }
        "map" => {
            let properties = items.get("properties");
            for key in keys.items() {
                let property = properties.key(key.text());
                let is_always_there = property.get("default").is_set()
                    || items.get("required").texts().any(|name| name == key.text());
                if !property.is_set() || matches!(property.get("type").text(), "array" | "object") {
                    flaw(judge, &key, "is no scalar property of the items", "name one that is");
                } else if !is_always_there {
                    flaw(
                        judge,
                        &key,
                        "may be absent from an item",
                        "require it, or give it a default",
                    );
                }
            }
        }
        _ => {}
    }
}

/// `keyword` is `not`, or one that has a list.
fn alternatives(judge: &mut Judge, keyword: &str, field: &Field, schema: &Field) {
    let types = field.items().map(|it| (it.get("type").text(), it.value.entries().len()));
    if keyword == "anyOf" && types.eq([("integer", 1), ("string", 1)]) {
        return;
    }
    let only = (keyword == "not").then_some(*field);
    field.items().chain(only).for_each(|it| alternative(judge, &it, schema));
}

fn alternative(judge: &mut Judge, alternative: &Field, schema: &Field) {
    for (keyword, field) in alternative.fields().filter(|(_, field)| !field.is_empty()) {
        match keyword {
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(judge, keyword, &field, schema),
            "items" => self::alternative(judge, &field, &schema.get("items")),
            "properties" => {
                let declared = schema.get("properties");
                field
                    .entries()
                    .for_each(|(key, it)| self::alternative(judge, &it, &declared.key(key)));
            }
            "pattern" => pattern(judge, &field),
            _ if STRUCTURE.contains(&keyword) => {
                flaw(
                    judge,
                    &field,
                    "stands in an alternative",
                    "move it out of allOf, anyOf, oneOf or not",
                );
            }
            _ => {}
        }
    }
}
