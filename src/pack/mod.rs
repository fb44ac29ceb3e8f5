//! Turns a bundle into the content of its ConfigMap.

mod fit;
mod keys;
mod reencode;
pub mod stock;
mod too_large;
mod warning;

use std::collections::BTreeMap;

pub use warning::Warning;

use crate::bundle::{self, ANNOTATIONS, Bundle, File};
use crate::configmap::{CONTENT_ENCODING, Content, REENCODED, SOURCE_IMAGE, Value};
use crate::gzip::{Effort, Gzip};
use crate::text::listed;
use crate::yaml::Doubt;

/// A ConfigMap's annotations have 256 KiB in all, and a key up to 253 bytes.
const MOST_KEYS_ANNOTATED: usize = 900;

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
    doubts: BTreeMap<usize, Doubt>,
}

pub struct Entry<'b> {
    pub file: &'b File,
    pub key: String,
    pub value: Value,
    pub form: Form,
    /// What it would take had nothing been done to fit it.
    pub unfitted_bytes: u64,
}

/// How far a value has moved from its file. OLM decodes every form to the same object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Ordinary,
    /// Still byte for byte, in the strongest gzip.
    Tight,
    Reencoded,
    /// Re-encoded, without the later documents that OLM never reads.
    FirstDocument,
}

impl Form {
    pub fn is_reencoded(self) -> bool {
        matches!(self, Self::Reencoded | Self::FirstDocument)
    }
}

pub fn pack<'b>(bundle: &'b Bundle, options: Options) -> Result<Packed<'b>, bundle::Error> {
    let files = stored_files(bundle);
    let keys = keys::assign(&files.iter().map(|file| file.name()).collect::<Vec<_>>());
    let mut gzip = options.gzip.then(|| Gzip::new(Effort::Ordinary));
    let mut entries = Vec::with_capacity(files.len());
    let mut bytes = Vec::new();
    for (file, key) in files.into_iter().zip(keys) {
        bundle.read_into(file, &mut bytes)?;
        let value = match &mut gzip {
            Some(gzip) => Value::Gzip(gzip.compress(&bytes)),
            None => String::from_utf8(std::mem::take(&mut bytes))
                .map_or_else(|error| Value::Binary(error.into_bytes()), Value::Text),
        };
        let unfitted_bytes = value.stored_bytes();
        entries.push(Entry { file, key, value, form: Form::Ordinary, unfitted_bytes });
    }
    let mut packed = Packed { bundle, options, entries, doubts: BTreeMap::new() };
    if options.gzip && options.fit && !packed.fits() {
        fit::fit(&mut packed)?;
    }
    Ok(packed)
}

fn stored_files<'b>(bundle: &'b Bundle) -> Vec<&'b File> {
    bundle.files.iter().filter(|file| file.name() != ANNOTATIONS).collect()
}

impl Packed<'_> {
    pub fn stored_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.value.stored_bytes()).sum()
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

    pub fn into_content(self, source_image: Option<String>) -> Content {
        let own =
            self.bundle.annotations.iter().chain(self.options.gzip.then_some(CONTENT_ENCODING));
        let reencoded = Some(self.reencoded_keys()).filter(|keys| !keys.is_empty());
        Content {
            annotations: (own.map(|(key, text)| (key, text.to_owned())))
                .chain(source_image.map(|image| (SOURCE_IMAGE, image)))
                .chain(
                    reencoded.map(|keys| {
                        (REENCODED, listed(keys, MOST_KEYS_ANNOTATED).replace(", ", ","))
                    }),
                )
                .collect(),
            values: self.entries.into_iter().map(|entry| (entry.key, entry.value)).collect(),
        }
    }
}
