//! A stack of tars that can be read any number of times.

use std::fs::File;
use std::io::{self, Read};

use super::tar::{self, Ending, Member};
use super::{ExpansionBudget, Overlay};
use crate::base::failure::Failure;

/// Reads one layer, which may be compressed, to its end.
pub type Consume<'c> = &'c mut dyn FnMut(&mut dyn Read) -> io::Result<Ending>;

pub trait Layers {
    fn count(&self) -> usize;

    /// Hands one layer's bytes to `consume`. They are to be trusted only once this succeeds.
    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure>;
}

/// A regular file on its way past.
pub struct LayerFile<'p> {
    pub layer: usize,
    pub member: &'p Member,
    pub bytes: u64,
    pub content: &'p mut dyn Read,
    /// The same content, where it can be read in any order.
    pub on_disk: Option<&'p File>,
}

impl<F: Clone> Overlay<F> {
    /// Reads each layer once. `inspect` tells what to remember of each regular file.
    pub fn from_layers(
        layers: &dyn Layers,
        mut inspect: impl FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Self, Failure> {
        let (mut overlay, budget) = (Self::default(), ExpansionBudget::default());
        for layer in 0..layers.count() {
            layers
                .stream(layer, &mut |stream| overlay.apply(budget.expand(stream)?, &mut inspect))?;
        }
        Ok(overlay.finished())
    }

    /// Lays an uncompressed tar over what is there.
    pub fn apply(
        &mut self,
        tar: impl Read,
        mut inspect: impl FnMut(LayerFile) -> io::Result<F>,
    ) -> io::Result<Ending> {
        let layer = self.layer().into();
        let ending = tar::walk(tar, &mut |member, content| {
            self.add(member, |bytes| {
                inspect(LayerFile { layer, member, bytes, content, on_disk: None })
            })
        })?;
        self.next_layer();
        Ok(ending)
    }
}
