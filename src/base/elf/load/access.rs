//! Reading an ELF file at any offset, even as it streams past.
//!
//! The dynamic section lies near the end of a file, and points back at tables that have gone by.
//! So the file's start is held in memory, and of a large file the segments that may have those
//! tables go to a temporary file without a name.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use crate::base::limits::{MAX_ELF_SPILL_BYTES, MIB};

const HEAD_BYTES: u64 = 2 * MIB;
const CHUNK_BYTES: u64 = 128 << 10;

pub trait ReadAt {
    /// These bytes, which lie within the file. `NotSeekable` if they have gone by for good.
    fn read_range(&mut self, range: Range<u64>) -> io::Result<Vec<u8>>;

    /// Promises that nothing in these ranges will be read.
    fn skip(&mut self, _: Vec<Range<u64>>) {}
}

impl ReadAt for &File {
    fn read_range(&mut self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        self.read_exact_at(&mut bytes, range.start).map(|()| bytes)
    }
}

/// Room for what has gone by, which one file after another uses.
#[derive(Default)]
pub struct Scratch {
    head: Vec<u8>,
    chunk: Vec<u8>,
    /// It has each byte at the offset that it had in the stream.
    spill: Option<File>,
}

pub struct Streamed<'s, R> {
    stream: R,
    position: u64,
    scratch: &'s mut Scratch,
    skipped: Vec<Range<u64>>,
    /// What has gone by and was not kept.
    lost: Vec<Range<u64>>,
}

impl Scratch {
    pub fn stream<R: Read>(&mut self, stream: R) -> Streamed<'_, R> {
        self.head.resize(HEAD_BYTES as usize, 0);
        self.chunk.resize(CHUNK_BYTES as usize, 0);
        Streamed { stream, position: 0, scratch: self, skipped: Vec::new(), lost: Vec::new() }
    }
}

impl<R: Read> Streamed<'_, R> {
    /// Reads on to `end`, and shows the bytes to `visit`.
    fn advance(&mut self, end: u64, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
        let Scratch { head, chunk, spill } = &mut *self.scratch;
        while self.position < end {
            let start = self.position;
            let bytes = if start < HEAD_BYTES {
                &mut head[start as usize..end.min(HEAD_BYTES) as usize]
            } else {
                &mut chunk[..(end - start).min(CHUNK_BYTES) as usize]
            };
            self.stream.read_exact(bytes)?;
            self.position += bytes.len() as u64;
            visit(bytes);
            let end = self.position;
            let covers = |range: &Range<u64>| range.start <= start && end <= range.end;
            if start < HEAD_BYTES
                || !self.skipped.iter().any(covers) && write(spill, bytes, start).is_ok()
            {
                continue;
            }
            match self.lost.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => self.lost.push(start..end),
            }
        }
        Ok(())
    }

    fn recall(&self, Range { start, end }: Range<u64>) -> io::Result<Vec<u8>> {
        let split = HEAD_BYTES.clamp(start, end);
        let mut bytes = Vec::new();
        if start < split {
            bytes.extend(&self.scratch.head[start as usize..split as usize]);
        }
        if split < end {
            let is_lost = self.lost.iter().any(|lost| lost.start < end && split < lost.end);
            match self.scratch.spill.as_ref() {
                Some(mut spill) if !is_lost => bytes.extend(spill.read_range(split..end)?),
                _ => return Err(ErrorKind::NotSeekable.into()),
            }
        }
        Ok(bytes)
    }
}

impl<R: Read> ReadAt for Streamed<'_, R> {
    fn read_range(&mut self, Range { start, end }: Range<u64>) -> io::Result<Vec<u8>> {
        self.advance(start, |_| {})?;
        let mut bytes = self.recall(start..end.min(self.position))?;
        self.advance(end, |more| bytes.extend(more))?;
        Ok(bytes)
    }

    fn skip(&mut self, ranges: Vec<Range<u64>>) {
        self.skipped = ranges;
    }
}

fn write(spill: &mut Option<File>, bytes: &[u8], offset: u64) -> io::Result<()> {
    match spill {
        _ if offset >= MAX_ELF_SPILL_BYTES => Err(ErrorKind::FileTooLarge.into()),
        Some(file) => file.write_all_at(bytes, offset),
        None => spill.insert(tempfile::tempfile()?).write_all_at(bytes, offset),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_reads_as_a_file_does_but_for_what_was_skipped() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut file = vec![0; 4 * MIB as usize];
        random.fill(&mut file);
        let mut scratch = Scratch::default();
        let mut stream = scratch.stream(&file[..]);
        stream.skip(vec![0..MIB, 3 * MIB..4 * MIB]);
        for _ in 0..200 {
            let start = random.u64(..3 * MIB - 300_000);
            let end = start + random.u64(..300_000);
            assert!(stream.read_range(start..end).unwrap() == file[start as usize..end as usize]);
        }
        assert_eq!(stream.read_range(4 * MIB - 1..4 * MIB).unwrap(), file[file.len() - 1..]);
        let gone = stream.read_range(7 * MIB / 2..7 * MIB / 2 + 1).unwrap_err();
        assert_eq!(gone.kind(), ErrorKind::NotSeekable);
    }
}
