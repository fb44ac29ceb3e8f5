//! `cpb fit`: a bundle made small enough for stock OLM's Go tools to store.

mod whole_copy;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

pub use whole_copy::refuse_occupied;

use crate::base::failure::Failure;
use crate::base::file_error::{Action, OnPath};
use crate::base::files::{self, Update};
use crate::job::extract::pack::Form;
use crate::job::extract::pack::stock::{self, Estimate};
use crate::olm::bundle::{Bundle, File};

pub struct Options {
    /// Re-encode every file that gains, not only as many as it takes.
    pub all: bool,
    /// On the sum of the stored values.
    pub limit: u64,
}

/// The manifests that get new content, by their paths.
type Reencoded<'e> = BTreeMap<&'e Path, &'e File>;

pub fn into_copy<'b>(
    bundle: &'b Bundle,
    destination: &Path,
    options: &Options,
) -> Result<Estimate<'b>, Failure> {
    let estimate = shrink(bundle, options)?;
    whole_copy::copy_to(bundle, &reencoded(&estimate), destination)?;
    Ok(estimate)
}

/// For a bundle on this machine. Each file is replaced in one step by one with the same objects,
/// so a killed run leaves a whole bundle, and the next one finishes the work.
pub fn in_place<'b>(bundle: &'b Bundle, options: &Options) -> Result<Estimate<'b>, Failure> {
    let update = Update::begin(bundle.root())?;
    let estimate = shrink(bundle, options)?;
    let reencoded = reencoded(&estimate);
    if reencoded.is_empty() {
        return Ok(estimate);
    }
    // Not among the manifests, where what a kill left would be stored with them.
    let stage = update.stage()?;
    let staged = |path: &Path| stage.join(path.file_name().unwrap_or_default());
    for (path, file) in &reencoded {
        let content = Form::Reencoded.content(bundle, file)?;
        files::write_replacement(&staged(path), &content, path).on(Action::Write, path)?;
    }
    for path in reencoded.keys() {
        fs::rename(staged(path), path).on(Action::Write, path)?;
    }
    Ok(estimate)
}

fn shrink<'b>(bundle: &'b Bundle, options: &Options) -> Result<Estimate<'b>, Failure> {
    let mut estimate = stock::estimate(bundle)?;
    estimate.shrink_to(if options.all { 0 } else { stock::safe_bytes(options.limit) })?;
    estimate.ensure_it_fits(options.limit)?;
    Ok(estimate)
}

fn reencoded<'e>(estimate: &'e Estimate) -> Reencoded<'e> {
    let entries = estimate.entries.iter().filter(|entry| entry.is_reencoded);
    entries.map(|entry| (&*entry.file.path, entry.file)).collect()
}
