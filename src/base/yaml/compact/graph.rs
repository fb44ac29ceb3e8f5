//! Numbers the values of a document so that equal values have the same number.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Index;

use hashbrown::HashTable;

use crate::base::yaml::document::{Document, Kind, Node};
use crate::base::yaml::emit::{is_plain_in_flow, looks_typed};

pub type Id = u32;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shape<'g> {
    /// A string, to be spelled in any way that leaves it one.
    Text(&'g str),
    /// A plain scalar that is, or looks like, something other than a string. It is copied as it
    /// stands, so that the decoder's typing of it cannot change.
    Verbatim(&'g str),
    List(&'g [Id]),
    /// Keys and values in turn, sorted by key.
    Map(&'g [Id]),
}

/// One of the different values, and its measures when every repeat in it is written out.
pub struct Vertex {
    node: Node,
    pub nodes: u32,
    pub bytes: u32,
}

pub struct Graph<'d> {
    document: &'d Document,
    /// The number of each of the document's nodes, and last that of its root.
    ids: Vec<Id>,
    vertices: Vec<Vertex>,
}

impl<'d> Graph<'d> {
    pub fn new(document: &'d Document) -> Self {
        // With a fixed seed, which needs no source of randomness.
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let mut known = HashTable::<(u32, Id)>::new();
        let ids = Vec::with_capacity(document.nodes.len() + 1);
        let mut graph = Self { document, ids, vertices: Vec::new() };
        // A collection comes after its children, so theirs are known by then.
        for &node in document.nodes.iter().chain([&document.root]) {
            let shape = graph.shape_of(node);
            let hash = hasher.hash_one(shape) as u32;
            let id = match known.find(widen(hash), |&(_, id)| graph.shape(id) == shape) {
                Some(&(_, id)) => id,
                None => {
                    let id = graph.add(node);
                    known.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
                    id
                }
            };
            graph.ids.push(id);
        }
        graph
    }

    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn root(&self) -> Id {
        self.ids[self.document.nodes.len()]
    }

    pub fn shape(&self, id: Id) -> Shape<'_> {
        self.shape_of(self[id].node)
    }

    fn shape_of(&self, node: Node) -> Shape<'_> {
        let text = || &self.document.text[node.range()];
        match node.kind {
            Kind::List => Shape::List(&self.ids[node.range()]),
            Kind::Map => Shape::Map(&self.ids[node.range()]),
            Kind::Null if text().is_empty() => Shape::Verbatim("~"),
            Kind::String if !(node.is_plain && looks_typed(text()) && is_plain_in_flow(text())) => {
                Shape::Text(text())
            }
            _ => Shape::Verbatim(text()),
        }
    }

    fn add(&mut self, node: Node) -> Id {
        let (nodes, bytes) = match self.shape_of(node) {
            Shape::Text(text) | Shape::Verbatim(text) => (1, text.len() as u32),
            Shape::List(children) | Shape::Map(children) => {
                children.iter().fold((1, 2), |(nodes, bytes), &child| {
                    (nodes + self[child].nodes, bytes + self[child].bytes + 1)
                })
            }
        };
        self.vertices.push(Vertex { node, nodes, bytes });
        self.vertices.len() as Id - 1
    }
}

impl Index<Id> for Graph<'_> {
    type Output = Vertex;

    fn index(&self, id: Id) -> &Vertex {
        &self.vertices[id as usize]
    }
}
