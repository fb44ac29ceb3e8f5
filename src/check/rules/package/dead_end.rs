//! A hotfix that nothing replaces: whoever takes it can no longer move to a newer channel.

use super::stranded::widened_range;
use super::{CheckedPackage, finding_at};
use crate::check::findings::{Finding, brief};
use crate::olm::graph::{Graph, Node};
use crate::report::codes::check as codes;

pub fn check(checked: &CheckedPackage, graphs: &[&Graph], findings: &mut Vec<Finding>) {
    if graphs.len() < 2 {
        return;
    }
    let package = &checked.package;
    let is_default = |graph: &Graph| graph.channel.name == package.default_channel;
    let newest = graphs.iter().max_by_key(|graph| graph.head().version);
    let default = graphs.iter().find(|graph| is_default(graph));
    let everything: Vec<_> = package.bundles.iter().collect();
    let mut destinations = Vec::new();
    for graph in default.into_iter().chain(newest) {
        destinations.extend(Graph::new(package, graph.channel, graph.olm, &everything));
    }
    for old in graphs.iter().filter(|graph| !is_default(graph)) {
        let end = old.head();
        let Some(new) = destinations.iter().find(|new| numbers(new.head()) > numbers(end)) else {
            continue;
        };
        let has_a_way = |node: &&Node| new.node(node.name()).is_some_and(|node| !node.is_stranded);
        // A channel that never led there was not meant to.
        if let Some(fork) = old.nodes.iter().rfind(has_a_way)
            && !has_a_way(&end)
            && !graphs.iter().any(|other| leads_on(other, end))
        {
            findings.push(finding(checked, old, fork, new));
        }
    }
}

/// Variants of one release, such as `1.0.0` and `1.0.0-clusterwide`, are not meant to meet.
fn numbers(node: &Node) -> [u64; 3] {
    [node.version.major, node.version.minor, node.version.patch]
}

fn leads_on(graph: &Graph, end: &Node) -> bool {
    let mut newer = graph.nodes.iter().rev().take_while(|node| node.version > end.version);
    newer.any(|node| node.is_offered && node.has_edge_from(end))
}

fn finding(checked: &CheckedPackage, old: &Graph, fork: &Node, new: &Graph) -> Finding {
    let end = old.head();
    let successor = checked.successor_for(new, end);
    let message = format!(
        "{} {}, the head of channel {}, has no upgrade in any newer channel, though {} has one \
         in {}",
        brief(&checked.package.name),
        end.version,
        brief(&old.channel.name),
        fork.version,
        brief(&new.channel.name),
    );
    let (key, entry) = (checked.skip_range_key(), brief(successor.name()));
    let fix = match widened_range(successor, &[end]) {
        Some(range) => format!("set the {key} of {entry} to {range:?}, if it has that fix too"),
        None => {
            format!("add {} to the skips of {entry}, if it has that fix too", brief(end.name()))
        }
    };
    finding_at(new, successor, codes::DEAD_END, message, fix)
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_finding;
    use crate::olm::target::Olm;

    #[test]
    fn a_hotfix_needs_a_way_into_some_newer_channel() {
        let hotfix = ("old", "1.2; 1.2.1 r:1.2");
        for (channels, words) in [
            (
                &[("new", "1.2; 1.4 r:1.2"), hotfix][..],
                &["1.2.1", "though 1.2.0", "\"=1.2.1\""][..],
            ),
            (&[("new", "1.4 r:1.2"), hotfix], &["skipRange of 1.4"]),
            (&[("new", "1.2; 1.4 r:1.2 range:<1.4.0"), hotfix], &[]),
            (&[("new", "1.4 r:1.2 s:1.3"), ("next", "1.3 r:1.2.1"), hotfix], &[]),
            (&[("new", "1.4"), hotfix], &[]),
            (&[hotfix, ("new", "1.2; 1.4 r:1.2")], &[]),
        ] {
            assert_finding(Olm::Classic, channels, "dead-end", words);
        }
    }
}
