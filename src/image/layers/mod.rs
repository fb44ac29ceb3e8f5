//! Tars, plain or compressed, laid over each other as a container runtime would.

mod compression;
mod directory;
mod overlay;
mod pipe;
mod recording;
mod shared;
mod snapshot;
mod sparse;
mod stack;
mod tar;
mod tar_file;
mod zstd;

pub use compression::ExpansionBudget;
pub use overlay::{NodeKind, Overlay};
pub use shared::SharedLayers;
pub use snapshot::Snapshot;
pub use stack::{Consume, LayerFile, Layers};
pub use tar::Ending;
pub use tar_file::{TarFile, open_regular};
