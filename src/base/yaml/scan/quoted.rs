//! Scalars in single or double quotes.

use super::cursor::Run;
use super::{Scanner, Symbol, Token};
use crate::base::yaml::Error;

impl Scanner<'_> {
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
}
