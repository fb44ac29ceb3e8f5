//! Which token may follow which.

use super::{Parser, tags::Tag};
use crate::base::yaml::document::Node;
use crate::base::yaml::scan::Symbol::{self, *};
use crate::base::yaml::{Dialect, Error, Kind};

/// Where a value is, which decides how it may be written.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Flow,
    Block,
    /// A list here needs no deeper indentation than the map's keys.
    BlockMap,
}

impl Parser<'_> {
    /// A value, or null if one of `terminators` comes first. `line` is that of the token before it.
    #[inline(always)]
    pub(super) fn value_unless(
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
}
