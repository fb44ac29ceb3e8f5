//! What each OLM installs next on a cluster. A graph tells that of one channel; a resolver also
//! weighs several catalogs, what is installed beside it, and what the admin has asked for.

mod catalogs;
pub mod classic;
mod search;
#[cfg(test)]
mod tests;
pub mod v1;

use super::catalog::{Api, Bundle, Entry, Package, Requirement};
use super::graph::Graph;
use super::target::Olm;
use super::version::Range;

/// A bundle that is installed, or could be.
#[derive(Clone, Copy)]
pub struct Candidate<'c> {
    pub package: &'c str,
    pub bundle: &'c Bundle,
    /// The caller's number for the catalog that it is from.
    pub catalog: Option<usize>,
    /// Empty where that is not known.
    pub channel: &'c str,
}

/// Why classic OLM finds no solution, or cpb cannot tell.
#[derive(Clone, Copy)]
pub enum Obstacle<'c> {
    /// Nothing on offer meets a requirement, or only another version of the `holder`'s package.
    Unmet {
        by: Candidate<'c>,
        requirement: &'c Requirement,
        holder: Option<Candidate<'c>>,
    },
    /// Both provide the API, or with none, are of one package.
    Conflict {
        candidate: Candidate<'c>,
        holder: Candidate<'c>,
        api: Option<&'c Api>,
    },
    Unread(usize),
    PastLimit,
}

/// A bundle's entry in one channel.
struct Offer<'c> {
    candidate: Candidate<'c>,
    entry: &'c Entry,
    skip_range: Option<Range>,
}

impl<'c> Candidate<'c> {
    pub fn new(catalog: usize, package: &'c Package, channel: &'c str, bundle: &'c Bundle) -> Self {
        Self { package: &package.name, bundle, catalog: Some(catalog), channel }
    }

    /// To OLM, a bundle is its name.
    pub fn is(&self, other: &Candidate) -> bool {
        self.bundle.name == other.bundle.name
    }

    fn is_same_copy(&self, other: &Candidate) -> bool {
        self.is(other) && (self.package, self.catalog) == (other.package, other.catalog)
    }
}

impl<'c> Offer<'c> {
    fn new(candidate: Candidate<'c>, entry: &'c Entry) -> Self {
        Self { candidate, entry, skip_range: Range::parse(&entry.skip_range) }
    }

    /// What classic OLM may install: each channel from its head down, the default one first. No
    /// `channel` stands for all.
    fn of_classic(catalog: usize, package: &'c Package, channel: Option<&str>) -> Vec<Self> {
        let others = package.channels.iter().filter(|own| own.name != package.default_channel);
        let channels = package.channel(&package.default_channel).into_iter().chain(others);
        let mut offers = Vec::new();
        for own in channels.filter(|own| channel.is_none_or(|name| name == own.name)) {
            let Some(graph) = Graph::new(package, own, Olm::Classic, &[]) else { continue };
            for node in graph.ranking.iter().map(|&position| &graph.nodes[position]) {
                let candidate = Candidate::new(catalog, package, &own.name, node.bundle);
                offers.extend(node.entry.map(|entry| Self::new(candidate, entry)));
            }
        }
        offers
    }

    fn upgrades(&self, installed: &Bundle) -> bool {
        let range = self.skip_range.as_ref().zip(installed.version.as_ref());
        self.entry.named().any(|name| name == installed.name)
            || range.is_some_and(|(range, version)| range.contains(version))
    }
}
