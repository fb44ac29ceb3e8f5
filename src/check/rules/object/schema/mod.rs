//! Whether the schema of a CRD's version is structural. Its CEL rules are left to a cluster.

mod defaults;
mod lists;
mod pattern;
mod root;

use super::Validator;
use crate::base::yaml::Kind;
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
const ALTERNATIVES: [&str; 4] = ["allOf", "anyOf", "oneOf", "not"];

/// Where a node is, which decides what the API server does with its default.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Root,
    /// Within the root's `apiVersion`, `kind` or `metadata`, which may have no default.
    Identity,
    /// Within `additionalProperties`, where no default is validated.
    MapValue,
    Other,
}

pub fn validate(validator: &mut Validator, version: &Field) {
    let root = version.get("schema.openAPIV3Schema");
    if !root.is_set() {
        let fix =
            format_args!("describe the fields, or give it `type: object` and `{PRESERVE}: true`");
        validator.invalid_schema(&root, "is missing", fix);
        return;
    }
    root::validate(validator, &root, version.get("subresources.status").is_set());
    node(validator, &root, Position::Root);
}

/// Most nodes have two or three keywords, so it goes by those that are there.
fn node(validator: &mut Validator, schema: &Field, position: Position) {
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
                for (key, property) in field.entries() {
                    let position = match (position, key) {
                        (Position::Root, "apiVersion" | "kind" | "metadata") => Position::Identity,
                        (Position::Root, _) => Position::Other,
                        _ => position,
                    };
                    node(validator, &property, position);
                }
            }
            "items" => node(validator, &field, position),
            "additionalProperties" if field.value.kind() == Kind::Map => {
                node(validator, &field, Position::MapValue);
            }
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(validator, keyword, &field),
            "default" if position == Position::Identity => {
                let problem = "is not allowed in apiVersion, kind or metadata";
                validator.invalid_schema(&field, problem, "remove it");
            }
            "default" if position != Position::MapValue => {
                defaults::validate(validator, &field, schema);
            }
            "pattern" => pattern::validate(validator, &field),
            EMBEDDED if field.is_true() => root::embedded_resource(validator, &field, schema),
            CEL if !field.is_empty() => validator.leave_to_cluster("CEL rules"),
            MAP_TYPE => validator.one_of(&field, &["atomic", "granular"]),
            LIST_TYPE => lists::validate(validator, &field, schema),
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

/// `keyword` is `not`, or one that has a list.
fn alternatives(validator: &mut Validator, keyword: &str, field: &Field) {
    let types = field.items().map(|item| (item.get("type").text(), item.value.entries().len()));
    if keyword == "anyOf" && types.eq([("integer", 1), ("string", 1)]) {
        return;
    }
    for item in field.items() {
        alternative(validator, &item);
    }
    if keyword == "not" {
        alternative(validator, field);
    }
}

fn alternative(validator: &mut Validator, schema: &Field) {
    const FIX: &str = "move it out of allOf, anyOf, oneOf or not";
    const PROBLEM: &str = "is not allowed in an alternative";
    for (keyword, field) in schema.fields().filter(|(_, field)| !field.is_empty()) {
        if STRUCTURE.contains(&keyword) || EXTENSIONS.contains(&keyword) {
            validator.invalid_schema(&field, PROBLEM, FIX);
            continue;
        }
        if let Some((problem, fix)) = misuse(keyword, &field, schema) {
            validator.invalid_schema(&field, problem, fix);
            continue;
        }
        match keyword {
            "allOf" | "anyOf" | "oneOf" | "not" => alternatives(validator, keyword, &field),
            "items" => alternative(validator, &field),
            "properties" => {
                for (key, property) in field.entries() {
                    if key == "metadata" {
                        validator.invalid_schema(&property, PROBLEM, FIX);
                    }
                    alternative(validator, &property);
                }
            }
            "pattern" => pattern::validate(validator, &field),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::{CRD, assert_object};

    const ROOT: &str = "spec/versions/0/schema/openAPIV3Schema";

    /// `field` is the one of the property's schema that is refused, or empty.
    #[track_caller]
    pub fn assert_property(keywords: &str, field: &str) {
        let finding = format!("invalid-schema $.properties[a].{field}");
        let expected = if field.is_empty() { &[][..] } else { &[&*finding] };
        assert_object(CRD, &[(&format!("{ROOT}/properties/a = {{{keywords}}}"), expected)]);
    }

    #[test]
    fn a_schema_must_be_structural() {
        for (keywords, field) in [
            ("", "type"),
            ("type: array", "items"),
            ("type: string, $ref: a", "$ref"),
            ("type: string, pattern: '(?=a)'", "pattern"),
            ("type: string, oneOf: [{type: string}]", "oneOf[0].type"),
            ("type: string, x-kubernetes-map-type: atomic", "x-kubernetes-map-type"),
            ("type: array, items: {type: string}, uniqueItems: true", "uniqueItems"),
            ("x-kubernetes-preserve-unknown-fields: true", ""),
            ("x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]", ""),
            ("type: string, pattern: '[(?=]'", ""),
        ] {
            assert_property(keywords, field);
        }
    }

    #[test]
    fn the_root_has_rules_of_its_own() {
        for (edit, field) in [
            ("properties/kind = {type: string, default: Cat}", "properties[kind].default"),
            ("oneOf = [{properties: {a: {minimum: 1}}}]", "oneOf[0].properties[a]"),
            ("additionalProperties = false", "additionalProperties"),
        ] {
            let finding = format!("invalid-schema $.{field}");
            assert_object(CRD, &[(&format!("{ROOT}/{edit}"), &[&finding])]);
        }
    }
}
