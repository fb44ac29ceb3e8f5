//! The table `constraints.txt`, whose head explains its clauses.

use std::sync::LazyLock;

use super::forms::{self, Check, Form};
use crate::olm::target::{KubeVersion, Targets};

static STRUCTS: LazyLock<Vec<Struct>> = LazyLock::new(|| parse(include_str!("constraints.txt")));

pub struct Struct {
    name: &'static str,
    pub constraints: Vec<Constraint>,
}

pub struct Constraint {
    pub fields: Vec<&'static str>,
    pub clauses: Vec<Clause>,
    /// Whether an absent field can fail it.
    pub is_required: bool,
}

pub enum Clause {
    Required,
    Present,
    Optional,
    Forbidden(&'static str),
    Stored,
    On(Targets),
    Pod,
    When { field: &'static str, values: Vec<&'static str>, is_wanted: bool },
    Items(usize),
    Unique(Vec<&'static str>),
    Unjudged(&'static str),
    Choice { is_required: bool },
    Each(Test),
}

/// For a value, or for each item of a list.
pub enum Test {
    Is(Vec<&'static str>),
    Range(i64, Option<i64>),
    Struct(StructId),
    Form(Form),
    Check(Check),
}

#[derive(Clone, Copy)]
pub struct StructId(usize);

impl StructId {
    pub fn get(self) -> &'static Struct {
        &STRUCTS[self.0]
    }
}

impl Struct {
    pub fn named(name: &str) -> &'static Self {
        STRUCTS.iter().find(|structure| structure.name == name).expect("it is in the table")
    }
}

fn parse(table: &'static str) -> Vec<Struct> {
    let is_name = |line: &&str| line.starts_with(|first: char| first.is_ascii_uppercase());
    let names: Vec<_> = table.lines().filter(is_name).collect();
    let mut structs: Vec<Struct> = Vec::new();
    let mut rest = table;
    while !rest.is_empty() {
        let mut ends = rest.match_indices('\n').map(|(index, _)| index + 1);
        let end = ends.find(|&end| !rest[end..].starts_with("    ")).unwrap_or(rest.len());
        let line = rest[..end].trim();
        rest = &rest[end..];
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        match (line.split_once(": "), structs.last_mut()) {
            (Some((fields, clauses)), Some(structure)) => {
                let clauses: Vec<_> = clauses.split(',').map(|text| clause(text, &names)).collect();
                let is_required = clauses
                    .iter()
                    .any(|clause| matches!(clause, Clause::Required | Clause::Present));
                let fields = words(fields);
                structure.constraints.push(Constraint { fields, clauses, is_required });
            }
            _ => structs.push(Struct { name: line, constraints: Vec::new() }),
        }
    }
    structs
}

fn clause(text: &'static str, structs: &[&str]) -> Clause {
    let text = text.trim();
    let (keyword, rest) = text.split_once(' ').unwrap_or((text, ""));
    let mut arguments = words(rest);
    let number = |text: &str| text.parse::<i64>().expect("the table has a number here");
    match keyword {
        "required" => Clause::Required,
        "present" => Clause::Present,
        "optional" => Clause::Optional,
        "forbidden" => Clause::Forbidden(rest),
        "stored" => Clause::Stored,
        "since" => Clause::On(Targets::since(KubeVersion(number(rest) as u32))),
        "before" => Clause::On(Targets::before(KubeVersion(number(rest) as u32))),
        "v1" => Clause::On(Targets::V1),
        "pod" => Clause::Pod,
        "when" | "unless" => {
            let field = arguments.remove(0);
            Clause::When { field, values: arguments, is_wanted: keyword == "when" }
        }
        "items" => Clause::Items(number(rest) as usize),
        "unique" => Clause::Unique(arguments),
        "unjudged" => Clause::Unjudged(rest),
        "one" | "at-most-one" => Clause::Choice { is_required: keyword == "one" },
        "is" => Clause::Each(Test::Is(arguments)),
        "range" => {
            let max = arguments.get(1).map(|max| number(max));
            Clause::Each(Test::Range(number(arguments[0]), max))
        }
        _ => Clause::Each(match structs.iter().position(|name| *name == keyword) {
            Some(index) => Test::Struct(StructId(index)),
            None => forms::named(keyword).expect("the table has only known clauses"),
        }),
    }
}

fn words(text: &'static str) -> Vec<&'static str> {
    text.split_ascii_whitespace().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_defines_each_struct_once_and_constrains_it() {
        for structure in STRUCTS.iter() {
            assert!(std::ptr::eq(Struct::named(structure.name), structure), "{}", structure.name);
            assert!(!structure.constraints.is_empty(), "{}", structure.name);
        }
    }
}
