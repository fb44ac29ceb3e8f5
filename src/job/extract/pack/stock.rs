//! A bundle as stock OLM's Go tools would store it.

use std::collections::BTreeMap;

use super::messages::{SHRINK, too_large};
use super::{gzip, reencode};
use crate::base::failure::Failure;
use crate::base::yaml::SkipReason;
use crate::olm::bundle::{self, Bundle, File};
use crate::olm::configmap::{stored_bytes_of_gzip, stored_files};

/// Our estimate of Go's gzip is good to 1.5%, and Go's own results move between releases.
const MARGIN_PERCENT: u64 = 3;

pub struct Estimate<'b> {
    bundle: &'b Bundle<'b>,
    pub entries: Vec<Entry<'b>>,
    skipped: BTreeMap<usize, SkipReason>,
}

pub struct Entry<'b> {
    pub file: &'b File,
    pub unfitted_bytes: u64,
    pub stored_bytes: u64,
    pub is_reencoded: bool,
}

pub fn estimate<'b>(bundle: &'b Bundle) -> Result<Estimate<'b>, bundle::Error> {
    let entries = stored_files(bundle).into_iter().map(|file| {
        let bytes = stored_size(&bundle.read(file)?);
        Ok(Entry { file, unfitted_bytes: bytes, stored_bytes: bytes, is_reencoded: false })
    });
    Ok(Estimate { bundle, entries: entries.collect::<Result<_, _>>()?, skipped: BTreeMap::new() })
}

pub fn stored_size(content: &[u8]) -> u64 {
    stored_bytes_of_gzip(gzip::length_in_go(content))
}

/// The estimate up to which the Go tools are sure to stay within `limit`.
pub fn safe_bytes(limit: u64) -> u64 {
    limit - limit / 100 * MARGIN_PERCENT
}

impl Estimate<'_> {
    pub fn stored_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.stored_bytes).sum()
    }

    /// Re-encodes the fewest files that bring the total down to `target`; or all that gain.
    pub fn shrink_to(&mut self, target: u64) -> Result<(), bundle::Error> {
        let mut total = self.stored_bytes();
        if total <= target {
            return Ok(());
        }
        let files = self.entries.iter().map(|entry| (entry.file, entry.unfitted_bytes));
        for candidate in reencode::survey(self.bundle, files, &mut self.skipped, stored_size)? {
            if total <= target {
                break;
            }
            let entry = &mut self.entries[candidate.index];
            entry.stored_bytes -= candidate.gain;
            entry.is_reencoded = true;
            total -= candidate.gain;
        }
        Ok(())
    }

    pub fn ensure_it_fits(&self, limit: u64) -> Result<(), Failure> {
        if self.stored_bytes() <= limit {
            return Ok(());
        }
        let name = |file: &File| file.name().display().to_string();
        let sizes = self.entries.iter().map(|entry| (name(entry.file), entry.stored_bytes));
        let verdict = "too large for stock OLM even when fitted";
        Err(too_large(verdict, sizes, &self.skipped, limit, SHRINK))
    }
}
