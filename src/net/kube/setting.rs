//! One value of a kubeconfig.

use serde_json::Value as Json;

/// `None` for what is unset or empty. YAML makes a number or a boolean of unquoted text.
pub fn as_text(value: &Json) -> Option<String> {
    match value {
        Json::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
        Json::Number(_) | Json::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
