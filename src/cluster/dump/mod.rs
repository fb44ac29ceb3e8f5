//! Saved output of kubectl, read one object at a time so that its size costs no memory.
//!
//! A dump is any run of JSON values, YAML documents and the marked logs of `cluster-info dump`.

mod archive;
mod bearing;
mod cut;
mod error;
mod folder;
mod input;
mod json;
mod layout;
mod log;
mod output;
mod path;
mod yaml;

use std::io::Read;

pub use archive::{Archive, is_tar};
pub use bearing::may_bear_on_installs;
pub use error::{Error, Rejection};
pub use folder::Folder;
use input::Input;
pub use layout::Layout;
pub use log::{PackedTail, Section, Tail, read_sections};
use output::Output;
pub use output::{List, Sink};
pub use path::{Gathered, Role, kind_in_name};

/// Reads a dump from any bytes, and returns how many objects and lists it held.
pub fn read(bytes: &mut dyn Read, sink: &mut dyn Sink) -> Result<usize, Error> {
    let mut input = Input::new(bytes);
    let mut output = Output::new(sink);
    while let Some((line, _)) = input.peek_line()? {
        match line.trim_ascii_start() {
            [] | [b'#', ..] => input.skip_line(),
            [b'{' | b'[', ..] => json::read_value(&mut input, &mut output)?,
            _ if yaml::is_document_marker(line) => input.skip_line(),
            _ if log::is_start(line) => match log::read_section(&mut input)? {
                section if section.is_whole => output.sink.log(section),
                _ => return Err(Rejection::CutShort.on_line(input.line())),
            },
            _ => yaml::read_document(&mut input, &mut output)?,
        }
    }
    Ok(output.finish()?)
}

#[cfg(test)]
mod tests;
