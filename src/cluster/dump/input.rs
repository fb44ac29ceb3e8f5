//! A dump's text, line by line, whatever it was saved as.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytes;

use super::{Error, Rejection};
use crate::base::limits;

const BUFFER_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub struct Input<'r> {
    reader: BufReader<DecodeReaderBytes<&'r mut dyn Read, Vec<u8>>>,
    /// A line, or the next piece of a very long one.
    piece: Vec<u8>,
    taken: usize,
    line: usize,
    total_bytes: u64,
}

impl<'r> Input<'r> {
    pub fn new(source: &'r mut dyn Read) -> Self {
        let reader = BufReader::with_capacity(BUFFER_BYTES, DecodeReaderBytes::new(source));
        Self { reader, piece: Vec::new(), taken: 0, line: 0, total_bytes: 0 }
    }

    /// The number of the last line that was read.
    pub fn line(&self) -> usize {
        self.line
    }

    /// What is left of the current line, with its ending, and its number. A line longer than any
    /// object comes in pieces, since compact JSON is all one line.
    pub fn peek_line(&mut self) -> Result<Option<(&[u8], usize)>, Error> {
        if self.taken == self.piece.len() {
            let starts_line = matches!(self.piece.last(), None | Some(b'\n'));
            self.piece.clear();
            let mut bounded = self.reader.by_ref().take(limits::MAX_DUMP_OBJECT_BYTES + 1);
            self.total_bytes += bounded.read_until(b'\n', &mut self.piece)? as u64;
            if self.total_bytes > limits::MAX_DUMP_BYTES {
                return Err(Rejection::TooLarge.into());
            }
            self.line += usize::from(starts_line && !self.piece.is_empty());
            // Files that were joined have a mark each.
            let has_mark = self.piece.starts_with(BYTE_ORDER_MARK) && starts_line;
            self.taken = if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        }
        let rest = &self.piece[self.taken..];
        Ok(if rest.is_empty() { None } else { Some((rest, self.line)) })
    }

    /// Takes the first bytes of what was peeked at.
    pub fn skip(&mut self, bytes: usize) {
        self.taken += bytes;
    }

    pub fn skip_line(&mut self) {
        self.taken = self.piece.len();
    }
}

/// The text of one object, gathered within the limit on its size.
#[derive(Default)]
pub struct Text {
    pub bytes: Vec<u8>,
    pub first_line: usize,
}

impl Text {
    pub fn push(&mut self, bytes: &[u8], line: usize) -> Result<(), Error> {
        if self.bytes.is_empty() {
            self.first_line = line;
        }
        if (self.bytes.len() + bytes.len()) as u64 > limits::MAX_DUMP_OBJECT_BYTES {
            return Err(Rejection::ObjectTooLarge.on_line(self.first_line));
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}
