//! One Deployment as one OLM reads it, and how its faults are reported.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::base::yaml::Value;
use crate::check::findings::{brief, shown};
use crate::check::rules::object::Validator;
use crate::olm::field::Field;
use crate::olm::target::{Olm, Targets};
use crate::report::codes::check as codes;

const REFUSED: &str = "the API server would refuse the operator's Deployment";
pub const POD_REFUSED: &str = "the API server would refuse the operator's pod";
pub const NEVER_READY: &str = "the operator's pod would never be ready";

pub struct Review<'v> {
    pub validator: &'v mut Validator,
    pub olm: Olm,
    /// Where the rule that is running holds.
    pub targets: Targets,
    /// With no replicas, what is asked only of a pod is never asked.
    pub has_pods: bool,
}

impl<'v> Review<'v> {
    pub fn new(validator: &'v mut Validator, olm: Olm) -> Self {
        Self { validator, olm, targets: Targets::olm(olm), has_pods: true }
    }

    /// Classic OLM takes a field's name in any letter case, and OLM v1 only as it is.
    pub fn get<'d, 's>(&self, parent: &'s Field<'d, '_>, names: &'s str) -> Field<'d, 's> {
        let mut field = parent.get(names);
        if self.olm == Olm::V1 && field.is_set() {
            field.value = names.split('.').fold(parent.value, Value::get);
        }
        field
    }

    pub fn report(
        &mut self,
        outcome: &str,
        field: &Field,
        problem: &dyn Display,
        fix: &dyn Display,
    ) {
        self.validator.on(self.targets, |validator| {
            validator.report(codes::WILL_NOT_START, outcome, field, problem, fix);
        });
    }

    pub fn refuse(&mut self, field: &Field, problem: &dyn Display, fix: &dyn Display) {
        self.report(REFUSED, field, problem, fix);
    }

    /// For rules that hold on only some releases.
    pub fn on(&mut self, releases: Targets) -> Review<'_> {
        let targets = self.targets.and(releases);
        Review { validator: self.validator, olm: self.olm, targets, has_pods: self.has_pods }
    }

    pub fn invalid(&mut self, field: &Field, fix: &dyn Display) {
        self.refuse(field, &format_args!("is {}", shown(field.value)), fix);
    }

    /// Tells whether the number is within it.
    pub fn range(&mut self, field: &Field, min: i64, max: Option<i64>) -> bool {
        if (min..=max.unwrap_or(i64::MAX)).contains(&(field.number() as i64)) {
            return true;
        }
        match max {
            None => self.invalid(field, &format_args!("use {min} or more")),
            Some(max) if max == min => self.invalid(field, &format_args!("use {min}")),
            Some(max) => self.invalid(field, &format_args!("use a number from {min} to {max}")),
        }
        false
    }

    /// Refuses each item that has the same texts as an earlier one in its one or two `keys`.
    pub fn distinct(&mut self, items: &mut dyn Iterator<Item = Field>, keys: &[&str]) {
        let mut seen = BTreeSet::new();
        for item in items {
            let (first, last) = (self.get(&item, keys[0]), self.get(&item, keys[keys.len() - 1]));
            if !first.is_empty() && !seen.insert((first.text(), last.text())) {
                self.repeated(&first, first.text());
            }
        }
    }

    pub fn repeated(&mut self, field: &Field, text: &str) {
        let problem = format_args!("repeats {:?}", brief(text));
        self.refuse(field, &problem, &"make the two differ, or keep one");
    }
}
