//! Which files gain from re-encoding, and how much.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::bundle::{self, Bundle, File};
use crate::manifest;
use crate::yaml::Doubt;

pub struct Candidate {
    /// Its place among the files.
    pub index: usize,
    pub text: String,
    pub gain: u64,
}

#[derive(Default)]
pub struct Survey {
    /// Those with most to gain first.
    pub candidates: Vec<Candidate>,
    pub doubts: BTreeMap<usize, Doubt>,
}

/// Re-encodes each file, given with its stored size, and compares by `stored_size`.
pub fn survey<'b>(
    bundle: &Bundle,
    files: impl Iterator<Item = (&'b File, u64)>,
    mut stored_size: impl FnMut(&[u8]) -> u64,
) -> Result<Survey, bundle::Error> {
    let mut survey = Survey::default();
    for (index, (file, before)) in files.enumerate() {
        match manifest::reencode(&bundle.read(file)?) {
            Ok(mut text) => {
                text.shrink_to_fit();
                let gain = before.saturating_sub(stored_size(text.as_bytes()));
                survey.candidates.extend((gain > 0).then_some(Candidate { index, text, gain }));
            }
            Err(doubt) => _ = survey.doubts.insert(index, doubt),
        }
    }
    survey.candidates.sort_by_key(|candidate| Reverse(candidate.gain));
    Ok(survey)
}
