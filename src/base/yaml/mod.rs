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
mod json_bytes;
mod parse;
mod read;
mod scalar;
mod scan;
mod split;
#[cfg(test)]
mod tests;
mod value;

pub use compact::{Doubt, compact};
pub use document::{Document, Kind};
pub use emit::to_block_style;
pub use error::Error;
pub use read::{is_utf16, parse, parse_json, read, read_bounded_value, read_value};
pub use split::{BadSeparator, Part, is_separator, split, split_tolerantly};
pub use value::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Dialect {
    Kubernetes,
    /// Also takes what only YAML 1.2 and JSON allow, such as `\/` or a tab before a comment.
    Tolerant,
}
