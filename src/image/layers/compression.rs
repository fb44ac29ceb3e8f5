//! Decompresses gzip and zstd, told apart by their magic bytes, and stops a decompression bomb.

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, ErrorKind, Read};
use std::rc::Rc;

use flate2::bufread::MultiGzDecoder;

use super::zstd::Frames;
use crate::base::limits::{EXPANSION_GRACE_BYTES, MAX_EXPANSION_RATIO};
use crate::base::tree::past_limit;

const BUFFER_BYTES: usize = 128 << 10;
const MAGIC_BYTES: u64 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    /// Reads the start of a stream, and returns those bytes too.
    pub fn sniff(stream: impl Read) -> io::Result<(Self, Vec<u8>)> {
        let mut start = Vec::new();
        stream.take(MAGIC_BYTES).read_to_end(&mut start)?;
        let unsupported = |name| {
            let message = format!("it is compressed with {name}, and only gzip and zstd are read");
            Err(io::Error::new(ErrorKind::Unsupported, message))
        };
        let compression = match start[..] {
            [0x1F, 0x8B, ..] => Self::Gzip,
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Zstd,
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => return unsupported("xz"),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', b'S', b'Y'] => {
                return unsupported("bzip2");
            }
            [b'P', b'K', 3, 4, ..] => return unsupported("zip"),
            _ => Self::None,
        };
        Ok((compression, start))
    }
}

/// How many more bytes may come out. Clones share it, so that a bomb cannot be split into layers.
#[derive(Clone)]
pub struct ExpansionBudget(Rc<Cell<u64>>);

impl Default for ExpansionBudget {
    fn default() -> Self {
        Self(Rc::new(Cell::new(EXPANSION_GRACE_BYTES)))
    }
}

impl ExpansionBudget {
    /// The plain bytes of a stream that may be compressed.
    pub fn expand<'r>(&self, stream: impl Read + 'r) -> io::Result<Box<dyn Read + 'r>> {
        self.expand_boxed(Box::new(stream))
    }

    /// Not generic, so that the binary has each decoder once.
    fn expand_boxed<'r>(&self, mut stream: Box<dyn Read + 'r>) -> io::Result<Box<dyn Read + 'r>> {
        let (compression, start) = Compression::sniff(&mut stream)?;
        let left = self.0.clone();
        let earn = move |bytes: u64| {
            left.update(|left| left.saturating_add(bytes * MAX_EXPANSION_RATIO));
            Ok(())
        };
        let input = Metered { inner: Cursor::new(start).chain(stream), meter: earn };
        let input = BufReader::with_capacity(BUFFER_BYTES, input);
        let inner: Box<dyn Read> = match compression {
            Compression::None => return Ok(Box::new(input)),
            Compression::Gzip => Box::new(MultiGzDecoder::new(input)),
            Compression::Zstd => Box::new(Frames::new(input)),
        };
        let left = self.0.clone();
        let spend = move |bytes| {
            left.set(left.get().checked_sub(bytes).ok_or_else(over_budget)?);
            Ok(())
        };
        Ok(Box::new(BufReader::with_capacity(BUFFER_BYTES, Metered { inner, meter: spend })))
    }
}

fn over_budget() -> io::Error {
    past_limit(format_args!(
        "it expands beyond the limit of {MAX_EXPANSION_RATIO} times its size plus \
         {EXPANSION_GRACE_BYTES} bytes"
    ))
}

/// Tells `meter` how many bytes pass, and lets it refuse them.
pub struct Metered<R, M> {
    pub inner: R,
    pub meter: M,
}

impl<R: Read, M: FnMut(u64) -> io::Result<()>> Read for Metered<R, M> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        (self.meter)(count as u64)?;
        Ok(count)
    }
}
