//! Reads one document into a graph, or doubts it.

use std::collections::BTreeMap;

use granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

use super::Doubt;
use super::agreed::{self, Written};
use super::graph::{Graph, Id, Shape};
use super::spelling::{is_plain_in_flow, looks_typed};
use crate::limits;
use crate::yaml::parse::like_libyaml;
use crate::yaml::ration::Ration;

const INVALID: Doubt = Doubt("it is not valid YAML");
const TAGGED: Doubt = Doubt("it has a tag");

pub fn read(document: &str, graph: &mut Graph) -> Result<Id, Doubt> {
    agreed::characters(document)?;
    let mut options = like_libyaml();
    options.emit_anchor_events = true;
    let mut reader = Reader { document, graph, state: State::default() };
    // The decoder counts the document too.
    reader.state.ration.visit();
    for event in Parser::new_from_str_with_options(document, options) {
        let (event, span) = event.map_err(|_| INVALID)?;
        reader.take(event, &span)?;
    }
    reader.finish()
}

struct Reader<'r> {
    document: &'r str,
    graph: &'r mut Graph,
    state: State,
}

#[derive(Default)]
struct State {
    open: Vec<Open>,
    /// The finished children of every open collection, outermost first.
    finished: Vec<Id>,
    /// Each anchor's value, and how many nodes the decoder visits for it.
    anchors: BTreeMap<usize, (Id, u64)>,
    ration: Ration,
    aliased_bytes: u64,
    agreed_tabs: usize,
}

struct Open {
    is_mapping: bool,
    in_flow: bool,
    anchor: usize,
    first_child: usize,
    visited_before: u64,
}

impl Reader<'_> {
    fn take(&mut self, event: Event, span: &Span) -> Result<(), Doubt> {
        match event {
            Event::Scalar { tag: Some(_), .. }
            | Event::SequenceStart { tag: Some(_), .. }
            | Event::MappingStart { tag: Some(_), .. } => Err(TAGGED),
            Event::Scalar { value, style, anchor_id, .. } => {
                self.scalar(&value, style, anchor_id, span)
            }
            Event::SequenceStart { style, anchor_id, .. } => self.open(false, style, anchor_id),
            Event::MappingStart { style, anchor_id, .. } => self.open(true, style, anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id),
            Event::Anchor { name, .. } => agreed::anchor_name(&name),
            _ => Ok(()),
        }
    }

    fn scalar(
        &mut self,
        value: &str,
        style: ScalarStyle,
        anchor: usize,
        span: &Span,
    ) -> Result<(), Doubt> {
        let range = span.byte_range().ok_or(INVALID)?;
        let after = self.document.get(range.end..).ok_or(INVALID)?;
        let source = self.document.get(range).ok_or(INVALID)?;
        let written = Written {
            value,
            style,
            source,
            after,
            in_flow: self.in_flow(),
            is_key: self.expects_key(),
        };
        written.check()?;
        if written.is_key && anchor != 0 {
            return Err(Doubt("a key has an anchor"));
        }
        self.state.agreed_tabs += written.agreed_tabs();

        let shape = match style {
            ScalarStyle::Plain { implicit: true, .. } => Shape::Verbatim("~".into()),
            // Whatever is not plain in flow style has a character that no number has.
            ScalarStyle::Plain { .. } if looks_typed(value) && is_plain_in_flow(value) => {
                Shape::Verbatim(value.into())
            }
            _ => Shape::Text(value.into()),
        };
        let visited_before = self.visit()?;
        self.push(shape, anchor, visited_before)
    }

    fn open(
        &mut self,
        is_mapping: bool,
        style: StructureStyle,
        anchor: usize,
    ) -> Result<(), Doubt> {
        let (in_flow, first_child) =
            (self.in_flow() || matches!(style, StructureStyle::Flow), self.state.finished.len());
        let visited_before = self.visit()?;
        self.state.open.push(Open { is_mapping, in_flow, anchor, first_child, visited_before });
        Ok(())
    }

    fn close(&mut self) -> Result<(), Doubt> {
        let open = self.state.open.pop().ok_or(INVALID)?;
        let mut children: Box<[Id]> = self.state.finished.drain(open.first_child..).collect();
        let shape = if open.is_mapping {
            // The order of keys is no part of an object.
            children
                .as_chunks_mut()
                .0
                .sort_unstable_by_key(|&[key, _]| self.graph[key].shape.text());
            Shape::Mapping(children)
        } else {
            Shape::Sequence(children)
        };
        self.push(shape, open.anchor, open.visited_before)
    }

    fn alias(&mut self, anchor: usize) -> Result<(), Doubt> {
        let &(id, visits) = self.state.anchors.get(&anchor).ok_or(INVALID)?;
        if self.expects_key() {
            return Err(Doubt("a key is an alias"));
        }
        self.state.ration.expand(visits);
        self.state.aliased_bytes += self.graph[id].bytes;
        self.state.finished.push(id);
        self.visit().map(drop)
    }

    /// Counts a node, and returns the count before it.
    fn visit(&mut self) -> Result<u64, Doubt> {
        let before = self.state.ration.visited();
        self.state.ration.visit();
        if self.state.ration.is_exceeded() || self.state.aliased_bytes > limits::YAML_ALIAS_BYTES {
            return Err(Doubt("its aliases expand past the limit"));
        }
        if self.state.ration.written() > limits::YAML_NODES
            || self.graph.len() > limits::DISTINCT_YAML_NODES
        {
            return Err(Doubt("it has more values than the limit"));
        }
        Ok(before)
    }

    fn push(&mut self, shape: Shape, anchor: usize, visited_before: u64) -> Result<(), Doubt> {
        let id = match self.graph.find(&shape) {
            Some(known) => known,
            None => agreed::shape(&shape, self.graph).map(|()| self.graph.add(shape))?,
        };
        if self.graph[id].height > limits::YAML_DEPTH {
            return Err(Doubt("it is nested past the limit"));
        }
        if anchor != 0 {
            self.state.anchors.insert(anchor, (id, self.state.ration.visited() - visited_before));
        }
        self.state.finished.push(id);
        Ok(())
    }

    fn in_flow(&self) -> bool {
        self.state.open.last().is_some_and(|open| open.in_flow)
    }

    fn expects_key(&self) -> bool {
        let children = |open: &Open| self.state.finished.len() - open.first_child;
        self.state.open.last().is_some_and(|open| open.is_mapping && children(open) % 2 == 0)
    }

    fn finish(self) -> Result<Id, Doubt> {
        if self.state.agreed_tabs != self.document.bytes().filter(|&byte| byte == b'\t').count() {
            return Err(Doubt("it has a tab outside a string"));
        }
        match self.state.finished[..] {
            [root] if matches!(*self.graph[root].shape, Shape::Mapping(_)) => Ok(root),
            _ => Err(Doubt("a document is not one mapping")),
        }
    }
}
