//! The validations that the rules for one object share, and the findings that they collect.

use std::collections::BTreeSet;
use std::fmt::Display;

use crate::base::limits;
use crate::base::text::listed;
use crate::check::findings::{Finding, Findings, brief, shown};
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::target::Targets;
use crate::report::codes::{Code, check as codes};

pub const FAILS: &str = "OLM would fail the ClusterServiceVersion";
pub const V1_REFUSES: &str = "OLM v1 would refuse the bundle";

pub struct Validator {
    findings: Findings,
    /// Where the rules that are running hold.
    targets: Targets,
    not_judged: BTreeSet<&'static str>,
    /// The object that the API server would be given.
    pub subject: &'static str,
    /// Counts those past the limit on findings too.
    pub decode_errors: usize,
}

impl Validator {
    pub fn new(subject: &'static str, targets: Targets) -> Self {
        let findings = Findings::new(limits::MAX_FINDINGS_IN_A_FILE);
        Self { findings, targets, not_judged: BTreeSet::new(), subject, decode_errors: 0 }
    }

    /// The findings, and what was left to a cluster.
    pub fn finish(self) -> (Vec<Finding>, BTreeSet<&'static str>) {
        (self.findings.into_list(), self.not_judged)
    }

    /// Runs rules that hold only on some targets.
    pub fn on(&mut self, targets: Targets, rules: impl FnOnce(&mut Self)) {
        let outer = self.targets;
        self.targets = outer.and(targets);
        rules(self);
        self.targets = outer;
    }

    pub fn push(&mut self, finding: Finding) {
        self.findings.push(finding.on(self.targets));
    }

    /// For what the API server validates and no rule here does, such as "CEL rules".
    pub fn leave_to_cluster(&mut self, subject: &'static str) {
        self.not_judged.insert(subject);
    }

    /// Runs rules for an object that OLM makes from a part of this one.
    pub fn derived(&mut self, subject: &'static str, rules: impl FnOnce(&mut Self)) {
        let own = std::mem::replace(&mut self.subject, subject);
        rules(self);
        self.subject = own;
    }

    /// The message is "`outcome`: `field` `problem`".
    pub fn report(
        &mut self,
        code: Code,
        outcome: impl Display,
        field: &Field,
        problem: impl Display,
        fix: impl Display,
    ) {
        let line = Some(field.value.line());
        let is_wrong_type = |earlier: &Finding| {
            (earlier.line, earlier.code) == (line, codes::WRONG_TYPE)
                && earlier.facts.field == Some(field.to_string())
        };
        // A value of the wrong type would break each later rule for it, too.
        if self.findings.list().iter().any(is_wrong_type) {
            return;
        }
        self.findings.push_with(code, self.targets, || {
            let place = field.place();
            place.finding(code, format_args!("{outcome}: {} {problem}", place.field), fix)
        });
    }

    pub fn refuse(&mut self, code: Code, field: &Field, problem: impl Display, fix: impl Display) {
        let subject = self.subject;
        let outcome = format_args!("the API server would refuse the {subject}");
        self.report(code, outcome, field, problem, fix);
    }

    pub fn invalid(&mut self, field: &Field, problem: impl Display, fix: impl Display) {
        self.refuse(codes::INVALID_VALUE, field, problem, fix);
    }

    pub fn invalid_schema(&mut self, field: &Field, problem: impl Display, fix: impl Display) {
        self.refuse(codes::INVALID_SCHEMA, field, problem, fix);
    }

    /// Tells whether it is there.
    pub fn require(&mut self, field: &Field) -> bool {
        if field.is_empty() {
            self.refuse(codes::MISSING_FIELD, field, "is missing or empty", "give it a value");
        }
        !field.is_empty()
    }

    pub fn require_name(&mut self, field: &Field, form: NameForm) {
        if self.require(field) {
            self.form(codes::INVALID_NAME, field, field.text(), form);
        }
    }

    /// `text` is the field's value or its key, or is made from them.
    pub fn form(&mut self, code: Code, field: &Field, text: &str, form: NameForm) {
        if !form.allows(text) {
            let reason = match text.len() {
                length if length > form.max_bytes() => format!("has {length} characters"),
                _ => "is not of the allowed form".to_owned(),
            };
            let problem = format_args!("gives {:?}, which {reason}", brief(text));
            self.refuse(code, field, problem, format_args!("use {}", form.rule()));
        }
    }

    /// `allowed` has "" where the field may be left out.
    pub fn one_of(&mut self, field: &Field, allowed: &[&str]) {
        if !allowed.contains(&field.text()) {
            let choices = listed(allowed.iter().filter(|choice| !choice.is_empty()), usize::MAX);
            let fix = match choices.as_str() {
                "" => "leave it out".to_owned(),
                _ if choices.contains(',') => format!("use one of {choices}"),
                only => format!("use {only}"),
            };
            self.invalid(field, format_args!("is {}", shown(field.value)), fix);
        }
    }

    /// Refuses each item of `list` that has the `identity` of an earlier one.
    pub fn distinct(&mut self, list: &Field, identity: impl Fn(&Field) -> String) {
        if list.items().len() < 2 {
            return;
        }
        let mut seen = BTreeSet::new();
        for item in list.items() {
            if let Some(repeated) = seen.replace(identity(&item)) {
                let problem = format_args!("repeats {}", brief(&repeated));
                self.refuse(codes::DUPLICATE_ENTRY, &item, problem, "keep one of the two");
            }
        }
    }
}
