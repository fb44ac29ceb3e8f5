//! A temporary file for what is needed again, and is too large to hold or too slow to fetch twice.

use std::cell::{Cell, OnceCell};
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// The file is made at the first write. It has no name, so it goes with the process.
#[derive(Default)]
pub struct Spool {
    file: OnceCell<File>,
    length: Cell<u64>,
}

/// Reads a part of a spool.
pub struct Part<'s> {
    spool: &'s Spool,
    rest: Range<u64>,
}

impl Spool {
    /// Returns where the bytes are.
    pub fn append(&self, bytes: &[u8]) -> io::Result<Range<u64>> {
        let file = match self.file.get() {
            Some(file) => file,
            None => tempfile::tempfile().map(|file| self.file.get_or_init(|| file))?,
        };
        let start = self.length.get();
        file.write_all_at(bytes, start)?;
        self.length.set(start + bytes.len() as u64);
        Ok(start..self.length.get())
    }

    pub fn part(&self, range: Range<u64>) -> Part<'_> {
        Part { spool: self, rest: range }
    }
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(file) = self.spool.file.get() else { return Ok(0) };
        let wanted = (self.rest.end - self.rest.start).min(buffer.len() as u64) as usize;
        let count = file.read_at(&mut buffer[..wanted], self.rest.start)?;
        self.rest.start += count as u64;
        Ok(count)
    }
}
