//! Cuts one YAML document into the items of its list by their indentation, and parses each alone.

use serde_json::Value as Json;

use super::input::{Input, Text};
use super::{Error, Output, Rejection, log};
use crate::base::limits;
use crate::base::yaml;

/// A separator, YAML's `...`, or the fence around a dump that was pasted into a bug report.
pub fn is_document_marker(line: &[u8]) -> bool {
    let is_marker = yaml::is_separator(line) || line.starts_with(b"...");
    (is_marker && is_blank(&line[3..])) || line.starts_with(b"```")
}

/// Reads the document that `input` is at.
pub fn read_document(input: &mut Input, output: &mut Output) -> Result<(), Error> {
    if input.peek_line()?.is_some_and(|(line, _)| item_indent(line).is_some()) {
        return read_items(input, output);
    }
    let mut envelope = Text::default();
    let (mut has_version, mut has_items) = (false, false);
    while let Some((line, number)) = input.peek_line()? {
        // The outputs of two commands, one after the other, have no marker between them.
        let is_version = line.starts_with(b"apiVersion:");
        let is_next = (is_version && has_version) || line.starts_with(b"{") || log::is_start(line);
        if !envelope.bytes.is_empty() && (is_next || is_document_marker(line)) {
            break;
        }
        has_version |= is_version;
        let starts_items = line.strip_prefix(b"items:").is_some_and(is_blank);
        envelope.push(line, number)?;
        input.skip_line();
        if starts_items {
            has_items = true;
            read_items(input, output)?;
        }
    }
    let value = parse(&envelope)?;
    // kubectl prints `kind` after the items, and nothing else shows that YAML is whole.
    if has_version && has_items && value["kind"].is_null() {
        return Err(Rejection::CutShort.on_line(input.line()));
    }
    output.emit(&value, envelope.first_line)
}

fn read_items(input: &mut Input, output: &mut Output) -> Result<(), Error> {
    let mut item = Text::default();
    let mut indent = None;
    while let Some((line, number)) = input.peek_line()? {
        let is_inside = indent.is_some_and(|indent| indent_of(line) > indent);
        if !is_inside && !is_blank(line) {
            if item_indent(line).is_none() {
                break;
            }
            indent = item_indent(line);
            flush(&mut item, output)?;
        }
        item.push(line, number)?;
        input.skip_line();
    }
    flush(&mut item, output)
}

fn flush(item: &mut Text, output: &mut Output) -> Result<(), Error> {
    output.emit(&parse(item)?[0], item.first_line)?;
    item.bytes.clear();
    Ok(())
}

pub fn parse(text: &Text) -> Result<Json, Error> {
    let source = String::from_utf8_lossy(&text.bytes);
    yaml::read_bounded_value(&source, limits::MAX_DUMP_OBJECT_VALUES).map_err(|error| {
        let reason = if error.is_past_limit {
            Rejection::YamlLimit(error.message)
        } else {
            Rejection::Syntax { format: "YAML", message: error.message }
        };
        reason.on_line(text.first_line + error.line.saturating_sub(1))
    })
}

fn is_blank(line: &[u8]) -> bool {
    matches!(line.trim_ascii_start(), [] | [b'#', ..])
}

fn indent_of(line: &[u8]) -> usize {
    line.iter().take_while(|&&byte| byte == b' ').count()
}

/// The indentation of a line that starts an item of a sequence.
fn item_indent(line: &[u8]) -> Option<usize> {
    let indent = indent_of(line);
    matches!(line[indent..], [b'-', b' ' | b'\r' | b'\n', ..]).then_some(indent)
}
