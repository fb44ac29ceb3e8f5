//! What is kept of a package, whether a catalog's blobs or a folder of bundles describe it.

use std::path::Path;
use std::rc::Rc;

use super::requirement::{Api, Requirement};
use crate::olm::version::{self, Version};

/// The schemas of the blobs.
pub const PACKAGE: &str = "olm.package";
pub const CHANNEL: &str = "olm.channel";
pub const BUNDLE: &str = "olm.bundle";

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
    pub deprecations: Vec<Deprecation>,
    pub origin: Origin,
}

/// An entry of `olm.deprecations`.
pub struct Deprecation {
    /// That of the blob which is deprecated.
    pub schema: &'static str,
    /// Empty for the package itself.
    pub name: String,
    pub message: String,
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
    /// Its property `olm.maxOpenShiftVersion`, as it is written.
    pub max_openshift_version: Option<String>,
    pub origin: Origin,
}

impl Origin {
    /// For what a cluster tells.
    pub fn nowhere() -> Self {
        Self { file: Path::new("").into(), line: None }
    }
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

    /// The maintainer's notice on one of its blobs.
    pub fn deprecation(&self, schema: &str, name: &str) -> Option<&str> {
        let found = self.deprecations.iter().find(|own| own.schema == schema && own.name == name);
        found.map(|deprecation| deprecation.message.as_str())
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
            max_openshift_version: None,
            origin,
        }
    }

    /// The first requirement for which OLM v1 refuses it. It does not read `olm.label.required`.
    pub fn dependency_for_v1(&self) -> Option<&(Requirement, Origin)> {
        self.requirements.iter().find(|(own, _)| !matches!(own, Requirement::Label(_)))
    }

    /// Whether it is what another bundle requires. `None` if only OLM can tell.
    pub fn meets(&self, requirement: &Requirement, own_package: &str) -> Option<bool> {
        requirement.evaluate(&mut |part| match part {
            Requirement::Package { name, range } => {
                let is_within = |own| version::is_within(range, own);
                Some(name == own_package && self.version.as_ref().is_some_and(is_within))
            }
            Requirement::Api(api) => Some(self.apis.contains(api)),
            Requirement::Label(label) => Some(self.labels.contains(label)),
            _ => None,
        })
    }

    /// What its comparison with a requirement costs, in steps.
    pub fn cost(&self, requirement: &Requirement) -> usize {
        requirement.size() * (1 + self.apis.len() + self.labels.len())
    }
}
