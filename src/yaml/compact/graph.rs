//! Documents in which every distinct value is stored once, so that equal means identical.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::ops::Index;
use std::rc::Rc;

/// Children have lower numbers than their parents.
pub type Id = u32;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A string, to be spelled in any way that leaves it one.
    Text(Box<str>),
    /// A plain scalar that is, or looks like, something other than a string. It is copied as it
    /// stands, so that the decoder's typing of it cannot change.
    Verbatim(Box<str>),
    Sequence(Box<[Id]>),
    /// Keys and values in turn, sorted by key.
    Mapping(Box<[Id]>),
}

impl Shape {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Verbatim(text) => Some(text),
            Self::Sequence(_) | Self::Mapping(_) => None,
        }
    }

    pub fn children(&self) -> &[Id] {
        match self {
            Self::Sequence(children) | Self::Mapping(children) => children,
            Self::Text(_) | Self::Verbatim(_) => &[],
        }
    }
}

/// A value, and its measures when every repeat in it is written out.
pub struct Vertex {
    pub shape: Rc<Shape>,
    pub nodes: u64,
    pub bytes: u64,
    pub height: usize,
}

#[derive(Default)]
pub struct Graph {
    vertices: Vec<Vertex>,
    /// With a fixed seed, which needs no source of randomness.
    ids: HashMap<Rc<Shape>, Id, BuildHasherDefault<DefaultHasher>>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.vertices.len()
    }

    pub fn find(&self, shape: &Shape) -> Option<Id> {
        self.ids.get(shape).copied()
    }

    /// Adds a shape that [`Self::find`] does not know.
    pub fn add(&mut self, shape: Shape) -> Id {
        let children = || shape.children().iter().map(|&child| &self[child]);
        let own_bytes = shape.text().map_or(2 + shape.children().len(), str::len);
        let vertex = Vertex {
            nodes: 1 + children().map(|child| child.nodes).sum::<u64>(),
            bytes: own_bytes as u64 + children().map(|child| child.bytes).sum::<u64>(),
            height: children().map(|child| child.height + 1).max().unwrap_or(0),
            shape: Rc::new(shape),
        };
        let id = self.vertices.len() as Id;
        self.ids.insert(vertex.shape.clone(), id);
        self.vertices.push(vertex);
        id
    }
}

impl Index<Id> for Graph {
    type Output = Vertex;

    fn index(&self, id: Id) -> &Vertex {
        &self.vertices[id as usize]
    }
}
