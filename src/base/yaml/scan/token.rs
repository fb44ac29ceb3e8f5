//! What the scanner hands to the parser.

use std::ops::Range;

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
