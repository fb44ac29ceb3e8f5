//! Finds where keys and block collections start. Only the `:` after a key shows that it is one.

use super::{Scanner, Symbol, TAB_IN_INDENTATION, Token};
use crate::base::yaml::Error;

/// How far from the start of a key its colon may be.
const MAX_KEY_CHARACTERS: usize = 1024;

#[derive(Clone, Copy)]
pub struct PossibleKey {
    /// How many tokens came before it.
    token: usize,
    at: usize,
    line: u32,
    line_start: usize,
    /// It is in the column of its collection, where nothing but a key can be.
    is_required: bool,
}

impl PossibleKey {
    fn discard(self) -> Result<(), Error> {
        let message = "expected a key, with \": \" after it on the same line";
        if self.is_required { Err(Error::invalid(self.line as usize, message)) } else { Ok(()) }
    }
}

impl Scanner<'_> {
    /// Called before each token that can start a key.
    pub(super) fn note_possible_key(&mut self) -> Result<(), Error> {
        if std::mem::take(&mut self.may_start_key) {
            self.forget_key()?;
            self.key = Some(PossibleKey {
                token: self.consumed + self.queue.len(),
                at: self.cursor.at,
                line: self.cursor.line,
                line_start: self.cursor.line_start,
                is_required: !self.in_flow() && self.indents.last() == Some(&self.cursor.column()),
            });
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn forget_key(&mut self) -> Result<(), Error> {
        self.key.take().map_or(Ok(()), PossibleKey::discard)
    }

    #[inline(always)]
    pub(super) fn may_front_start_key(&self) -> Result<bool, Error> {
        let mut innermost_first = self.key.iter().chain(self.outer_keys.iter().rev().flatten());
        match innermost_first.find(|key| key.token <= self.consumed) {
            Some(&key) if key.token == self.consumed => self.is_in_reach(key),
            _ => Ok(false),
        }
    }

    /// Whether a colon here would still belong to the key.
    fn is_in_reach(&self, key: PossibleKey) -> Result<bool, Error> {
        let bytes = self.cursor.at - key.at;
        let is_near = bytes <= MAX_KEY_CHARACTERS
            || (bytes <= 4 * MAX_KEY_CHARACTERS
                && self.cursor.since(key.at).chars().count() <= MAX_KEY_CHARACTERS);
        if is_near && key.line_start == self.cursor.line_start {
            return Ok(true);
        }
        key.discard()?;
        Ok(false)
    }

    pub(super) fn colon(&mut self) -> Result<(), Error> {
        match self.key.take() {
            Some(key) if self.is_in_reach(key)? => {
                let place = key.token - self.consumed;
                let token = |symbol| Token::new(symbol, key.line, 0..0);
                self.queue.insert(place, token(Symbol::Key));
                if self.indent_to(key.at - key.line_start) {
                    self.queue.insert(place, token(Symbol::BlockMap));
                }
                self.may_start_key = false;
            }
            _ => {
                let message =
                    "a \": \" cannot stand here: quote the value, or correct the indentation";
                self.open_block_here(Symbol::BlockMap, message)?;
                self.may_start_key = !self.in_flow();
            }
        }
        self.take(Symbol::Colon, 1);
        Ok(())
    }

    /// Called before a `-`, a `?` or a `:` that has no key before it.
    pub(super) fn open_block_here(&mut self, symbol: Symbol, message: &str) -> Result<(), Error> {
        if !self.in_flow() && !self.may_start_key {
            let line = self.cursor.since(self.cursor.line_start);
            let has_tab = line.trim_start_matches(' ').starts_with('\t');
            return Err(self.cursor.error(if has_tab { TAB_IN_INDENTATION } else { message }));
        }
        if self.indent_to(self.cursor.column()) {
            self.take(symbol, 0);
        }
        Ok(())
    }

    /// Whether a new block collection starts in this column.
    fn indent_to(&mut self, column: usize) -> bool {
        let is_deeper = !self.in_flow() && column >= self.inner_column();
        if is_deeper {
            self.indents.push(column);
        }
        is_deeper
    }
}
