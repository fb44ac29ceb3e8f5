//! The part of YAML on which our parser (version 1.2) and Kubernetes' (go-yaml v2) agree.
//! Outside it they read other values, or one of them refuses what the other accepts.

use std::borrow::Cow;

use granit_parser::ScalarStyle;

use super::Doubt;
use super::graph::{Graph, Id, Shape};
use super::spelling::is_plain_in_flow;
use crate::yaml::refused::{has_json_escape, is_unprintable};
use crate::yaml::scalar::{Typed, type_of_plain};

/// Beyond this, go-yaml no longer looks for a key's colon.
const KEY_BYTES: usize = 1000;

pub fn characters(document: &str) -> Result<(), Doubt> {
    let is_disputed = |character: char| {
        is_unprintable(character)
            || matches!(character, '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' | '\u{FEFF}')
    };
    if document.contains(is_disputed) {
        return Err(Doubt("it holds a control character or an unusual line break"));
    }
    if document.lines().any(|line| line.starts_with('%') || line.starts_with("...")) {
        return Err(Doubt("it has a directive or a document end marker"));
    }
    Ok(())
}

pub fn anchor_name(name: &str) -> Result<(), Doubt> {
    let is_agreed = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    is_agreed.then_some(()).ok_or(Doubt("an anchor has an unusual name"))
}

/// A scalar as it stands in the source.
pub struct Written<'a> {
    pub value: &'a str,
    pub style: ScalarStyle,
    pub source: &'a str,
    /// The source from its end on.
    pub after: &'a str,
    pub in_flow: bool,
    pub is_key: bool,
}

impl Written<'_> {
    pub fn check(&self) -> Result<(), Doubt> {
        let disputed = match self.style {
            ScalarStyle::Plain { implicit: true, .. } => self.in_flow,
            ScalarStyle::Plain { .. } => self.in_flow && !self.is_agreed_in_flow(),
            ScalarStyle::DoubleQuoted { .. } => has_json_escape(self.source),
            _ => false,
        };
        if disputed || (self.is_key && !self.is_agreed_as_key()) {
            return Err(Doubt("a scalar is written in a way that parsers disagree on"));
        }
        Ok(())
    }

    /// How many of the source's tabs are content here. Parsers disagree on all others.
    pub fn agreed_tabs(&self) -> usize {
        let tabs = |text: &str| text.bytes().filter(|&byte| byte == b'\t').count();
        match self.style {
            // go-yaml takes a tab for indentation until it has seen the block's first character.
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                if self.value.trim_start_matches(['\n', ' ']).starts_with('\t') {
                    0
                } else {
                    tabs(self.value)
                }
            }
            _ => self.source.lines().map(|line| tabs(line.trim_matches([' ', '\t']))).sum(),
        }
    }

    fn is_agreed_in_flow(&self) -> bool {
        let is_tight_colon =
            self.after.starts_with(':') && !self.after[1..].starts_with([' ', '\n']);
        is_plain_in_flow(self.value) && !is_tight_colon
    }

    fn is_agreed_as_key(&self) -> bool {
        let rest = self.after.trim_start_matches(' ');
        let has_colon_near = rest.starts_with(':') && !self.source.contains('\n');
        self.source.len() + self.after.len() - rest.len() <= KEY_BYTES
            && (has_colon_near || !self.in_flow)
    }
}

/// Refuses what has no single JSON form.
pub fn shape(shape: &Shape, graph: &Graph) -> Result<(), Doubt> {
    match shape {
        Shape::Verbatim(text) if &**text == "<<" => Err(Doubt("it has a merge key")),
        Shape::Verbatim(text) if matches!(type_of_plain(text), Typed::Float(value) if !value.is_finite()) => {
            Err(Doubt("it has a number that JSON lacks"))
        }
        Shape::Mapping(children) => distinct_keys(children, graph),
        _ => Ok(()),
    }
}

fn distinct_keys(children: &[Id], graph: &Graph) -> Result<(), Doubt> {
    let keys = children.iter().step_by(2).map(|&key| json_key(&graph[key].shape));
    let mut keys: Vec<_> =
        keys.collect::<Option<_>>().ok_or(Doubt("a key is no string, integer or boolean"))?;
    keys.sort_unstable();
    keys.dedup();
    (keys.len() * 2 == children.len())
        .then_some(())
        .ok_or(Doubt("a mapping has the same key twice"))
}

fn json_key(shape: &Shape) -> Option<Cow<'_, str>> {
    match shape {
        Shape::Text(text) => Some(Cow::Borrowed(text)),
        Shape::Verbatim(text) => match type_of_plain(text) {
            Typed::String => Some(Cow::Borrowed(text)),
            Typed::Bool(value) => Some(value.to_string().into()),
            Typed::Integer(value) => Some(i64::try_from(value).ok()?.to_string().into()),
            Typed::Null | Typed::Float(_) => None,
        },
        Shape::Sequence(_) | Shape::Mapping(_) => None,
    }
}
