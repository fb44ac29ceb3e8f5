//! Turns a bundle into the content of its ConfigMap.

mod entry;
mod fit;
mod gzip;
mod messages;
mod reencode;
pub mod stock;

use std::collections::BTreeMap;

pub use entry::{Entry, Form};
pub use messages::Warning;

use crate::base::limits::MIB;
use crate::base::text::listed;
use crate::base::yaml::SkipReason;
use crate::olm::bundle::{self, Bundle};
use crate::olm::configmap::{
    CONTENT_ENCODING, DataValue, Payload, REENCODED, SOURCE_IMAGE, keyed_files,
};
use gzip::{Gzip, Level};

/// A ConfigMap's annotations have 256 KiB in all, and a key up to 253 bytes.
const MAX_KEYS_ANNOTATED: usize = 900;
/// The values that stay in memory until it is known whether the bundle will fit.
const MAX_KEPT_BYTES: u64 = 8 * MIB;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub gzip: bool,
    /// With `gzip`, shrink a bundle that is above the limit.
    pub fit: bool,
    /// On the sum of the stored values.
    pub limit: u64,
}

/// A bundle in its stored form, which may still be above the limit.
pub struct Packed<'b> {
    bundle: &'b Bundle<'b>,
    pub options: Options,
    pub entries: Vec<Entry<'b>>,
    /// The entries that fitting could not re-encode, by index.
    skipped: BTreeMap<usize, SkipReason>,
    /// The size of the values that are in memory. All are, once the bundle fits.
    kept_bytes: u64,
}

pub fn pack<'b>(bundle: &'b Bundle, options: Options) -> Result<Packed<'b>, bundle::Error> {
    let files = keyed_files(bundle);
    let level = options.gzip.then_some(Level::Ordinary);
    let entries = Vec::with_capacity(files.len());
    let mut packed = Packed { bundle, options, entries, skipped: BTreeMap::new(), kept_bytes: 0 };
    let (mut gzip, mut content) = (level.map(Gzip::new), Vec::new());
    for (file, key) in files {
        bundle.read_into(file, &mut content)?;
        let value = entry::value_of(&mut content, gzip.as_mut());
        packed.entries.push(Entry {
            file,
            key,
            form: Form::Ordinary,
            stored_bytes: value.stored_bytes(),
            unfitted_bytes: value.stored_bytes(),
            is_binary: matches!(value, DataValue::Binary(_)),
            level,
            value: None,
        });
        packed.keep(packed.entries.len() - 1, value);
    }
    drop((gzip, content));
    if options.gzip && options.fit && !packed.fits() {
        fit::fit(&mut packed)?;
    }
    if packed.fits() {
        for entry in &mut packed.entries {
            entry.restore(bundle)?;
        }
    }
    Ok(packed)
}

impl Packed<'_> {
    pub fn stored_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.stored_bytes).sum()
    }

    pub fn unfitted_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.unfitted_bytes).sum()
    }

    pub fn reencoded_keys(&self) -> Vec<&str> {
        let reencoded = self.entries.iter().filter(|entry| entry.form.is_reencoded());
        reencoded.map(|entry| entry.key.as_str()).collect()
    }

    pub fn fits(&self) -> bool {
        self.stored_bytes() <= self.options.limit
    }

    /// For a bundle that [fits](Self::fits).
    pub fn into_payload(self, source_image: Option<String>) -> Payload {
        let mut annotations: BTreeMap<_, _> =
            self.bundle.annotations.iter().map(|(key, text)| (key, text.to_owned())).collect();
        if self.options.gzip {
            let (key, encoding) = CONTENT_ENCODING;
            annotations.insert(key, encoding.to_owned());
        }
        annotations.extend(source_image.map(|image| (SOURCE_IMAGE, image)));
        let reencoded = listed(self.reencoded_keys(), MAX_KEYS_ANNOTATED).replace(", ", ",");
        if !reencoded.is_empty() {
            annotations.insert(REENCODED, reencoded);
        }
        let field = |entry: Entry| (entry.key, entry.value.expect("it fits, so it is kept"));
        Payload { annotations, values: self.entries.into_iter().map(field).collect() }
    }

    fn keep(&mut self, index: usize, value: DataValue) {
        if self.kept_bytes + value.stored_bytes() <= self.options.limit.max(MAX_KEPT_BYTES) {
            self.kept_bytes += value.stored_bytes();
            self.entries[index].value = Some(value);
        }
    }

    fn release(&mut self, index: usize) {
        self.kept_bytes -= self.entries[index].value.take().map_or(0, |value| value.stored_bytes());
    }
}
