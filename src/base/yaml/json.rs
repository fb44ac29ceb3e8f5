//! JSON as Go reads it, into the same document as YAML.

use super::Error;
use super::characters::lossy_as_in_go;
use super::document::{Document, Kind, Node};
use super::scalar::type_of_plain;
use crate::base::limits;

#[derive(Debug)]
pub enum JsonError {
    /// The text ends inside the value.
    CutShort,
    /// With the offset at which it was noticed.
    Refused(Error, usize),
}

/// The value that `source` starts with, and its length. A number may go on past the end of
/// `source`. The memory of `spare` is used again, which spares the page faults of new memory.
pub fn parse_json_value(source: &[u8], spare: Document) -> Result<(Document, usize), JsonError> {
    let Document { mut nodes, text, .. } = spare;
    let mut text = text.into_bytes();
    nodes.clear();
    text.clear();
    let document = Document { nodes, ..Document::default() };
    let children = Vec::with_capacity(64);
    let mut parser = Parser { source, at: 0, line: 1, text, copied: 0, document, children };
    let root = parser.value(0)?;
    parser.copy_text();
    let Parser { at: length, text, document, .. } = parser;
    if let Ok(text) = String::from_utf8(text) {
        return Ok((Document { root, text, ..document }, length));
    }
    let Some(mended) = lossy_as_in_go(&source[..length]) else {
        let message = format!("it is not UTF-8, and above {} bytes", limits::MAX_FILE_BYTES);
        return Err(JsonError::Refused(Error::past_limit(1, message), length));
    };
    Ok((parse_json_value(mended.as_bytes(), document)?.0, length))
}

struct Parser<'s> {
    source: &'s [u8],
    at: usize,
    line: u32,
    /// The source up to `copied`, with its escapes decoded. One long copy costs far less than a
    /// short one for each string.
    text: Vec<u8>,
    copied: usize,
    document: Document,
    /// The finished children of every open collection, outermost first.
    children: Vec<Node>,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Result<Node, JsonError> {
        let first = self.next_token()?;
        self.document.expanded_values += 1;
        let line = self.line as usize;
        if depth > limits::MAX_YAML_DEPTH {
            return Err(JsonError::Refused(Error::too_deep(line), self.at));
        }
        if self.document.expanded_values > limits::MAX_YAML_VALUES {
            let error = Error::too_many_values(line, limits::MAX_YAML_VALUES);
            return Err(JsonError::Refused(error, self.at));
        }
        match first {
            b'"' => self.string(),
            b'{' => self.collection(Kind::Map, b'}', depth + 1),
            b'[' => self.collection(Kind::List, b']', depth + 1),
            _ => self.literal(),
        }
    }

    fn collection(&mut self, kind: Kind, closer: u8, depth: usize) -> Result<Node, JsonError> {
        let (first, line) = (self.children.len(), self.line);
        self.at += 1;
        let mut goes_on = self.next_token()? != closer;
        while goes_on {
            if kind == Kind::Map {
                self.field(depth)?;
            } else {
                let item = self.value(depth)?;
                self.children.push(item);
            }
            match self.next_token()? {
                b',' => self.at += 1,
                other if other == closer => goes_on = false,
                _ if kind == Kind::Map => return Err(self.refuse("expected a comma or a }")),
                _ => return Err(self.refuse("expected a comma or a ]")),
            }
        }
        self.at += 1;
        if kind == Kind::Map {
            self.copy_text();
        }
        Ok(Node { line, ..self.document.close(kind, &mut self.children, first, &self.text) })
    }

    fn field(&mut self, depth: usize) -> Result<(), JsonError> {
        if self.next_token()? != b'"' {
            return Err(self.refuse("expected a key in double quotes"));
        }
        self.document.expanded_values += 1;
        let key = self.string()?;
        if self.next_token()? != b':' {
            return Err(self.refuse("expected a colon after the key"));
        }
        self.at += 1;
        let value = self.value(depth)?;
        self.children.extend([key, Node { line: key.line, ..value }]);
        Ok(())
    }

    fn string(&mut self) -> Result<Node, JsonError> {
        self.at += 1;
        let start = self.place_in_text();
        loop {
            self.at += ordinary_bytes(&self.source[self.at..]);
            match self.source.get(self.at) {
                Some(b'"') => break,
                Some(b'\\') => self.escape()?,
                Some(_) => return Err(self.refuse("a string has a raw line break or control")),
                None => return Err(JsonError::CutShort),
            }
        }
        let end = self.place_in_text();
        self.at += 1;
        Ok(Node { kind: Kind::String, line: self.line, start, end, ..Node::default() })
    }

    fn escape(&mut self) -> Result<(), JsonError> {
        self.copy_text();
        let (character, length) = match *self.source.get(self.at + 1).ok_or(JsonError::CutShort)? {
            same @ (b'"' | b'\\' | b'/') => (same.into(), 2),
            b'b' => ('\x08', 2),
            b'f' => ('\x0C', 2),
            b'n' => ('\n', 2),
            b'r' => ('\r', 2),
            b't' => ('\t', 2),
            b'u' if self.source.len() < self.at + 6 => return Err(JsonError::CutShort),
            _ => numbered_character(&self.source[self.at..])
                .ok_or_else(|| self.refuse("a backslash starts no known escape"))?,
        };
        self.text.extend(character.encode_utf8(&mut [0; 4]).bytes());
        self.at += length;
        self.copied = self.at;
        Ok(())
    }

    fn literal(&mut self) -> Result<Node, JsonError> {
        let rest = &self.source[self.at..];
        let is_in_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let length = rest.iter().take_while(is_in_word).count();
        let word = str::from_utf8(&rest[..length]).unwrap_or_default();
        if !matches!(word, "true" | "false" | "null") && !is_number(word) {
            let is_cut = length == rest.len();
            return Err(if is_cut { JsonError::CutShort } else { self.refuse("expected a value") });
        }
        let (kind, start) = (type_of_plain(word).into(), self.place_in_text());
        if kind == Kind::String {
            self.document.overflow_line = Some(self.line);
        }
        self.at += length;
        let end = self.place_in_text();
        Ok(Node { kind, is_plain: true, line: self.line, start, end, ..Node::default() })
    }

    /// Passes white space, and returns the byte after it.
    #[inline(always)]
    fn next_token(&mut self) -> Result<u8, JsonError> {
        loop {
            match self.source.get(self.at) {
                Some(b'\n') => {
                    self.line += 1;
                    self.at += 1 + leading_spaces(&self.source[self.at + 1..]);
                }
                Some(b' ' | b'\t' | b'\r') => self.at += 1,
                Some(&byte) => return Ok(byte),
                None => return Err(JsonError::CutShort),
            }
        }
    }

    fn place_in_text(&self) -> u32 {
        (self.text.len() + self.at - self.copied) as u32
    }

    fn copy_text(&mut self) {
        self.text.extend_from_slice(&self.source[self.copied..self.at]);
        self.copied = self.at;
    }

    fn refuse(&self, message: &str) -> JsonError {
        JsonError::Refused(Error::invalid(self.line as usize, message), self.at)
    }
}

