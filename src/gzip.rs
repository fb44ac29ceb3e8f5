//! Gzip of whole files, the same on every run and architecture.

use libdeflater::{CompressionLvl, Compressor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Ordinary = 6,
}

/// Holds the compressor's tables, so that a bundle's files share one allocation.
pub struct Gzip(Compressor);

impl Gzip {
    pub fn new(effort: Effort) -> Self {
        Self(Compressor::new(CompressionLvl::new(effort as i32).unwrap_or_default()))
    }

    pub fn compress(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut compressed = vec![0; self.0.gzip_compress_bound(bytes.len())];
        let length = self.0.gzip_compress(bytes, &mut compressed);
        compressed.truncate(length.expect("libdeflate's own bound always suffices"));
        compressed.shrink_to_fit();
        compressed
    }
}
