//! Edges that cannot be what their author meant.

use std::collections::BTreeSet;

use super::{CheckedPackage, finding_at};
use crate::check::findings::{Finding, brief};
use crate::olm::graph::{Graph, Node};
use crate::olm::target::Olm;
use crate::olm::version::{Range, Version};
use crate::report::codes::check as codes;

/// An entry is often the same in several channels, and gets one finding.
pub fn check(checked: &CheckedPackage, graphs: &[&Graph], findings: &mut Vec<Finding>) {
    let bundles = checked.package.bundles.iter();
    let mut versions: Vec<_> = bundles.filter_map(|bundle| bundle.version.as_ref()).collect();
    versions.sort();
    let (mut downgrades, mut heads) = (BTreeSet::new(), BTreeSet::new());
    for graph in graphs {
        for (old, new) in edges_downwards(graph) {
            if downgrades.insert(new.name()) {
                findings.push(downgrade(checked, graph, old, new));
            }
        }
        if let Some(finding) = empty_range(checked, graph, &versions)
            && heads.insert(graph.head().name())
        {
            findings.push(finding);
        }
    }
}

impl CheckedPackage {
    /// The same for the versions that are running, and that the channel does not have.
    pub fn downgrade_into(&self, graph: &Graph) -> Option<Finding> {
        let (old, new) =
            edges_downwards(graph).into_iter().rfind(|(old, _)| old.entry.is_none())?;
        Some(downgrade(self, graph, old, new))
    }
}

/// A range that covers higher versions counts only where OLM follows it.
fn edges_downwards<'g>(graph: &'g Graph) -> Vec<(&'g Node<'g>, &'g Node<'g>)> {
    let mut edges = Vec::new();
    for node in &graph.nodes {
        edges.extend(graph.next(node).map(|next| (node, next)));
        let named = node.entry.into_iter().flat_map(|entry| entry.named());
        edges.extend(named.filter_map(|name| Some((graph.node(name)?, node))));
    }
    edges.retain(|(old, new)| new.version.cmp_precedence(old.version).is_lt());
    edges
}

fn downgrade(checked: &CheckedPackage, graph: &Graph, old: &Node, new: &Node) -> Finding {
    let is_taken = graph.next(old).is_some_and(|next| next.name() == new.name());
    let outcome = match graph.olm {
        _ if is_taken => ", and OLM downgrades along it",
        Olm::V1 => ", which OLM v1 does not follow",
        Olm::Classic => "",
    };
    let message = format!(
        "channel {} of {} has an edge from {} to the lower version {}{outcome}",
        brief(&graph.channel.name),
        brief(&checked.package.name),
        old.version,
        new.version,
    );
    let is_named = new.entry.is_some_and(|entry| entry.named().any(|name| name == old.name()));
    let fix = if is_named {
        format!("give the bundle that follows {} a higher version", old.version)
    } else {
        let (key, entry) = (checked.skip_range_key(), brief(new.name()));
        format!("end the {key} of {entry} with <{}", new.version)
    };
    finding_at(graph, new, codes::DOWNGRADE_EDGE, message, fix)
}

/// `versions` are all of the package, sorted.
fn empty_range(checked: &CheckedPackage, graph: &Graph, versions: &[&Version]) -> Option<Finding> {
    let head = graph.head();
    let text = &head.entry?.skip_range;
    let range = Range::parse(text)?;
    let mut within = range.spans(versions).into_iter().flatten();
    if within.any(|index| versions[index] != head.version) {
        return None;
    }
    // So it is with a first release, and in a mirror of the heads alone.
    let is_oldest = versions.first() == Some(&head.version);
    if is_oldest && just_below(head.version).is_some_and(|below| range.contains(&below)) {
        return None;
    }
    let (key, package) = (checked.skip_range_key(), brief(&checked.package.name));
    let message = format!(
        "the {key} {:?} of {}, the head of channel {}, matches no other version of {package}",
        brief(text),
        brief(head.name()),
        brief(&graph.channel.name),
    );
    let fix = "correct its bounds, unless it is for versions that are no longer listed";
    Some(finding_at(graph, head, codes::EMPTY_SKIP_RANGE, message, fix.to_owned()))
}

fn just_below(version: &Version) -> Option<Version> {
    Some(match (version.major, version.minor, version.patch) {
        (major, 0, 0) => Version::new(major.checked_sub(1)?, u64::MAX, u64::MAX),
        (major, minor, 0) => Version::new(major, minor - 1, u64::MAX),
        (major, minor, patch) => Version::new(major, minor, patch - 1),
    })
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_finding;
    use crate::olm::target::Olm;

    #[test]
    fn an_edge_downwards_is_a_warning_where_it_is_named_or_followed() {
        for (entries, words) in [
            ("1; 1.0.0-1 r:1", &["lower version 1.0.0-1", "downgrades", "higher version"][..]),
            ("1 range:>=1.0.0; 2 r:1", &["from 2.0.0", "with <1.0.0"]),
            ("1 range:<3.0.0; 2 r:1; 3 r:2", &[]),
            ("1.0.0+2; 1.0.0+1 r:1.0.0+2", &[]),
        ] {
            let channels = [("fast", entries), ("stable", entries)];
            assert_finding(Olm::Classic, &channels, "downgrade-edge", words);
        }
    }

    #[test]
    fn the_range_of_a_head_matches_some_version() {
        for (entries, words) in [
            ("1; 2 r:1 range:>=1.1.0 <=2.0.0", &["\">=1.1.0 <=2.0.0\" of 2"][..]),
            ("2 range:>=3.0.0 <2.0.0", &["matches no other"]),
            ("1; 2 r:1 range:<2.0.0", &[]),
            ("2 range:>=1.0.0 <2.0.0", &[]),
            ("1; 2 r:1 range:<0.1.0; 3 r:2", &[]),
        ] {
            assert_finding(Olm::Classic, &[("stable", entries)], "empty-skip-range", words);
        }
    }
}
