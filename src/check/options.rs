//! What a run of `check` is to judge, and for which target.

use super::cluster::Cluster;
use super::rules::package::Published;
use crate::olm::target::Target;

/// The same for every bundle of a run.
pub struct Options {
    pub target: Target,
    /// For dry runs.
    pub cluster: Option<Cluster>,
    pub sizes: Sizes,
    /// Whether the report also tells what OLM v1 would say.
    pub compares_v1: bool,
    /// Of a catalog, only these are judged. Empty for all.
    pub packages: Vec<String>,
    /// Whether the report keeps the packages, for their graphs.
    pub keeps_packages: bool,
    /// By an earlier catalog. Any other bundle can still be mended.
    pub published: Option<Published>,
}

/// When the report shows a bundle's sizes, which are slow to measure.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sizes {
    Never,
    NearLimit,
    Always,
}

impl Options {
    pub(super) fn selects(&self, package: &str) -> bool {
        self.packages.is_empty() || self.packages.iter().any(|name| name == package)
    }

    pub fn offline(target: Target) -> Self {
        Self {
            target,
            cluster: None,
            sizes: Sizes::Never,
            compares_v1: false,
            packages: Vec::new(),
            keeps_packages: false,
            published: None,
        }
    }
}
