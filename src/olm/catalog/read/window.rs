//! The part of a file that is in memory.

use std::io::{self, Read};

use crate::base::limits::{MAX_CATALOG_BLOB_BYTES, MAX_CATALOG_BYTES, MAX_CATALOG_FILE_BYTES};
use crate::base::tree::{over_limit, past_limit};
use crate::base::yaml::Document;

const MIN_BUFFER_BYTES: usize = 512 << 10;

/// What one file leaves to the next. New memory costs more in page faults than reading does.
#[derive(Default)]
pub struct Memory {
    buffer: Vec<u8>,
    pub document: Document,
    total_bytes: u64,
}

pub struct Window<'w> {
    source: &'w mut dyn Read,
    pub memory: &'w mut Memory,
    start: usize,
    end: usize,
    file_bytes: u64,
    /// Whether the file has no more than is unread.
    pub is_at_end: bool,
    pub lines_above: usize,
}

impl Memory {
    pub fn is_past_limit(&self) -> bool {
        self.total_bytes > MAX_CATALOG_BYTES
    }
}

impl<'w> Window<'w> {
    pub fn new(source: &'w mut dyn Read, memory: &'w mut Memory) -> Self {
        Self { source, memory, start: 0, end: 0, file_bytes: 0, is_at_end: false, lines_above: 0 }
    }

    pub fn unread(&self) -> &[u8] {
        &self.memory.buffer[self.start..self.end]
    }

    pub fn skip(&mut self, bytes: usize) {
        self.lines_above += memchr::memchr_iter(b'\n', &self.unread()[..bytes]).count();
        self.start += bytes;
    }

    /// Reads on, for a blob that is not whole yet. So much more comes that it costs little to
    /// search that blob again from its start.
    pub fn widen(&mut self) -> io::Result<()> {
        let unread = self.end - self.start;
        if unread > MAX_CATALOG_BLOB_BYTES {
            let line = self.lines_above + 1;
            return Err(past_limit(format_args!(
                "the blob from line {line} on is above the limit of {MAX_CATALOG_BLOB_BYTES} bytes"
            )));
        }
        let Memory { buffer, total_bytes, .. } = self.memory;
        buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, unread);
        let wanted = (3 * unread).clamp(MIN_BUFFER_BYTES, MAX_CATALOG_BLOB_BYTES + 1);
        if buffer.len() < wanted {
            buffer.resize(wanted, 0);
        }
        while self.end < buffer.len() && !self.is_at_end {
            let count = self.source.read(&mut buffer[self.end..])?;
            self.end += count;
            self.is_at_end = count == 0;
        }
        self.file_bytes += (self.end - unread) as u64;
        *total_bytes += (self.end - unread) as u64;
        if self.memory.is_past_limit() {
            let limit = format!("the limit of {MAX_CATALOG_BYTES} bytes");
            return Err(past_limit(format_args!("with it, the catalog is above {limit}")));
        }
        if self.file_bytes > MAX_CATALOG_FILE_BYTES {
            return Err(over_limit(MAX_CATALOG_FILE_BYTES));
        }
        Ok(())
    }
}
