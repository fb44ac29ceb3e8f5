//! Anchors, aliases, tags and directives.

use super::cursor::Run;
use super::{Scanner, Symbol, Token};
use crate::base::yaml::Error;

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

fn is_uri_byte(byte: u8) -> bool {
    is_name_byte(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte)
}

impl Scanner<'_> {
    /// The name after `&` or `*`.
    pub(super) fn name(&mut self, symbol: Symbol) -> Result<(), Error> {
        self.note_possible_key()?;
        let cursor = &mut self.cursor;
        cursor.at += 1;
        let start = cursor.at;
        if cursor.is_tolerant() {
            cursor.skip_while(|byte| byte > b' ' && !b",[]{}".contains(&byte));
        } else {
            cursor.skip_while(is_name_byte);
        }
        let ends_well = cursor.ends_word(0) || b"?:,]}%@`".contains(&cursor.byte(0));
        if cursor.at == start || !(ends_well || cursor.is_tolerant()) {
            let message = "a name after & or * can have only letters, digits, - and _; \
                           quote a value that starts so";
            return Err(cursor.error(message));
        }
        self.push(Token::new(symbol, self.cursor.line, start..self.cursor.at));
        Ok(())
    }

    pub(super) fn tag(&mut self) -> Result<(), Error> {
        self.note_possible_key()?;
        let (start, cursor) = (self.cursor.at, &mut self.cursor);
        let is_tolerant = cursor.is_tolerant();
        if cursor.byte(1) == b'<' {
            cursor.at += 2;
            cursor.skip_while(|byte| is_uri_byte(byte) || (is_tolerant && byte == b'#'));
            cursor.at += usize::from(cursor.byte(0) == b'>');
        } else if is_tolerant {
            cursor.skip_while(|byte| byte > b' ' && !b",[]{}".contains(&byte));
        } else {
            cursor.skip_while(is_uri_byte);
        }
        if !(is_tolerant || cursor.ends_word(0)) || split_tag(cursor.since(start)).is_none() {
            return Err(cursor.error("a tag is malformed; quote a value that starts with !"));
        }
        self.push(Token::new(Symbol::Tag, self.cursor.line, start..self.cursor.at));
        Ok(())
    }

    /// `%YAML` or `%TAG`, without the comment after it.
    pub(super) fn directive(&mut self) -> Result<(), Error> {
        let mut ahead = self.cursor;
        ahead.skip_run(Run::Line);
        let directive = ahead.since(self.cursor.at).split('#').next().unwrap_or_default();
        let is_uri = |uri: &str| uri.bytes().all(is_uri_byte) && unescaped(uri).is_some();
        let is_number = |text: &str| text.len() <= 2 && text.parse::<u8>().is_ok();
        let is_version = |(major, minor)| is_number(major) && is_number(minor);
        let is_known = match directive.split_ascii_whitespace().take(4).collect::<Vec<_>>()[..] {
            ["%YAML", version] => version.split_once('.').is_some_and(is_version),
            ["%TAG", handle, prefix] => handle_of(handle) == handle && is_uri(prefix),
            _ => false,
        };
        if !is_known && !self.cursor.is_tolerant() {
            let message = "a line that starts with % has to be a %YAML or %TAG directive";
            return Err(self.cursor.error(message));
        }
        self.boundary(Symbol::Directive, directive.len())?;
        self.cursor.finish_line("")
    }
}

/// A tag's handle (`!`, `!!` or `!name!`; none for `!<...>`), and the rest without its escapes.
pub fn split_tag(tag: &str) -> Option<(&str, String)> {
    let (handle, rest) = match tag.strip_prefix("!<") {
        Some(verbatim) => ("", verbatim.strip_suffix('>')?),
        None if tag == "!" => ("", tag),
        None => tag.split_at_checked(handle_of(tag).len())?,
    };
    Some((handle, unescaped(rest).filter(|rest| !rest.is_empty())?))
}

fn handle_of(tag: &str) -> &str {
    let name = tag.strip_prefix('!').and_then(|rest| rest.split_once('!')).map(|(name, _)| name);
    name.filter(|name| name.bytes().all(is_name_byte)).map_or("!", |name| &tag[..name.len() + 2])
}

fn unescaped(uri: &str) -> Option<String> {
    let mut pieces = uri.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2)?;
        // `from_str_radix` would take it for a sign.
        if digits.starts_with('+') {
            return None;
        }
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    String::from_utf8(bytes).ok()
}
