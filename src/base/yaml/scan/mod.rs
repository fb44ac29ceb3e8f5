//! Cuts YAML into tokens, by the rules of go-yaml v2.

mod block_scalar;
mod cursor;
mod flow_scalar;
mod keys;
mod names;

use std::collections::VecDeque;
use std::ops::Range;

use cursor::{Cursor, Run};
use keys::PossibleKey;
pub use names::split_tag;

use super::{Dialect, Error};

const TAB_IN_INDENTATION: &str = "a tab is used for indentation, where YAML allows only spaces";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    End,
    Directive,
    /// `---`
    DocumentStart,
    /// `...`
    DocumentEnd,
    /// The indentation grows, and a list starts.
    BlockList,
    /// The indentation grows, and a map starts.
    BlockMap,
    /// The indentation shrinks by one level.
    BlockEnd,
    FlowList,
    FlowListEnd,
    FlowMap,
    FlowMapEnd,
    Dash,
    Comma,
    /// A `?`, or the place before a key that has none.
    Key,
    Colon,
    Alias,
    Anchor,
    Tag,
    /// A scalar whose text decides its type.
    Plain,
    /// A quoted or block scalar.
    Quoted,
}

#[derive(Debug, Clone, Copy)]
pub struct Token {
    pub symbol: Symbol,
    pub line: u32,
    /// A scalar's place in the scanner's text; any other token's place in the source.
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn new(symbol: Symbol, line: u32, range: Range<usize>) -> Self {
        Self { symbol, line, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub struct Scanner<'s> {
    pub cursor: Cursor<'s>,
    /// The content of every scalar so far.
    pub text: String,
    /// Tokens wait here while a `:` may yet show that the first of them starts a key.
    queue: VecDeque<Token>,
    consumed: usize,
    /// The column of each open block collection.
    indents: Vec<usize>,
    /// The key that may have started inside the innermost open bracket, or outside all.
    key: Option<PossibleKey>,
    /// The same for the levels around it, one for each open bracket.
    outer_keys: Vec<Option<PossibleKey>>,
    may_start_key: bool,
    latest: Symbol,
}

impl<'s> Scanner<'s> {
    pub fn new(source: &'s str, dialect: Dialect) -> Self {
        Self {
            cursor: Cursor::new(source, dialect),
            text: String::with_capacity(source.len()),
            queue: VecDeque::with_capacity(16),
            consumed: 0,
            indents: Vec::with_capacity(16),
            key: None,
            outer_keys: Vec::new(),
            may_start_key: true,
            latest: Symbol::End,
        }
    }

    pub fn next(&mut self) -> Result<Token, Error> {
        loop {
            if let Some(&token) = self.queue.front()
                && !self.may_front_start_key()?
            {
                self.queue.pop_front();
                self.consumed += 1;
                return Ok(token);
            }
            self.scan_token()?;
        }
    }

    fn in_flow(&self) -> bool {
        !self.outer_keys.is_empty()
    }

    /// The least column of text that belongs inside the innermost block collection.
    fn inner_column(&self) -> usize {
        self.indents.last().map_or(0, |indent| indent + 1)
    }

    fn scan_token(&mut self) -> Result<(), Error> {
        self.skip_to_token();
        self.close_blocks_from(self.cursor.column() + 1);
        let (cursor, in_flow) = (&self.cursor, self.in_flow());
        match cursor.byte(0) {
            0 => self.boundary(Symbol::End, 0),
            b'%' if cursor.column() == 0 => self.directive(),
            b'-' if cursor.is_at_document_marker() => self.boundary(Symbol::DocumentStart, 3),
            b'.' if cursor.is_at_document_marker() => self.boundary(Symbol::DocumentEnd, 3),
            b'[' => self.open_bracket(Symbol::FlowList),
            b'{' => self.open_bracket(Symbol::FlowMap),
            b']' => self.close_bracket(Symbol::FlowListEnd),
            b'}' => self.close_bracket(Symbol::FlowMapEnd),
            b',' => self.separator(Symbol::Comma, true),
            b'-' if cursor.ends_word(1) => {
                self.open_block_here(Symbol::BlockList, "a list cannot start on this line")?;
                self.separator(Symbol::Dash, true)
            }
            b'?' if cursor.ends_word(1) || (in_flow && !cursor.is_tolerant()) => {
                self.open_block_here(Symbol::BlockMap, "a ? cannot stand here without quotes")?;
                self.separator(Symbol::Key, !in_flow)
            }
            b':' if cursor.ends_word(1) || (in_flow && self.is_tight_colon_a_token()) => {
                self.colon()
            }
            b'*' => self.name(Symbol::Alias),
            b'&' => self.name(Symbol::Anchor),
            b'!' => self.tag(),
            b'|' | b'>' if !in_flow => self.block_scalar(),
            b'"' | b'\'' => self.quoted(),
            b'\t' => Err(cursor.error(TAB_IN_INDENTATION)),
            first @ (b'|' | b'>' | b'%' | b'@' | b'`') => {
                let first = char::from(first);
                Err(cursor.error(&format!("a value that starts with {first} needs quotes")))
            }
            _ => self.plain(),
        }
    }

    /// YAML 1.2 lets a plain scalar such as `::1` start with a colon, even inside brackets.
    fn is_tight_colon_a_token(&self) -> bool {
        !self.cursor.is_tolerant()
            || matches!(self.latest, Symbol::Quoted | Symbol::FlowListEnd | Symbol::FlowMapEnd)
            || b",[]{}".contains(&self.cursor.byte(1))
    }

    fn skip_to_token(&mut self) {
        loop {
            self.cursor.skip_spaces();
            if self.cursor.byte(0) == b'\t' {
                if self.may_start_key && !self.in_flow() && !self.is_tab_tolerated() {
                    return;
                }
                self.cursor.skip_blanks();
            }
            if self.cursor.byte(0) == b'#' {
                self.cursor.skip_run(Run::Line);
            }
            if self.cursor.take_break().is_none() {
                return;
            }
            self.may_start_key |= !self.in_flow();
        }
    }

    /// Only a tab that would decide whether a line is indented at all is beyond guessing.
    fn is_tab_tolerated(&self) -> bool {
        let is_decisive = self.cursor.column() == 0 && self.indents.first() == Some(&0);
        self.cursor.is_tolerant() && (!is_decisive || self.cursor.is_rest_of_line_empty())
    }

    #[inline(always)]
    fn push(&mut self, token: Token) {
        self.latest = token.symbol;
        self.queue.push_back(token);
    }

    /// Takes the next `bytes` of the source for a token.
    fn take(&mut self, symbol: Symbol, bytes: usize) {
        let Cursor { at, line, .. } = self.cursor;
        self.push(Token::new(symbol, line, at..at + bytes));
        self.cursor.at += bytes;
    }

    fn separator(&mut self, symbol: Symbol, may_start_key: bool) -> Result<(), Error> {
        self.forget_key()?;
        self.may_start_key = may_start_key;
        self.take(symbol, 1);
        Ok(())
    }

    /// What ends a document.
    fn boundary(&mut self, symbol: Symbol, bytes: usize) -> Result<(), Error> {
        self.close_blocks_from(0);
        self.forget_key()?;
        if symbol == Symbol::End {
            // No colon can follow, so nothing outside the open brackets is a key.
            self.outer_keys.fill(None);
        }
        self.may_start_key = false;
        self.take(symbol, bytes);
        Ok(())
    }

    fn open_bracket(&mut self, symbol: Symbol) -> Result<(), Error> {
        self.note_possible_key()?;
        self.outer_keys.push(self.key.take());
        self.separator(symbol, true)
    }

    fn close_bracket(&mut self, symbol: Symbol) -> Result<(), Error> {
        self.separator(symbol, false)?;
        self.key = self.outer_keys.pop().flatten();
        Ok(())
    }

    fn close_blocks_from(&mut self, column: usize) {
        while !self.in_flow() && self.indents.pop_if(|indent| *indent >= column).is_some() {
            self.take(Symbol::BlockEnd, 0);
        }
    }
}
