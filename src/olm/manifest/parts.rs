//! How the decoder reads and splits a file before it parses any YAML.

use std::borrow::Cow;
use std::iter;

use memchr::memmem;

use crate::base::yaml;

/// The size of the buffer that Go reads lines through.
const BUFFER_BYTES: usize = 4096;

/// A stretch of a file between two separator lines. OLM decodes only the first.
#[derive(Clone, Copy)]
pub struct Part<'f> {
    pub bytes: &'f [u8],
    /// Its place in the file.
    pub start: usize,
}

/// The place of a line that starts with `---` and goes on with more than a comment.
#[derive(Clone, Copy)]
pub struct BadSeparator(pub usize);

/// Splits at lines that start with `---`, knowing nothing of YAML. So a comment above the first
/// separator is a part of its own.
pub fn parts(file: &[u8]) -> impl Iterator<Item = Result<Part<'_>, BadSeparator>> {
    let mut start = 0;
    let first = file.starts_with(b"---").then_some(0);
    let later = memmem::find_iter(file, b"\n---").map(|at| at + 1);
    let mut separators = first.into_iter().chain(later);
    iter::from_fn(move || {
        for at in separators.by_ref() {
            let line_end =
                memchr::memchr(b'\n', &file[at..]).map_or(file.len(), |end| at + end + 1);
            if !is_empty_or_comment(&file[at + 3..line_end]) {
                return Some(Err(BadSeparator(at)));
            }
            // One that starts a part stays in it.
            if at > start {
                let part = Part { bytes: &file[start..at], start };
                start = line_end;
                return Some(Ok(part));
            }
        }
        let last = Part { bytes: &file[start..], start };
        start = file.len();
        (!last.bytes.is_empty()).then_some(Ok(last))
    })
}

fn is_empty_or_comment(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().next().is_none_or(|chunk| match chunk.valid().trim_start() {
        "" => chunk.invalid().is_empty(),
        text => text.starts_with('#'),
    })
}

impl<'f> Part<'f> {
    /// Whether it has nothing but comments and separators.
    pub fn is_blank(&self) -> bool {
        let mut lines = self.bytes.split(|&byte| byte == b'\n');
        lines.all(|line| is_empty_or_comment(line.strip_prefix(b"---").unwrap_or(line)))
    }

    /// Where its last line starts, if the reader drops that line. It does when a line with no line
    /// feed fills its buffer exactly, for it then sees the end of the file and no text.
    pub fn lost_line_start(&self) -> Option<usize> {
        let start = memchr::memrchr(b'\n', self.bytes).map_or(0, |at| at + 1);
        let mut unread = &self.bytes[start..];
        while let Some(buffer) = unread.first_chunk::<BUFFER_BYTES>() {
            // A carriage return at the end is left for the next round.
            unread = &unread[BUFFER_BYTES - usize::from(buffer.ends_with(b"\r"))..];
        }
        (unread.is_empty() && start < self.bytes.len()).then_some(start)
    }

    pub fn parse(&self) -> Result<yaml::Document, yaml::Error> {
        yaml::parse(&self.with_bare_line_feeds())
    }

    /// The reader ends every line so.
    fn with_bare_line_feeds(&self) -> Cow<'f, [u8]> {
        if self.bytes.ends_with(b"\n") && memchr::memchr(b'\r', self.bytes).is_none() {
            return self.bytes.into();
        }
        let mut lines = Vec::with_capacity(self.bytes.len() + 1);
        for line in self.bytes.split_inclusive(|&byte| byte == b'\n') {
            let text = line.strip_suffix(b"\r\n").or_else(|| line.strip_suffix(b"\n"));
            lines.extend_from_slice(text.unwrap_or(line));
            lines.push(b'\n');
        }
        lines.into()
    }
}
