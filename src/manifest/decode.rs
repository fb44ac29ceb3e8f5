//! The one object that OLM takes from a manifest file.

use std::borrow::Cow;

use serde_json::Value as Json;

use super::is_taken_for_json;
use super::parts::{Part, parts};
use crate::{limits, text, yaml};

pub struct Decoded {
    /// It has a kind.
    pub object: Json,
    /// Where a second document starts, which OLM never reads.
    pub ignored_line: Option<usize>,
}

pub enum Undecodable {
    Utf16,
    Invalid(yaml::Error),
    /// OLM skips it.
    NoObject,
    /// OLM takes it for an object with no kind, and then cannot plan the install.
    EmptyFirstDocument,
}

impl From<yaml::Error> for Undecodable {
    fn from(error: yaml::Error) -> Self {
        Self::Invalid(error)
    }
}

pub fn decode(bytes: &[u8]) -> Result<Decoded, Undecodable> {
    let text = match text::decode(bytes).map_err(yaml::Error::from)? {
        // With its byte-order mark, which the splitter does not pass over.
        Cow::Borrowed(_) => str::from_utf8(bytes).unwrap_or_default(),
        Cow::Owned(_) => return Err(Undecodable::Utf16),
    };
    // Where it is no JSON after all, the decoder tries YAML.
    let decoded = is_taken_for_json(text)
        .then(|| as_json(text))
        .flatten()
        .map_or_else(|| as_yaml(text), Ok)?;
    match decoded.object["kind"].as_str() {
        Some(kind) if !kind.is_empty() => Ok(decoded),
        _ => Err(Undecodable::NoObject),
    }
}

fn as_json(text: &str) -> Option<Decoded> {
    // What may be past the limit is left to the YAML parser, which enforces it.
    if text.matches([',', ':', '[', '{']).count() as u64 > limits::YAML_NODES {
        return None;
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let object = values.next()?.ok()?;
    let rest = text[values.byte_offset()..].trim_start();
    let ignored_line =
        (!rest.is_empty()).then(|| 1 + text[..text.len() - rest.len()].matches('\n').count());
    Some(Decoded { object, ignored_line })
}

fn as_yaml(text: &str) -> Result<Decoded, Undecodable> {
    let mut parts = parts(text);
    let first = parts.next().ok_or(Undecodable::NoObject)??.as_yaml();
    let object = yaml::first_document(&first)?.ok_or(Undecodable::EmptyFirstDocument)?.to_json()?;
    yaml::refused_by_kubernetes(&first)?;
    let second = parts.find(|part| !part.as_ref().is_ok_and(Part::is_blank));
    let ignored_line =
        second.map(|part| part.map_or_else(|error| error.line, |part| part.first_line));
    Ok(Decoded { object, ignored_line })
}
