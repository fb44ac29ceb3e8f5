//! One file of a bundle, and the value that it is stored as.

use super::gzip::{Gzip, Level};
use crate::olm::bundle::{self, Bundle, File};
use crate::olm::configmap::DataValue;
use crate::olm::manifest;

pub struct Entry<'b> {
    pub file: &'b File,
    pub key: String,
    pub form: Form,
    pub stored_bytes: u64,
    /// What it would take had nothing been done to fit it.
    pub unfitted_bytes: u64,
    /// It is stored without gzip, and is not UTF-8.
    pub(super) is_binary: bool,
    /// None without gzip.
    pub(super) level: Option<Level>,
    /// None where it was not worth its memory, while the bundle was far from fitting.
    pub(super) value: Option<DataValue>,
}

/// How far a value has moved from its file. OLM decodes every form to the same object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Ordinary,
    /// Still byte for byte, in the strongest gzip.
    Recompressed,
    Reencoded,
    /// Re-encoded, without the later documents that OLM never reads.
    FirstDocument,
}

impl Form {
    pub fn is_reencoded(self) -> bool {
        matches!(self, Self::Reencoded | Self::FirstDocument)
    }

    /// The content of `file` in this form. It is made anew each time, since that of all files
    /// together may not fit in memory.
    pub fn content(self, bundle: &Bundle, file: &File) -> Result<Vec<u8>, bundle::Error> {
        let bytes = bundle.read(file)?;
        if !self.is_reencoded() {
            return Ok(bytes);
        }
        let Ok(mut text) = manifest::reencode(&bytes) else { return Ok(bytes) };
        if self == Self::FirstDocument {
            text.truncate(manifest::without_later_documents(&text).unwrap_or(&text).len());
        }
        Ok(text.into_bytes())
    }
}

impl Entry<'_> {
    /// Makes its value again, if that was not kept.
    pub(super) fn restore(&mut self, bundle: &Bundle) -> Result<(), bundle::Error> {
        if self.value.is_none() {
            let mut content = self.form.content(bundle, self.file)?;
            let value = value_of(&mut content, self.level.map(Gzip::new).as_mut());
            (self.stored_bytes, self.value) = (value.stored_bytes(), Some(value));
        }
        Ok(())
    }
}

/// Without gzip, the value takes the content over.
pub fn value_of(content: &mut Vec<u8>, gzip: Option<&mut Gzip>) -> DataValue {
    match gzip {
        Some(gzip) => DataValue::Gzip(gzip.compress(content)),
        None => String::from_utf8(std::mem::take(content))
            .map_or_else(|error| DataValue::Binary(error.into_bytes()), DataValue::Text),
    }
}
