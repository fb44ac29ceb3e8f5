//! Plain and quoted scalars, which fold their lines alike.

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
                b':' if cursor.ends_word(1) => false,
                b':' => !(in_flow && cursor.is_tolerant() && b",[]{}".contains(&cursor.byte(1))),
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

    pub(super) fn quoted(&mut self) -> Result<(), Error> {
        self.note_possible_key()?;
        let (opening, start) = (self.cursor, self.text.len());
        let quote = opening.byte(0);
        self.cursor.at += 1;
        loop {
            if self.cursor.byte(0) == 0 || self.cursor.is_at_document_marker() {
                return Err(opening.error("the quote that opens on this line is never closed"));
            }
            let run_start = self.cursor.at;
            self.cursor.skip_run(Run::Quoted);
            let run = self.cursor.since(run_start);
            if self.cursor.ends_line(0) {
                self.text.push_str(run.trim_ascii_end());
                self.fold_lines(0)?;
                continue;
            }
            self.text.push_str(run);
            let stop = self.cursor.byte(0);
            self.cursor.at += 1;
            match (quote, stop) {
                (b'"', b'\\') => self.escape()?,
                (b'\'', b'\'') if self.cursor.byte(0) == b'\'' => {
                    self.cursor.at += 1;
                    self.text.push('\'');
                }
                _ if stop == quote => break,
                _ => self.text.push(stop.into()),
            }
        }
        self.push(Token::new(Symbol::Quoted, opening.line, start..self.text.len()));
        Ok(())
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<(), Error> {
        if self.cursor.take_break().is_some() {
            return self.keep_empty_lines(0);
        }
        let letter = self.cursor.byte(0);
        let digits = match letter {
            b'x' => 2,
            b'u' => 4,
            b'U' => 8,
            _ => 0,
        };
        let character = match letter {
            b'0' => '\0',
            b'a' => '\x07',
            b'b' => '\x08',
            b't' => '\t',
            b'n' => '\n',
            b'v' => '\x0B',
            b'f' => '\x0C',
            b'r' => '\r',
            b'e' => '\x1B',
            b'N' => '\u{85}',
            b'_' => '\u{A0}',
            b'L' => '\u{2028}',
            b'P' => '\u{2029}',
            b'\t' | b' ' | b'"' | b'\'' | b'\\' => letter.into(),
            b'/' if self.cursor.is_tolerant() => '/',
            b'/' => return Err(self.cursor.error(r"Kubernetes does not know \/ in YAML: write /")),
            _ if digits > 0 => self.numbered_character(digits)?,
            _ => {
                let message = r"a backslash in double quotes starts no known escape: write \\";
                return Err(self.cursor.error(message));
            }
        };
        self.cursor.at += 1 + digits;
        self.text.push(character);
        Ok(())
    }

    fn numbered_character(&mut self, digits: usize) -> Result<char, Error> {
        let Some(number) = self.hexadecimal(1, digits) else {
            let message = format!("an escape lacks its {digits} hexadecimal digits");
            return Err(self.cursor.error(&message));
        };
        if let Some(character) = char::from_u32(number) {
            return Ok(character);
        }
        if !self.cursor.is_tolerant() || digits != 4 {
            let message = "an escape names no character; \
                           Kubernetes takes \\U0001F600 in YAML, but no surrogate pair";
            return Err(self.cursor.error(message));
        }
        // As in Go's JSON, half of a pair becomes the replacement character.
        let has_second = self.cursor.rest()[5..].starts_with(br"\u");
        let second = if has_second { self.hexadecimal(7, 4) } else { None };
        let pair = [number, second.unwrap_or(0)].map(|half| half as u16);
        let Some(Ok(character)) = char::decode_utf16(pair).next() else {
            return Ok(char::REPLACEMENT_CHARACTER);
        };
        self.cursor.at += 6;
        Ok(character)
    }

    fn hexadecimal(&self, ahead: usize, digits: usize) -> Option<u32> {
        let mut digits = self.cursor.rest().get(ahead..ahead + digits)?.iter();
        digits.try_fold(0, |number, &digit| Some(number << 4 | char::from(digit).to_digit(16)?))
    }

    /// If the line ends here, moves to the next text and writes what lies between: a space for one
    /// line break, and for several all but the first.
    #[inline(always)]
    fn fold_lines(&mut self, first_tab_column: usize) -> Result<bool, Error> {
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
    fn keep_empty_lines(&mut self, first_tab_column: usize) -> Result<(), Error> {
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
