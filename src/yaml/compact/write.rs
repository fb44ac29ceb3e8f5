//! Writes a graph in flow style, choosing which repeats become aliases.

use std::cmp::Reverse;

use super::graph::{Graph, Id, Shape, Vertex};
use super::spelling::write_text;
use crate::limits;
use crate::yaml::ration::Ration;

/// Gzip spells a shorter repeat more cheaply than an anchor and an alias do.
const LEAST_ALIASED_BYTES: u64 = 96;
/// A longer scalar is likely prose, and a shorter one a word such as a type.
const SHORT_SCALAR_BYTES: u64 = 7;
const NAME_LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

pub fn write(graph: &Graph, root: Id) -> String {
    let mut writer = Writer {
        graph,
        draft: String::from("---\n"),
        originals: vec![None; graph.len()],
        aliases: Vec::new(),
        ration: Ration::default(),
        // Each alias is one more node, and aliases stand for several.
        final_nodes: graph[root].nodes + graph[root].nodes / 4,
        aliased_bytes: 0,
    };
    writer.ration.visit();
    writer.value(root);
    writer.draft.push('\n');
    writer.with_names()
}

struct Writer<'g> {
    graph: &'g Graph,
    /// The output without anchors and aliases, whose names depend on how often each is used.
    draft: String,
    /// For each value that has been written in full, its first copy.
    originals: Vec<Option<Original>>,
    /// The place in the draft of each alias, and its value.
    aliases: Vec<(usize, Id)>,
    ration: Ration,
    final_nodes: u64,
    aliased_bytes: u64,
}

#[derive(Clone, Copy)]
struct Original {
    at: usize,
    /// The nodes that the decoder visits for it.
    visits: u64,
    uses: usize,
}

impl Writer<'_> {
    fn value(&mut self, id: Id) {
        if !self.alias(id) {
            self.in_full(id);
        }
    }

    fn alias(&mut self, id: Id) -> bool {
        let bytes = self.graph[id].bytes;
        let Some(original) = &mut self.originals[id as usize] else {
            return false;
        };
        let mut ration = self.ration;
        ration.visit();
        ration.expand(original.visits);
        if bytes < LEAST_ALIASED_BYTES
            || self.aliased_bytes + bytes > limits::YAML_ALIAS_BYTES
            || !ration.has_margin_until(self.final_nodes)
        {
            return false;
        }
        original.uses += 1;
        self.ration = ration;
        self.aliased_bytes += bytes;
        self.aliases.push((self.draft.len(), id));
        true
    }

    fn in_full(&mut self, id: Id) {
        let (at, visited_before) = (self.draft.len(), self.ration.visited());
        self.shape(id);
        let visits = self.ration.visited() - visited_before;
        self.originals[id as usize].get_or_insert(Original { at, visits, uses: 0 });
    }

    fn shape(&mut self, id: Id) {
        self.ration.visit();
        let graph = self.graph;
        match &*graph[id].shape {
            Shape::Text(text) => write_text(&mut self.draft, text),
            Shape::Verbatim(text) => self.draft.push_str(text),
            Shape::Sequence(items) => {
                self.list(['[', ']'], items.iter(), |writer, &item| writer.value(item))
            }
            Shape::Mapping(children) => {
                let mut pairs = children.as_chunks().0.to_vec();
                pairs.sort_by_key(|&[_, value]| place_in_mapping(&graph[value]));
                self.list(['{', '}'], pairs.iter(), |writer, &[key, value]| {
                    writer.shape(key);
                    writer.draft.push_str(": ");
                    writer.value(value);
                });
            }
        }
    }

    fn list<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        write: fn(&mut Self, T),
    ) {
        self.draft.push(open);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.draft.push(',');
            }
            write(self, item);
        }
        self.draft.push(close);
    }

    fn with_names(self) -> String {
        let written =
            self.originals.iter().zip(0..).filter_map(|(original, id)| Some(((*original)?, id)));
        let mut anchored: Vec<(Original, Id)> =
            written.filter(|(original, _)| original.uses > 0).collect();
        anchored.sort_by_key(|(original, _)| (Reverse(original.uses), original.at));

        let mut ranks = vec![0; self.originals.len()];
        let mut marks = Vec::with_capacity(anchored.len() + self.aliases.len());
        for (rank, (original, id)) in anchored.into_iter().enumerate() {
            ranks[id as usize] = rank;
            marks.push((original.at, rank, "&", " "));
        }
        marks.extend(self.aliases.iter().map(|&(at, id)| (at, ranks[id as usize], "*", "")));
        marks.sort_unstable_by_key(|&(at, ..)| at);

        let mut out = String::with_capacity(self.draft.len() + 5 * marks.len());
        let mut copied = 0;
        for (at, rank, sigil, space) in marks {
            out.extend([&self.draft[copied..at], sigil]);
            write_name(&mut out, rank);
            out.push_str(space);
            copied = at;
        }
        out + &self.draft[copied..]
    }
}

/// Brings what is alike in most mappings together, so that gzip finds longer matches.
fn place_in_mapping(value: &Vertex) -> u8 {
    match *value.shape {
        Shape::Text(_) | Shape::Verbatim(_) if value.bytes <= SHORT_SCALAR_BYTES => 0,
        Shape::Mapping(_) => 1,
        Shape::Sequence(_) => 2,
        Shape::Text(_) | Shape::Verbatim(_) => 3,
    }
}

/// Counts a, b, ... 9, aa, ab, so that the lowest ranks have the shortest names.
fn write_name(out: &mut String, rank: usize) {
    if let Some(higher) = (rank / NAME_LETTERS.len()).checked_sub(1) {
        write_name(out, higher);
    }
    out.push(NAME_LETTERS[rank % NAME_LETTERS.len()].into());
}
