//! Gzip of whole files, the same on every run and architecture.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use libdeflater::{CompressionLvl, Compressor};

/// A larger buffer is given back after each file, so that the parser can have it.
const MAX_KEPT_BUFFER_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Ordinary = 6,
    /// Up to a tenth smaller, and twenty times slower.
    Strongest = 12,
}

/// Holds the compressor's tables and its output buffer, which a bundle's files share.
pub struct Gzip {
    compressor: Compressor,
    buffer: Vec<u8>,
}

impl Gzip {
    pub fn new(level: Level) -> Self {
        let level = CompressionLvl::new(level as i32).unwrap_or_default();
        Self { compressor: Compressor::new(level), buffer: Vec::new() }
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Vec<u8> {
        let bound = self.compressor.gzip_compress_bound(bytes.len());
        self.buffer.resize(bound.max(self.buffer.len()), 0);
        let length = self.compressor.gzip_compress(bytes, &mut self.buffer);
        let length = length.expect("libdeflate's own bound always suffices");
        if bound <= MAX_KEPT_BUFFER_BYTES {
            return self.buffer[..length].to_vec();
        }
        let mut compressed = std::mem::take(&mut self.buffer);
        compressed.truncate(length);
        compressed.shrink_to_fit();
        compressed
    }
}

/// About what Go's `compress/gzip` writes at its default level. Of all our compressors and levels,
/// zlib's 7 searches and splits blocks most like it.
pub fn length_in_go(bytes: &[u8]) -> usize {
    const EMPTY_FINAL_BLOCK: usize = 5;
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(7));
    let compressed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    compressed.expect("writing to memory cannot fail").len() + EMPTY_FINAL_BLOCK
}
