//! What will an upgrade do? The rules are `check`'s; this adds what changes, and for whom.

pub mod bundles;
pub mod catalogs;
pub mod cluster;

use crate::image::source::Opened;

/// The old or the new one of two bundles.
pub struct Side {
    pub name: String,
    pub source: Opened,
}
