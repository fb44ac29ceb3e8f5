//! A manifest in fewer bytes.

use serde_json::Value as Json;

use super::is_taken_for_json;
use super::parts::{Part, parts};
use crate::yaml::{self, Doubt};

/// A smaller file that decodes to the same objects, in the same order.
pub fn reencode(bytes: &[u8]) -> Result<String, Doubt> {
    let text = str::from_utf8(bytes).map_err(|_| Doubt("it is not UTF-8"))?;
    if is_taken_for_json(text) {
        return reencode_json(text);
    }
    let parts: Vec<_> =
        parts(text).collect::<Result<_, _>>().map_err(|_| Doubt("a line has text after ---"))?;
    // Dropping it would promote the second, which OLM does not install.
    if parts.first().is_none_or(Part::is_blank) {
        return Err(Doubt("its first document is empty"));
    }
    parts
        .iter()
        .filter(|part| !part.is_blank())
        .map(|part| yaml::compact(&part.as_yaml()))
        .collect()
}

/// The first document of a [re-encoded](reencode) file, if it has more than one.
pub fn without_later_documents(reencoded: &str) -> Option<&str> {
    reencoded.find("\n---\n").map(|line_end| &reencoded[..=line_end])
}

fn reencode_json(text: &str) -> Result<String, Doubt> {
    // First, as it enforces the limits. In JSON these characters are only ever white space.
    let compact = yaml::compact(&text.replace(['\t', '\r', '\n'], " "))?;
    let object: Json = serde_json::from_str(text)
        .map_err(|_| Doubt("it starts with { but is not one JSON object"))?;
    if !has_only_integers(&object) {
        return Err(Doubt("it is JSON with a fraction, which YAML decodes by other rules"));
    }
    let is_same = yaml::read_value(compact.as_bytes()).is_ok_and(|read| read == object);
    is_same.then_some(compact).ok_or(Doubt("its re-encoded form did not read back the same"))
}

fn has_only_integers(value: &Json) -> bool {
    match value {
        Json::Number(number) => number.is_i64(),
        Json::Array(items) => items.iter().all(has_only_integers),
        Json::Object(fields) => fields.values().all(has_only_integers),
        _ => true,
    }
}
