//! Saved output of kubectl, read one object at a time so that its size costs no memory.
//!
//! A dump is any run of JSON values, YAML documents and the marked logs of `cluster-info dump`.

mod error;
mod folder;
mod input;
mod json;
mod log;
mod yaml;

use std::io::Read;

use serde_json::Value as Json;

pub use error::{Error, Rejection};
pub use folder::Folder;
use input::Input;
pub use log::{Tail, tail_of_file};

/// Takes what a dump holds.
pub trait Sink {
    /// A list gives its items, and not itself.
    fn object(&mut self, object: &Json) -> Result<(), Rejection>;

    fn log(&mut self, namespace: &str, pod: &str, container: &str, tail: String);
}

/// Reads a dump from any bytes, and returns how many objects and lists it held.
pub fn read(bytes: &mut dyn Read, sink: &mut dyn Sink) -> Result<usize, Error> {
    let mut input = Input::new(bytes)?;
    let mut output = Output { sink, found: 0 };
    while let Some((line, _)) = input.peek_line()? {
        match line.trim_ascii_start() {
            [] | [b'#', ..] => input.skip_line(),
            [b'{' | b'[', ..] => json::read_value(&mut input, &mut output)?,
            _ if yaml::is_document_marker(line) => input.skip_line(),
            _ if log::is_start(line) => log::read_section(&mut input, output.sink)?,
            _ => yaml::read_document(&mut input, &mut output)?,
        }
    }
    Ok(output.found)
}

struct Output<'s> {
    sink: &'s mut dyn Sink,
    found: usize,
}

impl Output<'_> {
    /// Skips a value that is not a Kubernetes object: a dump's folder holds many.
    fn emit(&mut self, value: &Json, line: usize) -> Result<(), Error> {
        if value["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) {
            self.found += 1;
            for item in value["items"].as_array().into_iter().flatten() {
                self.emit(item, line)?;
            }
        } else if value["metadata"]["name"].is_string() {
            self.found += 1;
            self.sink.object(value).map_err(|reason| reason.on_line(line))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
