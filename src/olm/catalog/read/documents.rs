//! Cuts a stream into documents as Kubernetes' `YAMLOrJSONDecoder` does, but goes on after errors.

use std::io;
use std::mem;

use memchr::{memchr, memmem};

use super::window::Window;
use crate::base::yaml::{self, BadSeparator, Document, Error, JsonError, MARK, RawDocument};

/// How far the decoder looks for the `{` that makes it try JSON.
const GUESSED_BYTES: usize = 4096;

/// The lines of its document and of its errors count from the start of its text.
pub struct Piece<'p> {
    pub text: &'p [u8],
    pub lines_above: usize,
    pub content: Content<'p>,
}

pub enum Content<'p> {
    /// With the reason why it is no JSON, if that was tried first.
    Parsed(&'p Document, Option<&'p Error>),
    BadJson(&'p Error),
    BadYaml(&'p Error),
    BadSeparator,
    /// A byte-order mark before several blobs of JSON, which are read as if it were not there.
    Mark,
}

/// Returns whether to go on.
type OnPiece<'p> = &'p mut dyn FnMut(Piece) -> bool;

struct Splitter<'s, 'w> {
    window: Window<'w>,
    on_piece: OnPiece<'s>,
    goes_on: bool,
}

pub fn split(mut window: Window, on_piece: OnPiece) -> io::Result<()> {
    window.widen()?;
    let mut splitter = Splitter { window, on_piece, goes_on: true };
    let start = splitter.window.unread();
    let has = |text: &[u8]| memmem::find(start, text).is_some();
    if has_mark_before_json(start) && has(b"\n{") && !has(b"\n---") {
        splitter.emit(MARK.len(), Content::Mark);
    }
    let start = splitter.window.unread();
    if start[..start.len().min(GUESSED_BYTES)].trim_ascii_start().starts_with(b"{") {
        splitter.json()?;
    }
    splitter.yaml()
}

pub fn has_mark_before_json(text: &[u8]) -> bool {
    text.strip_prefix(MARK).is_some_and(|text| text.trim_ascii_start().starts_with(b"{"))
}

impl Splitter<'_, '_> {
    /// Stops where the decoder falls back to YAML, which it does only within the first two values.
    fn json(&mut self) -> io::Result<()> {
        let mut values = 0;
        while self.goes_on && !self.is_blank_to_the_end() {
            let spare = mem::take(&mut self.window.memory.document);
            let (error, offset) = match yaml::parse_json_value(self.window.unread(), spare) {
                Ok((document, length)) if let Some(line) = document.overflow_line() => {
                    (Error::invalid(line, "a number is too large"), length)
                }
                Ok((document, length)) => {
                    self.emit(length, Content::Parsed(&document, None));
                    self.window.memory.document = document;
                    values += 1;
                    continue;
                }
                Err(JsonError::CutShort) if !self.window.is_at_end => {
                    self.window.widen()?;
                    continue;
                }
                Err(JsonError::CutShort) => {
                    let text = self.window.unread().trim_ascii_end();
                    let line = 1 + memchr::memchr_iter(b'\n', text).count();
                    (Error::invalid(line, "the file ends inside a blob"), text.len())
                }
                Err(JsonError::Refused(error, offset)) => (error, offset),
            };
            if values < 2 && !error.is_past_limit && self.falls_back(&error) {
                return Ok(());
            }
            let length = self.next_json_blob(offset)?;
            self.emit(length, Content::BadJson(&error));
            values = 2;
        }
        self.goes_on = false;
        Ok(())
    }

    fn is_blank_to_the_end(&self) -> bool {
        let is_space = |byte| b" \t\r\n".contains(byte);
        self.window.is_at_end && self.window.unread().iter().all(is_space)
    }

    /// Whether YAML makes more sense of what is unread. If so, the window is at its start.
    fn falls_back(&mut self, json_error: &Error) -> bool {
        let unread = self.window.unread();
        let spaces = unread.len() - unread.trim_ascii_start().len();
        let start = memchr(b'\n', &unread[..spaces]).map_or(spaces, |at| at + 1);
        if unread.get(spaces) != Some(&b'{') {
            self.window.skip(start);
            return true;
        }
        // The JSON of a large file may have no end as YAML within the limit.
        let Ok(end) = self.yaml_end() else { return false };
        let raw = RawDocument { bytes: &self.window.unread()[..end], start: 0 };
        match raw.parse() {
            Ok(document) => self.emit(end, Content::Parsed(&document, Some(json_error))),
            Err(_) if end == self.window.unread().len() => return false,
            Err(_) => self.emit(end, Content::BadJson(json_error)),
        }
        self.skip_separator();
        true
    }

    /// Programs start each blob on a line of its own, and indent what is inside.
    fn next_json_blob(&mut self, offset: usize) -> io::Result<usize> {
        let from = offset.saturating_sub(1);
        loop {
            match memmem::find(&self.window.unread()[from..], b"\n{") {
                Some(at) => return Ok(from + at + 1),
                None if self.window.is_at_end => return Ok(self.window.unread().len()),
                None => self.window.widen()?,
            }
        }
    }

    fn yaml(&mut self) -> io::Result<()> {
        while self.goes_on && !(self.window.is_at_end && self.window.unread().is_empty()) {
            let end = self.yaml_end()?;
            let mut raw = RawDocument { bytes: &self.window.unread()[..end], start: 0 };
            raw.bytes = &raw.bytes[..raw.lost_line_start().unwrap_or(end)];
            match raw.parse() {
                _ if raw.bytes.is_empty() => self.window.skip(end),
                Ok(document) => self.emit(end, Content::Parsed(&document, None)),
                Err(error) => self.emit(end, Content::BadYaml(&error)),
            }
            self.skip_separator();
        }
        Ok(())
    }

    /// Where the next document ends. The whole line after it is then in the window.
    fn yaml_end(&mut self) -> io::Result<usize> {
        loop {
            let unread = self.window.unread();
            let end = match yaml::split(unread).next() {
                Some(Ok(raw)) => raw.bytes.len(),
                Some(Err(BadSeparator(at))) => at,
                None => 0,
            };
            if self.window.is_at_end || memchr(b'\n', &unread[end..]).is_some() {
                return Ok(end);
            }
            self.window.widen()?;
        }
    }

    fn skip_separator(&mut self) {
        let unread = self.window.unread();
        let length = memchr(b'\n', unread).map_or(unread.len(), |at| at + 1);
        if length == 0 || yaml::is_separator(&unread[..length]) {
            self.window.skip(length);
        } else {
            self.emit(length, Content::BadSeparator);
        }
    }

    fn emit(&mut self, length: usize, content: Content) {
        let (text, lines_above) = (&self.window.unread()[..length], self.window.lines_above);
        self.goes_on = self.goes_on && (self.on_piece)(Piece { text, lines_above, content });
        self.window.skip(length);
    }
}
