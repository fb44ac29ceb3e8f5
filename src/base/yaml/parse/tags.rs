//! The type of a scalar, which a tag may force.

use std::ops::RangeInclusive;

use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::Parser;
use crate::base::yaml::characters::lossy_as_in_go;
use crate::base::yaml::document::{Ambiguity, Kind, Node};
use crate::base::yaml::scalar::{Typed, type_of_plain};
use crate::base::yaml::scan::{Symbol, Token, split_tag};
use crate::base::yaml::{Dialect, Error};

const YAML_ORG: &str = "tag:yaml.org,2002:";
const EXACT_IN_FLOAT: i128 = 1 << f64::MANTISSA_DIGITS;

#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Binary,
    /// `!!merge` or a bare `!`: a string, unless it is the key `<<`.
    Merge,
    /// `!!str`, and every tag that go-yaml does not know.
    String,
}

impl Parser<'_> {
    pub(super) fn tag(&mut self) -> Result<Tag, Error> {
        self.document.ambiguity.get_or_insert(Ambiguity::Tag);
        let (handle, rest) = split_tag(&self.source[self.token.range()]).unwrap_or_default();
        let prefix = match (self.tag_prefixes.get(handle), handle) {
            (Some(&prefix), _) => prefix,
            (None, "" | "!") => handle,
            (None, "!!") => YAML_ORG,
            _ => return Err(self.error("a tag is not declared; quote a value that starts with !")),
        };
        self.advance()?;
        let is = |namespace: &str, name: &str| {
            prefix.bytes().chain(rest.bytes()).eq(namespace.bytes().chain(name.bytes()))
        };
        let known = [
            ("null", Tag::Null),
            ("bool", Tag::Bool),
            ("int", Tag::Int),
            ("float", Tag::Float),
            ("timestamp", Tag::Timestamp),
            ("binary", Tag::Binary),
            ("merge", Tag::Merge),
        ];
        let other = if is("", "!") { Tag::Merge } else { Tag::String };
        Ok(known.into_iter().find(|(name, _)| is(YAML_ORG, name)).map_or(other, |(_, tag)| tag))
    }

    /// What an anchor or a tag stands for when nothing follows it.
    pub(super) fn empty_scalar(&mut self, tag: Option<Tag>) -> Result<Node, Error> {
        self.scalar(Token::new(Symbol::Plain, self.token.line, 0..0), tag)
    }

    #[inline(always)]
    pub(super) fn scalar(&mut self, token: Token, tag: Option<Tag>) -> Result<Node, Error> {
        let Token { symbol, line, start, end } = token;
        self.tally.text_bytes += u64::from(end - start);
        let string = Node { kind: Kind::String, line, start, end, ..Node::default() };
        match tag {
            Some(tag) => self.tagged(string, tag),
            None if symbol == Symbol::Plain => Ok(self.typed(string)),
            None => Ok(string),
        }
    }

    fn typed(&mut self, node: Node) -> Node {
        let typed = type_of_plain(&self.scanner.text[node.range()]);
        self.may_lack_json_form |= !typed.is_finite();
        Node { kind: typed.into(), is_plain: true, ..node }
    }

    fn tagged(&mut self, string: Node, tag: Tag) -> Result<Node, Error> {
        let text = &self.scanner.text[string.range()];
        let node = match (tag, type_of_plain(text)) {
            (Tag::String, _) => Some(string),
            (Tag::Merge, _) => Some(Node { is_plain: true, ..string }),
            (Tag::Timestamp, _) => is_timestamp(text).then_some(string),
            (Tag::Binary, _) => decoded(text).map(|text| self.with_text(string, &text)),
            (Tag::Float, Typed::Integer(whole)) if whole.abs() > EXACT_IN_FLOAT => {
                i64::try_from(whole).ok().map(|whole| {
                    let float = self.with_text(string, &format!("{:?}", whole as f64));
                    self.typed(float)
                })
            }
            (Tag::Null, Typed::Null)
            | (Tag::Bool, Typed::Bool(_))
            | (Tag::Int, Typed::Integer(_))
            | (Tag::Float, Typed::Float(_) | Typed::Integer(_)) => Some(self.typed(string)),
            _ => (self.dialect == Dialect::Tolerant).then(|| self.typed(string)),
        };
        let node = node.or((self.dialect == Dialect::Tolerant).then_some(string));
        node.ok_or_else(|| {
            Error::invalid(string.line as usize, "a value is not of the type that its tag names")
        })
    }

    pub(super) fn with_text(&mut self, node: Node, text: &str) -> Node {
        let start = self.scanner.text.len() as u32;
        self.scanner.text.push_str(text);
        Node { start, end: self.scanner.text.len() as u32, ..node }
    }
}

fn decoded(base64: &str) -> Option<String> {
    let like_go = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    let bytes =
        GeneralPurpose::new(&STANDARD, like_go).decode(base64.replace(['\r', '\n'], "")).ok()?;
    Some(lossy_as_in_go(&bytes)?.into_owned())
}

/// `2001-12-14`, `2001-12-14 21:59:43.1` or `2001-12-14T21:59:43.1-05:00`.
fn is_timestamp(text: &str) -> bool {
    match text.split_once(['T', 't', ' ']) {
        None => is_date(text),
        Some((date, time)) if text[date.len()..].starts_with(' ') => {
            is_date(date) && is_time(time.trim_start_matches(' '))
        }
        Some((date, rest)) => {
            let (time, zone) = rest.split_at(rest.find(['Z', '+', '-']).unwrap_or(rest.len()));
            let is_offset = zone.len() == 6
                && !zone.starts_with('Z')
                && are_numbers(&zone[1..], ':', [0..=24, 0..=60]);
            is_date(date) && is_time(time) && (zone == "Z" || is_offset)
        }
    }
}

fn is_date(text: &str) -> bool {
    let Some((year, rest)) = text.split_once('-').filter(|(year, _)| year.len() == 4) else {
        return false;
    };
    let last_day = match (number(year), rest.split('-').next().and_then(number)) {
        (None, _) => return false,
        (Some(year), Some(2)) if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        (_, Some(2)) => 28,
        (_, Some(4 | 6 | 9 | 11)) => 30,
        _ => 31,
    };
    are_numbers(rest, '-', [1..=12, 1..=last_day])
}

fn is_time(text: &str) -> bool {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, "0"));
    are_numbers(whole, ':', [0..=23, 0..=59, 0..=59]) && is_digits(fraction)
}

/// Each of one or two digits, and within its range.
fn are_numbers<const N: usize>(
    text: &str,
    separator: char,
    ranges: [RangeInclusive<u32>; N],
) -> bool {
    text.split(separator).count() == N
        && text.split(separator).zip(ranges).all(|(digits, range)| {
            digits.len() <= 2 && number(digits).is_some_and(|value| range.contains(&value))
        })
}

fn number(text: &str) -> Option<u32> {
    if is_digits(text) { text.parse().ok() } else { None }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
