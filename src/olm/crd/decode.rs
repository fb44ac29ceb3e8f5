//! Reads a schema as Go does, which drops unknown keywords and most that are empty.

use std::rc::Rc;

use super::schema::{self, Role, Schema};
use crate::base::yaml::{Kind, Value};
use crate::olm::field::Field;

const CEL_RULE: &[&str] =
    &["fieldPath", "message", "messageExpression", "optionalOldSelf", "reason", "rule"];

/// `None` if there is no room to keep it.
pub fn schema(root: Value) -> Option<Rc<Schema>> {
    let mut decoder = Decoder::default();
    decoder.schema(Role::Property, "", root, false)?;
    decoder.schemas.pop()
}

/// Two stacks, which hold the parts of each schema from the root down to the one being read.
/// Most schemas are known already, and so are never allocated.
#[derive(Default)]
struct Decoder {
    settings: Vec<u8>,
    schemas: Vec<Rc<Schema>>,
}

impl Decoder {
    /// Leaves it on top of the stack.
    fn schema(&mut self, role: Role, name: &str, node: Value, is_in_map: bool) -> Option<()> {
        let (first_setting, first_child) = (self.settings.len(), self.schemas.len());
        let is_in_map = is_in_map || role == Role::MapValues;
        for (keyword, value) in node.entries().filter(|(_, value)| !value.is_null()) {
            match keyword {
                "properties" => {
                    for (name, property) in value.entries() {
                        self.schema(Role::Property, name, property, is_in_map)?;
                    }
                }
                "additionalProperties" if value.kind() == Kind::Map => {
                    self.schema(Role::MapValues, "", value, is_in_map)?;
                }
                "items" => self.schema(Role::Items, "", value, is_in_map)?,
                "not" => self.schema(Role::Not, "", value, is_in_map)?,
                "allOf" => self.alternatives(Role::AllOf, value, is_in_map)?,
                "anyOf" => self.alternatives(Role::AnyOf, value, is_in_map)?,
                "oneOf" => self.alternatives(Role::OneOf, value, is_in_map)?,
                // Only there can a description decide whether OLM v1 takes an upgrade.
                "description" if is_in_map || !node.get("oneOf").is_null() => {
                    self.description(value.as_str().unwrap_or_default());
                }
                _ => self.setting(keyword, value),
            }
        }
        let (settings, children) = (&self.settings[first_setting..], &self.schemas[first_child..]);
        let schema = Schema::shared(role, name, settings, children)?;
        self.settings.truncate(first_setting);
        self.schemas.truncate(first_child);
        self.schemas.push(schema);
        Some(())
    }

    fn alternatives(&mut self, role: Role, list: Value, is_in_map: bool) -> Option<()> {
        for alternative in list.items() {
            self.schema(role, "", alternative, is_in_map)?;
        }
        Some(())
    }

    fn description(&mut self, text: &str) {
        if !text.is_empty() {
            self.write(&format!("description\t{}\n", schema::digest(text)));
        }
    }

    fn setting(&mut self, keyword: &str, value: Value) {
        if !is_kept(keyword, value) {
            return;
        }
        self.write(keyword);
        match keyword {
            "enum" | "required" if value.kind() == Kind::List => {
                for item in value.items() {
                    self.json(item);
                }
            }
            "x-kubernetes-validations" => {
                for rule in value.items() {
                    self.structure(rule, CEL_RULE);
                }
            }
            "externalDocs" => self.structure(value, &["description", "url"]),
            _ => self.json(value),
        }
        self.write("\n");
    }

    /// Each of these fields in turn, with nothing for one that is empty.
    fn structure(&mut self, structure: Value, names: &[&str]) {
        for name in names {
            let value = structure.get(name);
            if value.is_null() || value.as_str() == Some("") {
                self.write("\t");
            } else {
                self.json(value);
            }
        }
    }

    fn json(&mut self, value: Value) {
        self.write("\t");
        // A vector takes all that is written, and every key is a string.
        let _ = serde_json::to_writer(&mut self.settings, &value);
    }

    fn write(&mut self, text: &str) {
        self.settings.extend_from_slice(text.as_bytes());
    }
}

/// The keywords that the API server never accepts, such as `$ref`, count as unknown.
#[rustfmt::skip]
fn is_kept(keyword: &str, value: Value) -> bool {
    match keyword {
        "type" | "format" | "title" | "pattern" | "enum" | "required" | "nullable"
        | "exclusiveMinimum" | "exclusiveMaximum" | "x-kubernetes-validations"
        | "x-kubernetes-int-or-string" | "x-kubernetes-embedded-resource"
        | "x-kubernetes-list-map-keys" => !Field::root(value).is_empty(),
        // Go holds these by pointer, so that a zero is a value.
        "default" | "example" | "externalDocs" | "additionalProperties" | "multipleOf"
        | "minimum" | "maximum" | "minLength" | "maxLength" | "minItems" | "maxItems"
        | "minProperties" | "maxProperties" | "x-kubernetes-preserve-unknown-fields"
        | "x-kubernetes-list-type" | "x-kubernetes-map-type" => true,
        _ => false,
    }
}
