//! How a scalar is written in flow style.

use std::fmt::{self, Write};

use crate::base::yaml::emit::{DoubleQuoted, needs_escape};
use crate::base::yaml::scalar::{Typed, type_of_plain};

/// Whether quoting or unquoting this text could change its type, in any version of YAML.
pub fn looks_typed(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first))
        || matches!(text, "<<" | "=")
        || type_of_plain(text) != Typed::String
}

/// Whether every parser reads this text, without quotes inside brackets, as one whole scalar.
pub fn is_plain_in_flow(text: &str) -> bool {
    let starts_well = match text.as_bytes() {
        [] | [b'-'] | [b'-', b' ', ..] => false,
        [first, ..] => !b" :#&*!|>'\"%@`".contains(first),
    };
    starts_well
        && !text.ends_with([' ', ':'])
        && !text.contains(|character| ",?[]{}".contains(character) || needs_escape(character))
        && !text.contains(": ")
        && !text.contains(" #")
}

/// Prose is always quoted, because one form throughout compresses better than the shortest.
pub fn write_text(out: &mut impl Write, text: &str) -> fmt::Result {
    if !text.contains(' ') && !looks_typed(text) && is_plain_in_flow(text) {
        out.write_str(text)
    } else {
        write!(out, "{}", DoubleQuoted(text))
    }
}
