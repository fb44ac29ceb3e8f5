//! Which versions of a long channel share a shape.

use crate::olm::graph::Graph;

/// A channel of no more is drawn whole.
const MAX_UNFOLDED: usize = 7;
const MIN_RUN: usize = 3;
/// The versions just below the head are those that a pull request is about.
const KEPT_BELOW_HEAD: usize = 2;
const MAX_SHAPES: usize = 40;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Neighbours that go the same way share a shape.
    Runs,
    /// All that have the same marks do.
    Marks,
}

/// What a shape says of its versions, so they have to agree in it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Marks {
    pub is_head: bool,
    pub is_stranded: bool,
    pub is_removed: bool,
    pub is_deprecated: bool,
}

/// Each group has positions in the graph, from the lowest, and so have `marks`.
pub fn groups(graph: &Graph, marks: &[Marks], detail: Detail) -> Vec<Vec<usize>> {
    if detail == Detail::Runs {
        let runs = runs(graph, marks);
        if runs.len() <= MAX_SHAPES {
            return runs;
        }
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, own) in marks.iter().enumerate() {
        match groups.iter_mut().find(|group| marks[group[0]] == *own) {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
    }
    groups
}

/// A run has one way out, that of its highest version.
fn runs(graph: &Graph, marks: &[Marks]) -> Vec<Vec<usize>> {
    let (nodes, mut runs) = (&graph.nodes, Vec::new());
    let stands_alone = |position: usize| {
        let is_last_stranded =
            marks[position].is_stranded && marks.get(position + 1) != Some(&marks[position]);
        nodes.len() <= MAX_UNFOLDED
            || (position..=position + KEPT_BELOW_HEAD).contains(&graph.head)
            || is_last_stranded
            || nodes[position].next.is_some_and(|next| next < position)
    };
    let mut end = nodes.len();
    while let Some(top) = end.checked_sub(1) {
        let joins = |&position: &usize| {
            let next = nodes[position].next;
            !stands_alone(position)
                && marks[position] == marks[top]
                && (next == nodes[top].next || next.is_some_and(|next| next <= top))
        };
        let length = (0..end).rev().take_while(joins).count();
        let start = if length < MIN_RUN { top } else { end - length };
        runs.push((start..end).collect());
        end = start;
    }
    runs.reverse();
    runs
}
