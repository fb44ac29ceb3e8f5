//! The OCI image layout: `index.json`, and blobs under their digests.

use std::io::Read;

use super::document::{Descriptor, Manifest};
use super::store::{Part, Store};
use super::{Error, Files};

impl Store for Files {
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, Error> {
        Files::open(self, &part.digest.blob_path()).map_err(|error| Error::reading(part, error))
    }
}

/// The layout's index, cut down to the entries with that tag. Without one, there must be no choice.
pub fn index(files: &Files, tag: Option<&str>) -> Result<Manifest, Error> {
    let mut index: Manifest = files.listing("index.json")?;
    let entries = index.manifests.get_or_insert_default();
    let mut tags: Vec<_> = entries.iter().filter_map(Descriptor::tag).map(str::to_owned).collect();
    tags.dedup();
    match tag {
        None if tags.len() > 1 => return Err(Error::SeveralImages(tags)),
        Some(tag) if !tags.iter().any(|known| known == tag) => {
            return Err(Error::NoSuchTag { wanted: tag.to_owned(), known: tags });
        }
        // Beside a tagged image, an entry without a tag is one that lost it to a later build.
        _ => entries.retain(|entry| entry.tag() == tag.or(tags.first().map(String::as_str))),
    }
    Ok(index)
}
