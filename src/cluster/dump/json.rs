//! Cuts one JSON value into the items of its list, and parses each alone.

use serde_json::Value as Json;

use super::input::{Input, Text};
use super::{Error, Output, Rejection, yaml};
use crate::base::limits;

/// Reads the object or array that `input` is at.
pub fn read_value(input: &mut Input, output: &mut Output) -> Result<(), Error> {
    let mut splitter = Splitter::default();
    loop {
        if input.peek_line()?.is_none() {
            return Err(Rejection::CutShort.on_line(input.line()));
        }
        let line = input.line();
        let rest = input.peek_line()?.unwrap_or_default();
        let (length, mark) = splitter.scanner.up_to_mark(rest);
        splitter.part().text.push(&rest[..length], line)?;
        input.skip(length);
        if let Some(mark) = mark {
            input.skip(1);
            if splitter.take(mark, line, output)? {
                return Ok(());
            }
        }
    }
}

/// Finds the punctuation outside strings.
#[derive(Default)]
struct Scanner {
    in_string: bool,
    after_backslash: bool,
}

impl Scanner {
    fn up_to_mark(&mut self, bytes: &[u8]) -> (usize, Option<u8>) {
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
    envelope: Part,
    item: Part,
    /// While inside the list of items.
    item_depth: Option<usize>,
}

#[derive(Default)]
struct Part {
    text: Text,
    values: u64,
}

impl Splitter {
    fn part(&mut self) -> &mut Part {
        if self.item_depth.is_some() { &mut self.item } else { &mut self.envelope }
    }

    /// Returns whether the mark ends the whole value.
    fn take(&mut self, mark: u8, line: usize, output: &mut Output) -> Result<bool, Error> {
        let (opens, closes) = (matches!(mark, b'{' | b'['), matches!(mark, b'}' | b']'));
        if self.item_depth == Some(self.depth) && (closes || mark == b',') {
            self.item.flush(output)?;
            if !closes {
                return Ok(false);
            }
            self.item_depth = None;
        }
        let starts_items = mark == b'[' && self.item_depth.is_none() && self.is_before_items();
        let part = self.part();
        part.text.push(&[mark], line)?;
        part.values += u64::from(!closes);
        if part.values > limits::DUMP_OBJECT_VALUES {
            return Err(Rejection::TooManyValues.on_line(part.text.first_line));
        }
        self.depth = (self.depth + usize::from(opens)).saturating_sub(usize::from(closes));
        if self.depth > limits::DUMP_JSON_DEPTH {
            return Err(Rejection::TooDeep.on_line(line));
        }
        if starts_items {
            self.item_depth = Some(self.depth);
        }
        if self.depth == 0 {
            self.envelope.flush(output)?;
        }
        Ok(self.depth == 0)
    }

    fn is_before_items(&self) -> bool {
        let before = self.envelope.text.bytes.trim_ascii_end();
        let key = before.strip_suffix(b":").unwrap_or_default().trim_ascii_end();
        self.depth == 0
            || (self.depth == 1 && (key.ends_with(b"\"items\"") || key.ends_with(b" items")))
    }
}

impl Part {
    fn flush(&mut self, output: &mut Output) -> Result<(), Error> {
        if !self.text.bytes.trim_ascii().is_empty() {
            output.emit(&parse(&self.text)?, self.text.first_line)?;
        }
        self.text.bytes.clear();
        self.values = 0;
        Ok(())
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
            let problem = described.split(" at line ").next().unwrap_or_default().to_owned();
            let line = text.first_line + error.line().saturating_sub(1);
            Rejection::Syntax { format: "JSON", problem }.on_line(line)
        })
    })
}
