//! A value of a manifest together with its path, read as Go's JSON decoder reads it.

use std::fmt;

use super::names::NameForm;
use crate::base::text::shortened;
use crate::base::yaml::{self, Kind, Value};

const MAX_KEY_BYTES: usize = 100;
const MAX_PATH_BYTES: usize = 400;
/// No struct has more, and a map with thousands must not be searched for each absent name.
const MAX_FIELDS: usize = 100;

/// The path is a chain of borrows, so following it allocates nothing until it is printed.
#[derive(Clone, Copy)]
pub struct Field<'d, 'p> {
    pub value: Value<'d>,
    segment: Segment<'p>,
    parent: Option<&'p Field<'d, 'p>>,
}

#[derive(Clone, Copy)]
enum Segment<'p> {
    Names(&'p str),
    Key(&'p str),
    Index(usize),
}

/// Where a field is in its file. Unlike a [`Field`], it outlives the document.
#[derive(Debug, Clone)]
pub struct Place {
    pub line: usize,
    pub field: String,
}

#[derive(Debug, Clone)]
pub struct Located<T> {
    pub value: T,
    pub place: Place,
}

impl<T> Located<T> {
    /// For a value that comes from a cluster, and so from no file.
    pub fn nowhere(value: T) -> Self {
        Self { value, place: Place { line: 0, field: String::new() } }
    }
}

/// Reads a cluster's object with the decoder of its manifest. `None` if it is past a limit.
pub fn decode_object<T>(object: &serde_json::Value, decode: impl Fn(&Field) -> T) -> Option<T> {
    let text = object.to_string();
    let document = yaml::parse_json(text.as_bytes())?.0.ok()?;
    Some(decode(&Field::root(document.root())))
}

impl<'d> Field<'d, '_> {
    pub fn root(value: Value<'d>) -> Self {
        Self { value, segment: Segment::Names(""), parent: None }
    }

    /// Follows names that are separated by dots. Go matches a struct's fields in any letter case.
    pub fn get<'s>(&'s self, names: &'s str) -> Field<'d, 's> {
        // OLM reads these two from a map, before it knows which struct it is.
        let is_type = self.parent.is_none() && matches!(names, "kind" | "apiVersion");
        if is_type && !self.value.get(names).is_null() {
            return self.child(Segment::Names(names), self.value.get(names));
        }
        self.child(Segment::Names(names), names.split('.').fold(self.value, member))
    }

    /// The entry of a map.
    pub fn key<'s>(&'s self, key: &'s str) -> Field<'d, 's> {
        self.child(Segment::Key(key), self.value.get(key))
    }

    pub fn items(&self) -> impl ExactSizeIterator<Item = Field<'d, '_>> {
        self.value.items().enumerate().map(|(index, item)| self.child(Segment::Index(index), item))
    }

    /// The entries of a map, which a path shows as `[key]`.
    pub fn entries(&self) -> impl Iterator<Item = (&'d str, Field<'d, '_>)> {
        self.value.entries().map(|(key, value)| (key, self.child(Segment::Key(key), value)))
    }

    /// The fields of a struct, which a path shows as `.name`.
    pub fn fields(&self) -> impl Iterator<Item = (&'d str, Field<'d, '_>)> {
        self.value.entries().map(|(name, value)| (name, self.child(Segment::Names(name), value)))
    }

    /// Empty where it is absent, as in Go.
    pub fn text(&self) -> &'d str {
        self.value.as_str().unwrap_or_default()
    }

    /// The text as a name to keep or print. No valid name is so long that this shortens it.
    pub fn name(&self) -> String {
        shortened(self.text(), NameForm::Subdomain.max_bytes()).into_owned()
    }

    pub fn texts(&self) -> impl Iterator<Item = &'d str> + use<'d> {
        self.value.items().map(|item| item.as_str().unwrap_or_default())
    }

    /// Whether it is a list with this text.
    pub fn contains(&self, text: &str) -> bool {
        self.texts().any(|item| item == text)
    }

    pub fn number(&self) -> f64 {
        self.value.as_f64().unwrap_or_default()
    }

    pub fn is_true(&self) -> bool {
        self.value.as_bool() == Some(true)
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    /// Whether it is absent, or what Go leaves out of JSON under `omitempty`.
    pub fn is_empty(&self) -> bool {
        match self.value.kind() {
            Kind::Null => true,
            Kind::Bool => !self.is_true(),
            Kind::Int | Kind::Float => self.number() == 0.0,
            Kind::String => self.text().is_empty(),
            Kind::List => self.value.items().len() == 0,
            Kind::Map => self.value.entries().len() == 0,
        }
    }

    pub fn place(&self) -> Place {
        let field = shortened(&self.to_string(), MAX_PATH_BYTES).into_owned();
        Place { line: self.value.line(), field }
    }

    pub fn locate<T>(&self, value: T) -> Located<T> {
        Located { value, place: self.place() }
    }

    fn child<'s>(&'s self, segment: Segment<'s>, value: Value<'d>) -> Field<'d, 's> {
        Field { value, segment, parent: Some(self) }
    }
}

