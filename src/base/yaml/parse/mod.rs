//! The grammar, which makes documents of the scanner's tokens.

mod collections;
mod tags;
mod tally;

use std::collections::BTreeMap;
use std::mem;

use tags::Tag;
use tally::Tally;

use super::document::{Ambiguity, Document, Node};
use super::scan::Symbol::{self, *};
use super::scan::{Scanner, Token};
use super::{Dialect, Error, Kind};

pub struct Parser<'s> {
    source: &'s str,
    dialect: Dialect,
    scanner: Scanner<'s>,
    /// The next one. go-yaml looks no further ahead, so it misses what is wrong beyond.
    token: Token,
    /// Without its text, which the scanner holds until the end.
    document: Document,
    /// The finished children of every open collection, outermost first.
    children: Vec<Node>,
    tally: Tally<'s>,
    /// What `%TAG` has declared, by handle.
    tag_prefixes: BTreeMap<&'s str, &'s str>,
    /// Whether a key or a number has been seen that JSON cannot hold.
    may_lack_json_form: bool,
}

/// Where a value is, which decides how it may be written.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Flow,
    Block,
    /// A list here needs no deeper indentation than the map's keys.
    BlockMap,
}

const BOUNDARIES: &[Symbol] = &[Directive, DocumentStart, DocumentEnd, End];

impl<'s> Parser<'s> {
    pub fn new(source: &'s str, dialect: Dialect) -> Self {
        Self {
            source,
            dialect,
            scanner: Scanner::new(source, dialect),
            token: Token::new(End, 1, 0..0),
            // To grow from nothing costs a small document a tenth of its time.
            document: Document {
                nodes: Vec::with_capacity((source.len() / 16).min(4096)),
                ..Document::default()
            },
            children: Vec::with_capacity(64),
            tally: Tally::default(),
            tag_prefixes: BTreeMap::new(),
            may_lack_json_form: false,
        }
    }

    pub fn bytes_read(&self) -> usize {
        self.scanner.cursor.at
    }

    /// As in go-yaml, whatever follows the document is ignored.
    pub fn first_document(&mut self) -> Result<Document, Error> {
        self.advance()?;
        let root = self.root()?;
        if self.token.symbol != End {
            self.document.ambiguity.get_or_insert(Ambiguity::TextAfterEnd);
        }
        if !matches!(self.token.symbol, End | DocumentEnd) {
            self.document.first_ignored_line = Some(self.token.line);
        }
        self.finish(root)
    }

    pub fn first_document_with_content(&mut self) -> Result<Document, Error> {
        self.advance()?;
        loop {
            while self.skip(DocumentEnd)? {}
            let root = self.root()?;
            if root.kind != Kind::Null || self.token.symbol == End {
                return self.finish(root);
            }
            self.tally = Tally::default();
            self.tag_prefixes.clear();
        }
    }

    fn root(&mut self) -> Result<Node, Error> {
        let line = self.token.line;
        if self.token.symbol == Directive {
            self.directives()?;
        }
        let terminators = if self.skip(DocumentStart)? { BOUNDARIES } else { &[End] };
        self.value_unless(terminators, Place::Block, line)
    }

    fn directives(&mut self) -> Result<(), Error> {
        let mut has_version = false;
        while self.token.symbol == Directive {
            let mut words = self.source[self.token.range()].split_ascii_whitespace();
            let is_accepted = match std::array::from_fn(|_| words.next().unwrap_or_default()) {
                ["%TAG", handle, prefix] => self.tag_prefixes.insert(handle, prefix).is_none(),
                [_, version, _] => {
                    !mem::replace(&mut has_version, true)
                        && version.split('.').all(|number| number.parse() == Ok(1))
                }
            };
            if !is_accepted && self.dialect == Dialect::Kubernetes {
                return Err(self.error("Kubernetes takes no directive twice, and only %YAML 1.1"));
            }
            self.advance()?;
        }
        if self.token.symbol != DocumentStart {
            let message = "a % directive has no document after it; \
                           Kubernetes cuts a manifest at ---, so remove the directive";
            return Err(Error::invalid(1, message));
        }
        Ok(())
    }

