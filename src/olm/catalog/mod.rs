//! A file-based catalog: its packages, their channels and their bundles.

mod discover;
mod model;
mod naming;
mod properties;
mod read;
mod requirement;
mod sniff;
mod write;

pub use discover::{find_all, find_around, find_beside, format_of, unrendered};
pub use model::{BUNDLE, Bundle, CHANNEL, Channel, Deprecation, Entry, Origin, PACKAGE, Package};
pub use naming::release_in;
pub use read::{Embedded, read};
pub use requirement::{Api, Requirement};
pub use sniff::{Format, sniff};

#[derive(Default)]
pub struct Catalog {
    /// Sorted by name.
    pub packages: Vec<Package>,
    /// Those of the bundles that are in no package, as they lack a name or repeat one.
    pub other_images: Vec<String>,
    pub flaws: Vec<Flaw>,
    /// Whether a flaw kept a blob from being read, so that what seems to be missing may be in it.
    pub is_incomplete: bool,
}

/// A reason for which `opm validate` refuses the catalog, or cpb could not read all of it.
pub struct Flaw {
    pub kind: FlawKind,
    pub message: String,
    pub fix: String,
    pub origin: Origin,
    pub package: Option<String>,
    pub channel: Option<String>,
    /// Whether text that may hold blobs was not read because of it.
    pub hides_blobs: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FlawKind {
    Invalid,
    Unreadable,
    PastLimit,
}

impl Catalog {
    pub fn package(&self, name: &str) -> Option<&Package> {
        let found = self.packages.binary_search_by(|package| package.name.as_str().cmp(name));
        found.ok().map(|index| &self.packages[index])
    }
}
