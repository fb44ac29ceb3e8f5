//! A parsed document. Its values are small nodes in one array, and aliases share them.

use std::ops::Range;

/// The JSON value that Kubernetes makes of a YAML or JSON text, with the line of each part.
#[derive(Debug, Clone, Default)]
pub struct Document {
    pub(super) root: Node,
    /// The children of each collection, side by side. A map's are its keys and values in turn,
    /// sorted by key.
    pub(super) nodes: Vec<Node>,
    /// The text of every scalar.
    pub(super) text: String,
    /// Each field that a later one with the same key replaced, after the `start` of its map.
    pub(super) replaced: Vec<(u32, [Node; 2])>,
    /// Its keys and values, with what aliases stand for.
    pub(super) expanded_values: u64,
    /// The first that the text has.
    pub(super) oddity: Option<Oddity>,
}

/// What YAML decoders treat in different ways, and a document does not show.
#[derive(Debug, Clone, Copy)]
pub(super) enum Oddity {
    Tag,
    MergeKey,
    RepeatedKey,
    TextAfterEnd,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    #[default]
    Null,
    Bool,
    /// A whole number within 64 signed bits, even if it was written as `1.0` or `1e3`.
    Int,
    Float,
    String,
    List,
    Map,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Node {
    pub kind: Kind,
    /// An alias or a merge made it, so another node has the same content.
    pub is_copy: bool,
    /// It is a scalar that was written without quotes.
    pub is_plain: bool,
    pub line: u32,
    /// Where its content is: in [`Document::nodes`] for a collection, else in [`Document::text`].
    pub start: u32,
    pub end: u32,
}

impl Node {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}
