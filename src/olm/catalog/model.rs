//! What is kept of a package, whether a catalog's blobs or a folder of bundles describe it.

use std::path::Path;
use std::rc::Rc;

use crate::olm::version::Version;

/// Where something is written.
#[derive(Debug, Clone)]
pub struct Origin {
    pub file: Rc<Path>,
    pub line: Option<usize>,
}

pub struct Package {
    pub name: String,
    pub default_channel: String,
    /// These two are sorted by name, and have each name once.
    pub channels: Vec<Channel>,
    pub bundles: Vec<Bundle>,
    pub origin: Origin,
}

pub struct Channel {
    pub name: String,
    /// Each name once.
    pub entries: Vec<Entry>,
    /// Whether `opm` takes it: it has one head and no cycle, and each entry has its bundle.
    pub is_valid: bool,
    pub origin: Origin,
}

/// A bundle's place in a channel, with the edges that lead to it. What is not set is empty.
pub struct Entry {
    pub name: String,
    pub replaces: String,
    pub skips: Vec<String>,
    pub skip_range: String,
    pub origin: Origin,
}

pub struct Bundle {
    pub name: String,
    /// `None` if it is no semantic version.
    pub version: Option<Version>,
    pub image: String,
    /// These two are its properties `olm.gvk` and `olm.label`.
    pub apis: Vec<Api>,
    pub labels: Vec<String>,
    pub requirements: Vec<(Requirement, Origin)>,
    /// Those that it supports. `None` without the property `olm.csv.metadata`.
    pub install_modes: Option<Vec<String>>,
    /// Whether its manifests are embedded.
    pub has_objects: bool,
    /// By `olm.deprecations`. OLM v1 prefers any other bundle.
    pub is_deprecated: bool,
    /// By the property `olm.deprecated`. Classic OLM never installs it.
    pub is_prohibited: bool,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Api {
    pub group: String,
    pub version: String,
    pub kind: String,
}

/// What some one bundle has to be, which is installed beside the one that requires it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Requirement {
    Package {
        name: String,
        range: String,
    },
    Api(Api),
    Label(String),
    All(Vec<Self>),
    Any(Vec<Self>),
    Not(Vec<Self>),
    /// A CEL rule, or a constraint that the resolver cannot read.
    Unknown,
}

impl Package {
    pub fn channel(&self, name: &str) -> Option<&Channel> {
        let found = self.channels.binary_search_by(|channel| channel.name.as_str().cmp(name));
        found.ok().map(|index| &self.channels[index])
    }

    pub fn bundle(&self, name: &str) -> Option<&Bundle> {
        let found = self.bundles.binary_search_by(|bundle| bundle.name.as_str().cmp(name));
        found.ok().map(|index| &self.bundles[index])
    }
}

impl Entry {
    /// The bundles that it replaces or skips.
    pub fn named(&self) -> impl Iterator<Item = &str> {
        let names = [&self.replaces].into_iter().chain(&self.skips);
        names.map(String::as_str).filter(|name| !name.is_empty())
    }
}

impl Bundle {
    /// One with no properties but its version.
    pub fn new(name: String, version: Option<Version>, origin: Origin) -> Self {
        Self {
            name,
            version,
            image: String::new(),
            apis: Vec::new(),
            labels: Vec::new(),
            requirements: Vec::new(),
            install_modes: None,
            has_objects: false,
            is_deprecated: false,
            is_prohibited: false,
            origin,
        }
    }
}
