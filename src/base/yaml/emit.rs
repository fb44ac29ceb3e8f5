//! Writes YAML that Kubernetes' decoder reads back unchanged.

use std::fmt::{self, Write};

use serde_json::{Map, Value as Json};

use super::scalar::{Typed, type_of_plain};
use crate::base::text::{is_terminal_control, printable, without_runner_commands};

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
        && text.lines().all(|line| printable(line) == line)
}

fn write_string(out: &mut String, text: &str) {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./+=".contains(&byte));
    if is_word && type_of_plain(text) == Typed::String {
        out.push_str(text);
    } else {
        let quoted = DoubleQuoted(text).to_string();
        out.push_str(&without_runner_commands(quoted, r"\u005B"));
    }
}

/// What YAML cannot hold as it is or reads as a line break, and what would control a terminal.
fn needs_escape(character: char) -> bool {
    is_terminal_control(character) || matches!(character, '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

struct DoubleQuoted<'t>(&'t str);

impl fmt::Display for DoubleQuoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_char('"')?;
        let mut rest = self.0;
        loop {
            let is_ordinary =
                |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
            let (ordinary, after) = rest.split_at(rest.bytes().take_while(is_ordinary).count());
            out.write_str(ordinary)?;
            let mut characters = after.chars();
            match characters.next() {
                None => return out.write_char('"'),
                Some('"') => out.write_str("\\\""),
                Some('\\') => out.write_str("\\\\"),
                Some('\n') => out.write_str("\\n"),
                Some('\r') => out.write_str("\\r"),
                Some('\t') => out.write_str("\\t"),
                Some(other) if needs_escape(other) => write!(out, "\\u{:04X}", u32::from(other)),
                Some(other) => out.write_char(other),
            }?;
            rest = characters.as_str();
        }
    }
}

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

/// For flow style. Prose is always quoted, as one form compresses better than the shortest.
pub fn write_flow_string(out: &mut impl Write, text: &str) -> fmt::Result {
    if !text.contains(' ') && !looks_typed(text) && is_plain_in_flow(text) {
        out.write_str(text)
    } else {
        write!(out, "{}", DoubleQuoted(text))
    }
}
