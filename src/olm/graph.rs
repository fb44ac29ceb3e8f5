//! A package's upgrade graph: its channels, and the edges that `replaces`, `skips` and
//! `olm.skipRange` declare.

use std::collections::{BTreeMap, BTreeSet};

use super::csv::Csv;
use super::field::Located;
use super::version::{self, Version};

/// One version of the operator. `T` is whatever else its user keeps of that bundle.
pub struct Vertex<T> {
    /// That of its ClusterServiceVersion.
    pub name: String,
    pub version: Option<Version>,
    pub replaces: Option<Located<String>>,
    pub skips: Vec<Located<String>>,
    pub skip_range: String,
    pub channels: Vec<String>,
    pub bundle: T,
}

/// Why an upgrade leads from one version to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// In `replaces` or `skips`.
    Named,
    SkipRange,
    /// Nothing declares it, but a catalog that is ordered by version would have it.
    Inferred,
}

pub struct UpgradeGraph<'v, T> {
    by_name: BTreeMap<&'v str, &'v Vertex<T>>,
    channels: BTreeSet<&'v str>,
}

impl<T> Vertex<T> {
    pub fn new(csv: &Csv, channels: Vec<String>, bundle: T) -> Self {
        Self {
            name: csv.name.clone(),
            version: csv.version.as_deref().and_then(version::parse_tolerantly),
            replaces: csv.replaces.clone(),
            skips: csv.skips.clone(),
            skip_range: csv.skip_range.clone(),
            channels,
            bundle,
        }
    }

    /// Whether the subscribers of `old` can be offered this version. A file-based catalog may put
    /// a bundle with no channel anywhere.
    pub fn is_reachable_from(&self, old: &Self) -> bool {
        old.channels.is_empty() || self.channels.is_empty() || self.shares_a_channel(old)
    }

    fn shares_a_channel(&self, other: &Self) -> bool {
        self.channels.iter().any(|channel| other.channels.contains(channel))
    }

    /// Whether an upgrade leads here from `old` by its version alone.
    fn follows(&self, old: &Self) -> bool {
        let Some(old_version) = &old.version else { return false };
        old.version < self.version
            && match self.skip_range.as_str() {
                "" => self.replaces.is_none() && self.shares_a_channel(old),
                range => version::is_within(range, old_version),
            }
    }
}

impl<'v, T> UpgradeGraph<'v, T> {
    /// Of several with one name, the last counts.
    pub fn new(vertices: &'v [Vertex<T>]) -> Self {
        let channels = vertices.iter().flat_map(|vertex| &vertex.channels);
        Self {
            by_name: vertices.iter().map(|vertex| (vertex.name.as_str(), vertex)).collect(),
            channels: channels.map(String::as_str).collect(),
        }
    }

    pub fn get(&self, name: &str) -> Option<&'v Vertex<T>> {
        self.by_name.get(name).copied()
    }

    pub fn has_channel(&self, channel: &str) -> bool {
        self.channels.contains(channel)
    }

    /// Those that `new` names, and then the newest that it follows by version.
    pub fn predecessors(&self, new: &Vertex<T>) -> Vec<(&'v Vertex<T>, Edge)> {
        let named = new.replaces.iter().chain(&new.skips).filter(|old| old.value != new.name);
        let mut found: Vec<_> =
            named.filter_map(|old| Some((self.get(&old.value)?, Edge::Named))).collect();
        let earlier = self.by_name.values().filter(|old| new.follows(old));
        if let Some(newest) = earlier.max_by_key(|old| &old.version) {
            let edge = if new.skip_range.is_empty() { Edge::Inferred } else { Edge::SkipRange };
            found.push((newest, edge));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    fn vertex(version: &str, channel: &str, mut csv: Json) -> Vertex<()> {
        csv["metadata"]["name"] = version.into();
        csv["spec"]["version"] = version.into();
        Vertex::new(
            &Csv::from_json(&csv),
            channel.split_terminator(',').map(Into::into).collect(),
            (),
        )
    }

    #[test]
    fn predecessors_are_named_or_in_range_or_else_next_by_version() {
        let old = [("1.0", "a"), ("1.1", "a"), ("1.2", "b"), ("3.0", "a")];
        let old = old.map(|(version, channel)| vertex(version, channel, json!({})));
        let range = |range| json!({"metadata": {"annotations": {"olm.skipRange": range}}});
        for (csv, expected) in [
            (json!({}), &[("1.1", Edge::Inferred)][..]),
            (json!({"spec": {"replaces": "1.0"}}), &[("1.0", Edge::Named)]),
            (json!({"spec": {"replaces": "0.9"}}), &[]),
            (json!({"spec": {"skips": ["1.2"]}}), &[("1.2", Edge::Named), ("1.1", Edge::Inferred)]),
            (range(">=1.0.0"), &[("1.2", Edge::SkipRange)]),
            (range("<1.0.0"), &[]),
        ] {
            let found = UpgradeGraph::new(&old).predecessors(&vertex("2.0", "a", csv.clone()));
            let found: Vec<_> = found.iter().map(|(old, edge)| (&*old.name, *edge)).collect();
            assert_eq!(found, expected, "{csv}");
        }
    }

    #[test]
    fn an_upgrade_stays_within_a_channel() {
        for (old, new, expected) in [("a,b", "b", true), ("a", "b", false), ("", "b", true)] {
            let (old, new) = (vertex("1", old, json!({})), vertex("2", new, json!({})));
            assert_eq!(new.is_reachable_from(&old), expected);
        }
    }
}
