//! The bundle images that a file-based catalog lists.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::limits::MAX_CATALOG_FILE_BYTES;
use crate::base::tree::{host, read_file};
use crate::base::{text, yaml};

const SCHEMA: &str = "olm.bundle";

#[derive(Default)]
pub struct Catalog {
    pub bundle_images: BTreeSet<String>,
    pub unreadable: Vec<(PathBuf, io::Error)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Blob {
    schema: String,
    image: String,
}

impl Catalog {
    /// `None` for a directory that lists no bundle.
    pub fn find(top: &Path) -> Option<Self> {
        let mut catalog = Self::default();
        for file in host::walk(top).flatten().map(|entry| entry.into_path()) {
            let extension = file.extension().and_then(|extension| extension.to_str());
            if !matches!(extension, Some("json" | "yaml" | "yml")) || !file.is_file() {
                continue;
            }
            match blobs(&file) {
                Ok(blobs) => {
                    let bundles = blobs.into_iter().filter(|blob| blob.schema == SCHEMA);
                    catalog.bundle_images.extend(bundles.map(|blob| blob.image));
                }
                Err(error) => catalog.unreadable.push((file, error)),
            }
        }
        if catalog.bundle_images.is_empty() { None } else { Some(catalog) }
    }
}

fn blobs(file: &Path) -> io::Result<Vec<Blob>> {
    let bytes = read_file(file, MAX_CATALOG_FILE_BYTES)?;
    let text = text::decode(&bytes).map_err(io::Error::other)?;
    if !text.contains(SCHEMA) {
        return Ok(Vec::new());
    }
    if text.trim_start().starts_with('{') {
        let blobs = serde_json::Deserializer::from_str(&text).into_iter();
        return blobs.map(|blob| Ok(blob?)).collect();
    }
    let decode = |document: &[u8]| {
        let value = yaml::read_value(document).map_err(io::Error::other)?;
        Ok(Option::deserialize(value)?.unwrap_or_default())
    };
    yaml::split_tolerantly(text.as_bytes()).map(decode).collect()
}