/// OLM sorts the keys before Go decodes them in turn, so of several spellings the last one counts.
fn member<'d>(structure: Value<'d>, name: &str) -> Value<'d> {
    let mut last_first = structure.entries().rev().take(MAX_FIELDS);
    let found = last_first.find(|(key, value)| is_spelling_of(key, name) && !value.is_null());
    found.map_or_else(|| structure.get(name), |(_, value)| value)
}

/// Whether Go takes `key` for the field with this ASCII `name`.
pub fn is_spelling_of(key: &str, name: &str) -> bool {
    if key.len() <= name.len() {
        return key.eq_ignore_ascii_case(name);
    }
    // Nearly all keys differ from the start, where one byte tells faster than characters do.
    if let ([first @ ..0x80, ..], [wanted, ..]) = (key.as_bytes(), name.as_bytes())
        && !first.eq_ignore_ascii_case(wanted)
    {
        return false;
    }
    let fold = |character: char| match character {
        '\u{17F}' => 's',  // The long s.
        '\u{212A}' => 'k', // The Kelvin sign.
        other => other.to_ascii_lowercase(),
    };
    key.chars().map(fold).eq(name.chars().map(fold))
}

/// The path, as the API server writes it: `spec.ports[0].name`, `metadata.labels[app]`.
impl fmt::Display for Field<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(parent) = self.parent else { return Ok(()) };
        parent.fmt(f)?;
        match self.segment {
            Segment::Names(names) if parent.parent.is_none() => f.write_str(names),
            Segment::Names(names) => write!(f, ".{names}"),
            Segment::Key(key) => write!(f, "[{}]", shortened(key, MAX_KEY_BYTES)),
            Segment::Index(index) => write!(f, "[{index}]"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::yaml;
    use crate::olm::types::Type;

    fn get(object: &str, names: &str) -> String {
        let document = yaml::parse(object.as_bytes()).unwrap();
        Field::root(document.root()).get(names).text().to_owned()
    }

    /// The answers are those of Go 1.26, given the keys in sorted order.
    #[test]
    fn a_field_is_picked_as_go_picks_it() {
        for (fields, expected) in [
            ("skipRanges: a", "a"),
            ("skipRange\u{17F}: a", "a"),
            ("s\u{212A}ipRanges: a", "a"),
            ("sk\u{131}pRanges: a, sk\u{130}pRanges: a, skipRange: a, skipRangess: a", ""),
            ("skipRanges: a, SkipRanges: b", "a"),
            ("skipranges: b, skipRanges: a", "b"),
            ("\u{17F}kipRanges: b, skipRanges: a", "b"),
            ("skipranges: '', skipRanges: a", ""),
            ("skipranges: null, skipRanges: a", "a"),
        ] {
            let object = format!("spec: {{{fields}}}");
            assert_eq!(get(&object, "spec.skipRanges"), expected, "{fields}");
        }
    }

    #[test]
    fn no_number_of_keys_hides_the_exact_spelling() {
        let others: String = (0..MAX_FIELDS).map(|number| format!("z{number}: b\n")).collect();
        assert_eq!(get(&format!("name: a\n{others}"), "name"), "a");
    }

    #[test]
    fn no_other_spelling_overrides_the_type_of_an_object() {
        let object = "{kind: a, \u{212A}ind: b, apiVersion: a, apiversion: b}";
        assert_eq!([get(object, "kind"), get(object, "apiVersion")], ["a", "a"]);
    }

    #[test]
    fn encoding_picks_the_same_fields() {
        let metadata = "{name\u{17F}pace: a, generateName: b, generatename: ''}";
        let document = yaml::parse(metadata.as_bytes()).unwrap();
        assert_eq!(Type::named("Meta").encode(document.root()), json!({"namespace": "a"}));
    }
}
