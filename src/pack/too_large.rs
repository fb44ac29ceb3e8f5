//! The refusal of a bundle above the limit, with the numbers that its author needs.

use std::cmp::Reverse;

use super::{Entry, Options, Packed, pack};
use crate::failure::{Exit, Failure};

const FILES_NAMED: usize = 3;

impl<'b> Packed<'b> {
    pub fn largest_first(&self) -> Vec<&Entry<'b>> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| Reverse(entry.value.stored_bytes()));
        entries
    }

    pub fn ensure_it_fits(&self) -> Result<(), Failure> {
        if self.fits() {
            return Ok(());
        }
        let (total, limit) = (self.stored_bytes(), self.options.limit);
        let largest: Vec<_> = (self.largest_first().iter().take(FILES_NAMED))
            .map(|entry| format!("{} ({})", entry.key, entry.value.stored_bytes()))
            .collect();
        let cause = format!(
            "the bundle is too large: it takes {total} bytes in the ConfigMap, {} over the limit \
             of {limit}; its largest files are {}",
            total - limit,
            largest.join(", ")
        );
        Err(Failure::new(Exit::TooLarge, cause, self.way_to_fit()))
    }

    fn way_to_fit(&self) -> String {
        let with_gzip = Options { gzip: true, ..self.options };
        if !self.options.gzip
            && let Ok(compressed) = pack(self.bundle, with_gzip)
            && compressed.fits()
        {
            let bytes = compressed.stored_bytes();
            return format!("pass -z: with gzip compression it would fit, in {bytes} bytes");
        }
        "shrink those files (CRD descriptions, an embedded icon), or move CRDs to a bundle of their own"
            .to_owned()
    }
}
