//! Reads the fields of a JSON object by their pointers.

use std::fmt;
use std::time::SystemTime;

use serde_json::Value as Json;

use crate::base::credentials::masked;
use crate::base::{clock, text};

/// Twice what the kubelet keeps of a termination message.
const MAX_TEXT_BYTES: usize = 8192;

pub trait Fields {
    fn at(&self, pointer: &str) -> &Json;

    fn has(&self, pointer: &str) -> bool {
        !self.at(pointer).is_null()
    }

    fn str(&self, pointer: &str) -> &str {
        self.at(pointer).as_str().unwrap_or_default()
    }

    /// Fit for a report: without credentials, and of bounded length.
    fn text(&self, pointer: &str) -> String {
        text::shortened(&masked(self.str(pointer)), MAX_TEXT_BYTES).into_owned()
    }

    fn optional(&self, pointer: &str) -> Option<String> {
        let text = self.text(pointer);
        if text.is_empty() { None } else { Some(text) }
    }

    fn time(&self, pointer: &str) -> Option<SystemTime> {
        clock::parse(self.str(pointer))
    }

    fn created(&self) -> Option<SystemTime> {
        self.time("/metadata/creationTimestamp")
    }

    fn list(&self, pointer: &str) -> &[Json] {
        self.at(pointer).as_array().map_or(&[], Vec::as_slice)
    }

    /// The entry of a list whose `key` is `value`.
    fn entry(&self, pointer: &str, key: &str, value: &str) -> Option<&Json> {
        self.list(pointer).iter().find(|entry| entry[key] == value)
    }

    fn condition(&self, kind: &str, status: &str) -> Option<&Json> {
        self.entry("/status/conditions", "type", kind).filter(|found| found["status"] == status)
    }

    fn annotation(&self, key: &str) -> Option<String> {
        self.at("/metadata/annotations")[key].as_str().map(|value| masked(value).into_owned())
    }

    fn label(&self, key: &str) -> Option<String> {
        self.at("/metadata/labels")[key].optional("")
    }

    /// The entries of a list of strings.
    fn texts(&self, pointer: &str) -> Vec<String> {
        self.list(pointer).iter().map(|entry| entry.text("")).collect()
    }

    fn labels(&self, pointer: &str) -> Labels {
        let pairs = self.at(pointer).as_object().into_iter().flatten();
        let pairs = pairs.filter_map(|(key, value)| Some((key.clone(), value.as_str()?.into())));
        Labels(pairs.collect())
    }
}

impl Fields for Json {
    fn at(&self, pointer: &str) -> &Json {
        pointer.split('/').skip(1).fold(self, |value, key| &value[key])
    }
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Labels(pub(super) Vec<(String, String)>);

/// As kubectl's `-l` takes them.
impl fmt::Display for Labels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.terms().join(","))
    }
}

impl Labels {
    pub fn get(&self, key: &str) -> Option<&String> {
        self.0.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// Each as `KEY=VALUE`.
    pub fn terms(&self) -> Vec<String> {
        self.0.iter().map(|(key, value)| masked(&format!("{key}={value}")).into_owned()).collect()
    }

    pub fn match_all(&self, wanted: &Self) -> bool {
        wanted.0.iter().all(|(key, value)| self.get(key) == Some(value))
    }

    /// Whether a LabelSelector picks what has these labels.
    pub fn match_selector(&self, selector: &Json) -> bool {
        let holds = |expression: &Json| {
            let value = self.get(expression.str("/key"));
            let values = expression.list("/values");
            let is_listed = value.is_some_and(|value| values.iter().any(|listed| listed == value));
            match expression.str("/operator") {
                "In" => is_listed,
                "NotIn" => !is_listed,
                "Exists" => value.is_some(),
                _ => value.is_none(),
            }
        };
        self.match_all(&selector.labels("/matchLabels"))
            && selector.list("/matchExpressions").iter().all(holds)
    }
}
