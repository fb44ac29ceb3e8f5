//! Shrinks a bundle that is above the limit, and stops as soon as it fits.

use std::cmp::Reverse;

use super::gzip::{Gzip, Level};
use super::reencode::{self, Candidate};
use super::{Entry, Form, Packed};
use crate::base::limits::MIB;
use crate::olm::bundle::Error;
use crate::olm::configmap::DataValue;

/// The strongest gzip saves up to 9% on real bundles. Beyond this it is not worth its seconds.
const MAX_GZIP_GAIN_PERCENT: u64 = 15;
/// What the strongest gzip gets through in a fraction of a second.
const QUICK_BYTES: u64 = 2 * MIB;

pub fn fit(packed: &mut Packed) -> Result<(), Error> {
    let mut fitter = Fitter { total: packed.stored_bytes(), packed, strongest: None };
    if fitter.is_recompressing_quick() || fitter.may_recompressing_suffice() {
        fitter.recompress()?;
    } else if fitter.is_within_reach(fitter.total) {
        fitter.reencode_largest()?;
    }
    if fitter.fits() {
        return Ok(());
    }
    let candidates = fitter.survey()?;
    let gains: u64 = candidates.iter().map(|candidate| candidate.gain).sum();
    let is_promising = fitter.is_within_reach(fitter.packed.unfitted_bytes() - gains);
    if is_promising {
        fitter.reencode(&candidates)?;
    } else {
        // The survey's sizes will do. A value is made only if it is ever needed.
        for Candidate { index, gain, .. } in &candidates {
            let bytes = fitter.packed.entries[*index].unfitted_bytes - gain;
            fitter.accept(*index, Form::Reencoded, Level::Ordinary, bytes);
        }
    }
    for candidate in candidates.iter().filter(|candidate| candidate.has_later_documents) {
        let level = if is_promising { Level::Strongest } else { Level::Ordinary };
        fitter.try_form(candidate.index, Form::FirstDocument, level)?;
    }
    if !is_promising && fitter.is_within_reach(fitter.total) {
        for Candidate { index, .. } in candidates {
            fitter.try_form(index, fitter.packed.entries[index].form, Level::Strongest)?;
        }
    }
    Ok(())
}

struct Fitter<'p, 'b> {
    packed: &'p mut Packed<'b>,
    /// Its tables take 9 MiB, so they are made only when they are needed.
    strongest: Option<Gzip>,
    total: u64,
}

impl Fitter<'_, '_> {
    fn fits(&self) -> bool {
        self.total <= self.packed.options.limit
    }

    /// On a bundle that is further off, the strongest gzip could spend minutes for nothing.
    fn is_within_reach(&self, total: u64) -> bool {
        total / 2 <= self.packed.options.limit.max(QUICK_BYTES)
    }

    fn ordinary(&self) -> impl Iterator<Item = (usize, &Entry<'_>)> {
        self.packed.entries.iter().enumerate().filter(|(_, entry)| entry.form == Form::Ordinary)
    }

    fn is_recompressing_quick(&self) -> bool {
        self.ordinary().map(|(_, entry)| entry.file.bytes).sum::<u64>() <= QUICK_BYTES
    }

    fn may_recompressing_suffice(&self) -> bool {
        let ordinary: u64 = self.ordinary().map(|(_, entry)| entry.unfitted_bytes).sum();
        self.total - ordinary * MAX_GZIP_GAIN_PERCENT / 100 <= self.packed.options.limit
    }

    fn ordinary_by_size(&self) -> Vec<usize> {
        let mut indices: Vec<_> = self.ordinary().map(|(index, _)| index).collect();
        indices.sort_by_key(|&index| Reverse(self.packed.entries[index].unfitted_bytes));
        indices
    }

    /// Gives files the strongest gzip, the largest first.
    fn recompress(&mut self) -> Result<(), Error> {
        for index in self.ordinary_by_size() {
            if self.fits() {
                break;
            }
            self.try_form(index, Form::Recompressed, Level::Strongest)?;
            // Even where it gained nothing, so that it is not tried again.
            self.packed.entries[index].form = Form::Recompressed;
        }
        Ok(())
    }

    /// A shortcut past the survey and the strongest gzip, which are most of the cost: a large
    /// bundle is usually a few generated CRDs. It ends at the first file that does not halve.
    fn reencode_largest(&mut self) -> Result<(), Error> {
        let (form, level) = (Form::Reencoded, Level::Ordinary);
        for index in self.ordinary_by_size() {
            if self.fits() {
                break;
            }
            if self.is_recompressing_quick() && self.may_recompressing_suffice() {
                return self.recompress();
            }
            let value = self.encode(index, form, level)?;
            if value.stored_bytes() > self.packed.entries[index].unfitted_bytes / 2 {
                break;
            }
            self.accept(index, form, level, value.stored_bytes());
            self.packed.keep(index, value);
        }
        Ok(())
    }

    fn survey(&mut self) -> Result<Vec<Candidate>, Error> {
        let mut gzip = Gzip::new(Level::Ordinary);
        let files = self.packed.entries.iter().map(|entry| (entry.file, entry.unfitted_bytes));
        let stored_size = |text: &[u8]| DataValue::Gzip(gzip.compress(text)).stored_bytes();
        reencode::survey(self.packed.bundle, files, &mut self.packed.skipped, stored_size)
    }

    /// Re-encodes as few of the candidates as it takes.
    fn reencode(&mut self, candidates: &[Candidate]) -> Result<(), Error> {
        for candidate in candidates {
            self.try_form(candidate.index, Form::Reencoded, Level::Strongest)?;
            if self.fits() {
                return Ok(());
            }
            if self.is_recompressing_quick() && self.may_recompressing_suffice() {
                self.recompress()?;
            }
        }
        if self.may_recompressing_suffice() { self.recompress() } else { Ok(()) }
    }

    /// Unless the bundle fits, stores an entry in this form if that is smaller than what it has.
    fn try_form(&mut self, index: usize, form: Form, level: Level) -> Result<(), Error> {
        if self.fits() {
            return Ok(());
        }
        let value = self.encode(index, form, level)?;
        if self.accept(index, form, level, value.stored_bytes()) {
            self.packed.keep(index, value);
        }
        Ok(())
    }

    fn encode(&mut self, index: usize, form: Form, level: Level) -> Result<DataValue, Error> {
        let content = form.content(self.packed.bundle, self.packed.entries[index].file)?;
        let gzip = match level {
            Level::Ordinary => &mut Gzip::new(level),
            Level::Strongest => self.strongest.get_or_insert_with(|| Gzip::new(level)),
        };
        Ok(DataValue::Gzip(gzip.compress(&content)))
    }

    /// Whether so many bytes are a gain, in which case the entry is changed to match.
    fn accept(&mut self, index: usize, form: Form, level: Level, bytes: u64) -> bool {
        let gain = self.packed.entries[index].stored_bytes.saturating_sub(bytes);
        if gain > 0 {
            self.packed.release(index);
            let entry = &mut self.packed.entries[index];
            (entry.form, entry.level, entry.stored_bytes) = (form, Some(level), bytes);
            self.total -= gain;
        }
        gain > 0
    }
}
