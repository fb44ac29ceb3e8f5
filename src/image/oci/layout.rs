//! The OCI image layout: `index.json`, and blobs under their digests.

use std::io::Read;

use super::choice::{self, Candidate};
use super::document::{Descriptor, Manifest};
use super::store::{Part, Store};
use super::{Error, Files, docker_archive};

const INDEX: &str = "index.json";

impl Store for Files {
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, Error> {
        Files::open(self, &part.digest.blob_path()).map_err(|error| Error::reading(part, error))
    }
}

/// The first releases of Docker 25 leave the index empty for an image that has no name.
pub fn is_layout(files: &Files) -> bool {
    let is_empty = |index: Manifest| index.manifests.unwrap_or_default().is_empty();
    files.has("oci-layout") && files.has(INDEX) && !files.listing(INDEX).is_ok_and(is_empty)
}

/// The layout's index, cut down to the image of that name. Without one, there must be no choice.
pub fn index(files: &Files, name: Option<&str>) -> Result<Manifest, Error> {
    let mut index: Manifest = files.listing(INDEX)?;
    let mut entries = index.manifests.take().unwrap_or_default();
    // Beside a named image, an entry without a name is one that lost it to a later build, or a
    // signature. But in what `docker save` wrote, it may be an image that was saved by its ID.
    let is_named = |entry: &Descriptor| entry.names().next().is_some();
    let counts_unnamed = !entries.iter().any(is_named) || docker_archive::count(files) > 1;
    let candidates = entries.iter().enumerate().map(|(position, entry)| Candidate {
        position,
        names: entry.names().collect(),
        is_obvious: is_named(entry) || counts_unnamed,
    });
    let chosen = choice::choose(&candidates.collect::<Vec<_>>(), name, |one, other| {
        are_one_image(&entries[one], &entries[other])
    })?;

    let mut position = 0..;
    entries.retain(|_| position.next().is_some_and(|at| chosen.contains(&at)));
    entries.dedup_by(|one, other| one.digest == other.digest && one.platform == other.platform);
    if let [only] = &entries[..] {
        index.digest = Some(only.digest.clone());
    }
    Ok(Manifest { manifests: Some(entries), ..index })
}

/// It may be listed under two names, once for each platform, or beside its attestations.
fn are_one_image(one: &Descriptor, other: &Descriptor) -> bool {
    let are_two_platforms =
        one.platform.as_ref().zip(other.platform.as_ref()).is_some_and(|(a, b)| a != b);
    one.digest == other.digest
        || one.names().eq(other.names())
            && (are_two_platforms || one.is_attachment() || other.is_attachment())
}
