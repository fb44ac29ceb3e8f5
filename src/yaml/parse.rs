//! Builds documents from the parser's events, within the limits on depth and aliases.

use std::borrow::Cow;
use std::collections::BTreeMap;

use granit_parser::{Event, Options, Parser, ScalarStyle, StrInput};

use super::ration::Ration;
use super::{Error, Node, Scalar, Value};
use crate::limits;

/// Reads block scalars as libyaml, and so go-yaml, does.
pub fn like_libyaml() -> Options {
    granit_parser::options! {
        block_scalar_eof_without_line_feed: true,
        block_scalar_indent_at_least_one: true,
    }
}

/// The documents of a stream, each parsed only when it is asked for. An error is the last item.
pub fn documents(text: &str) -> Documents<'_> {
    Documents {
        parser: Some(Parser::new_from_str_with_options(text, like_libyaml())),
        text,
        line: 1,
        tally: Tally::default(),
        most_nodes: u64::MAX,
    }
}

/// The first document that is not empty.
pub fn first_document(text: &str) -> Result<Option<Node<'_>>, Error> {
    documents(text).find(|document| !document.as_ref().is_ok_and(Node::is_null)).transpose()
}

pub struct Documents<'a> {
    parser: Option<Parser<'a, StrInput<'a>>>,
    text: &'a str,
    /// The line of the latest event.
    line: usize,
    tally: Tally<'a>,
    most_nodes: u64,
}

/// What the current document has used so far.
#[derive(Default)]
struct Tally<'a> {
    anchors: BTreeMap<usize, Anchored<'a>>,
    ration: Ration,
    text_bytes: u64,
    aliased_bytes: u64,
    deepest: usize,
}

/// A node with the cost of repeating it.
struct Anchored<'a> {
    node: Node<'a>,
    nodes: u64,
    text_bytes: u64,
    height: usize,
}

impl<'a> Iterator for Documents<'a> {
    type Item = Result<Node<'a>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.parser.as_ref()?;
        let document = self.document().transpose();
        if !matches!(document, Some(Ok(_))) {
            self.parser = None;
        }
        document
    }
}

impl<'a> Documents<'a> {
    /// Refuses a document with more nodes than this, counting what its aliases stand for.
    pub fn with_most_nodes(self, most_nodes: u64) -> Self {
        Self { most_nodes, ..self }
    }

