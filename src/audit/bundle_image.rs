//! Tells a bundle's image from one that runs, and fetches no layer twice to find out.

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
const HELD_BYTES: u64 = 4 * MIB;

/// The blobs of the last small images, by digest. Versions of a bundle often share some.
#[derive(Default)]
pub struct SmallLayers(HashMap<String, Rc<Vec<u8>>>);

/// An image, some of whose layers have been fetched already.
pub struct Held {
    pub image: Image,
    blobs: Vec<Option<Rc<Vec<u8>>>>,
}

pub fn has_bundle_label(image: &Image) -> bool {
    image.config.process.labels.contains_key(PACKAGE_KEY)
}

impl SmallLayers {
    /// An image is a bundle's if its label says so, as for `opm`. OLM needs no label, so a lone
    /// small image that starts nothing is looked into as well.
    pub fn open_bundle(
        &mut self,
        listing: &Listing,
        wanted: &[Wanted],
    ) -> Result<Option<Opened>, Failure> {
        let entries = Vec::from_iter(listing.entries.iter().filter(|entry| entry.may_be_image()));
        let is_wanted = |stated: &Platform| wanted.iter().any(|one| one.is(stated));
        let entry = entries.iter().find(|it| it.platform.as_ref().is_some_and(is_wanted));
        let Some(entry) = entry.or(entries.first()) else { return Ok(None) };
        // A copy of an index may lack that platform. If it matters, the audit will say so.
        let image = match listing.image(entry) {
            Ok(Some(image)) => image,
            Err(failure) if entries.len() == 1 => return Err(failure),
            _ => return Ok(None),
        };
        let process = &image.config.process;
        let bytes = image.layers.iter().try_fold(0, |sum, it| it.size?.checked_add(sum));
        let is_small = bytes.is_some_and(|bytes| bytes <= HELD_BYTES);
        let starts_nothing = process.entrypoint.is_empty() && process.cmd.is_empty();
        let is_labelled = has_bundle_label(&image);
        if !(is_labelled || entries.len() == 1 && is_small && starts_nothing) {
            return Ok(None);
        }
        if is_small {
            self.fetch(&image)?;
        }
        let process = image.config.process.clone();
        let opened = Opened::from_image(Box::new(self.with(image)), process)?;
        let is_bundle = is_labelled && starts_nothing
            || bundle::locate(&*opened.tree, &opened.working_directory).is_ok();
        Ok(is_bundle.then_some(opened))
    }

    pub fn with(&self, image: Image) -> Held {
        let blobs = image.layers.iter().map(|it| self.0.get(&it.digest.to_string()).cloned());
        Held { blobs: blobs.collect(), image }
    }

    fn fetch(&mut self, image: &Image) -> Result<(), Failure> {
        while self.0.values().map(|blob| blob.len() as u64).sum::<u64>() > HELD_BYTES {
            let largest = self.0.values().map(|blob| blob.len()).max();
            self.0.retain(|_, blob| Some(blob.len()) != largest);
        }
        for (index, layer) in image.layers.iter().enumerate() {
            if let Entry::Vacant(slot) = self.0.entry(layer.digest.to_string()) {
                let mut blob = Vec::new();
                image.stream(index, &mut |stream| {
                    stream.read_to_end(&mut blob).map(|_| Ending::Marked)
                })?;
                slot.insert(Rc::new(blob));
            }
        }
        Ok(())
    }
}

impl Layers for Held {
    fn count(&self) -> usize {
        self.blobs.len()
    }

    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure> {
        let Some(blob) = &self.blobs[layer] else { return self.image.stream(layer, consume) };
        let outcome = consume(&mut &blob[..]).map(drop);
        outcome.map_err(|error| self.image.unreadable(layer, error))
    }
}
