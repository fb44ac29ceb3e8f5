//! The layers that were downloaded, for a command that reads them more than once.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;

use crate::image::oci::Digest;
use crate::image::spool::Spool;

#[derive(Default)]
pub struct KeptLayers {
    spool: Spool,
    layers: RefCell<Vec<(Digest, Range<u64>)>>,
}

/// Keeps a download as it passes. Where the disk takes no more, the layer is fetched again.
struct Keeping<'k, R> {
    kept: &'k KeptLayers,
    digest: Digest,
    download: R,
    written: Option<Range<u64>>,
}

impl KeptLayers {
    /// `download` is read only if the layer is not here. The caller verifies either.
    pub fn open<'k>(&'k self, digest: &Digest, download: impl Read + 'k) -> Box<dyn Read + 'k> {
        if let Some((_, range)) = self.layers.borrow().iter().find(|(own, _)| own == digest) {
            return Box::new(self.spool.part(range.clone()));
        }
        let written = self.spool.append(&[]).ok();
        Box::new(Keeping { kept: self, digest: digest.clone(), download, written })
    }
}

impl<R: Read> Read for Keeping<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.download.read(buffer)?;
        let Some(written) = self.written.take() else { return Ok(count) };
        if count == 0 && !buffer.is_empty() {
            self.kept.layers.borrow_mut().push((self.digest.clone(), written));
        } else if let Ok(added) = self.kept.spool.append(&buffer[..count]) {
            self.written = (added.start == written.end).then_some(written.start..added.end);
        }
        Ok(count)
    }
}
