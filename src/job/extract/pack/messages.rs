//! What a bundle's author is told: how the stored form differs, and by how much it is too large.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use super::{Entry, Form, Options, Packed, pack};
use crate::base::failure::{Exit, Failure};
use crate::base::yaml::SkipReason;
use crate::olm::bundle::ANNOTATIONS;

const MAX_FILES_NAMED: usize = 3;
pub const SHRINK: &str = "shrink those files (CRD descriptions, an embedded icon), \
                          or move CRDs to a bundle of their own";

#[derive(Debug, thiserror::Error)]
pub enum Warning {
    #[error("{path} is stored under the key {key}: its name is not a valid key, or is taken")]
    Renamed { path: PathBuf, key: String },
    #[error("{0} is not UTF-8, so it is stored in binaryData, which OLM reads only with -z")]
    NotUtf8(PathBuf),
    #[error("only the first document of {0} is stored, to fit: OLM never reads the others")]
    FirstDocumentOnly(PathBuf),
    #[error("{0} is not stored: opm leaves out every file of that name")]
    NamedLikeAnnotations(PathBuf),
}

/// `sizes` has each file's name and stored size, in the order that `skipped` counts them.
pub fn too_large(
    verdict: &str,
    sizes: impl Iterator<Item = (impl Display, u64)>,
    skipped: &BTreeMap<usize, SkipReason>,
    limit: u64,
    fix: &str,
) -> Failure {
    let mut files: Vec<_> = sizes.enumerate().collect();
    let total: u64 = files.iter().map(|(_, (_, bytes))| bytes).sum();
    files.sort_by_key(|&(_, (_, bytes))| Reverse(bytes));
    files.truncate(MAX_FILES_NAMED);
    let largest = files.iter().map(|(index, (name, bytes))| match skipped.get(index) {
        Some(reason) => format!("{name} ({bytes}; not re-encoded, as {reason})"),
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
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for Entry { file, key, form, is_binary, .. } in &self.entries {
            if file.name() != **key {
                warnings.push(Warning::Renamed { path: file.path.clone(), key: key.clone() });
            }
            if *form == Form::FirstDocument && self.fits() {
                warnings.push(Warning::FirstDocumentOnly(file.path.clone()));
            }
            if *is_binary {
                warnings.push(Warning::NotUtf8(file.path.clone()));
            }
        }
        for file in self.bundle.files.iter().filter(|file| file.name() == ANNOTATIONS) {
            warnings.push(Warning::NamedLikeAnnotations(file.path.clone()));
        }
        warnings
    }

    pub fn ensure_it_fits(&self) -> Result<(), Failure> {
        if self.fits() {
            return Ok(());
        }
        let sizes = self.entries.iter().map(|entry| (&entry.key, entry.stored_bytes));
        let Options { gzip, fit, limit } = self.options;
        let verdict = if gzip && fit { "too large even when fitted" } else { "too large" };
        Err(too_large(verdict, sizes, &self.skipped, limit, &self.way_to_fit()))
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