    fn finish(&mut self, root: Node) -> Result<Document, Error> {
        if self.may_lack_json_form && self.dialect == Dialect::Kubernetes {
            self.ensure_json_form(root, false)?;
        }
        let mut document = Document {
            root,
            text: mem::take(&mut self.scanner.text),
            expanded_values: self.tally.budget.visited,
            ..mem::take(&mut self.document)
        };
        document.text.shrink_to_fit();
        document.nodes.shrink_to_fit();
        Ok(document)
    }

    /// A value, or null if one of `terminators` comes first. `line` is that of the token before it.
    #[inline(always)]
    fn value_unless(
        &mut self,
        terminators: &[Symbol],
        place: Place,
        line: u32,
    ) -> Result<Node, Error> {
        if terminators.contains(&self.token.symbol) {
            self.omitted(line)
        } else {
            self.value(place)
        }
    }

    fn omitted(&mut self, line: u32) -> Result<Node, Error> {
        self.tally.count_value(line)?;
        Ok(Node { line, ..Node::default() })
    }

    fn value(&mut self, place: Place) -> Result<Node, Error> {
        let line = self.token.line;
        if self.token.symbol == Alias {
            let name = &self.source[self.advance()?.range()];
            return self.tally.alias(name, line);
        }
        let (mut anchor, mut tag) = (None, None);
        loop {
            match self.token.symbol {
                Anchor if anchor.is_none() => {
                    let name = &self.source[self.advance()?.range()];
                    anchor = Some(self.tally.open_anchor(name));
                }
                Symbol::Tag if tag.is_none() => tag = Some(self.tag()?),
                _ => break,
            }
        }
        self.tally.count_value(line)?;
        let node = Node { line, ..self.content(place, tag, anchor.is_some())? };
        if let Some(anchor) = anchor {
            self.tally.close_anchor(anchor, node);
        }
        Ok(node)
    }

    fn content(&mut self, place: Place, tag: Option<Tag>, has_anchor: bool) -> Result<Node, Error> {
        match self.token.symbol {
            Plain | Quoted => {
                let token = self.advance()?;
                self.scalar(token, tag)
            }
            FlowList => self.collection(Kind::List, Self::flow_list),
            FlowMap => self.collection(Kind::Map, Self::flow_map),
            BlockList if place != Place::Flow => self.collection(Kind::List, Self::block_list),
            BlockMap if place != Place::Flow => self.collection(Kind::Map, Self::block_map),
            Dash if place == Place::BlockMap => self.collection(Kind::List, Self::dashed_items),
            _ if tag.is_some() || has_anchor => self.empty_scalar(tag),
            _ => Err(self.error("expected a value; quote text that starts with punctuation")),
        }
    }

    fn block_list(&mut self) -> Result<(), Error> {
        self.advance()?;
        while self.token.symbol == Dash {
            self.item(&[Dash, BlockEnd])?;
        }
        self.expect(BlockEnd, "expected the - of a list item: correct the indentation")
    }

    /// A list that is indented no deeper than its key, and so has no token for its end.
    fn dashed_items(&mut self) -> Result<(), Error> {
        while self.token.symbol == Dash {
            self.item(&[Dash, Key, Colon, BlockEnd])?;
        }
        Ok(())
    }

    fn item(&mut self, terminators: &[Symbol]) -> Result<(), Error> {
        let line = self.advance()?.line;
        let item = self.value_unless(terminators, Place::Block, line)?;
        self.children.push(item);
        Ok(())
    }

