//! Turns a bundle into the content of its ConfigMap.

mod keys;
mod too_large;

use std::fmt;
use std::path::PathBuf;

use crate::bundle::{self, ANNOTATIONS, Bundle, File};
use crate::configmap::{CONTENT_ENCODING, Content, SOURCE_IMAGE, Value};
use crate::gzip::{Effort, Gzip};

#[derive(Debug, Clone)]
pub struct Options {
    pub gzip: bool,
    /// On the sum of the stored values.
    pub limit: u64,
}

/// A bundle in its stored form, which may still be above the limit.
pub struct Packed<'b> {
    bundle: &'b Bundle<'b>,
    pub options: Options,
    pub entries: Vec<Entry<'b>>,
}

pub struct Entry<'b> {
    pub file: &'b File,
    pub key: String,
    pub value: Value,
}

/// Something that the bundle's author would not expect.
pub enum Warning {
    Renamed { path: PathBuf, key: String },
    NotUtf8 { path: PathBuf },
    NamedLikeAnnotations { path: PathBuf },
}

pub fn pack<'b>(bundle: &'b Bundle, options: Options) -> Result<Packed<'b>, bundle::Error> {
    let files: Vec<_> = bundle.files.iter().filter(|file| file.name() != ANNOTATIONS).collect();
    let keys = keys::assign(&files.iter().map(|file| file.name()).collect::<Vec<_>>());
    let mut gzip = options.gzip.then(|| Gzip::new(Effort::Ordinary));
    let mut entries = Vec::with_capacity(files.len());
    for (file, key) in files.into_iter().zip(keys) {
        let bytes = bundle.read(file)?;
        let value = match &mut gzip {
            Some(gzip) => Value::Gzip(gzip.compress(&bytes)),
            None => String::from_utf8(bytes)
                .map_or_else(|error| Value::Binary(error.into_bytes()), Value::Text),
        };
        entries.push(Entry { file, key, value });
    }
    Ok(Packed { bundle, options, entries })
}

impl Packed<'_> {
    pub fn raw_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.file.bytes).sum()
    }

    pub fn stored_bytes(&self) -> u64 {
        self.entries.iter().map(|entry| entry.value.stored_bytes()).sum()
    }

    pub fn fits(&self) -> bool {
        self.stored_bytes() <= self.options.limit
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        for Entry { file, key, value } in &self.entries {
            if file.name() != **key {
                warnings.push(Warning::Renamed { path: file.path.clone(), key: key.clone() });
            }
            if matches!(value, Value::Binary(_)) {
                warnings.push(Warning::NotUtf8 { path: file.path.clone() });
            }
        }
        let left_out = self.bundle.files.iter().filter(|file| file.name() == ANNOTATIONS);
        warnings
            .extend(left_out.map(|file| Warning::NamedLikeAnnotations { path: file.path.clone() }));
        warnings
    }

    pub fn into_content(self, source_image: Option<String>) -> Content {
        let own =
            self.bundle.annotations.iter().chain(self.options.gzip.then_some(CONTENT_ENCODING));
        Content {
            annotations: (own.map(|(key, text)| (key, text.to_owned())))
                .chain(source_image.map(|image| (SOURCE_IMAGE, image)))
                .collect(),
            values: self.entries.into_iter().map(|entry| (entry.key, entry.value)).collect(),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Renamed { path, key } => write!(
                f,
                "{} is stored under the key {key}: its name is no legal key, or is taken",
                path.display()
            ),
            Self::NotUtf8 { path } => write!(
                f,
                "{} is not UTF-8, so it is stored in binaryData, which OLM reads only with -z",
                path.display()
            ),
            Self::NamedLikeAnnotations { path } => write!(
                f,
                "{} is not stored: opm leaves out every file of that name",
                path.display()
            ),
        }
    }
}
