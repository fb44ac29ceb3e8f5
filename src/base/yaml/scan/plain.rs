//! Scalars without quotes, and the folding of lines that they share with quoted ones.

use super::cursor::Run;
use super::{Scanner, Symbol, TAB_IN_INDENTATION, Token};
use crate::base::yaml::Error;

impl<'s> Scanner<'s> {
    pub(super) fn plain(&mut self) -> Result<(), Error> {
        self.note_possible_key()?;
        let (line, start, inner_column) = (self.cursor.line, self.text.len(), self.inner_column());
        let mut end = start;
        loop {
            let words = self.plain_words();
            if words.is_empty() {
                break;
            }
            self.text.push_str(words);
            end = self.text.len();
            self.may_start_key = self.fold_lines(inner_column)?;
            let goes_on = self.may_start_key
                && (self.in_flow() || self.cursor.column() >= inner_column)
                && self.cursor.byte(0) != b'#'
                && !self.cursor.is_at_document_marker();
            if !goes_on {
                break;
            }
        }
        self.text.truncate(end);
        self.push(Token::new(Symbol::Plain, line, start..end));
        Ok(())
    }

    /// The part of the scalar that is on this line.
    fn plain_words(&mut self) -> &'s str {
        let in_flow = self.in_flow();
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        loop {
            cursor.skip_run(if in_flow { Run::PlainInFlow } else { Run::Plain });
            let is_content = match cursor.byte(0) {
                b':' if in_flow && cursor.is_tolerant() && b",[]{}".contains(&cursor.byte(1)) => {
                    false
                }
                b':' => !cursor.ends_word(1),
                b'#' => !cursor.since(start).ends_with([' ', '\t']),
                b'?' => cursor.is_tolerant(),
                _ => false,
            };
            if !is_content {
                return cursor.since(start).trim_ascii_end();
            }
            cursor.at += 1;
        }
    }

    /// If the line ends here, moves to the next text and writes what lies between: a space for one
    /// line break, and for several all but the first.
    #[inline(always)]
    pub(super) fn fold_lines(&mut self, first_tab_column: usize) -> Result<bool, Error> {
        let Some(first) = self.cursor.take_break() else { return Ok(false) };
        if first != '\n' {
            self.text.push(first);
        }
        let before = self.text.len();
        self.keep_empty_lines(first_tab_column)?;
        if first == '\n' && self.text.len() == before {
            self.text.push(' ');
        }
        Ok(true)
    }

    /// Moves from the start of a line to the next text, and writes a break for each empty line.
    pub(super) fn keep_empty_lines(&mut self, first_tab_column: usize) -> Result<(), Error> {
        loop {
            self.cursor.skip_spaces();
            if self.cursor.byte(0) == b'\t' {
                if self.cursor.column() < first_tab_column && !self.is_tab_tolerated() {
                    return Err(self.cursor.error(TAB_IN_INDENTATION));
                }
                self.cursor.skip_blanks();
            }
            let Some(line_break) = self.cursor.take_break() else { return Ok(()) };
            self.text.push(line_break);
        }
    }
}
