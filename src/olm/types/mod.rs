//! The Go types that OLM and the API server decode manifests into, from `table.txt`.

mod encode;
mod quantity;
mod scalar;

use std::collections::BTreeMap;
use std::sync::LazyLock;

pub use quantity::{Notation, Quantity};
pub use scalar::{Scalar, decode_base64};

use super::field::is_spelling_of;
use crate::base::yaml::{Kind, Value};

static STRUCTS: LazyLock<Vec<Struct>> = LazyLock::new(|| parse(include_str!("table.txt")));

pub struct Struct {
    name: &'static str,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: &'static str,
    pub type_: Type,
    pub when_absent: WhenAbsent,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WhenAbsent {
    LeftOut,
    /// Go writes its zero, which satisfies an API server that requires the field.
    Zero,
    Refused,
}

pub enum Type {
    Any,
    Scalar(Scalar),
    /// With the fields in which the API server wants its items to differ.
    List(Box<Type>, Vec<&'static str>),
    Map(Box<Type>),
    Struct(StructId),
    /// The first for a map, and the second for any other value.
    Either(Box<[Type; 2]>),
}

#[derive(Clone, Copy)]
pub struct StructId(usize);

impl StructId {
    pub fn get(self) -> &'static Struct {
        &STRUCTS[self.0]
    }
}

impl Struct {
    /// In any letter case, as Go matches them.
    pub fn member(&self, key: &str) -> Option<&Member> {
        let exact = self.members.iter().find(|member| member.name == key);
        exact.or_else(|| self.members.iter().find(|member| is_spelling_of(key, member.name)))
    }
}

impl Type {
    /// The struct of that name in the table, and any value where there is none.
    pub fn named(name: &str) -> Self {
        let index = STRUCTS.iter().position(|structure| structure.name == name);
        index.map_or(Self::Any, |index| Self::Struct(StructId(index)))
    }

    /// For a value of the kind `found` that does not fit: what completes "must be ...", and a fix.
    pub fn expectation_and_fix(&self, found: Kind) -> (&'static str, &'static str) {
        match self {
            Self::Scalar(scalar) => (scalar.expectation(), scalar.fix(found)),
            Self::List(..) => ("a list", "start each item with \"- \""),
            _ => ("a map", "write `name: value` lines, and check their indentation"),
        }
    }

    /// Resolves an [`Type::Either`].
    pub fn for_value(&self, value: Value) -> &Self {
        match self {
            Self::Either(both) => &both[usize::from(value.kind() != Kind::Map)],
            _ => self,
        }
    }
}

fn parse(table: &'static str) -> Vec<Struct> {
    let mut rows: Vec<Vec<&str>> = Vec::new();
    for line in table.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        match rows.last_mut() {
            Some(row) if line.starts_with(' ') => row.extend(line.split_ascii_whitespace()),
            _ => rows.push(line.split(' ').collect()),
        }
    }
    let ids = rows.iter().enumerate().map(|(index, row)| (row[0], StructId(index))).collect();
    let member = |&word: &&'static str| {
        let (name, type_) = word.split_once(':').unwrap_or((word, "str"));
        let when_absent = match name.as_bytes() {
            [.., b'!'] => WhenAbsent::Refused,
            [.., b'*'] => WhenAbsent::Zero,
            _ => WhenAbsent::LeftOut,
        };
        let name = name.trim_end_matches(['!', '*']);
        Member { name, type_: parse_type(type_, &ids), when_absent }
    };
    let structure =
        |row: &Vec<_>| Struct { name: row[0], members: row[1..].iter().map(member).collect() };
    rows.iter().map(structure).collect()
}

fn parse_type(text: &'static str, ids: &BTreeMap<&str, StructId>) -> Type {
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some(inner) = inside('[', ']') {
        let mut words = inner.split(['/', ',']);
        Type::List(Box::new(parse_type(words.next().unwrap_or_default(), ids)), words.collect())
    } else if let Some(inner) = inside('{', '}') {
        Type::Map(Box::new(parse_type(inner, ids)))
    } else if let Some(both) = text.split_once('|') {
        Type::Either(Box::new(<[_; 2]>::from(both).map(|one| parse_type(one, ids))))
    } else if text == "any" {
        Type::Any
    } else {
        serde_json::from_value(text.into()).map_or_else(|_| Type::Struct(ids[text]), Type::Scalar)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_defines_each_struct_once() {
        for (index, structure) in STRUCTS.iter().enumerate() {
            let found = Type::named(structure.name);
            assert!(matches!(found, Type::Struct(id) if id.0 == index), "{}", structure.name);
        }
    }
}
