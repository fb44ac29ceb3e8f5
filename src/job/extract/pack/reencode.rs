//! Which files gain from re-encoding, and how much.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::base::yaml::SkipReason;
use crate::olm::bundle::{self, Bundle, File};
use crate::olm::manifest;

pub struct Candidate {
    /// Its place among the files.
    pub index: usize,
    pub gain: u64,
    pub has_later_documents: bool,
}

/// Re-encodes each file, given with its stored size, and returns those that gain by `stored_size`,
/// the greatest gain first. Those that cannot be re-encoded go into `skipped`.
pub fn survey<'b>(
    bundle: &Bundle,
    files: impl Iterator<Item = (&'b File, u64)>,
    skipped: &mut BTreeMap<usize, SkipReason>,
    mut stored_size: impl FnMut(&[u8]) -> u64,
) -> Result<Vec<Candidate>, bundle::Error> {
    let mut candidates = Vec::new();
    for (index, (file, before)) in files.enumerate() {
        // Bound first, so that the file is freed before the result is compressed.
        let reencoded = manifest::reencode(&bundle.read(file)?);
        match reencoded {
            Ok(text) => {
                let has_later_documents = manifest::without_later_documents(&text).is_some();
                let gain = before.saturating_sub(stored_size(text.as_bytes()));
                if gain > 0 {
                    candidates.push(Candidate { index, gain, has_later_documents });
                }
            }
            Err(reason) => _ = skipped.insert(index, reason),
        }
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.gain));
    Ok(candidates)
}
