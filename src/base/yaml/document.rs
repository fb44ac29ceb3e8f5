//! A parsed document. Its values are small nodes in one array, and aliases share them.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use super::scalar::{Typed, type_of_plain};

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
    pub(super) ambiguity: Option<Ambiguity>,
    pub(super) first_ignored_line: Option<u32>,
    pub(super) overflow_line: Option<u32>,
}

/// What YAML decoders treat in different ways, and a document does not show.
#[derive(Debug, Clone, Copy)]
pub(super) enum Ambiguity {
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

impl From<Typed> for Kind {
    fn from(scalar: Typed) -> Self {
        match scalar {
            Typed::Null => Self::Null,
            Typed::Bool(_) => Self::Bool,
            Typed::String => Self::String,
            _ if scalar.as_i64().is_some() => Self::Int,
            _ => Self::Float,
        }
    }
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

/// A value that is absent, or is looked for in the wrong kind of value, is null and has the line
/// of its parent. So a path can be followed with no check on the way.
#[derive(Clone, Copy)]
pub struct Value<'d> {
    document: &'d Document,
    pub(super) node: Node,
}

impl Document {
    /// For a document that has so many lines above it in its file.
    pub fn shift_lines(&mut self, lines: usize) {
        let lines = u32::try_from(lines).unwrap_or(u32::MAX);
        let replaced = self.replaced.iter_mut().flat_map(|(_, field)| field);
        for node in self.nodes.iter_mut().chain(replaced).chain([&mut self.root]) {
            node.line = node.line.saturating_add(lines);
        }
        for line in self.first_ignored_line.iter_mut().chain(&mut self.overflow_line) {
            *line = line.saturating_add(lines);
        }
    }

    pub fn root(&self) -> Value<'_> {
        Value { document: self, node: self.root }
    }

    /// The line from which on the text was not read, as it goes on after the document's end.
    pub fn first_ignored_line(&self) -> Option<usize> {
        self.first_ignored_line.map(|line| line as usize)
    }

    /// Where JSON has a number that no float holds. It is a string here, as in YAML.
    pub fn overflow_line(&self) -> Option<usize> {
        self.overflow_line.map(|line| line as usize)
    }

    /// Makes a collection of the `children` from `first` on. `text` is this document's, so far.
    pub(super) fn close(
        &mut self,
        kind: Kind,
        children: &mut Vec<Node>,
        first: usize,
        text: &[u8],
    ) -> Node {
        let (start, own) = (self.nodes.len() as u32, &mut children[first..]);
        let kept = if kind == Kind::Map { 2 * self.sort_fields(own, text) } else { own.len() };
        self.nodes.extend_from_slice(&own[..kept]);
        children.truncate(first);
        Node { kind, start, end: self.nodes.len() as u32, ..Node::default() }
    }

    /// Sets aside the fields that a later one replaces, and returns how many are left.
    fn sort_fields(&mut self, children: &mut [Node], text: &[u8]) -> usize {
        let name = |&[key, _]: &[Node; 2]| (&text[key.range()], key.kind as u8);
        let (fields, _) = children.as_chunks_mut();
        if fields.is_sorted_by(|before, after| name(before) < name(after)) {
            return fields.len();
        }
        fields.sort_by_key(name);
        let mut kept = 0;
        for index in 0..fields.len() {
            if fields.get(index + 1).is_some_and(|next| name(next) == name(&fields[index])) {
                self.replaced.push((self.nodes.len() as u32, fields[index]));
                self.ambiguity.get_or_insert(Ambiguity::RepeatedKey);
            } else {
                fields[kept] = fields[index];
                kept += 1;
            }
        }
        kept
    }
}

impl<'d> Value<'d> {
    pub fn kind(self) -> Kind {
        self.node.kind
    }

    pub fn is_null(self) -> bool {
        self.kind() == Kind::Null
    }

    /// Counted from 1. A field has the line of its key.
    pub fn line(self) -> usize {
        self.node.line as usize
    }

