//! Cuts one YAML document into the items of its list by their indentation, and parses each alone.

use serde_json::Value as Json;

use super::input::{Input, Text};
use super::output::{Output, is_list};
use super::{Error, Rejection, cut, log};
use crate::base::limits;
use crate::base::yaml;
use crate::cluster::objects::Fields;

/// The top-level keys that show where one object or list ends.
const FIELDS: [&str; 6] = ["apiVersion", "items", "kind", "metadata", "spec", "status"];

/// A separator, YAML's `...`, or the fence around a dump that was pasted into a bug report.
pub fn is_document_marker(line: &[u8]) -> bool {
    let is_marker = yaml::is_separator(line) || line.starts_with(b"...");
    (is_marker && is_blank(&line[3..])) || line.starts_with(b"```")
}

/// Reads the document that `input` is at.
pub fn read_document(input: &mut Input, output: &mut Output) -> Result<(), Error> {
    let mut document = Document::default();
    if input.peek_line()?.is_some_and(|(line, _)| item_indent(line).is_some()) {
        document.read_items(input, output)?;
    } else {
        document.read_fields(input, output)?;
    }
    document.finish(input.line(), output)
}

#[derive(Default)]
struct Document {
    /// Its text, without the items.
    envelope: Text,
    /// Those of `FIELDS` that it has.
    fields: Vec<&'static str>,
    /// Held back until the list is known to be whole.
    last_item: Option<Text>,
    /// Whether a field follows the items, as `kind` does when kubectl prints them.
    is_closed: bool,
}

impl Document {
    fn read_fields(&mut self, input: &mut Input, output: &mut Output) -> Result<(), Error> {
        while let Some((line, number)) = input.peek_line()? {
            let field = field_of(line);
            // After `apiVersion`, an output goes on with one of these.
            if matches!(field, Some("items" | "kind")) && cut::runs_into_next(&self.envelope.bytes)
            {
                return Err(Rejection::CutShort.on_line(number.saturating_sub(1)));
            }
            if self.ends_before(line, field) {
                break;
            }
            if let Some(field) = field {
                if self.fields.contains(&field) {
                    return Err(Rejection::CutShort.on_line(number.saturating_sub(1)));
                }
                self.fields.push(field);
                self.is_closed = self.last_item.is_some();
            }
            let starts_items = line.strip_prefix(b"items:").is_some_and(is_blank);
            self.envelope.push(line, number)?;
            input.skip_line();
            if starts_items {
                output.start_items(&parse(&self.envelope).unwrap_or_default());
                self.read_items(input, output)?;
            }
        }
        Ok(())
    }

    /// The outputs of two commands, one after the other, have no marker between them.
    fn ends_before(&self, line: &[u8], field: Option<&str>) -> bool {
        let starts_again = match field {
            Some(first @ ("apiVersion" | "kind")) => self.fields.contains(&first),
            _ => line.starts_with(b"{") || log::is_start(line) || is_document_marker(line),
        };
        starts_again && !self.envelope.bytes.is_empty()
    }

    fn read_items(&mut self, input: &mut Input, output: &mut Output) -> Result<(), Error> {
        let item = self.last_item.insert(Text::default());
        let mut indent = None;
        while let Some((line, number)) = input.peek_line()? {
            let is_inside = indent.is_some_and(|indent| indent_of(line) > indent);
            if !is_inside && !is_blank(line) {
                if item_indent(line).is_none() {
                    break;
                }
                indent = item_indent(line);
                output.item(parse_item(item)?, item.first_line)?;
                item.bytes.clear();
            }
            item.push(line, number)?;
            input.skip_line();
        }
        Ok(())
    }

    fn finish(self, last_line: usize, output: &mut Output) -> Result<(), Error> {
        let cut_short = |reason: Rejection| reason.on_line(last_line);
        let value = parse(&self.envelope)?;
        let has_items = self.fields.contains(&"items");
        if cut::lacks_kind(&value, has_items) || is_only_a_start(&self.envelope.bytes) {
            return Err(cut_short(Rejection::CutShort));
        }
        if let Some(text) = &self.last_item {
            let item = parse_item(text)?;
            if !self.is_closed {
                let ends_with_dash = self.envelope.bytes.ends_with(b"-");
                if ends_with_dash || (is_list(&value) && !item.has("/metadata/name")) {
                    return Err(cut_short(Rejection::CutShort));
                }
                cut::check_open_end(&item, &text.bytes).map_err(cut_short)?;
            }
            output.item(item, text.first_line)?;
        } else if !is_list(&value) {
            cut::check_open_end(&value, &self.envelope.bytes).map_err(cut_short)?;
        } else if !has_items {
            return Err(cut_short(Rejection::CutShort));
        }
        output.document(value, self.envelope.first_line)
    }
}

/// Whether the text was cut within the words that start an object or a log.
fn is_only_a_start(text: &[u8]) -> bool {
    // The next output may be JSON, or start with a separator.
    let text = text.split(|&byte| byte == b'{').next().unwrap_or_default().trim_ascii();
    let text = text.strip_suffix(b"---").unwrap_or(text);
    let starts = ["apiVersion:", "kind:", log::START];
    !text.is_empty() && starts.iter().any(|start| start.as_bytes().starts_with(text))
}

fn field_of(line: &[u8]) -> Option<&'static str> {
    let is_key = |key: &&str| matches!(line.strip_prefix(key.as_bytes()), Some([b':', ..]));
    FIELDS.into_iter().find(is_key)
}

fn parse_item(item: &Text) -> Result<Json, Error> {
    Ok(parse(item)?.get_mut(0).map(Json::take).unwrap_or_default())
}

pub fn parse(text: &Text) -> Result<Json, Error> {
    let source = String::from_utf8_lossy(&text.bytes);
    yaml::read_bounded_value(&source, limits::MAX_DUMP_OBJECT_VALUES).map_err(|error| {
        let reason = if error.is_past_limit {
            Rejection::PastLimit(error.message)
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