    fn block_map(&mut self) -> Result<(), Error> {
        const TERMINATORS: &[Symbol] = &[Key, Colon, BlockEnd];
        self.advance()?;
        while self.skip(Key)? || self.is_at_bare_colon() {
            let key = self.value_unless(TERMINATORS, Place::BlockMap, self.token.line)?;
            self.field(key, TERMINATORS, Place::BlockMap)?;
        }
        self.expect(BlockEnd, "expected a key: correct the indentation, or quote the whole value")
    }

    fn flow_list(&mut self) -> Result<(), Error> {
        self.bracketed(FlowListEnd, |parser| {
            let line = parser.token.line;
            let item = if parser.skip(Key)? || parser.is_at_bare_colon() {
                parser.tally.count_value(line)?;
                Node { line, ..parser.collection(Kind::Map, Self::lone_field)? }
            } else {
                parser.value(Place::Flow)?
            };
            parser.children.push(item);
            Ok(())
        })
    }

    /// The map in `[key: value]`.
    fn lone_field(&mut self) -> Result<(), Error> {
        const TERMINATORS: &[Symbol] = &[Colon, Comma, FlowListEnd];
        let is_omitted = TERMINATORS.contains(&self.token.symbol);
        let key = self.value_unless(TERMINATORS, Place::Flow, self.token.line)?;
        if is_omitted && self.dialect == Dialect::Kubernetes {
            // go-yaml swallows the token after a missing key.
            self.advance()?;
        }
        self.field(key, &TERMINATORS[1..], Place::Flow)
    }

    fn flow_map(&mut self) -> Result<(), Error> {
        const TERMINATORS: &[Symbol] = &[Colon, Comma, FlowMapEnd];
        self.bracketed(FlowMapEnd, |parser| {
            let has_key = parser.skip(Key)? || parser.is_at_bare_colon();
            let terminators = if has_key { TERMINATORS } else { &[] };
            let key = parser.value_unless(terminators, Place::Flow, parser.token.line)?;
            if !has_key && parser.token.symbol == Colon && parser.dialect == Dialect::Kubernetes {
                let message = "a key and its : have to be on one line, within 1024 characters";
                return Err(parser.error(message));
            }
            parser.field(key, &TERMINATORS[1..], Place::Flow)
        })
    }

    fn bracketed(
        &mut self,
        closer: Symbol,
        entry: fn(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let opened = self.advance()?.line;
        while self.token.symbol != End && self.token.symbol != closer {
            entry(self)?;
            if !self.skip(Comma)? {
                break;
            }
        }
        if self.skip(closer)? {
            return Ok(());
        }
        let (opener, closer) = if closer == FlowListEnd { ('[', ']') } else { ('{', '}') };
        if self.token.symbol == End {
            let message = format!("the {opener} on this line is never closed");
            return Err(Error::invalid(opened as usize, message));
        }
        Err(self.error(format!(
            "expected , or {closer} for the {opener} on line {opened}; \
             inside brackets, quote text that has any of ?:,[]{{}}"
        )))
    }

    /// Reads what follows a key.
    #[inline(always)]
    fn field(&mut self, key: Node, terminators: &[Symbol], place: Place) -> Result<(), Error> {
        let value = if self.skip(Colon)? {
            self.value_unless(terminators, place, key.line)?
        } else {
            self.omitted(key.line)?
        };
        self.add_field(key, value)
    }

    /// YAML 1.2 lets a key be left out.
    fn is_at_bare_colon(&self) -> bool {
        self.token.symbol == Colon && self.dialect == Dialect::Tolerant
    }

    fn expect(&mut self, symbol: Symbol, message: &str) -> Result<(), Error> {
        if self.skip(symbol)? { Ok(()) } else { Err(self.error(message)) }
    }

    /// Moves on by one token, and returns the one passed.
    #[inline(always)]
    fn advance(&mut self) -> Result<Token, Error> {
        Ok(mem::replace(&mut self.token, self.scanner.next()?))
    }

    #[inline(always)]
    fn skip(&mut self, symbol: Symbol) -> Result<bool, Error> {
        let is_next = self.token.symbol == symbol;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(self.token.line as usize, message)
    }
}