    pub fn get(self, key: &str) -> Self {
        let fields = self.children_of(Kind::Map).as_chunks().0;
        let found = fields.binary_search_by(|&[name, _]| self.document.text[name.range()].cmp(key));
        let absent = Node { line: self.node.line, ..Node::default() };
        self.to(found.map_or(absent, |index| fields[index][1]))
    }

    /// A list's items. Any other value has none.
    pub fn items(self) -> impl ExactSizeIterator<Item = Self> + DoubleEndedIterator + Clone {
        self.children_of(Kind::List).iter().map(move |&item| self.to(item))
    }

    /// A map's fields, sorted by key as in Kubernetes' JSON. Any other value has none.
    pub fn entries(
        self,
    ) -> impl ExactSizeIterator<Item = (&'d str, Self)> + DoubleEndedIterator + Clone {
        self.children_of(Kind::Map).as_chunks().0.iter().map(move |&field| self.entry(field))
    }

    /// A map's fields in the order of their lines, with those that a repeated key replaced.
    pub fn entries_as_written(self) -> Vec<(&'d str, Self)> {
        let all = if self.entries().len() > 0 { &self.document.replaced[..] } else { &[] };
        let first = all.partition_point(|&(map, _)| map < self.node.start);
        let replaced = all[first..].iter().take_while(|&&(map, _)| map == self.node.start);
        let mut entries: Vec<_> =
            replaced.map(|&(_, field)| self.entry(field)).chain(self.entries()).collect();
        entries.sort_by_key(|(_, value)| value.line());
        entries
    }

    /// A scalar's text as it was written, whatever its kind: `1.20` keeps its zero.
    pub fn as_written(self) -> Option<&'d str> {
        let is_scalar = !matches!(self.kind(), Kind::List | Kind::Map);
        is_scalar.then(|| &self.document.text[self.node.range()])
    }

    pub fn as_str(self) -> Option<&'d str> {
        if self.kind() == Kind::String { self.as_written() } else { None }
    }

    pub fn as_bool(self) -> Option<bool> {
        (self.kind() == Kind::Bool).then(|| self.typed() == Typed::Bool(true))
    }

    pub fn as_i64(self) -> Option<i64> {
        if self.kind() == Kind::Int { self.typed().as_i64() } else { None }
    }

    /// Any number.
    pub fn as_f64(self) -> Option<f64> {
        if matches!(self.kind(), Kind::Int | Kind::Float) { self.typed().as_f64() } else { None }
    }

    fn typed(self) -> Typed {
        type_of_plain(self.as_written().unwrap_or_default())
    }

    fn children_of(self, kind: Kind) -> &'d [Node] {
        if self.kind() == kind { &self.document.nodes[self.node.range()] } else { &[] }
    }

    fn entry(self, [key, value]: [Node; 2]) -> (&'d str, Self) {
        (&self.document.text[key.range()], self.to(value))
    }

    fn to(self, node: Node) -> Self {
        Self { node, ..self }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.kind() {
            Kind::Null => serializer.serialize_unit(),
            Kind::Bool => self.as_bool().serialize(serializer),
            Kind::Int => self.as_i64().serialize(serializer),
            Kind::Float => self.as_f64().serialize(serializer),
            Kind::String => self.as_str().serialize(serializer),
            Kind::List => serializer.collect_seq(self.items()),
            Kind::Map => serializer.collect_map(self.entries()),
        }
    }
}

/// Equal as JSON, wherever and however they were written.
impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind()
            && match self.kind() {
                Kind::Null => true,
                Kind::Bool => self.as_bool() == other.as_bool(),
                Kind::Int => self.as_i64() == other.as_i64(),
                Kind::Float => self.as_f64() == other.as_f64(),
                Kind::String => self.as_str() == other.as_str(),
                Kind::List => self.items().eq(other.items()),
                Kind::Map => self.entries().eq(other.entries()),
            }
    }
}

/// As JSON.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
