//! UTF-16, as PowerShell saves a command's output, read as UTF-8.

use std::collections::VecDeque;
use std::io::{self, Read};

const CHUNK_BYTES: u64 = 64 << 10;

pub struct Utf16<R> {
    source: R,
    unit: fn([u8; 2]) -> u16,
    /// Read, but not yet a whole character.
    undecoded: Vec<u8>,
    decoded: VecDeque<u8>,
}

impl<R> Utf16<R> {
    pub fn new(source: R, unit: fn([u8; 2]) -> u16) -> Self {
        Self { source, unit, undecoded: Vec::new(), decoded: VecDeque::new() }
    }
}

impl<R: Read> Read for Utf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.is_empty() {
            self.source.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.undecoded)?;
            let mut units: Vec<_> =
                self.undecoded.as_chunks().0.iter().copied().map(self.unit).collect();
            units.pop_if(|last| (0xD800..0xDC00).contains(last));
            self.undecoded.drain(..2 * units.len());
            self.decoded = String::from_utf16_lossy(&units).into_bytes().into();
        }
        self.decoded.read(buffer)
    }
}
