//! Scalars that start with `|` or `>`.

use super::cursor::Run;
use super::{Scanner, Symbol, TAB_IN_INDENTATION, Token};
use crate::base::yaml::Error;

impl Scanner<'_> {
    pub(super) fn block_scalar(&mut self) -> Result<(), Error> {
        self.forget_key()?;
        self.may_start_key = true;
        let (line, start) = (self.cursor.line, self.text.len());
        let is_folded = self.cursor.byte(0) == b'>';
        let (chomping, stated_indent) = self.block_header()?;

        let max_column = self.skip_block_indentation(stated_indent)?;
        let indent = stated_indent.unwrap_or(max_column.max(self.inner_column()).max(1));
        // Where the text ends without and with the break of its last line.
        let (mut text_end, mut line_end) = (start, start);
        let mut may_fold = false;
        while self.cursor.column() == indent && self.cursor.byte(0) != 0 {
            let is_flush = !matches!(self.cursor.byte(0), b' ' | b'\t');
            if may_fold && is_flush {
                let has_empty_lines = self.text.len() > line_end;
                self.text.replace_range(text_end..line_end, if has_empty_lines { "" } else { " " });
            }
            let line_start = self.cursor.at;
            self.cursor.skip_run(Run::Line);
            self.text.push_str(self.cursor.since(line_start));
            text_end = self.text.len();
            let line_break = self.cursor.take_break();
            if let Some(line_break) = line_break {
                self.text.push(line_break);
            }
            line_end = self.text.len();
            may_fold = is_folded && is_flush && line_break == Some('\n');
            self.skip_block_indentation(Some(indent))?;
        }
        match chomping {
            Some(b'-') => self.text.truncate(text_end),
            Some(_) => {}
            None => self.text.truncate(line_end),
        }
        self.push(Token::new(Symbol::Quoted, line, start..self.text.len()));
        Ok(())
    }

    /// The `+` or `-`, and the column that a digit states.
    fn block_header(&mut self) -> Result<(Option<u8>, Option<usize>), Error> {
        let (mut chomping, mut indent) = (None, None);
        loop {
            self.cursor.at += 1;
            match self.cursor.byte(0) {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if indent.is_none() => {
                    indent = Some(self.indents.last().unwrap_or(&0) + usize::from(digit - b'0'));
                }
                _ => break,
            }
        }
        self.cursor.finish_line("text after | or > has to start on the next line, or be quoted")?;
        Ok((chomping, indent))
    }

    /// Moves to the next text, or to `indent` on its line, and writes a break for each empty line.
    /// Returns the highest column on the way.
    fn skip_block_indentation(&mut self, indent: Option<usize>) -> Result<usize, Error> {
        let (indent, mut max_column) = (indent.unwrap_or(usize::MAX), 0);
        let cursor = &mut self.cursor;
        loop {
            let last = cursor.at.max(cursor.line_start.saturating_add(indent));
            cursor.skip_spaces();
            cursor.at = cursor.at.min(last);
            max_column = max_column.max(cursor.column());
            if cursor.byte(0) == b'\t' && cursor.column() < indent && !cursor.is_tolerant() {
                return Err(cursor.error(TAB_IN_INDENTATION));
            }
            let Some(line_break) = cursor.take_break() else { return Ok(max_column) };
            self.text.push(line_break);
        }
    }
}
