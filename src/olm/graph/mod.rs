//! A channel's upgrade graph as an OLM resolves it: which version comes after each, and whether
//! that leads to the head.

mod resolve;
#[cfg(test)]
pub mod tests;

use super::catalog::{Bundle, Channel, Entry, Package};
use super::target::Olm;
use super::version::{self, Version};

pub struct Graph<'p> {
    pub package: &'p Package,
    pub channel: &'p Channel,
    pub olm: Olm,
    /// From the lowest version to the highest. Other fields are positions in this list.
    pub nodes: Vec<Node<'p>>,
    pub head: usize,
    /// What this OLM may install, in the order in which it prefers them.
    pub ranking: Vec<usize>,
    /// The `replaces` chain runs in a circle, for which classic OLM fails every resolution.
    pub has_cycle: bool,
    /// Of each name, sorted.
    positions: Vec<(&'p str, usize)>,
}

/// A version that somebody may run.
pub struct Node<'p> {
    pub bundle: &'p Bundle,
    pub version: &'p Version,
    /// `None` if the channel does not have it.
    pub entry: Option<&'p Entry>,
    /// Whether it is on the head's `replaces` chain, and no entry skips it.
    pub is_on_chain: bool,
    pub is_skipped: bool,
    /// Whether this OLM installs it as an upgrade, and so follows its edges.
    pub is_offered: bool,
    /// What this OLM upgrades it to.
    pub next: Option<usize>,
    pub is_stranded: bool,
}

impl<'p> Graph<'p> {
    /// `others` may be running though the channel lacks them, as after it was pruned. `None` for a
    /// channel with no head. Of several heads the highest counts, as for `opm index add`.
    pub fn new(
        package: &'p Package,
        channel: &'p Channel,
        olm: Olm,
        others: &[&'p Bundle],
    ) -> Option<Self> {
        let mut nodes = Vec::new();
        let own = channel.entries.iter().map(|entry| (package.bundle(&entry.name), Some(entry)));
        for (bundle, entry) in own.chain(others.iter().map(|&bundle| (Some(bundle), None))) {
            if let Some(bundle @ Bundle { version: Some(version), .. }) = bundle {
                nodes.push(Node::new(bundle, version, entry));
            }
        }
        if !others.is_empty() {
            nodes.sort_by_key(Node::name);
            nodes.dedup_by_key(|node| node.name());
        }
        nodes.sort_by(|first, second| {
            let entries_first = second.entry.is_some().cmp(&first.entry.is_some());
            version::by_release(first.version, second.version).then(entries_first)
        });
        let mut positions: Vec<_> = nodes.iter().map(Node::name).zip(0..).collect();
        positions.sort_unstable();
        let (head, ranking, has_cycle) = Default::default();
        let mut graph = Self { package, channel, olm, nodes, head, ranking, has_cycle, positions };
        graph.resolve()?;
        Some(graph)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        let found = self.positions.binary_search_by(|&(own, _)| own.cmp(name));
        found.ok().map(|index| self.positions[index].1)
    }

    pub fn node(&self, name: &str) -> Option<&Node<'p>> {
        Some(&self.nodes[self.position(name)?])
    }

    pub fn head(&self) -> &Node<'p> {
        &self.nodes[self.head]
    }

    pub fn next(&self, node: &Node) -> Option<&Node<'p>> {
        Some(&self.nodes[node.next?])
    }

    pub fn stranded(&self) -> impl DoubleEndedIterator<Item = &Node<'p>> {
        self.nodes.iter().filter(|node| node.is_stranded)
    }
}

impl<'p> Node<'p> {
    fn new(bundle: &'p Bundle, version: &'p Version, entry: Option<&'p Entry>) -> Self {
        Self {
            bundle,
            version,
            entry,
            is_on_chain: false,
            is_skipped: false,
            is_offered: false,
            next: None,
            is_stranded: false,
        }
    }

    pub fn name(&self) -> &'p str {
        &self.bundle.name
    }

    /// Whether its entry declares an edge from `old`, be that followed or not.
    pub fn has_edge_from(&self, old: &Self) -> bool {
        self.entry.is_some_and(|entry| {
            entry.named().any(|name| name == old.name())
                || version::is_within(&entry.skip_range, old.version)
        })
    }
}
