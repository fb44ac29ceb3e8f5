//! The refusal of a bundle above the limit, with the numbers that its author needs.

use std::cmp::Reverse;

use super::{Options, Packed, pack};
use crate::base::failure::{Exit, Failure};
use crate::base::yaml::Doubt;

const FILES_NAMED: usize = 3;
pub const SHRINK: &str = "shrink those files (CRD descriptions, an embedded icon), or move CRDs to a bundle of their own";

pub struct Size {
    pub name: String,
    pub bytes: u64,
    /// Why it could not be re-encoded.
    pub doubt: Option<Doubt>,
}

pub fn failure(verdict: &str, mut sizes: Vec<Size>, limit: u64, fix: &str) -> Failure {
    let total: u64 = sizes.iter().map(|size| size.bytes).sum();
    sizes.sort_by_key(|size| Reverse(size.bytes));
    let largest = sizes.iter().take(FILES_NAMED).map(|Size { name, bytes, doubt }| match doubt {
        Some(doubt) => format!("{name} ({bytes}; not re-encoded, as {doubt})"),
        None => format!("{name} ({bytes})"),
    });
    let cause = format!(
        "the bundle is {verdict}: it takes {total} bytes in the ConfigMap, {} over the limit of \
         {limit}; its largest files are {}",
        total.saturating_sub(limit),
        largest.collect::<Vec<_>>().join(", ")
    );
    Failure::new(Exit::TooLarge, cause, fix)
}

impl Packed<'_> {
    pub fn ensure_it_fits(&self) -> Result<(), Failure> {
        if self.fits() {
            return Ok(());
        }
        let sizes = self.entries.iter().enumerate().map(|(index, entry)| Size {
            name: entry.key.clone(),
            bytes: entry.stored_bytes,
            doubt: self.doubts.get(&index).copied(),
        });
        let Options { gzip, fit, limit } = self.options;
        let verdict = if gzip && fit { "too large even when fitted" } else { "too large" };
        Err(failure(verdict, sizes.collect(), limit, &self.way_to_fit()))
    }

    fn way_to_fit(&self) -> String {
        let Options { gzip, fit, .. } = self.options;
        if !gzip
            && let Ok(compressed) = pack(self.bundle, Options { gzip: true, ..self.options })
            && compressed.fits()
        {
            let bytes = compressed.stored_bytes();
            return format!("pass -z: with gzip compression it would fit, in {bytes} bytes");
        }
        if fit { SHRINK.to_owned() } else { format!("leave out --no-fit, or {SHRINK}") }
    }
}