    fn document(&mut self) -> Result<Option<Node<'a>>, Error> {
        loop {
            match self.event()? {
                Event::StreamEnd { .. } => return Ok(None),
                Event::DocumentStart { .. } => break,
                _ => {}
            }
        }
        self.tally = Tally::default();
        self.tally.ration.visit();
        let first = self.event()?;
        let root = self.node(first, 0)?;
        // The document's end, or the error of whatever trails its root.
        self.event()?;
        Ok(Some(root))
    }

    fn event(&mut self) -> Result<Event<'a>, Error> {
        match self.parser.as_mut().and_then(Iterator::next) {
            None => Err(self.error("the text ends too early")),
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error))
                if matches!(error.kind(), granit_parser::ErrorKind::RecursionLimitExceeded) =>
            {
                self.line = error.marker().line();
                Err(self.too_deep())
            }
            Some(Err(error)) => Err(self.syntax_error(error.marker().line(), error.info())),
        }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Node<'a>, Error> {
        let line = self.line;
        let (nodes_before, bytes_before) = (self.tally.ration.visited(), self.tally.text_bytes);
        let deepest_before = std::mem::replace(&mut self.tally.deepest, depth);
        self.tally.ration.visit();
        self.check_limits()?;

        let (value, anchor) = match event {
            Event::Alias { anchor_id, .. } => (self.alias(anchor_id, depth)?, 0),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = match tag {
                    Some(tag) => {
                        matches!(tag.suffix(), "int" | "float" | "bool" | "null" | "merge")
                    }
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                let is_omitted = matches!(style, ScalarStyle::Plain { implicit: true, .. });
                let text = if is_omitted { Cow::Borrowed("") } else { value };
                self.tally.text_bytes += text.len() as u64;
                (Value::Scalar(Scalar { text, is_plain }), anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => (self.sequence(depth + 1)?, anchor_id),
            Event::MappingStart { anchor_id, .. } => (self.mapping(depth + 1)?, anchor_id),
            _ => return Err(self.error("expected a value")),
        };

        let node = Node { line, value };
        if anchor != 0 {
            let anchored = Anchored {
                node: node.clone(),
                nodes: self.tally.ration.visited() - nodes_before,
                text_bytes: self.tally.text_bytes - bytes_before,
                height: self.tally.deepest - depth,
            };
            self.tally.anchors.insert(anchor, anchored);
        }
        self.tally.deepest = self.tally.deepest.max(deepest_before);
        Ok(node)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value<'a>, Error> {
        let mut items = Vec::new();
        loop {
            match self.event()? {
                Event::SequenceEnd { .. } => return Ok(Value::Sequence(items.into())),
                event => items.push(self.node(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value<'a>, Error> {
        let mut pairs = Vec::new();
        loop {
            let key = match self.event()? {
                Event::MappingEnd { .. } => return Ok(Value::Mapping(pairs.into())),
                event => self.node(event, depth)?,
            };
            let event = self.event()?;
            pairs.push((key, self.node(event, depth)?));
        }
    }

    fn alias(&mut self, anchor: usize, depth: usize) -> Result<Value<'a>, Error> {
        let tally = &mut self.tally;
        let Some(anchored) = tally.anchors.get(&anchor) else {
            return Err(
                self.error("an alias names a node that holds it, or is in another document")
            );
        };
        let value = anchored.node.value.clone();
        tally.ration.expand(anchored.nodes);
        tally.text_bytes += anchored.text_bytes;
        tally.aliased_bytes += anchored.text_bytes;
        tally.deepest = depth + anchored.height;
        self.check_limits().map(|()| value)
    }

    fn check_limits(&self) -> Result<(), Error> {
        if self.tally.deepest > limits::YAML_DEPTH {
            Err(self.too_deep())
        } else if self.tally.ration.written() > limits::YAML_NODES {
            Err(self.error(format!("more than the limit of {} values", limits::YAML_NODES)))
        } else if self.tally.ration.is_exceeded() {
            Err(self.error("aliases expand past the limit of Kubernetes' YAML decoder"))
        } else if self.tally.aliased_bytes > limits::YAML_ALIAS_BYTES {
            let limit = limits::YAML_ALIAS_BYTES;
            Err(self.error(format!("aliases expand past the limit of {limit} bytes")))
        } else if self.tally.ration.visited() > self.most_nodes {
            Err(self.error(format!("more than the limit of {} values", self.most_nodes)))
        } else {
            Ok(())
        }
    }

    /// Text that is pasted from a web page has spaces that look right and are not.
    fn syntax_error(&self, line: usize, mut message: String) -> Error {
        let mut near = self.text.lines().zip(1..).take(line).skip(line.saturating_sub(2));
        if let Some((_, number)) = near.find(|(text, _)| text.contains('\u{A0}')) {
            message += &format!(" (line {number} has a no-break space, U+00A0)");
        }
        Error { line, message }
    }

    fn too_deep(&self) -> Error {
        self.error(format!("nested deeper than the limit of {} levels", limits::YAML_DEPTH))
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error { line: self.line, message: message.into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error_of(text: &str) -> Error {
        documents(text).find_map(Result::err).unwrap()
    }

    #[test]
    fn an_error_has_its_line_and_ends_the_stream() {
        let text = "a: 1\n---\nb: 1\n c: 2\n---\nd: 1\n";
        assert_eq!(error_of(text).line, 4);
        assert_eq!(documents(text).count(), 2);
    }

    #[test]
    fn a_no_break_space_is_pointed_out() {
        assert!(
            error_of("a:\n  b:\u{A0}c\n  d: e\n").message.contains("line 2 has a no-break space")
        );
    }

    #[test]
    fn a_later_document_does_not_spoil_the_first() {
        assert!(documents("a: 1\n---\n[").next().unwrap().is_ok());
    }

    #[test]
    fn deep_nesting_is_refused_even_through_aliases() {
        let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(150), "]".repeat(150));
        let through_alias = format!("a: &a {}\nb: {}\n", nest("1"), nest("*a"));
        for text in ["[".repeat(200_000), "- ".repeat(200_000), through_alias] {
            assert_eq!(error_of(&text).message, "nested deeper than the limit of 200 levels");
        }
    }

    #[test]
    fn alias_bombs_are_refused() {
        let mut many_nodes = String::from("a0: &a0 [x]\n");
        for level in 1..30 {
            many_nodes +=
                &format!("a{level}: &a{level} [{}]\n", format!("*a{},", level - 1).repeat(9));
        }
        let much_text = format!("- &a {}\n{}", "x".repeat(1 << 20), "- *a\n".repeat(65));
        for text in [many_nodes, much_text] {
            assert!(error_of(&text).message.starts_with("aliases expand past the limit"));
        }
        assert!(error_of("&a [*a]").message.contains("holds it"));
    }
}
