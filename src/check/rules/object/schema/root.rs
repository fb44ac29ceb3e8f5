//! What only the root of a schema, or an embedded resource, has to keep to.

use super::{ALTERNATIVES, EMBEDDED, EXTENSIONS, INT_OR_STRING, MAP_TYPE, PRESERVE};
use crate::check::rules::object::Validator;
use crate::olm::field::Field;

/// What would tie `status` to the rest, as the alternatives do, when it is updated apart.
const NOT_WITH_STATUS: [&str; 6] =
    ["default", "enum", "minProperties", "maxProperties", MAP_TYPE, EMBEDDED];
/// What the schema of `metadata` may not have, beside alternatives and extensions.
const NOT_IN_METADATA: [&str; 10] = [
    "description",
    "title",
    "required",
    "nullable",
    "additionalProperties",
    "format",
    "pattern",
    "enum",
    "minProperties",
    "maxProperties",
];

pub fn validate(validator: &mut Validator, root: &Field, has_status: bool) {
    let type_ = root.get("type");
    if !matches!(type_.text(), "" | "object") {
        validator.invalid_schema(&type_, "is not object at the root", "use object");
    }
    for (keyword, field) in root.fields().filter(|(_, field)| field.is_set()) {
        let is_tied = ALTERNATIVES.contains(&keyword) || NOT_WITH_STATUS.contains(&keyword);
        let is_refused = match keyword {
            "additionalProperties" => true,
            "default" => has_status,
            _ => !field.is_empty() && (keyword == "nullable" || has_status && is_tied),
        };
        if is_refused {
            validator.invalid_schema(&field, "is not allowed at the root", "remove it");
        }
    }
    resource_fields(validator, root);
    metadata(validator, &root.get("properties.metadata"));
    declared(validator, root, root);
}

pub fn embedded_resource(validator: &mut Validator, marker: &Field, schema: &Field) {
    if schema.get("additionalProperties").is_set() {
        let fix = format_args!("use `{PRESERVE}: true` in place of that");
        validator.invalid_schema(marker, "is set together with additionalProperties", fix);
    } else if !schema.get(PRESERVE).is_true() && schema.get("properties").is_empty() {
        let fix = format_args!("add `{PRESERVE}: true`");
        validator.invalid_schema(marker, "has no properties", fix);
    }
    resource_fields(validator, schema);
}

fn resource_fields(validator: &mut Validator, schema: &Field) {
    let properties = schema.get("properties");
    for (name, expected) in [("apiVersion", "string"), ("kind", "string"), ("metadata", "object")] {
        let property = properties.key(name);
        let type_ = property.get("type");
        // Any other lack of a type is another rule's error.
        let is_untyped = property.get(PRESERVE).is_true() || property.get(INT_OR_STRING).is_true();
        if type_.text() != expected && (is_untyped || !type_.is_empty()) {
            let fix = format_args!("use {expected}");
            validator.invalid_schema(&type_, format_args!("is not {expected}"), fix);
        }
    }
}

fn metadata(validator: &mut Validator, schema: &Field) {
    for (keyword, field) in schema.fields().filter(|(_, field)| !field.is_empty()) {
        let is_refused = match keyword {
            "properties" => field.entries().any(|(key, _)| !matches!(key, "name" | "generateName")),
            _ => [&NOT_IN_METADATA[..], &ALTERNATIVES, &EXTENSIONS]
                .iter()
                .any(|keywords| keywords.contains(&keyword)),
        };
        if is_refused {
            let fix = "keep only `type: object`";
            validator.invalid_schema(&field, "specifies more of metadata than its name", fix);
        }
    }
}

/// What the alternatives of `constraints` mention must be in `schema`. Below the root, the API
/// server does not ask that.
fn declared(validator: &mut Validator, constraints: &Field, schema: &Field) {
    for keyword in ALTERNATIVES {
        let field = constraints.get(keyword);
        for alternative in field.items().chain((keyword == "not").then_some(field)) {
            mentioned(validator, &alternative, schema);
        }
    }
}

fn mentioned(validator: &mut Validator, alternative: &Field, schema: &Field) {
    if !alternative.is_set() {
        return;
    }
    if !schema.is_set() {
        let fix = "declare it outside allOf, anyOf, oneOf and not, too";
        validator.invalid_schema(alternative, "is not declared in the schema", fix);
        return;
    }
    declared(validator, alternative, schema);
    mentioned(validator, &alternative.get("items"), &schema.get("items"));
    let properties = schema.get("properties");
    for (key, property) in alternative.get("properties").entries() {
        mentioned(validator, &property, &properties.key(key));
    }
}
