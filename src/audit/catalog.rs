//! The bundle images that a file-based catalog lists.

use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::limits::CATALOG_FILE_BYTES;
use crate::base::tree::{host, read_file};
use crate::base::{text, yaml};

const SCHEMA: &str = "olm.bundle";

#[derive(Default)]
pub struct Catalog {
    pub bundle_images: Vec<String>,
    pub unread: Vec<(PathBuf, io::Error)>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Blob {
    schema: String,
    image: String,
}

impl Catalog {
    /// `None` for a directory that lists no bundle.
    pub fn in_directory(top: &Path) -> Option<Self> {
        let has_blobs = |path: &PathBuf| {
            path.extension().is_some_and(|it| it == "json" || it == "yaml" || it == "yml")
        };
        let files = host::walk(top).flatten().map(|entry| entry.into_path()).filter(has_blobs);
        let mut catalog = Self::default();
        for file in files.filter(|file| file.is_file()) {
            match blobs(&file) {
                Ok(blobs) => {
                    let bundles = blobs.into_iter().filter(|blob| blob.schema == SCHEMA);
                    catalog.bundle_images.extend(bundles.map(|blob| blob.image));
                }
                Err(error) => catalog.unread.push((file, error)),
            }
        }
        catalog.bundle_images.sort();
        catalog.bundle_images.dedup();
        (!catalog.bundle_images.is_empty()).then_some(catalog)
    }
}

fn blobs(file: &Path) -> io::Result<Vec<Blob>> {
    let bytes = read_file(file, CATALOG_FILE_BYTES)?;
    let text = text::decode(&bytes).map_err(io::Error::other)?;
    if !text.contains(SCHEMA) {
        return Ok(Vec::new());
    }
    if text.trim_start().starts_with('{') {
        return Ok(serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect::<Result<_, _>>()?);
    }
    let of_document = |document: &[u8]| {
        let value = yaml::read_value(document).map_err(io::Error::other)?;
        Ok(Option::deserialize(value)?.unwrap_or_default())
    };
    yaml::split_tolerantly(text.as_bytes()).map(of_document).collect()
}
