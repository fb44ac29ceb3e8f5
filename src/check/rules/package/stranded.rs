//! Versions from which OLM never reaches the head: why, and the edge that would mend it.

use super::{CheckedPackage, VERSIONS_SHOWN, finding_at};
use crate::base::text::listed;
use crate::check::findings::{Finding, MissingEdge, brief};
use crate::olm::graph::{Graph, Node};
use crate::olm::target::Olm;
use crate::olm::version::Range;
use crate::report::codes::upgrades as codes;

/// More are better given by a range.
const MAX_SKIPS: usize = 3;

impl CheckedPackage {
    /// `graph` is of one of its channels.
    pub fn stranded(&self, graph: &Graph) -> Option<Finding> {
        let versions: Vec<_> = graph.stranded().map(|node| node.version.to_string()).collect();
        // The other stranded versions come to one of these.
        let is_end =
            |node: &&Node| graph.next(node).is_none_or(|next| next.version <= node.version);
        let ends: Vec<_> = graph.stranded().filter(is_end).collect();
        let message = format!(
            "{} never upgrades {} {} to {}, the head of channel {}: {}",
            graph.olm.name(),
            brief(&self.package.name),
            brief(&listed(&versions, VERSIONS_SHOWN)),
            graph.head().version,
            brief(&graph.channel.name),
            cause(graph, ends.last()?),
        );
        let successor = self.successor_for(graph, ends.last()?);
        let (fix, edge) = match obstacle(graph, &ends) {
            Some(fix) => (fix, None),
            None => {
                let edge = missing_edge(successor, &ends);
                (self.how_to_add(&edge), Some(edge))
            }
        };
        let mut finding = finding_at(graph, successor, codes::STRANDED, message, fix);
        if let Some(subject) = &mut finding.facts.subject {
            (subject.versions, subject.edge) = (versions, edge);
        }
        Some(finding)
    }

    /// Where an edge from `end` should lead: to the next version, so that no migration is left out.
    /// In a folder that is published and cannot be changed, so there it is the head.
    pub(super) fn successor_for<'g>(&self, graph: &'g Graph, end: &Node) -> &'g Node<'g> {
        let is_sound = |node: &Node| {
            node.is_on_chain && node.is_offered && !node.is_stranded && !node.bundle.is_deprecated
        };
        let is_higher = |node: &Node| node.version.cmp_precedence(end.version).is_gt();
        let next = graph.nodes[..graph.head].iter().find(|node| is_higher(node) && is_sound(node));
        next.filter(|_| !self.is_folder).unwrap_or(graph.head())
    }

    fn how_to_add(&self, MissingEdge { entry, skips, skip_range }: &MissingEdge) -> String {
        let change = match skip_range {
            Some(range) => {
                format!("set the {} of {} to {range:?}", self.skip_range_key(), brief(entry))
            }
            None => format!("add {} to the skips of {}", brief(&skips.join(", ")), brief(entry)),
        };
        format!("{change}, and test that upgrade")
    }
}

fn cause(graph: &Graph, end: &Node) -> String {
    let version = end.version;
    if graph.has_cycle && graph.olm == Olm::Classic {
        return "its replaces chain has a cycle, which fails every resolution".to_owned();
    }
    if let Some(next) = graph.next(end) {
        return format!("it goes back from {version} to {}", next.version);
    }
    let mut others = graph.nodes.iter().rev().filter(|node| node.name() != end.name());
    let Some(successor) = others.find(|node| node.has_edge_from(end)) else {
        return format!("no entry replaces or skips {version}, and no skipRange covers it");
    };
    let reason = match graph.olm {
        Olm::V1 if successor.version < version => "v1 does not go to a lower version",
        Olm::V1 => "v1 does not go to a deprecated bundle",
        Olm::Classic if successor.is_skipped => "the edges of a skipped bundle do not count",
        Olm::Classic if !successor.is_on_chain => "it is not on the head's replaces chain",
        Olm::Classic if successor.bundle.is_prohibited => "it has the property olm.deprecated",
        Olm::Classic => return format!("the skipRange of {version} covers that version itself"),
    };
    format!("{} has an edge from {version}, but {reason}", successor.version)
}

