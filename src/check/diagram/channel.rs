//! One channel's graph as shapes and arrows: the edges that OLM takes, and those that it ignores.

use super::folding::{self, Detail, Marks};
use super::panel::{Arrow, Look, Panel, Shape, Stroke};
use crate::check::rules::package::CheckedPackage;
use crate::olm::graph::{Graph, Node};
use crate::olm::target::Olm;

/// With more, as where each version skips all before it, only those of stranded ones are drawn.
const MAX_IGNORED_ARROWS: usize = 15;

pub fn draw(graph: &Graph, checked: &CheckedPackage, detail: Detail, panel: &mut Panel) {
    let marks = marks(graph);
    let groups = folding::groups(graph, &marks, detail);
    panel.shapes.extend(groups.iter().map(|group| shape(graph, group, marks[group[0]])));

    let mut edges = Edges::new(graph, &groups);
    edges.add_named(checked);
    for group in groups.iter().filter(|group| marks[group[0]].is_stranded) {
        edges.add_ignored_range(group[group.len() - 1]);
    }
    let head = edges.group_of[graph.head];
    panel.arrows = edges.into_arrows();

    let is_idle =
        |arrow: &Arrow| arrow.stroke == Stroke::Dotted && !marks[groups[arrow.from][0]].is_stranded;
    if panel.arrows.iter().filter(|arrow| is_idle(arrow)).count() > MAX_IGNORED_ARROWS {
        panel.arrows.retain(|arrow| !is_idle(arrow));
        panel.notes.push("ignored edges left out");
    }
    for (from, shape) in panel.shapes.iter().enumerate() {
        if shape.look == Look::Stranded && panel.arrows.iter().all(|arrow| arrow.from != from) {
            panel.arrows.push(Arrow {
                from,
                to: head,
                words: Vec::new(),
                stroke: Stroke::Invisible,
            });
        }
    }
}

/// Where the channel is not judged nobody is called stranded, and there may be several heads.
fn marks(graph: &Graph) -> Vec<Marks> {
    let (is_judged, mut marks) = (graph.channel.is_valid, Vec::new());
    for (position, node) in graph.nodes.iter().enumerate() {
        let could_be_head = node.entry.is_some() && !node.is_skipped;
        marks.push(Marks {
            is_head: if is_judged { position == graph.head } else { could_be_head },
            is_stranded: is_judged && node.is_stranded,
            is_removed: node.entry.is_none(),
            is_deprecated: node.entry.is_some()
                && (node.bundle.is_deprecated || node.bundle.is_prohibited),
        });
    }
    for replaced in graph.channel.entries.iter().filter_map(|own| graph.position(&own.replaces)) {
        marks[replaced].is_head = false;
    }
    marks
}

fn shape(graph: &Graph, group: &[usize], marks: Marks) -> Shape {
    let (lowest, highest) = (&graph.nodes[group[0]], &graph.nodes[group[group.len() - 1]]);
    let look = match marks {
        Marks { is_head: true, .. } => Look::Head,
        Marks { is_stranded: true, .. } => Look::Stranded,
        Marks { is_removed: true, .. } => Look::Removed,
        _ => Look::Plain,
    };
    let mut shape = Shape::of_versions(lowest.version, highest.version, group.len(), look);
    if group.len() == 1 && shares_its_version(graph, group[0]) {
        shape.lines.push(lowest.name().to_owned());
    }
    let notes = [
        (marks.is_head, "head"),
        (marks.is_stranded, "stranded"),
        (marks.is_removed, "removed"),
        (marks.is_deprecated, "deprecated"),
        (group.len() == 1 && lowest.is_skipped && graph.olm == Olm::Classic, "skipped"),
    ];
    shape.notes.extend(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note)));
    shape
}

fn shares_its_version(graph: &Graph, position: usize) -> bool {
    let neighbours = [position.wrapping_sub(1), position + 1];
    let mut neighbours = neighbours.into_iter().filter_map(|other| graph.nodes.get(other));
    neighbours.any(|other| other.version == graph.nodes[position].version)
}

/// The edges between groups, each kind once.
struct Edges<'g> {
    graph: &'g Graph<'g>,
    /// For each position in the graph.
    group_of: Vec<usize>,
    /// By the group that they leave, and the one that they reach.
    kinds: Vec<Vec<Kinds>>,
}

#[derive(Clone, Default)]
struct Kinds {
    taken: Vec<&'static str>,
    ignored: Vec<&'static str>,
}

impl<'g> Edges<'g> {
    fn new(graph: &'g Graph, groups: &[Vec<usize>]) -> Self {
        let mut group_of = vec![0; graph.nodes.len()];
        for (number, group) in groups.iter().enumerate() {
            for &position in group {
                group_of[position] = number;
            }
        }
        Self { graph, group_of, kinds: vec![vec![Kinds::default(); groups.len()]; groups.len()] }
    }

    /// And then the other edges that are taken. A range's remaining ones would be a hairball.
    fn add_named(&mut self, checked: &CheckedPackage) {
        let Graph { nodes, olm, .. } = self.graph;
        let mut is_explained = vec![false; nodes.len()];
        for (to, new) in nodes.iter().enumerate() {
            let Some(entry) = new.entry else { continue };
            for name in entry.named() {
                let Some(from) = self.graph.position(name) else { continue };
                let kind = if name != entry.replaces {
                    "skips"
                } else if checked.is_inferred(nodes[from].bundle, new.bundle) {
                    "by version"
                } else {
                    "replaces"
                };
                self.add(from, to, kind);
                is_explained[from] |= nodes[from].next == Some(to);
            }
        }
        for (from, old) in nodes.iter().enumerate() {
            if let Some(to) = old.next.filter(|_| !is_explained[from]) {
                let is_renamed = *olm == Olm::V1 && nodes[to].version == old.version;
                self.add(from, to, if is_renamed { "same version" } else { "skipRange" });
            }
        }
    }

    /// The range that its author may have counted on to upgrade a stranded version.
    fn add_ignored_range(&mut self, from: usize) {
        let (nodes, old) = (&self.graph.nodes, &self.graph.nodes[from]);
        let covers = |new: &Node| {
            new.has_edge_from(old)
                && new.entry.is_some_and(|entry| entry.named().all(|name| name != old.name()))
        };
        if let Some(to) = nodes.iter().rposition(covers).filter(|_| old.next.is_none()) {
            self.add(from, to, "skipRange");
        }
    }

    fn add(&mut self, from: usize, to: usize, kind: &'static str) {
        // An edge within a group is folded away. An entry that names itself is worth seeing.
        if self.group_of[from] == self.group_of[to] && from != to {
            return;
        }
        let kinds = &mut self.kinds[self.group_of[from]][self.group_of[to]];
        let is_taken = self.graph.nodes[from].next == Some(to) || !self.graph.channel.is_valid;
        let list = if is_taken { &mut kinds.taken } else { &mut kinds.ignored };
        if !list.contains(&kind) {
            list.push(kind);
        }
    }

    fn into_arrows(self) -> Vec<Arrow> {
        let solid = if self.graph.channel.is_valid { Stroke::Thick } else { Stroke::Thin };
        let mut arrows = Vec::new();
        for (from, row) in self.kinds.into_iter().enumerate() {
            for (to, Kinds { taken, mut ignored }) in row.into_iter().enumerate() {
                if !taken.is_empty() {
                    arrows.push(Arrow { from, to, words: taken, stroke: solid });
                } else if !ignored.is_empty() {
                    ignored.push("ignored");
                    arrows.push(Arrow { from, to, words: ignored, stroke: Stroke::Dotted });
                }
            }
        }
        arrows
    }
}
