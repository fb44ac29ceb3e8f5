//! YAML as Kubernetes reads it.
//!
//! Its decoder, go-yaml v2, follows no version of the standard, and OLM silently skips a manifest
//! that it refuses. So `scan` and `parse` follow its rules one by one.

mod alias_budget;
mod characters;
mod compact;
mod document;
mod emit;
mod error;
mod json;
mod json_bytes;
mod parse;
mod scalar;
mod scan;
mod split;
#[cfg(test)]
mod tests;

use serde_json::Value as Json;

pub use compact::{SkipReason, compact};
pub use document::{Document, Kind, Value};
pub use emit::to_block_style;
pub use error::Error;
pub use json::{JsonError, parse_json_value};
pub use split::{BadSeparator, RawDocument, is_separator, split};

use crate::base::{limits, text};
use parse::Parser;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Kubernetes,
    /// Also takes what only YAML 1.2 and JSON allow, such as `\/` or a tab before a comment.
    Tolerant,
}

/// The byte-order mark of UTF-8.
pub const MARK: &[u8] = "\u{FEFF}".as_bytes();

/// go-yaml checks characters a block at a time, as far as it reads.
const CHECKED_BLOCK_BYTES: usize = 512;

/// The first document of a text, exactly as sigs.k8s.io/yaml makes JSON of it. It may be null.
pub fn parse(bytes: &[u8]) -> Result<Document, Error> {
    if is_utf16(bytes) {
        return parse(text::decode(bytes)?.as_bytes());
    }
    let body = bytes.strip_prefix(MARK).unwrap_or(bytes);
    // go-yaml passes a second mark as it would a space.
    if let Some(rest) = body.strip_prefix(MARK) {
        return parse(&[b" ", rest].concat());
    }
    let (source, bad_character) = characters::allowed_start(body);
    let mut parser = Parser::new(source, Dialect::Kubernetes);
    let document = parser.first_document();
    let block_at = |offset: usize| (bytes.len() - body.len() + offset) / CHECKED_BLOCK_BYTES;
    match bad_character {
        Some(error) if block_at(parser.bytes_read() + 3) >= block_at(source.len()) => Err(error),
        _ => document.map_err(|error| error.with_hint(source)),
    }
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..])
}

/// The JSON value that `bytes` start with, as Go reads it, and the bytes after it.
/// None if they start with no valid JSON.
pub fn parse_json(bytes: &[u8]) -> Option<(Result<Document, Error>, &[u8])> {
    match parse_json_value(bytes, Document::default()) {
        Ok((document, length)) => Some((Ok(document), &bytes[length..])),
        // Whether it is JSON at all, and where it ends, is still open.
        Err(JsonError::Refused(error, _)) if error.is_past_limit => {
            let mut values =
                serde_json::Deserializer::from_slice(bytes).into_iter::<serde::de::IgnoredAny>();
            values.next()?.ok()?;
            Some((Err(error), &bytes[values.byte_offset()..]))
        }
        Err(_) => None,
    }
}

/// The first document with content in a file that cpb reads for itself. What Kubernetes would
/// refuse is still read if YAML 1.2 allows it.
pub fn read(source: &str) -> Result<Document, Error> {
    let read = |dialect| Parser::new(source, dialect).first_document_with_content();
    match read(Dialect::Kubernetes) {
        Err(error) if !error.is_past_limit => {
            read(Dialect::Tolerant).map_err(|error| error.with_hint(source))
        }
        result => result,
    }
}

/// [Reads](read) a YAML or JSON file in any encoding that people save it in.
pub fn read_value(bytes: &[u8]) -> Result<Json, Error> {
    read_bounded_value(&text::decode(bytes)?, limits::MAX_YAML_VALUES)
}

/// A tree has a copy of what each alias stands for, so `max_values` counts those too.
pub fn read_bounded_value(source: &str, max_values: u64) -> Result<Json, Error> {
    let document = read(source)?;
    if document.expanded_values > max_values {
        return Err(Error::too_many_values(document.root().line(), max_values));
    }
    Ok(serde_json::json!(document.root()))
}
