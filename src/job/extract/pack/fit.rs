//! Shrinks a bundle that is above the limit, and stops as soon as it fits.

use std::cmp::Reverse;

use super::gzip::{Effort, Gzip};
use super::reencode::{self, Candidate, Survey};
use super::{Entry, Form, Packed};
use crate::base::limits::MIB;
use crate::olm::bundle;
use crate::olm::configmap::Value;

/// The strongest gzip saves up to 9% on real bundles. Beyond this it is not worth its seconds.
const MOST_PERCENT_FROM_GZIP: u64 = 15;
/// What the strongest gzip gets through in a fraction of a second.
const QUICK_BYTES: u64 = 2 * MIB;

pub fn fit(packed: &mut Packed) -> Result<(), bundle::Error> {
    let mut fitter = Fitter { total: packed.stored_bytes(), packed, strongest: None };
    if fitter.is_tightening_quick() || fitter.may_tightening_suffice() {
        fitter.tighten()?;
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
        candidates.iter().for_each(|candidate| fitter.count_as_reencoded(candidate));
    }
    for candidate in candidates.iter().filter(|candidate| candidate.has_later_documents) {
        let effort = if is_promising { Effort::Strongest } else { Effort::Ordinary };
        fitter.offer(candidate.index, Form::FirstDocument, effort)?;
    }
    if !is_promising && fitter.is_within_reach(fitter.total) {
        for Candidate { index, .. } in candidates {
            fitter.offer(index, fitter.packed.entries[index].form, Effort::Strongest)?;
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

    fn is_tightening_quick(&self) -> bool {
        self.ordinary().map(|(_, entry)| entry.file.bytes).sum::<u64>() <= QUICK_BYTES
    }

    fn may_tightening_suffice(&self) -> bool {
        let ordinary: u64 = self.ordinary().map(|(_, entry)| entry.unfitted_bytes).sum();
        self.total - ordinary * MOST_PERCENT_FROM_GZIP / 100 <= self.packed.options.limit
    }

    fn ordinary_by_size(&self) -> Vec<usize> {
        let mut indices: Vec<_> = self.ordinary().map(|(index, _)| index).collect();
        indices.sort_by_key(|&index| Reverse(self.packed.entries[index].unfitted_bytes));
        indices
    }

    /// Gives files the strongest gzip, the largest first.
    fn tighten(&mut self) -> Result<(), bundle::Error> {
        for index in self.ordinary_by_size() {
            if self.fits() {
                break;
            }
            self.offer(index, Form::Tight, Effort::Strongest)?;
            // Even where it gained nothing, so that it is not tried again.
            self.packed.entries[index].form = Form::Tight;
        }
        Ok(())
    }

    /// A shortcut past the survey and the strongest gzip, which are most of the cost: a large bundle
    /// is usually a few generated CRDs. It ends at the first file that does not shrink by half.
    fn reencode_largest(&mut self) -> Result<(), bundle::Error> {
        let (form, effort) = (Form::Reencoded, Effort::Ordinary);
        for index in self.ordinary_by_size() {
            if self.fits() {
                break;
            }
            if self.is_tightening_quick() && self.may_tightening_suffice() {
                return self.tighten();
            }
            let value = self.value_in(index, form, effort)?;
            if value.stored_bytes() > self.packed.entries[index].unfitted_bytes / 2 {
                break;
            }
            self.take(index, form, effort, value.stored_bytes());
            self.packed.keep(index, value);
        }
        Ok(())
    }

    fn survey(&mut self) -> Result<Vec<Candidate>, bundle::Error> {
        let mut gzip = Gzip::new(Effort::Ordinary);
        let files = self.packed.entries.iter().map(|entry| (entry.file, entry.unfitted_bytes));
        let Survey { candidates, doubts } = reencode::survey(self.packed.bundle, files, |text| {
            Value::Gzip(gzip.compress(text)).stored_bytes()
        })?;
        self.packed.doubts = doubts;
        Ok(candidates)
    }

    /// Re-encodes as few of the candidates as it takes.
    fn reencode(&mut self, candidates: &[Candidate]) -> Result<(), bundle::Error> {
        for candidate in candidates {
            self.offer(candidate.index, Form::Reencoded, Effort::Strongest)?;
            if self.fits() {
                return Ok(());
            }
            if self.is_tightening_quick() && self.may_tightening_suffice() {
                self.tighten()?;
            }
        }
        if self.may_tightening_suffice() { self.tighten() } else { Ok(()) }
    }

    /// Takes the size that the survey found, and leaves the value to be made if it is ever needed.
    fn count_as_reencoded(&mut self, candidate: &Candidate) {
        let bytes = self.packed.entries[candidate.index].unfitted_bytes - candidate.gain;
        self.take(candidate.index, Form::Reencoded, Effort::Ordinary, bytes);
    }

    /// Unless the bundle fits, stores an entry in this form if that is smaller than what it has.
    fn offer(&mut self, index: usize, form: Form, effort: Effort) -> Result<(), bundle::Error> {
        if self.fits() {
            return Ok(());
        }
        let value = self.value_in(index, form, effort)?;
        if self.take(index, form, effort, value.stored_bytes()) {
            self.packed.keep(index, value);
        }
        Ok(())
    }

    fn value_in(
        &mut self,
        index: usize,
        form: Form,
        effort: Effort,
    ) -> Result<Value, bundle::Error> {
        let content = form.content(self.packed.bundle, self.packed.entries[index].file)?;
        Ok(Value::Gzip(match effort {
            Effort::Ordinary => Gzip::new(effort).compress(&content),
            Effort::Strongest => {
                self.strongest.get_or_insert_with(|| Gzip::new(effort)).compress(&content)
            }
        }))
    }

    /// Whether so many bytes are a gain, in which case the entry is changed to match.
    fn take(&mut self, index: usize, form: Form, effort: Effort, bytes: u64) -> bool {
        let gain = self.packed.entries[index].stored_bytes.saturating_sub(bytes);
        if gain > 0 {
            self.packed.release(index);
            let entry = &mut self.packed.entries[index];
            (entry.form, entry.effort, entry.stored_bytes) = (form, Some(effort), bytes);
            self.total -= gain;
        }
        gain > 0
    }
}
