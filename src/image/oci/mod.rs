//! Container images, from a registry or from disk. Nothing is believed before its digest matches.

mod choice;
mod digest;
mod docker_archive;
mod document;
mod error;
mod files;
mod format;
mod image;
mod layout;
mod listing;
mod reference;
mod registry;
mod store;

use std::time::Duration;

pub use digest::Digest;
pub use document::{Platform, Process};
pub use error::Error;
pub use files::Files;
pub use format::Format;
pub use image::Image;
pub use listing::Listing;
pub use reference::Reference;
pub use registry::{Cache, Settings};

/// What is worth telling while an image is read.
pub enum Event<'e> {
    Progress {
        digest: &'e Digest,
        bytes: u64,
        total: Option<u64>,
    },
    /// The part that was in progress has been read, or has failed.
    Done,
    Retry {
        error: &'e dyn std::error::Error,
        pause: Duration,
    },
}
