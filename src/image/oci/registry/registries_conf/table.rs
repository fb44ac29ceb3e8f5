//! Typed values of a TOML table. serde would do this in 50 kB more.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A problem, and the offset of the text that has it.
pub struct TomlError {
    pub offset: usize,
    pub problem: String,
}

/// A key that is absent reads as empty or false, and one that is never asked for is ignored.
#[derive(Clone, Copy)]
pub struct Table<'t> {
    values: &'t DeTable<'t>,
    offset: usize,
}

type Value<'t> = &'t Spanned<DeValue<'t>>;

pub fn parse(text: &str) -> Result<DeTable<'_>, TomlError> {
    DeTable::parse(text).map(Spanned::into_inner).map_err(|error| TomlError {
        offset: error.span().unwrap_or_default().start,
        problem: error.message().to_owned(),
    })
}

impl<'t> Table<'t> {
    pub fn top(values: &'t DeTable<'t>) -> Self {
        Self { values, offset: 0 }
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn string(self, key: &str) -> Result<&'t str, TomlError> {
        self.get(key).map_or(Ok(""), |value| string(key, value))
    }

    pub fn boolean(self, key: &str) -> Result<bool, TomlError> {
        let Some(value) = self.get(key) else { return Ok(false) };
        value.get_ref().as_bool().ok_or_else(|| wrong_type(key, value, "true or false"))
    }

    pub fn table(self, key: &str) -> Result<Option<Self>, TomlError> {
        self.get(key).map(|value| table(key, value)).transpose()
    }

    pub fn strings(self, key: &str) -> Result<Vec<&'t str>, TomlError> {
        self.list(key)?.iter().map(|item| string(key, item)).collect()
    }

    pub fn tables(self, key: &str) -> Result<Vec<Self>, TomlError> {
        self.list(key)?.iter().map(|item| table(key, item)).collect()
    }

    pub fn invalid(self, problem: &str) -> TomlError {
        TomlError { offset: self.offset, problem: problem.to_owned() }
    }

    /// Go's decoder takes a key in any letter case.
    fn get(self, key: &str) -> Option<Value<'t>> {
        let mut entries = self.values.iter();
        let in_other_case = entries.find(|(name, _)| name.get_ref().eq_ignore_ascii_case(key));
        self.values.get(key).or(in_other_case.map(|(_, value)| value))
    }

    fn list(self, key: &str) -> Result<&'t [Spanned<DeValue<'t>>], TomlError> {
        let Some(value) = self.get(key) else { return Ok(&[]) };
        let items = value.get_ref().as_array().map(|items| &items[..]);
        items.ok_or_else(|| wrong_type(key, value, "a list, or a table in double brackets"))
    }
}

fn string<'t>(key: &str, value: Value<'t>) -> Result<&'t str, TomlError> {
    value.get_ref().as_str().ok_or_else(|| wrong_type(key, value, "text in quotes"))
}

fn table<'t>(key: &str, value: Value<'t>) -> Result<Table<'t>, TomlError> {
    let values = value.get_ref().as_table().ok_or_else(|| wrong_type(key, value, "a table"))?;
    Ok(Table { values, offset: value.span().start })
}

fn wrong_type(key: &str, value: Value, expected: &str) -> TomlError {
    TomlError { offset: value.span().start, problem: format!("{key} has to be {expected}") }
}
