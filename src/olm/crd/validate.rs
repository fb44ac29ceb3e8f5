//! Validates a custom resource as classic OLM does before it updates a CRD: by the OpenAPI schema
//! alone, with no default, no CEL rule and no list type.

use regex_lite::Regex;
use serde_json::Value as Json;

use super::{FieldPath, Role, Schema};
use crate::olm::shown::brief;

/// The keywords that bound a size or a number.
const BOUNDS: [&str; 9] = [
    "minimum",
    "maximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];
const MAX_KEPT_PATTERNS: usize = 200;

#[derive(Default)]
pub struct Validator {
    /// By their JSON. `None` for one that only Go can run.
    patterns: Vec<(String, Option<Regex>)>,
    /// Whether a value has met a new format or pattern that only OLM can evaluate.
    pub has_guessed: bool,
}

/// It names a field and its rule, and never a value, which may be secret.
type Refusal = String;

impl Validator {
    /// `old` is the schema by which the resource was admitted, if that is known.
    pub fn validate(
        &mut self,
        resource: &Json,
        schema: &Schema,
        old: Option<&Schema>,
    ) -> Result<(), Refusal> {
        self.value(&FieldPath::ROOT, resource, schema, old)
    }

    fn value(
        &mut self,
        path: &FieldPath,
        value: &Json,
        schema: &Schema,
        old: Option<&Schema>,
    ) -> Result<(), Refusal> {
        if let Some(rule) = self.broken_rule(value, schema, old) {
            return Err(format!("{path} {rule}"));
        }
        if value.is_null() {
            return Ok(());
        }
        self.alternatives(path, value, schema, old)?;
        let mut descend = |path: &FieldPath, value, field: &Schema| {
            self.value(path, value, field, old.and_then(|old| old.counterpart(field)))
        };
        if let Some(items) = schema.field(Role::Items, "") {
            for item in value.as_array().into_iter().flatten() {
                descend(&path.to(items), item, items)?;
            }
        }
        for (key, entry) in value.as_object().into_iter().flatten() {
            match schema.field(Role::Property, key).or(schema.field(Role::MapValues, "")) {
                Some(field) => descend(&path.to(field), entry, field)?,
                None if schema.get("additionalProperties") == Some("false") => {
                    return Err(format!("{} is not allowed", path.to_property(key)));
                }
                None => {}
            }
        }
        Ok(())
    }

    fn broken_rule(
        &mut self,
        value: &Json,
        schema: &Schema,
        old: Option<&Schema>,
    ) -> Option<String> {
        let is_new = |keyword| old.is_none_or(|old| old.get(keyword) != schema.get(keyword));
        if !has_type(value, schema) {
            return Some(format!("is not of the type {}", type_of(schema)));
        }
        if schema.get("enum").is_some() && !schema.list("enum").iter().any(|own| is(value, own)) {
            return Some(format!("is none of {}", brief(&schema.list("enum").join(", "))));
        }
        for name in schema.list("required") {
            let name: String = serde_json::from_str(name).unwrap_or_default();
            if value.as_object().is_some_and(|fields| !fields.contains_key(&name)) {
                return Some(format!("lacks the required field {}", brief(&name)));
            }
        }
        for keyword in BOUNDS {
            if let Some(bound) = schema.number(keyword)
                && exceeds(value, keyword, bound, schema)
            {
                return Some(format!("breaks `{keyword}: {bound}`"));
            }
        }
        if let Some((pattern, text)) = schema.get("pattern").zip(value.as_str()) {
            match self.matches(pattern, text) {
                Some(false) => return Some(format!("does not match {}", brief(pattern))),
                answer => self.has_guessed |= answer.is_none() && is_new("pattern"),
            }
        }
        let is_int32 = schema.word("type") == "integer" && schema.word("format") == "int32";
        if is_int32 && value.as_i64().is_some_and(|number| i32::try_from(number).is_err()) {
            return Some("is too large for an int32".to_owned());
        }
        let fits_any_format = value.as_f64().map_or(!value.is_string(), |own| own.abs() < 2e9);
        self.has_guessed |= schema.get("format").is_some() && !fits_any_format && is_new("format");
        None
    }

    fn alternatives(
        &mut self,
        path: &FieldPath,
        value: &Json,
        schema: &Schema,
        old: Option<&Schema>,
    ) -> Result<(), Refusal> {
        for role in Role::ALTERNATIVES {
            let (alternatives, mut fitting) = (schema.children_in(role), 0);
            for (index, alternative) in alternatives.iter().enumerate() {
                let before = old.and_then(|old| old.children_in(role).get(index)).map(|own| &**own);
                fitting += usize::from(self.value(path, value, alternative, before).is_ok());
            }
            let holds = match role {
                Role::AllOf => fitting == alternatives.len(),
                Role::AnyOf => fitting > 0,
                Role::OneOf => fitting == 1,
                _ => fitting == 0,
            };
            if !holds && !alternatives.is_empty() {
                return Err(format!("{path} breaks its `{}`", role.keyword()));
            }
        }
        Ok(())
    }

    fn matches(&mut self, pattern: &str, text: &str) -> Option<bool> {
        if !self.patterns.iter().any(|(known, _)| known == pattern) {
            let source: String = serde_json::from_str(pattern).ok()?;
            // These are plain characters to Go, and only Go knows the cases of other letters.
            let differs =
                source.contains(r"\<") || source.contains(r"\>") || source.contains("(?i");
            self.patterns.truncate(MAX_KEPT_PATTERNS);
            self.patterns.push((pattern.to_owned(), Regex::new(&source).ok().filter(|_| !differs)));
        }
        let (_, regex) = self.patterns.iter().find(|(known, _)| known == pattern)?;
        Some(regex.as_ref()?.is_match(text))
    }
}

fn type_of(schema: &Schema) -> &str {
    if schema.is("x-kubernetes-int-or-string") { "integer or string" } else { schema.word("type") }
}

fn has_type(value: &Json, schema: &Schema) -> bool {
    let is_integer = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    match type_of(schema) {
        "" => true,
        _ if value.is_null() => schema.is("nullable"),
        "integer or string" => is_integer || value.is_string(),
        "integer" => is_integer,
        "number" => value.is_number(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "array" => value.is_array(),
        _ => value.is_object(),
    }
}

/// To JSON, 1 and 1.0 are the same.
fn is(value: &Json, json: &str) -> bool {
    let listed: Json = serde_json::from_str(json).unwrap_or_default();
    *value == listed || value.as_f64().is_some_and(|number| listed.as_f64() == Some(number))
}

fn exceeds(value: &Json, keyword: &str, bound: f64, schema: &Schema) -> bool {
    let size = match (keyword, value) {
        ("minimum" | "maximum" | "multipleOf", Json::Number(own)) => own.as_f64().unwrap_or(bound),
        ("minLength" | "maxLength", Json::String(text)) => text.chars().count() as f64,
        ("minItems" | "maxItems", Json::Array(items)) => items.len() as f64,
        ("minProperties" | "maxProperties", Json::Object(fields)) => fields.len() as f64,
        _ => return false,
    };
    let exclusive = if keyword == "minimum" { "exclusiveMinimum" } else { "exclusiveMaximum" };
    super::breaks_bound(size, keyword, bound, schema.is(exclusive))
}