/// How far it is to a quote, a backslash or a control character. Tests eight bytes at once.
#[inline(always)]
fn ordinary_bytes(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let mut count = 0;
    while let Some(&chunk) = bytes[count..].first_chunk() {
        let word = u64::from_le_bytes(chunk);
        let equal = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let stops = (equal(b'"') | equal(b'\\') | below(word, b' ')) & (ONES << 7);
        if stops != 0 {
            return count + stops.trailing_zeros() as usize / 8;
        }
        count += 8;
    }
    count + bytes[count..].iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count()
}

/// It may miss the last few of a text.
#[inline(always)]
fn leading_spaces(bytes: &[u8]) -> usize {
    let mut count = 0;
    while let Some(&chunk) = bytes[count..].first_chunk() {
        let others = u64::from_le_bytes(chunk) ^ u64::from_le_bytes([b' '; 8]);
        count += others.trailing_zeros() as usize / 8;
        if others != 0 {
            break;
        }
    }
    count
}

/// What `\uXXXX` or a pair of them stands for, and its length. Half of a pair becomes U+FFFD.
fn numbered_character(escape: &[u8]) -> Option<(char, usize)> {
    let unit = |escape: &[u8]| {
        let mut digits = escape.strip_prefix(br"\u")?.get(..4)?.iter();
        digits.try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    let pair = [unit(escape)?, unit(&escape[6..]).unwrap_or(0)];
    let character = char::decode_utf16(pair).next()?.unwrap_or(char::REPLACEMENT_CHARACTER);
    Some((character, 6 * character.len_utf16()))
}

fn is_number(word: &str) -> bool {
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = word.strip_prefix('-').unwrap_or(word);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    is_digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && is_digits(fraction)
        && is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}
