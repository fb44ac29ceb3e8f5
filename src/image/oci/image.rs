//! One platform's image: a config and a stack of layers.

use std::io;
use std::rc::Rc;

use super::document::Config;
use super::store::{Part, Verified};
use super::{Digest, Error};
use crate::base::failure::Failure;
use crate::image::layers::{Consume, Layers};

/// What the images of one listing share.
pub struct Origin {
    pub name: String,
    pub store: Verified,
}

pub struct Image {
    pub(super) origin: Rc<Origin>,
    /// That of its manifest, or in a Docker archive of its config.
    pub digest: Option<Digest>,
    pub config: Config,
    pub layers: Vec<Part>,
}

impl Image {
    /// The failure to make sense of a layer that was fetched whole.
    pub fn unreadable(&self, layer: usize, error: io::Error) -> Failure {
        Error::reading(&self.layers[layer], error).of(&self.origin.name)
    }
}

impl Layers for Image {
    fn count(&self) -> usize {
        self.layers.len()
    }

    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure> {
        let Origin { name, store } = &*self.origin;
        store.stream(&self.layers[layer], consume).map(drop).map_err(|error| error.of(name))
    }
}
