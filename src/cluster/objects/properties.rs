//! What the resolver knows of a bundle. OLM copies it to the CSV, and to the plan that installs it.

use serde_json::Value as Json;

use super::Fields;

pub const PROPERTIES_ANNOTATION: &str = "operatorframework.io/properties";

#[derive(Clone, Default)]
pub struct Properties {
    /// All of them. Empty where there is no annotation.
    pub json: String,
    pub package: Option<String>,
    pub max_openshift_version: Option<String>,
    /// Packages by name, and APIs as `KIND.GROUP`.
    provided: Vec<String>,
    required: Vec<String>,
}

impl Properties {
    pub fn parse(text: &str) -> Self {
        let mut properties = Self { json: text.to_owned(), ..Self::default() };
        let parsed: Json = serde_json::from_str(text).unwrap_or_default();
        for property in parsed.list("/properties") {
            let value = &property["value"];
            let api = || format!("{}.{}", value.text("/kind"), value.text("/group"));
            match property.str("/type") {
                "olm.package" => properties.package = value.optional("/packageName"),
                "olm.gvk" => properties.provided.push(api()),
                "olm.package.required" => properties.required.push(value.text("/packageName")),
                "olm.gvk.required" => properties.required.push(api()),
                // It is often written without quotes, as a number.
                "olm.maxOpenShiftVersion" => {
                    let number = || value.as_number().map(ToString::to_string);
                    properties.max_openshift_version = value.optional("").or_else(number);
                }
                _ => {}
            }
        }
        properties
    }

    pub fn requires(&self, other: &Self) -> bool {
        other.package.iter().chain(&other.provided).any(|offer| self.required.contains(offer))
    }
}
