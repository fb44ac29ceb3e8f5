//! Tells a bundle's image from one that runs, and fetches no layer twice to find out.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::Wanted;
use crate::base::failure::Failure;
use crate::base::limits::MIB;
use crate::image::layers::{Consume, Ending, Layers};
use crate::image::oci::{Image, Listing, Platform};
use crate::image::source::Opened;
use crate::olm::bundle::{self, PACKAGE_KEY};

/// A bundle has to fit a ConfigMap, so its layers are far smaller.
const MAX_CACHED_BYTES: u64 = 4 * MIB;

/// The layers of the last small images. Versions of a bundle often share some.
#[derive(Default)]
pub struct BlobCache {
    by_digest: RefCell<HashMap<String, Rc<Vec<u8>>>>,
}

/// An image, some of whose layers may have been fetched already.
pub struct CachedImage {
    pub image: Image,
    /// Those of its layers.
    pub digests: Vec<String>,
    blobs: Vec<Option<Rc<Vec<u8>>>>,
}

pub fn has_bundle_label(image: &Image) -> bool {
    image.config.process.labels.contains_key(PACKAGE_KEY)
}

impl BlobCache {
    /// An image is a bundle's if its label says so, as for `opm`. OLM needs no label, so a lone
    /// small image that starts nothing is looked into as well.
    pub fn open_bundle(
        &self,
        listing: &Listing,
        wanted: &[Wanted],
    ) -> Result<Option<Opened>, Failure> {
        let entries: Vec<_> = listing.entries.iter().filter(|entry| entry.may_be_image()).collect();
        let is_wanted = |stated: &Platform| wanted.iter().any(|one| one.matches(stated));
        let entry = entries.iter().find(|entry| entry.platform.as_ref().is_some_and(is_wanted));
        let Some(entry) = entry.or(entries.first()) else { return Ok(None) };
        // A copy of an index may lack that platform. If it matters, the audit will say so.
        let image = match listing.image(entry) {
            Ok(Some(image)) => image,
            Err(failure) if entries.len() == 1 => return Err(failure),
            _ => return Ok(None),
        };
        let process = image.config.process.clone();
        let bytes = image.layers.iter().try_fold(0, |sum, layer| layer.size?.checked_add(sum));
        let is_small = bytes.is_some_and(|bytes| bytes <= MAX_CACHED_BYTES);
        let starts_nothing = process.entrypoint.is_empty() && process.cmd.is_empty();
        let is_labelled = has_bundle_label(&image);
        if !(is_labelled || entries.len() == 1 && is_small && starts_nothing) {
            return Ok(None);
        }
        if is_small {
            self.fetch(&image)?;
        }
        let opened = Opened::from_image(Box::new(self.attach(image)), process)?;
        let is_bundle = is_labelled && starts_nothing
            || bundle::locate(&*opened.tree, &opened.working_directory).is_ok();
        Ok(is_bundle.then_some(opened))
    }

    pub fn attach(&self, image: Image) -> CachedImage {
        let digests: Vec<_> = image.layers.iter().map(|layer| layer.digest.to_string()).collect();
        let cached = self.by_digest.borrow();
        let blobs = digests.iter().map(|digest| cached.get(digest).cloned()).collect();
        CachedImage { image, digests, blobs }
    }

    fn fetch(&self, image: &Image) -> Result<(), Failure> {
        let mut blobs = self.by_digest.borrow_mut();
        while blobs.values().map(|blob| blob.len() as u64).sum::<u64>() > MAX_CACHED_BYTES {
            let largest = blobs.values().map(|blob| blob.len()).max();
            blobs.retain(|_, blob| Some(blob.len()) != largest);
        }
        for (index, layer) in image.layers.iter().enumerate() {
            if let Entry::Vacant(slot) = blobs.entry(layer.digest.to_string()) {
                let mut blob = Vec::new();
                image.stream(index, &mut |stream| {
                    stream.read_to_end(&mut blob).and(Ok(Ending::Marked))
                })?;
                slot.insert(Rc::new(blob));
            }
        }
        Ok(())
    }
}

impl Layers for CachedImage {
    fn count(&self) -> usize {
        self.blobs.len()
    }

    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure> {
        let Some(blob) = &self.blobs[layer] else { return self.image.stream(layer, consume) };
        consume(&mut &blob[..]).map_err(|error| self.image.unreadable(layer, error))?;
        Ok(())
    }
}
