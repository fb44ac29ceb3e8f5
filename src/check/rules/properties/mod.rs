//! A bundle's dependencies and properties. `opm render` makes one list of both, and reads few of
//! them. Classic OLM's resolver reads the rest, and OLM v1 refuses any that requires something.

mod annotation;
mod constraint;
mod entry;
mod requirement;
#[cfg(test)]
mod tests;

pub use annotation::check as check_annotation;
pub use requirement::api_name;

use crate::base::limits;
use crate::base::text::listed;
use crate::base::yaml::Kind;
use crate::check::findings::{Finding, Findings, shown};
use crate::olm::field::{Field, Place};
use crate::olm::target::Targets;
use crate::report::codes::{Code, check as codes};

/// Only classic OLM's resolver compiles it, so no dry run judges it either.
pub const CEL_CONSTRAINT: &str = "the CEL rule of a dependency";

const RENDER_FAILS: &str = "`opm render` would fail";
pub const VALIDATE_FAILS: &str = "`opm validate` would refuse the bundle";
const UNRESOLVED: &str = "OLM's resolver would fail";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Dependencies,
    Properties,
    /// The ClusterServiceVersion's `olm.properties`.
    Annotation,
}

/// The bundle itself. What is not known is empty.
#[derive(Clone, Copy)]
pub struct Own<'b> {
    pub package: &'b str,
    pub version: &'b str,
}

struct Reader<'b> {
    source: Source,
    own: Own<'b>,
    /// The annotation that the list is the text of.
    within: Option<Place>,
    findings: Findings,
    /// As a message names each.
    required: Vec<String>,
    has_cel: bool,
}

#[derive(Default)]
pub struct CheckedList {
    pub findings: Vec<Finding>,
    /// Whether it has a [`CEL_CONSTRAINT`].
    pub has_cel: bool,
}

pub fn check(list: &Field, source: Source, own: Own) -> CheckedList {
    Reader::new(source, own, None).read(list)
}

/// `required` is what the field at `place` requires.
pub fn unsupported_on_v1(place: &Place, required: &[String]) -> Finding {
    let message =
        format!("the bundle requires {}, and OLM v1 supports no dependencies", listed(required, 3));
    let fix = format!(
        "remove each requirement from {}, let the operator look for what it needs when it starts, \
         and tell users what to install first: classic OLM then no longer does it for them",
        place.field
    );
    place.finding(codes::V1_DEPENDENCY, message, fix).on(Targets::V1)
}

/// Why Go cannot decode a list of types and values.
pub struct WrongShape {
    pub place: Place,
    pub problem: String,
    pub fix: &'static str,
}

impl WrongShape {
    pub fn finding(&self, code: Code, outcome: &str) -> Finding {
        self.place.finding(code, format_args!("{outcome}: {}", self.problem), self.fix)
    }
}

pub fn wrong_shape(list: &Field) -> Option<WrongShape> {
    let wrong = |field: &Field, expected, fix| {
        let place = field.place();
        let problem = format!("{} must be {expected}, but is {}", place.field, shown(field.value));
        Some(WrongShape { place, problem, fix })
    };
    if !is_of_kind(list, Kind::List) {
        return wrong(list, "a list", "start each item with \"- \"");
    }
    for entry in list.items() {
        if !is_of_kind(&entry, Kind::Map) {
            return wrong(&entry, "a map", "give it a type and a value");
        }
        if entry.get("type").value.as_written().is_none() {
            return wrong(&entry.get("type"), "a string", "check the indentation below it");
        }
    }
    None
}

/// Go decodes null into any type.
fn is_of_kind(field: &Field, kind: Kind) -> bool {
    !field.is_set() || field.value.kind() == kind
}

impl<'b> Reader<'b> {
    fn new(source: Source, own: Own<'b>, within: Option<Place>) -> Self {
        let findings = Findings::new(limits::MAX_FINDINGS_IN_A_FILE);
        Self { source, own, within, findings, required: Vec::new(), has_cel: false }
    }

    fn read(mut self, list: &Field) -> CheckedList {
        for entry in list.items() {
            entry::read(&mut self, &entry);
        }
        if !self.required.is_empty() {
            let place = self.place(list);
            self.findings.push(unsupported_on_v1(&place, &self.required));
        }
        CheckedList { findings: self.findings.into_list(), has_cel: self.has_cel }
    }

    fn place(&self, field: &Field) -> Place {
        let place = field.place();
        match &self.within {
            Some(outer) => Place { line: outer.line, field: outer.field.clone() + &place.field },
            None => place,
        }
    }

    /// The message is "`outcome`: `field` `problem`". Only classic OLM has the resolver.
    fn report(&mut self, code: Code, outcome: &str, field: &Field, problem: &str, fix: &str) {
        let place = self.place(field);
        let message = format_args!("{outcome}: {} {problem}", place.field);
        let targets = if outcome == UNRESOLVED { Targets::CLASSIC } else { Targets::ALL };
        self.findings.push(place.finding(code, message, fix).on(targets));
    }

    fn unresolved(&mut self, field: &Field, problem: &str, fix: &str) {
        self.report(codes::INVALID_DEPENDENCY, UNRESOLVED, field, problem, fix);
    }

    fn ignored(&mut self, field: &Field, problem: &str, fix: &str) {
        self.report(codes::IGNORED_METADATA, "OLM would not require it", field, problem, fix);
    }

    /// Tells whether the program that has this `outcome` can decode the field.
    fn expect(&mut self, outcome: &str, field: &Field, kind: Kind) -> bool {
        if is_of_kind(field, kind) {
            return true;
        }
        let (expected, fix) = match kind {
            Kind::Map => ("a map", "write its fields as `name: value`, indented below it"),
            Kind::List => ("a list", "start each item with \"- \""),
            _ => ("a string", "put the value in quotes"),
        };
        let code =
            if outcome == UNRESOLVED { codes::INVALID_DEPENDENCY } else { codes::OPM_REFUSES };
        let problem = format!("must be {expected}, but is {}", shown(field.value));
        self.report(code, outcome, field, &problem, fix);
        false
    }

    /// As [`Self::expect`], for a struct of these strings.
    fn expect_strings(&mut self, outcome: &str, value: &Field, names: &[&str]) -> bool {
        self.expect(outcome, value, Kind::Map)
            && names.iter().all(|name| self.expect(outcome, &value.get(name), Kind::String))
    }
}
