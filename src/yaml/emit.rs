//! Writes YAML that Kubernetes' decoder reads back unchanged.

use std::fmt::Write;

use serde_json::{Map, Value as Json};

use super::scalar::{Typed, type_of_plain};
use crate::text::steers_terminal;

/// An object in the indented style that kubectl prints.
pub fn to_block_style(object: &Map<String, Json>) -> String {
    let mut out = String::new();
    write_object(&mut out, object, "");
    out
}

fn write_object(out: &mut String, object: &Map<String, Json>, indent: &str) {
    let deeper = format!("{indent}  ");
    for (key, value) in object {
        out.push_str(indent);
        write_string(out, key);
        match value {
            Json::Object(inner) if !inner.is_empty() => {
                out.push_str(":\n");
                write_object(out, inner, &deeper);
            }
            Json::String(text) if suits_literal_block(text) => {
                out.push_str(": |\n");
                for line in text.split_inclusive('\n') {
                    out.extend([if line == "\n" { "" } else { &deeper }, line]);
                }
            }
            Json::String(text) => {
                out.push_str(": ");
                write_string(out, text);
                out.push('\n');
            }
            other => out.extend([": ", &other.to_string(), "\n"]),
        }
    }
}

fn suits_literal_block(text: &str) -> bool {
    let last_line = text.strip_suffix('\n').and_then(|body| body.rsplit('\n').next());
    last_line.is_some_and(|line| !line.trim().is_empty())
        && !text.starts_with(char::is_whitespace)
        && text.chars().all(|character| character == '\n' || !needs_escape(character))
}

fn write_string(out: &mut String, text: &str) {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./+=".contains(&byte));
    if is_word && type_of_plain(text) == Typed::String {
        out.push_str(text);
    } else {
        write_double_quoted(out, text);
    }
}

/// What YAML cannot hold as it is or reads as a line break, and what would steer a terminal.
pub fn needs_escape(character: char) -> bool {
    steers_terminal(character) || matches!(character, '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

pub fn write_double_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if needs_escape(character) => _ = write!(out, "\\u{:04X}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out.push('"');
}
