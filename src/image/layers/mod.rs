//! Tars, plain or compressed, laid over each other as a container runtime would.

mod compression;
mod overlay;
mod shared;
mod sparse;
mod tar;
mod tar_file;
mod tree;
mod zstd;

use std::fs::File;
use std::io::{self, Read};

pub use compression::{ExpansionBudget, Metered};
pub use overlay::{NodeKind, Overlay};
pub use shared::SharedLayers;
pub use tar::{Ending, Member, MemberKind, walk as walk_tar};
pub use tar_file::{TarFile, open_regular};
pub use tree::LayerTree;

use crate::base::failure::Failure;

/// Reads one layer, which may be compressed, to its end.
pub type Consume<'c> = &'c mut dyn FnMut(&mut dyn Read) -> io::Result<Ending>;

/// A stack of tars that can be read any number of times.
pub trait Layers {
    fn count(&self) -> usize;

    /// Hands one layer's bytes to `consume`. They are to be trusted only once this succeeds.
    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure>;
}

/// A regular file as it streams past.
pub struct LayerFile<'p> {
    pub layer: usize,
    pub member: &'p tar::Member,
    pub bytes: u64,
    pub content: &'p mut dyn Read,
    /// The same content, where it can be read in any order.
    pub on_disk: Option<&'p File>,
}
