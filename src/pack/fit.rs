//! Shrinks a bundle that is above the limit, and stops as soon as it fits.

use std::cmp::Reverse;

use super::reencode::{self, Survey};
use super::{Entry, Form, Packed};
use crate::bundle;
use crate::configmap::Value;
use crate::gzip::{Effort, Gzip};
use crate::limits::MIB;
use crate::manifest;

/// The strongest gzip saves up to 9% on real bundles. Beyond this it is not worth its seconds.
const MOST_PERCENT_FROM_GZIP: u64 = 15;
/// What the strongest gzip gets through in a fraction of a second.
const QUICK_BYTES: u64 = 2 * MIB;

pub fn fit(packed: &mut Packed) -> Result<(), bundle::Error> {
    let total = packed.stored_bytes();
    let mut fitter = Fitter { packed, strongest: Gzip::new(Effort::Strongest), total };

    if fitter.is_tightening_quick() || fitter.may_tightening_suffice() {
        fitter.tighten()?;
    }
    if fitter.fits() {
        return Ok(());
    }
    let Survey { candidates, doubts } = fitter.survey()?;
    fitter.packed.doubts = doubts;
    for candidate in &candidates {
        fitter.offer(candidate.index, candidate.text.as_bytes(), Form::Reencoded);
        if fitter.is_tightening_quick() && fitter.may_tightening_suffice() {
            fitter.tighten()?;
        }
        if fitter.fits() {
            return Ok(());
        }
    }
    if fitter.may_tightening_suffice() {
        fitter.tighten()?;
    }
    for candidate in &candidates {
        if let Some(first) =
            manifest::without_later_documents(&candidate.text).filter(|_| !fitter.fits())
        {
            fitter.offer(candidate.index, first.as_bytes(), Form::FirstDocument);
        }
    }
    Ok(())
}

struct Fitter<'p, 'b> {
    packed: &'p mut Packed<'b>,
    strongest: Gzip,
    total: u64,
}

impl Fitter<'_, '_> {
    fn fits(&self) -> bool {
        self.total <= self.packed.options.limit
    }

    fn ordinary(&self) -> impl Iterator<Item = (usize, &Entry<'_>)> {
        self.packed.entries.iter().enumerate().filter(|(_, entry)| entry.form == Form::Ordinary)
    }

    fn is_tightening_quick(&self) -> bool {
        self.ordinary().map(|(_, entry)| entry.file.bytes).sum::<u64>() <= QUICK_BYTES
    }

    fn may_tightening_suffice(&self) -> bool {
        let ordinary: u64 = self.ordinary().map(|(_, entry)| entry.unfitted_bytes).sum();
        self.total - ordinary * MOST_PERCENT_FROM_GZIP / 100 <= self.packed.options.limit
    }

    /// Gives files the strongest gzip, the largest first.
    fn tighten(&mut self) -> Result<(), bundle::Error> {
        let mut pending: Vec<_> =
            self.ordinary().map(|(index, entry)| (Reverse(entry.unfitted_bytes), index)).collect();
        pending.sort_unstable();
        for (_, index) in pending {
            if self.fits() {
                break;
            }
            let bytes = self.packed.bundle.read(self.packed.entries[index].file)?;
            self.offer(index, &bytes, Form::Tight);
            // Even where it gained nothing, so that it is not tried again.
            self.packed.entries[index].form = Form::Tight;
        }
        Ok(())
    }

    fn survey(&self) -> Result<Survey, bundle::Error> {
        let mut gzip = Gzip::new(Effort::Ordinary);
        let files = self.packed.entries.iter().map(|entry| (entry.file, entry.unfitted_bytes));
        reencode::survey(self.packed.bundle, files, |text| {
            Value::Gzip(gzip.compress(text)).stored_bytes()
        })
    }

    /// Stores `content` for an entry, if that is smaller than what it has.
    fn offer(&mut self, index: usize, content: &[u8], form: Form) {
        let value = Value::Gzip(self.strongest.compress(content));
        let entry = &mut self.packed.entries[index];
        let gain = entry.value.stored_bytes().saturating_sub(value.stored_bytes());
        if gain > 0 {
            (entry.value, entry.form) = (value, form);
            self.total -= gain;
        }
    }
}
