//! One platform's image: a config and a stack of layers.

use std::rc::Rc;

use super::document::Config;
use super::store::{Part, Verified};
use crate::failure::Failure;
use crate::tree::{Consume, Layers};

/// What the images of one listing share.
pub struct Origin {
    pub name: String,
    pub store: Verified,
}

pub struct Image {
    pub(super) origin: Rc<Origin>,
    pub config: Config,
    pub layers: Vec<Part>,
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
