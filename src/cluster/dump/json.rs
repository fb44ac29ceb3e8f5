//! Cuts one JSON value into the items of its list, and parses each alone.

use serde_json::Value as Json;

use super::input::{Input, Text};
use super::output::Output;
use super::{Error, Rejection, yaml};
use crate::base::limits;

/// What comes before a list's items is its kind, and at most a token for the next page.
const MAX_LIST_START_BYTES: usize = 4096;

/// Reads the object or array that `input` is at.
pub fn read_value(input: &mut Input, output: &mut Output) -> Result<(), Error> {
    let mut splitter = Splitter::default();
    while let Some((rest, line)) = input.peek_line()? {
        let (length, delimiter) = splitter.scanner.up_to_delimiter(rest);
        splitter.fragment().text.push(&rest[..length], line)?;
        input.skip(length);
        if let Some(delimiter) = delimiter {
            input.skip(1);
            if splitter.take(delimiter, line, output)? {
                return Ok(());
            }
        }
    }
    Err(Rejection::CutShort.on_line(input.line()))
}

/// Finds the punctuation outside strings.
#[derive(Default)]
struct Scanner {
    in_string: bool,
    after_backslash: bool,
}

impl Scanner {
    fn up_to_delimiter(&mut self, bytes: &[u8]) -> (usize, Option<u8>) {
        for (index, &byte) in bytes.iter().enumerate() {
            match byte {
                _ if self.after_backslash => self.after_backslash = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.after_backslash = self.in_string,
                b'{' | b'}' | b'[' | b']' | b',' | b':' if !self.in_string => {
                    return (index, Some(byte));
                }
                _ => {}
            }
        }
        (bytes.len(), None)
    }
}

#[derive(Default)]
struct Splitter {
    scanner: Scanner,
    depth: usize,
    /// The value with its list of items left empty.
    envelope: Fragment,
    item: Fragment,
    /// While inside the list of items.
    item_depth: Option<usize>,
}

#[derive(Default)]
struct Fragment {
    text: Text,
    values: u64,
}

impl Splitter {
    fn fragment(&mut self) -> &mut Fragment {
        if self.item_depth.is_some() { &mut self.item } else { &mut self.envelope }
    }

    /// Returns whether the delimiter ends the whole value.
    fn take(&mut self, delimiter: u8, line: usize, output: &mut Output) -> Result<bool, Error> {
        let (opens, closes) = (matches!(delimiter, b'{' | b'['), matches!(delimiter, b'}' | b']'));
        if self.item_depth == Some(self.depth) && (closes || delimiter == b',') {
            if let Some((item, line)) = self.item.take()? {
                output.item(item, line)?;
            }
            if !closes {
                return Ok(false);
            }
            self.item_depth = None;
        }
        let starts_items = delimiter == b'[' && self.item_depth.is_none() && self.is_before_items();
        if starts_items {
            output.start_items(&self.fields_before_items());
        }
        let fragment = self.fragment();
        fragment.text.push(&[delimiter], line)?;
        fragment.values += u64::from(!closes);
        if fragment.values > limits::MAX_DUMP_OBJECT_VALUES {
            return Err(Rejection::TooManyValues.on_line(fragment.text.first_line));
        }
        self.depth = (self.depth + usize::from(opens)).saturating_sub(usize::from(closes));
        if self.depth > limits::MAX_DUMP_JSON_DEPTH {
            return Err(Rejection::TooDeep.on_line(line));
        }
        if starts_items {
            self.item_depth = Some(self.depth);
        }
        if self.depth == 0
            && let Some((value, line)) = self.envelope.take()?
        {
            output.document(value, line)?;
        }
        Ok(self.depth == 0)
    }

    fn fields_before_items(&self) -> Json {
        let start = &self.envelope.text.bytes;
        if start.len() > MAX_LIST_START_BYTES {
            return Json::Null;
        }
        parse(&Text { bytes: [start, &b" []}"[..]].concat(), first_line: 0 }).unwrap_or_default()
    }

    fn is_before_items(&self) -> bool {
        let before = self.envelope.text.bytes.trim_ascii_end();
        let key = before.strip_suffix(b":").unwrap_or_default().trim_ascii_end();
        self.depth == 0
            || (self.depth == 1 && (key.ends_with(b"\"items\"") || key.ends_with(b" items")))
    }
}

impl Fragment {
    /// Its value, and the line on which that starts.
    fn take(&mut self) -> Result<Option<(Json, usize)>, Error> {
        let is_blank = self.text.bytes.trim_ascii().is_empty();
        let value = if is_blank { None } else { Some((parse(&self.text)?, self.text.first_line)) };
        self.text.bytes.clear();
        self.values = 0;
        Ok(value)
    }
}

fn parse(text: &Text) -> Result<Json, Error> {
    serde_json::from_str(&String::from_utf8_lossy(&text.bytes)).or_else(|error| {
        // `kubectl -o kyaml` prints YAML with JSON's brackets.
        yaml::parse(text).map_err(|as_yaml| {
            if !as_yaml.reason.spoils_one_file() {
                return as_yaml;
            }
            let described = error.to_string();
            let message = described.split(" at line ").next().unwrap_or_default().to_owned();
            let line = text.first_line + error.line().saturating_sub(1);
            Rejection::Syntax { format: "JSON", message }.on_line(line)
        })
    })
}
