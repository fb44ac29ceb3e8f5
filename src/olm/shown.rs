//! How a message quotes what a bundle or a catalog says.

use crate::base::credentials::masked;
use crate::base::text::shortened;
use crate::base::yaml::{Kind, Value};

const MAX_VALUE_BYTES: usize = 100;

/// Text from a manifest, short enough to keep and to print.
pub fn brief(text: &str) -> String {
    shortened(text, 253).into_owned()
}

/// For a value that is not to be printed.
pub fn kind_of(value: Value) -> &'static str {
    match value.kind() {
        Kind::Null => "empty",
        Kind::Bool => "a boolean",
        Kind::Int | Kind::Float => "a number",
        Kind::String => "some other text",
        Kind::List => "a list",
        Kind::Map => "a map",
    }
}

/// A value as a message names it.
pub fn shown(value: Value) -> String {
    let written = masked(value.as_written().unwrap_or_default());
    let written = shortened(&written, MAX_VALUE_BYTES);
    match value.kind() {
        Kind::Bool => format!("the boolean {written}"),
        Kind::Int | Kind::Float => format!("the number {written}"),
        Kind::String => format!("{written:?}"),
        Kind::Null | Kind::List | Kind::Map => kind_of(value).to_owned(),
    }
}
