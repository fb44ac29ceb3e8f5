//! What all blobs have in common: their keys, their schema, and the Go types of their fields.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::draft::Drafts;
use super::flaws::Reporter;
use super::{Reading, bundle, channel, deprecations, package};
use crate::base::text::most_similar;
use crate::base::yaml::{Kind, Value};
use crate::olm::catalog::{Flaw, Origin};
use crate::olm::field::{Field, is_spelling_of};
use crate::olm::shown::{brief, shown};
use crate::olm::types::Type;

pub const PACKAGE: &str = "olm.package";
pub const CHANNEL: &str = "olm.channel";
pub const BUNDLE: &str = "olm.bundle";
const DEPRECATIONS: &str = "olm.deprecations";
const SCHEMAS: [&str; 4] = [PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS];

/// Where a document is.
pub struct Place<'p> {
    pub file: &'p Rc<Path>,
    pub lines_above: usize,
}

/// A blob that is being read.
pub struct Blob<'b> {
    pub place: &'b Place<'b>,
    pub report: Reporter<'b>,
    pub drafts: &'b mut Drafts,
}

impl Place<'_> {
    pub fn origin(&self, line: usize) -> Origin {
        Origin { file: Rc::clone(self.file), line: Some(self.lines_above + line) }
    }
}

/// Returns the name of its package, which may be empty, unless it has no schema.
pub fn read<'d>(
    reading: &mut Reading,
    place: &Place,
    root: Value<'d>,
    source: &[u8],
) -> Option<&'d str> {
    let root = Field::root(root);
    let (schema, name) = (root.get("schema"), text(&root.get("name")));
    let package = if schema.text() == PACKAGE { name } else { text(&root.get("package")) };
    let channel = if schema.text() == CHANNEL { name } else { "" };
    let report = reading.flaws.about(package, channel);
    let blob = &mut Blob { place, report, drafts: &mut reading.drafts };
    if schema.text().is_empty() {
        let fix = format!("give it one of {}", SCHEMAS.join(", "));
        blob.invalid(&schema, "is missing, or is no string", &fix);
        return None;
    }
    blob.expect_distinct_keys(&root, source);
    blob.expect_names(&root, schema.text());
    match schema.text() {
        PACKAGE => package::read(blob, &root),
        CHANNEL => channel::read(blob, &root),
        BUNDLE => bundle::read(blob, &root, reading.on_embedded),
        DEPRECATIONS => deprecations::read(blob, &root),
        other if other.len() > 2 * DEPRECATIONS.len() => {}
        other => {
            if let Some(meant) = most_similar(other, SCHEMAS) {
                let message = format!("opm ignores this blob, since its schema is {other:?}");
                let cause =
                    Flaw::invalid(&blob.origin(&schema), &message, &format!("write {meant}"));
                blob.report.flaws.suspect(source, cause);
            }
        }
    }
    Some(package)
}

/// A number that lacks its quotes is a flaw of its own, and still tells what was meant.
pub fn text<'d>(field: &Field<'d, '_>) -> &'d str {
    field.value.as_written().filter(|_| field.is_set()).unwrap_or_default()
}

impl Blob<'_> {
    pub fn origin(&self, field: &Field) -> Origin {
        self.place.origin(field.value.line())
    }

    /// The [`text`] of a field that goes into the model.
    pub fn keep(&mut self, field: &Field) -> String {
        self.drafts.count(text(field));
        text(field).to_owned()
    }

    /// `problem` follows the path of the field.
    pub fn invalid(&mut self, field: &Field, problem: &str, fix: &str) {
        let message = format!("{} {problem}", field.place().field);
        self.report.invalid(&self.origin(field), &message, fix);
    }

    /// Whether the field has a text. One of another type has been reported as that.
    pub fn require(&mut self, field: &Field, fix: &str) -> bool {
        let is_there = !text(field).is_empty();
        if !is_there && !matches!(field.value.kind(), Kind::List | Kind::Map) {
            self.invalid(field, "is missing or empty", fix);
        }
        is_there
    }

    /// Whether the blob says whose it is. Any package may miss one that does not.
    pub fn require_package(&mut self, field: &Field) -> bool {
        let is_there = self.require(field, "write the name of the package");
        if !is_there {
            self.report.flaws.doubt_all();
        }
        is_there
    }

    /// Reports each value that Go cannot decode into the type of that name. Returns whether the
    /// lists and maps are where they belong, so that what was meant is known.
    pub fn expect_type(&mut self, field: &Field, name: &str) -> bool {
        self.fits(field, &Type::named(name))
    }

    fn fits(&mut self, field: &Field, type_: &Type) -> bool {
        let (found, mut is_understood) = (field.value.kind(), true);
        match (type_, found) {
            (Type::Any, _) | (_, Kind::Null) => {}
            (Type::Scalar(scalar), _) if scalar.accepts(field.value) => {}
            (Type::Struct(id), Kind::Map) => {
                for (name, value) in field.fields() {
                    if let Some(member) = id.get().member(name) {
                        is_understood &= self.fits(&value, &member.type_);
                    }
                }
            }
            (Type::List(item_type, _), Kind::List) => {
                for item in field.items() {
                    is_understood &= self.fits(&item, item_type);
                }
            }
            (Type::Map(entry_type), Kind::Map) => {
                for (_, entry) in field.entries() {
                    is_understood &= self.fits(&entry, entry_type);
                }
            }
            _ => {
                let (expected, fix) = type_.expectation_and_fix(found);
                let problem = format!("must be {expected}, but is {}", shown(field.value));
                self.invalid(field, &problem, fix);
                return matches!(type_, Type::Scalar(_))
                    && !matches!(found, Kind::List | Kind::Map);
            }
        }
        is_understood
    }

    /// Of two equal keys the last counts, but two that differ in case are refused.
    fn expect_distinct_keys(&mut self, root: &Field, source: &[u8]) {
        let mut folded = BTreeMap::new();
        for (key, field) in root.fields() {
            let fold = key.to_lowercase().replace('\u{17F}', "s");
            if folded.insert(fold, 0_usize).is_some() {
                let problem = "is there twice, in different letter case";
                self.invalid(&field, problem, &format!("keep one {}", brief(key)));
            }
        }
        let written = root.value.entries_as_written();
        if let Some((_, second)) = written.iter().filter(|(key, _)| *key == "schema").nth(1) {
            let message = "schema is there twice, so opm takes two blobs for one";
            let fix = "put a line `---` above the first key of the second blob";
            let cause = Flaw::invalid(&self.place.origin(second.line()), message, fix);
            self.report.flaws.suspect(source, cause);
        }
    }

    /// These are strings in a blob of any schema, where not even null will do.
    fn expect_names(&mut self, root: &Field, schema: &str) {
        for (key, field) in root.fields() {
            let is_checked_later = match schema {
                _ if is_spelling_of(key, "name") => SCHEMAS[..3].contains(&schema),
                _ if is_spelling_of(key, "package") => SCHEMAS[1..].contains(&schema),
                _ => continue,
            };
            if !is_checked_later && field.value.kind() != Kind::String {
                let problem = format!("must be a string, but is {}", shown(field.value));
                self.invalid(&field, &problem, "write it in quotes, or remove it");
            }
        }
    }
}