/// The fix, where no edge to the head would help or it would be a downgrade.
fn obstacle(graph: &Graph, ends: &[&Node]) -> Option<String> {
    let (head, highest) = (graph.head(), ends.last()?);
    if graph.has_cycle && graph.olm == Olm::Classic {
        return Some("remove the `replaces` that leads back to a newer entry".to_owned());
    }
    let is_shunned = !head.is_offered || graph.olm == Olm::V1 && head.bundle.is_deprecated;
    if !is_shunned && highest.version <= head.version {
        return None;
    }
    Some(format!(
        "give the channel a new head above {}, which replaces {} and whose skipRange covers {}",
        highest.version.max(head.version),
        brief(head.name()),
        listed(ends.iter().map(|end| end.version), VERSIONS_SHOWN),
    ))
}

/// To skip an entry of the chain would cut the chain there, so that takes a range.
fn missing_edge(successor: &Node, ends: &[&Node]) -> MissingEdge {
    let mut edge =
        MissingEdge { entry: successor.name().to_owned(), skips: Vec::new(), skip_range: None };
    if ends.len() > MAX_SKIPS || ends.iter().any(|end| end.is_on_chain) {
        edge.skip_range = widened_range(successor, ends);
    }
    if edge.skip_range.is_none() {
        edge.skips = ends.iter().map(|end| end.name().to_owned()).collect();
    }
    edge
}

/// The `skipRange` of `successor`, with `ends` within it. `None` where OLM would misread it, as
/// it does a version with an `x`.
pub fn widened_range(successor: &Node, ends: &[&Node]) -> Option<String> {
    let added = match ends {
        [] => return None,
        [only] => format!("={}", only.version),
        [lowest, .., highest] => format!(">={} <={}", lowest.version, highest.version),
    };
    let text = match successor.entry?.skip_range.trim() {
        "" => added,
        own => format!("{own} || {added}"),
    };
    let range = Range::parse(&text)?;
    ends.iter().all(|end| range.contains(end.version)).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::super::tests::assert_finding;
    use crate::olm::target::Olm;

    #[test]
    fn the_cause_and_a_harmless_edge_are_named() {
        for (olm, entries, words) in [
            (Olm::Classic, "1; 2 r:1; 3 r:2", &[][..]),
            (Olm::Classic, "1; 2 s:1; 3 r:2 s:2", &["a 1.0.0 to 3.0.0", "skipped", "add 1 to the"]),
            (Olm::Classic, "1; 2 s:1; 3 s:2; 4 r:3", &["add 1 to the skips of 3,"]),
            (Olm::V1, "1; 2 s:1; 3 r:2 s:2", &[]),
            (
                Olm::Classic,
                "1; 2; 3; 4; 5 s:1 s:2 s:3 s:4; 7 s:5 range:>6.0.0",
                &["\">6.0.0 || >=1.0.0 <=4.0.0\""],
            ),
            (Olm::Classic, "1; 2 r:1 prohibited; 3 r:2", &["olm.deprecated", "\"=1.0.0\""]),
            (Olm::Classic, "1; 2 r:1 prohibited", &["new head above 2.0.0"]),
            (Olm::Classic, "1 r:2; 2 r:1 s:1; 3 r:2", &["cycle", "remove the `replaces`"]),
            (Olm::V1, "1; 3 r:1; 2 r:3", &["1.0.0, 3.0.0", "lower", "new head above 3.0.0"]),
            (Olm::V1, "1; 2 r:1 deprecated; 3 r:2", &["deprecated", "\"=1.0.0\""]),
        ] {
            assert_finding(olm, &[("stable", entries)], "stranded", words);
        }
    }
}
