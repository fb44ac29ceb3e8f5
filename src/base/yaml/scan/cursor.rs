//! A place in the source, and the ways to move on from it.

use crate::base::yaml::{Dialect, Error};

/// The bytes at which a run of ordinary text may end, as bits of [`STOPS`].
#[derive(Clone, Copy)]
pub enum Run {
    Line = 1,
    Quoted = 2,
    Plain = 4,
    PlainInFlow = 8,
}

const STOPS: [u8; 256] = {
    let (mut stops, mut byte) = ([0; 256], 0);
    while byte < 256 {
        stops[byte] = match byte as u8 {
            // The last two start Unicode's line breaks.
            0 | b'\n' | b'\r' | 0xC2 | 0xE2 => u8::MAX,
            b'"' | b'\'' | b'\\' => Run::Quoted as u8,
            b':' | b'#' => Run::Plain as u8 | Run::PlainInFlow as u8,
            b',' | b'?' | b'[' | b']' | b'{' | b'}' => Run::PlainInFlow as u8,
            _ => 0,
        };
        byte += 1;
    }
    stops
};

#[derive(Clone, Copy)]
pub struct Cursor<'s> {
    pub source: &'s str,
    pub dialect: Dialect,
    pub at: usize,
    pub line: u32,
    pub line_start: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(source: &'s str, dialect: Dialect) -> Self {
        Self { source, dialect, at: 0, line: 1, line_start: 0 }
    }

    pub fn is_tolerant(&self) -> bool {
        self.dialect == Dialect::Tolerant
    }

    /// In bytes: only ASCII can stand before a token whose column matters.
    pub fn column(&self) -> usize {
        self.at - self.line_start
    }

    /// Zero past the end.
    #[inline(always)]
    pub fn byte(&self, ahead: usize) -> u8 {
        self.source.as_bytes().get(self.at + ahead).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'s [u8] {
        &self.source.as_bytes()[self.at..]
    }

    pub fn since(&self, start: usize) -> &'s str {
        &self.source[start..self.at]
    }

    /// The length of the line break there, or zero.
    #[inline(always)]
    pub fn break_bytes(&self, ahead: usize) -> usize {
        match self.byte(ahead) {
            b'\n' => 1,
            b'\r' | 0xC2 | 0xE2 => self.rare_break_bytes(ahead),
            _ => 0,
        }
    }

    fn rare_break_bytes(&self, ahead: usize) -> usize {
        match self.rest()[ahead..] {
            [b'\r', b'\n', ..] => 2,
            [b'\r', ..] => 1,
            _ if self.is_tolerant() => 0,
            // U+0085, U+2028 and U+2029, which only YAML 1.1 takes for line breaks.
            [0xC2, 0x85, ..] => 2,
            [0xE2, 0x80, 0xA8 | 0xA9, ..] => 3,
            _ => 0,
        }
    }

    #[inline(always)]
    pub fn ends_line(&self, ahead: usize) -> bool {
        self.byte(ahead) == 0 || self.break_bytes(ahead) > 0
    }

    #[inline(always)]
    pub fn ends_word(&self, ahead: usize) -> bool {
        matches!(self.byte(ahead), b' ' | b'\t') || self.ends_line(ahead)
    }

    #[inline(always)]
    pub fn is_at_document_marker(&self) -> bool {
        self.column() == 0
            && matches!(self.rest(), [b'-', b'-', b'-', ..] | [b'.', b'.', b'.', ..])
            && self.ends_word(3)
    }

    /// Whether only blanks and a comment are left on this line.
    pub fn is_rest_of_line_empty(mut self) -> bool {
        self.skip_blanks();
        self.byte(0) == b'#' || self.ends_line(0)
    }

    /// Passes a line break, and returns what it is in a scalar.
    #[inline(always)]
    pub fn take_break(&mut self) -> Option<char> {
        let taken = match self.break_bytes(0) {
            0 => return None,
            3 if self.byte(2) == 0xA8 => '\u{2028}',
            3 => '\u{2029}',
            _ => '\n',
        };
        // Lines are numbered as an editor numbers them.
        self.line += u32::from(self.byte(0).is_ascii());
        self.at += self.break_bytes(0);
        self.line_start = self.at;
        Some(taken)
    }

    /// Eight at a time, since half of a generated manifest is indentation.
    #[inline(always)]
    pub fn skip_spaces(&mut self) {
        while let Some(&chunk) = self.rest().first_chunk() {
            let others = u64::from_le_bytes(chunk) ^ u64::from_le_bytes([b' '; 8]);
            self.at += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return;
            }
        }
        self.skip_while(|byte| byte == b' ');
    }

    pub fn skip_blanks(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
    }

    #[inline(always)]
    pub fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        let rest = self.rest();
        self.at += rest.iter().position(|&byte| !is_skipped(byte)).unwrap_or(rest.len());
    }

    /// Moves to the end of the line, or to the first ASCII character that may end this run.
    pub fn skip_run(&mut self, run: Run) {
        let stops = |byte: u8| STOPS[usize::from(byte)];
        loop {
            let is_ordinary = |&&[a, b, c, d]: &&[u8; 4]| {
                (stops(a) | stops(b) | stops(c) | stops(d)) & run as u8 == 0
            };
            self.at += 4 * self.rest().as_chunks().0.iter().take_while(is_ordinary).count();
            self.skip_while(|byte| stops(byte) & run as u8 == 0);
            if self.byte(0).is_ascii() || self.break_bytes(0) > 0 {
                return;
            }
            self.at += 1;
        }
    }

    /// Passes the blanks, the comment and the line break that may end a header or a directive.
    pub fn finish_line(&mut self, message: &str) -> Result<(), Error> {
        if !self.is_rest_of_line_empty() {
            return Err(self.error(message));
        }
        self.skip_run(Run::Line);
        self.take_break();
        Ok(())
    }

    pub fn error(&self, message: &str) -> Error {
        Error::invalid(self.line as usize, message)
    }
}
