//! A blob that is being read: where its fields are, and whether they fit their Go types.

use std::path::Path;
use std::rc::Rc;

use super::draft::Drafts;
use super::flaws::Reporter;
use crate::base::yaml::Kind;
use crate::olm::catalog::Origin;
pub use crate::olm::catalog::model::{BUNDLE, CHANNEL, PACKAGE};
pub(super) use crate::olm::catalog::properties::text;
use crate::olm::field::Field;
use crate::olm::shown::shown;
use crate::olm::types::Type;

/// Where a document is.
pub struct Place<'p> {
    pub file: &'p Rc<Path>,
    pub lines_above: usize,
}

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
}
