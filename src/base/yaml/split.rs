//! Splits a text into documents as Kubernetes' `YAMLReader` does: by lines, before any parsing.
//!
//! A slice goes to [`split`]. A stream is read line by line, with [`is_separator`].

use std::borrow::Cow;
use std::iter;

use memchr::{memchr, memmem, memrchr};

use super::{Document, Error, parse};

const DASHES: &[u8] = b"---";
/// The size of the buffer that Go reads lines through.
const BUFFER_BYTES: usize = 4096;

/// The text of one document.
#[derive(Clone, Copy)]
pub struct RawDocument<'f> {
    pub bytes: &'f [u8],
    /// Its offset in the file.
    pub start: usize,
}

/// The offset of a line that starts with `---` and goes on with more than a comment.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BadSeparator(pub usize);

/// Whether the line is `---`, with at most a comment after it.
pub fn is_separator(line: &[u8]) -> bool {
    line.strip_prefix(DASHES).is_some_and(is_empty_or_comment)
}

/// The reader knows nothing of YAML, so a comment above the first separator is a document.
pub fn split(file: &[u8]) -> impl Iterator<Item = Result<RawDocument<'_>, BadSeparator>> {
    let mut start = 0;
    let mut offsets = file.starts_with(DASHES).then_some(0).into_iter().chain(later_dashes(file));
    iter::from_fn(move || {
        for at in offsets.by_ref() {
            let line_end = memchr(b'\n', &file[at..]).map_or(file.len(), |end| at + end + 1);
            if !is_separator(&file[at..line_end]) {
                return Some(Err(BadSeparator(at)));
            }
            // A separator that starts a document stays in it.
            if at > start {
                let raw = RawDocument { bytes: &file[start..at], start };
                start = line_end;
                return Some(Ok(raw));
            }
        }
        let last = RawDocument { bytes: &file[start..], start };
        start = file.len();
        (!last.bytes.is_empty()).then_some(Ok(last))
    })
}

/// The offset of each line but the first that starts with `---`.
fn later_dashes(file: &[u8]) -> impl Iterator<Item = usize> {
    memmem::find_iter(file, b"\n---").map(|line_feed| line_feed + 1)
}

fn is_empty_or_comment(bytes: &[u8]) -> bool {
    bytes.utf8_chunks().next().is_none_or(|chunk| match chunk.valid().trim_start() {
        "" => chunk.invalid().is_empty(),
        text => text.starts_with('#'),
    })
}

impl<'f> RawDocument<'f> {
    /// Whether it has nothing but comments and separators.
    pub fn is_blank(&self) -> bool {
        let mut lines = self.bytes.split(|&byte| byte == b'\n');
        lines.all(|line| is_empty_or_comment(line.strip_prefix(DASHES).unwrap_or(line)))
    }

    /// Where its last line starts, if the reader drops that line. It does when a line with no line
    /// feed fills its buffer exactly, for it then sees the end of the file and no text.
    pub fn lost_line_start(&self) -> Option<usize> {
        let start = memrchr(b'\n', self.bytes).map_or(0, |at| at + 1);
        let mut unread = &self.bytes[start..];
        while let Some(buffer) = unread.first_chunk::<BUFFER_BYTES>() {
            // A carriage return at the end is left for the next round.
            unread = &unread[BUFFER_BYTES - usize::from(buffer.ends_with(b"\r"))..];
        }
        (unread.is_empty() && start < self.bytes.len()).then_some(start)
    }

    pub fn parse(&self) -> Result<Document, Error> {
        parse(&self.with_bare_line_feeds())
    }

    /// The reader ends every line with a line feed alone.
    fn with_bare_line_feeds(&self) -> Cow<'f, [u8]> {
        if self.bytes.ends_with(b"\n") && memchr(b'\r', self.bytes).is_none() {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(file: &str) -> Result<Vec<&str>, BadSeparator> {
        split(file.as_bytes()).map(|raw| Ok(str::from_utf8(raw?.bytes).unwrap())).collect()
    }

    #[test]
    fn only_a_comment_may_follow_a_separator() {
        assert_eq!(texts("a\n--- # b\r\nc\n---#\nd").unwrap(), ["a\n", "c\n", "d"]);
        assert_eq!(texts("---\na\n---\n---\nb\n").unwrap(), ["---\na\n", "---\nb\n"]);
        assert_eq!(texts("# a\n---\u{A0}\nb\n ---\n").unwrap(), ["# a\n", "b\n ---\n"]);
        assert_eq!(texts("a\n--- b\n"), Err(BadSeparator(2)));
    }
}
