//! Makes documents of the scanner's tokens.

mod collections;
mod grammar;
mod tags;
mod tally;

use std::collections::BTreeMap;
use std::mem;

use grammar::Place;
use tally::Tally;

use super::document::{Ambiguity, Document, Node};
use super::scan::{Scanner, Symbol, Token};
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

const BOUNDARIES: &[Symbol] =
    &[Symbol::Directive, Symbol::DocumentStart, Symbol::DocumentEnd, Symbol::End];

impl<'s> Parser<'s> {
    pub fn new(source: &'s str, dialect: Dialect) -> Self {
        Self {
            source,
            dialect,
            scanner: Scanner::new(source, dialect),
            token: Token::new(Symbol::End, 1, 0..0),
            document: Document::default(),
            children: Vec::with_capacity(64),
            tally: Tally::new(),
            tag_prefixes: BTreeMap::new(),
            may_lack_json_form: false,
        }
    }

    pub fn bytes_read(&self) -> usize {
        self.scanner.bytes_read()
    }

    /// As in go-yaml, whatever follows the document is ignored.
    pub fn first_document(&mut self) -> Result<Document, Error> {
        self.advance()?;
        let root = self.root()?;
        if self.token.symbol != Symbol::End {
            self.document.ambiguity.get_or_insert(Ambiguity::TextAfterEnd);
        }
        self.finish(root)
    }

    pub fn first_document_with_content(&mut self) -> Result<Document, Error> {
        self.advance()?;
        loop {
            while self.skip(Symbol::DocumentEnd)? {}
            let root = self.root()?;
            if root.kind != Kind::Null || self.token.symbol == Symbol::End {
                return self.finish(root);
            }
            self.tally = Tally::new();
            self.tag_prefixes.clear();
        }
    }

    fn root(&mut self) -> Result<Node, Error> {
        let line = self.token.line;
        if self.token.symbol == Symbol::Directive {
            self.directives()?;
        }
        let terminators =
            if self.skip(Symbol::DocumentStart)? { BOUNDARIES } else { &[Symbol::End] };
        self.value_unless(terminators, Place::Block, line)
    }

    fn directives(&mut self) -> Result<(), Error> {
        let mut has_version = false;
        while self.token.symbol == Symbol::Directive {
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
        if self.token.symbol != Symbol::DocumentStart {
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
            expanded_values: self.tally.expanded_values(),
            ..mem::take(&mut self.document)
        };
        document.text.shrink_to_fit();
        document.nodes.shrink_to_fit();
        Ok(document)
    }

    /// Moves on by one token, and returns the one passed.
    #[inline(always)]
    fn advance(&mut self) -> Result<Token, Error> {
        Ok(mem::replace(&mut self.token, self.scanner.next()?))
    }

    #[inline(always)]
    fn skip(&mut self, symbol: Symbol) -> Result<bool, Error> {
        if self.token.symbol == symbol { self.advance().map(|_| true) } else { Ok(false) }
    }

    fn error(&self, message: impl Into<String>) -> Error {
        Error::invalid(self.token.line as usize, message)
    }
}
