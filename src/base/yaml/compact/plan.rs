//! Chooses the order of the output, and which repeats become aliases.

use super::graph::{Graph, Id, Shape};
use crate::base::limits;
use crate::base::yaml::alias_budget::AliasBudget;

/// Gzip spells a shorter repeat more cheaply than an anchor and an alias do.
const MIN_ALIASED_BYTES: u32 = 96;
/// A longer scalar is likely prose, and a shorter one a word such as a type.
const SHORT_SCALAR_BYTES: u32 = 7;

/// One piece of the output.
#[derive(Clone, Copy)]
pub enum Step<'g> {
    /// The first copy of a value follows, which takes an anchor if any alias names it.
    Original(Id),
    Alias(Id),
    Text(&'g str),
    Verbatim(&'g str),
}

/// Calls `emit` with each step in turn. The steps are the same every time.
pub fn walk<'g>(graph: &'g Graph, emit: &mut dyn FnMut(Step<'g>)) {
    let nodes = u64::from(graph[graph.root()].nodes);
    let mut planner = Planner {
        graph,
        emit,
        visits: vec![0; graph.len()],
        budget: AliasBudget::default(),
        // Each alias is one more node, and aliases stand for several.
        final_nodes: nodes + nodes / 4,
        aliased_bytes: 0,
    };
    planner.value(graph.root());
}

struct Planner<'g, 't> {
    graph: &'g Graph<'g>,
    emit: &'t mut dyn FnMut(Step<'g>),
    /// The nodes that the decoder visits for the first copy of each value; zero before that.
    visits: Vec<u32>,
    budget: AliasBudget,
    final_nodes: u64,
    aliased_bytes: u64,
}

impl Planner<'_, '_> {
    fn value(&mut self, id: Id) {
        if self.visits[id as usize] == 0 {
            let before = self.budget.visited;
            (self.emit)(Step::Original(id));
            self.in_full(id);
            self.visits[id as usize] = (self.budget.visited - before) as u32;
        } else if self.try_alias(id) {
            (self.emit)(Step::Alias(id));
        } else {
            self.in_full(id);
        }
    }

    /// Counts an alias against the limits, if it is worth writing and they allow it.
    fn try_alias(&mut self, id: Id) -> bool {
        let bytes = self.graph[id].bytes;
        let aliased_bytes = self.aliased_bytes + u64::from(bytes);
        let mut budget = self.budget;
        budget.visited += 1;
        budget.expand(self.visits[id as usize].into());
        let is_allowed = bytes >= MIN_ALIASED_BYTES
            && aliased_bytes <= limits::MAX_YAML_ALIAS_BYTES
            && budget.has_margin_until(self.final_nodes);
        if is_allowed {
            (self.budget, self.aliased_bytes) = (budget, aliased_bytes);
        }
        is_allowed
    }

    fn in_full(&mut self, id: Id) {
        self.budget.visited += 1;
        let graph = self.graph;
        match graph.shape(id) {
            Shape::Text(text) => (self.emit)(Step::Text(text)),
            Shape::Verbatim(text) => (self.emit)(Step::Verbatim(text)),
            Shape::List(items) => {
                self.bracketed(["[", "]"], items, |planner, &item| planner.value(item))
            }
            Shape::Map(children) => {
                let mut fields = children.as_chunks().0.to_vec();
                fields.sort_by_key(|&[_, value]| place_in_map(graph, value));
                self.bracketed(["{", "}"], &fields, |planner, &[key, value]| {
                    planner.in_full(key);
                    (planner.emit)(Step::Verbatim(": "));
                    planner.value(value);
                });
            }
        }
    }

    fn bracketed<T>(
        &mut self,
        [open, close]: [&'static str; 2],
        entries: &[T],
        entry: fn(&mut Self, &T),
    ) {
        (self.emit)(Step::Verbatim(open));
        for (index, each) in entries.iter().enumerate() {
            if index > 0 {
                (self.emit)(Step::Verbatim(","));
            }
            entry(self, each);
        }
        (self.emit)(Step::Verbatim(close));
    }
}

/// Brings what is alike in most maps together, so that gzip finds longer matches.
fn place_in_map(graph: &Graph, value: Id) -> u8 {
    match graph.shape(value) {
        Shape::Map(_) => 1,
        Shape::List(_) => 2,
        _ if graph[value].bytes <= SHORT_SCALAR_BYTES => 0,
        _ => 3,
    }
}
