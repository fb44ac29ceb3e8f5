//! What `x-kubernetes-list-type` asks of a list's schema.

use std::collections::BTreeSet;

use super::{LIST_KEYS, LIST_TYPE, MAP_TYPE};
use crate::check::rules::object::Validator;
use crate::check::rules::object::core::distinct_texts;
use crate::olm::field::Field;

pub fn validate(validator: &mut Validator, list_type: &Field, schema: &Field) {
    validator.one_of(list_type, &["atomic", "set", "map"]);
    if schema.get("type").text() != "array" {
        let fix = "remove it, or correct the type";
        validator.invalid_schema(list_type, "needs `type: array`", fix);
        return;
    }
    let items = schema.get("items");
    match list_type.text() {
        "set" => set(validator, list_type, &items),
        "map" => map(validator, list_type, &schema.get(LIST_KEYS), &items),
        _ => return,
    }
    not_nullable(validator, &items);
}

fn set(validator: &mut Validator, list_type: &Field, items: &Field) {
    let marker = match items.get("type").text() {
        "object" if items.get(MAP_TYPE).text() != "atomic" => MAP_TYPE,
        "array" if !matches!(items.get(LIST_TYPE).text(), "" | "atomic") => LIST_TYPE,
        _ => return,
    };
    let fix = format_args!("give the items `{marker}: atomic`");
    validator.invalid_schema(list_type, "is a set of items that are not atomic", fix);
}

fn map(validator: &mut Validator, list_type: &Field, keys: &Field, items: &Field) {
    if keys.is_empty() || items.get("type").text() != "object" {
        let problem = format_args!("needs {LIST_KEYS}, and objects as items");
        validator.invalid_schema(list_type, problem, "add them");
        return;
    }
    let properties = items.get("properties");
    let required: BTreeSet<_> = items.get("required").texts().collect();
    for key in keys.items() {
        let property = properties.key(key.text());
        if !property.is_set() || matches!(property.get("type").text(), "array" | "object") {
            let fix = "name one that is";
            validator.invalid_schema(&key, "is not a scalar property of the items", fix);
        } else if !required.contains(key.text()) && !property.get("default").is_set() {
            let fix = "require it, or give it a default";
            validator.invalid_schema(&key, "may be absent from an item", fix);
        }
        not_nullable(validator, &property);
    }
    distinct_texts(validator, keys);
}

fn not_nullable(validator: &mut Validator, schema: &Field) {
    let nullable = schema.get("nullable");
    if nullable.is_true() {
        let problem = "is true for what identifies the items of a list";
        validator.invalid_schema(&nullable, problem, "remove it");
    }
}
