//! YAML as Kubernetes reads it: version 1.1 typing, and bounded aliases.

mod compact;
mod emit;
mod json;
mod parse;
mod ration;
mod refused;
mod scalar;

use std::borrow::Cow;
use std::rc::Rc;

pub use compact::{Doubt, compact};
pub use emit::to_block_style;
pub use json::{read_bounded_value, read_value};
pub use parse::first_document;
pub use refused::refused_by_kubernetes;

use crate::text::NotText;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    pub line: usize,
    pub message: String,
}

impl Error {
    /// Whether the text may be valid YAML, but is past one of our limits.
    pub fn is_past_limit(&self) -> bool {
        self.message.contains(" the limit of ")
    }
}

impl From<NotText> for Error {
    fn from(error: NotText) -> Self {
        Self { line: error.line, message: error.to_string() }
    }
}

/// A node of a document. An alias shares the collection that it names.
#[derive(Debug, Clone)]
pub struct Node<'a> {
    pub line: usize,
    pub value: Value<'a>,
}

#[derive(Debug, Clone)]
pub enum Value<'a> {
    Scalar(Scalar<'a>),
    Sequence(Rc<[Node<'a>]>),
    /// In the order written, with repeated keys and `<<` as they stand.
    Mapping(Rc<[(Node<'a>, Node<'a>)]>),
}

#[derive(Debug, Clone)]
pub struct Scalar<'a> {
    pub text: Cow<'a, str>,
    /// Its text decides its type. A quoted, block or `!!str` scalar is always a string.
    pub is_plain: bool,
}

impl<'a> Node<'a> {
    pub fn scalar(&self) -> Option<&Scalar<'a>> {
        match &self.value {
            Value::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// A scalar's text as it was typed, whatever its type.
    pub fn text(&self) -> Option<&str> {
        self.scalar().map(|scalar| &*scalar.text)
    }

    pub fn is_null(&self) -> bool {
        self.scalar().is_some_and(Scalar::is_null)
    }

    /// A mapping's pairs with `<<` merged in; of two equal keys, the later one wins.
    /// Any other node has none.
    pub fn pairs(&self) -> Vec<&(Node<'a>, Node<'a>)> {
        let Value::Mapping(written) = &self.value else {
            return Vec::new();
        };
        let mut pairs = Vec::with_capacity(written.len());
        for pair @ (key, value) in written.iter() {
            match &value.value {
                _ if !key.scalar().is_some_and(Scalar::is_merge_key) => pairs.push(pair),
                Value::Sequence(sources) => {
                    pairs.extend(sources.iter().rev().flat_map(Self::pairs))
                }
                _ => pairs.extend(value.pairs()),
            }
        }
        pairs
    }
}
