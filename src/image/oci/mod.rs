//! Container images, from a registry or from disk. Nothing is trusted before its digest matches.

mod digest;
mod document;
mod error;
mod image;
mod local;
pub mod reference;
mod registry;
mod store;

use std::time::Duration;

pub use digest::Digest;
pub use document::{Platform, Process};
pub use error::Error;
pub use image::{Image, Listing};
pub use local::{Files, Format};
pub use reference::Reference;
pub use registry::{Cache, Settings};

/// What is reported while an image is read.
pub enum Event<'e> {
    Progress {
        digest: &'e Digest,
        bytes: u64,
        total: Option<u64>,
    },
    /// The blob that was in progress has been read, or has failed.
    Done,
    Retry {
        error: &'e dyn std::error::Error,
        pause: Duration,
    },
}
