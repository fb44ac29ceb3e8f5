//! The changes to a schema that a rule objects to, and how one finding lists them.

use std::rc::Rc;

use crate::base::credentials::masked;
use crate::base::limits;
use crate::base::text::{listed, shortened};
use crate::check::findings::Finding;
use crate::olm::crd::{CrdVersion, Difference, FieldPath, Role, Schema};
use crate::olm::field::Place;
use crate::report::codes::{Code, check as codes};

const MAX_EDITS: usize = 8;
const MAX_VALUES: usize = 5;
const MAX_VALUE_BYTES: usize = 60;

/// Texts are JSON.
#[derive(PartialEq)]
pub enum Edit<'s> {
    Removed,
    /// From one of two versions.
    Missing,
    /// To fields that it does not declare.
    Closed,
    Keyword(Difference<'s>),
    /// The old and the new schemas under a keyword.
    Nested(Role, &'s [Rc<Schema>], &'s [Rc<Schema>]),
    Requires(Vec<&'s str>),
    GainsEnum(Vec<&'s str>),
    Disallows(Vec<&'s str>),
    /// Any change to a field whose `oneOf` OLM v1 fails to compare.
    BesideOneOf,
}

impl Edit<'_> {
    /// The fields that it is about.
    fn subject(&self, path: &FieldPath) -> String {
        let Self::Requires(names) = self else { return path.to_string() };
        listed(names.iter().map(|name| path.to_property(&unquoted(name)).to_string()), MAX_VALUES)
    }

    fn predicate(&self) -> String {
        let values = |values: &[&str]| listed(values.iter().map(|value| shown(value)), MAX_VALUES);
        match self {
            Self::Removed => "is removed".to_owned(),
            Self::Missing => "is missing".to_owned(),
            Self::Closed => "no longer keeps unknown fields".to_owned(),
            Self::Keyword(difference) => describe_keyword(difference),
            Self::Nested(role, [], _) => format!("gains {}", role.keyword()),
            Self::Nested(role, _, []) => format!("loses {}", role.keyword()),
            Self::Nested(Role::MapValues, ..) => {
                "changes within additionalProperties, where even a new field or description counts"
                    .to_owned()
            }
            Self::Nested(role, ..) => format!("changes its {}", role.keyword()),
            Self::Requires(names) if names.len() == 1 => "becomes required".to_owned(),
            Self::Requires(_) => "become required".to_owned(),
            Self::GainsEnum(allowed) => format!("gains an enum of {}", values(allowed)),
            Self::Disallows(dropped) => format!("loses {} from its enum", values(dropped)),
            Self::BesideOneOf => "changes, and OLM v1 misreads the bounds in its oneOf".to_owned(),
        }
    }
}

fn describe_keyword(&Difference { keyword, old, new }: &Difference) -> String {
    let is_shown = !matches!(keyword, "x-kubernetes-validations" | "externalDocs");
    match (old, new) {
        (None, Some(new)) if is_shown => format!("gains {keyword}: {}", shown(new)),
        (Some(old), None) if is_shown => format!("loses {keyword}: {}", shown(old)),
        (Some(old), Some(new)) if is_shown => {
            format!("changes its {keyword} from {} to {}", shown(old), shown(new))
        }
        (None, _) => format!("gains {keyword}"),
        (_, None) => format!("loses {keyword}"),
        _ => format!("changes its {keyword}"),
    }
}

fn shown(json: &str) -> String {
    shortened(&masked(json), MAX_VALUE_BYTES).into_owned()
}

pub fn unquoted(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_default()
}

/// What one rule finds in one CRD: the first few edits, and how many there are.
#[derive(Default)]
pub struct Edits<'c> {
    /// The version of the new CRD that is being compared, and what the message calls that.
    current: Option<&'c CrdVersion>,
    heading: Option<String>,
    list: String,
    last_subject: String,
    first_place: Option<Place>,
    pub count: usize,
    compared_bytes: usize,
}

impl<'c> Edits<'c> {
    pub fn enter(&mut self, version: &'c CrdVersion, heading: String) {
        (self.current, self.heading) = (Some(version), Some(heading));
    }

    /// False once the comparison has taken too long.
    pub fn may_compare(&mut self, old: &Schema, new: &Schema) -> bool {
        self.compared_bytes = self.compared_bytes.saturating_add(old.bytes() + new.bytes());
        !self.is_past_limit()
    }

    fn is_past_limit(&self) -> bool {
        self.compared_bytes > limits::MAX_COMPARED_SCHEMA_BYTES
    }

    pub fn add(&mut self, path: &FieldPath, edit: &Edit) {
        self.count += 1;
        if self.count == 1 {
            self.first_place = self.current.map(|version| version.place_of(path));
        }
        if self.count > MAX_EDITS {
            return;
        }
        let (subject, predicate) = (edit.subject(path), edit.predicate());
        self.list += &match self.heading.take() {
            Some(heading) if self.count == 1 => format!("{heading}, {subject} {predicate}"),
            Some(heading) => format!("; {heading}, {subject} {predicate}"),
            None if subject == self.last_subject => format!(" and {predicate}"),
            None => format!("; {subject} {predicate}"),
        };
        self.last_subject = subject;
    }

    /// The list follows `opening`.
    pub fn finding(&self, code: Code, opening: &str, fix: &str) -> Option<Finding> {
        let Some(place) = &self.first_place else {
            return self.is_past_limit().then(past_limit);
        };
        let mut message = format!("{opening}: {}", self.list);
        if self.count > MAX_EDITS {
            message += &format!("; and {} more", self.count - MAX_EDITS);
        }
        if self.is_past_limit() {
            message += "; the rest was too large to compare";
        }
        Some(place.finding(code, message, fix))
    }
}

pub fn past_limit() -> Finding {
    let message = "this CRD was not compared with the one that it replaces: it has too many \
                   versions, or the schemas are too large";
    codes::PAST_LIMIT.finding(message, "drop versions that are not in use, or check fewer bundles")
}
