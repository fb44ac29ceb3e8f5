//! Applies the table of constraints to a struct's fields.

use super::constraints::{Clause, Struct, Test};
use super::review::Review;
use crate::base::text::listed;
use crate::base::yaml::Kind;
use crate::check::findings::shown;
use crate::olm::field::Field;
use crate::olm::target::{KubeVersion, Olm, Targets};

pub fn validate(review: &mut Review, parent: &Field, type_: &Struct) {
    // Any other value has been reported as one of the wrong type.
    if !matches!(parent.value.kind(), Kind::Map | Kind::Null) {
        return;
    }
    for constraint in &type_.constraints {
        if let [Clause::Choice { is_required }] = constraint.clauses[..] {
            choice(review, parent, &constraint.fields, is_required);
            continue;
        }
        for name in &constraint.fields {
            let field = review.get(parent, name);
            if field.is_set() || constraint.is_required {
                apply(&mut review.on(Targets::ALL), parent, &field, &constraint.clauses);
            }
        }
    }
}

/// Leaves the review's targets narrowed.
fn apply(review: &mut Review, parent: &Field, field: &Field, clauses: &[Clause]) {
    let mut condition = None;
    for clause in clauses {
        let goes_on = match clause {
            Clause::Required if field.is_empty() => return missing(review, field, condition),
            Clause::Present if !field.is_set() => return missing(review, field, condition),
            Clause::Required | Clause::Present => true,
            Clause::Optional => !field.is_empty(),
            Clause::Forbidden(why) => return forbidden(review, field, why, condition),
            Clause::Stored => review.olm == Olm::V1 || field.is_set(),
            Clause::On(targets) => {
                review.targets = review.targets.and(*targets);
                true
            }
            Clause::Pod => review.has_pods,
            Clause::When { field: name, values, is_wanted } => {
                let other = review.get(parent, name);
                condition = Some((*name, other));
                has_value(&other, values) == *is_wanted
            }
            Clause::Items(max) if field.items().len() > *max => {
                let problem = format_args!("has {} items", field.items().len());
                return review.refuse(field, &problem, &format_args!("keep at most {max}"));
            }
            Clause::Items(_) | Clause::Choice { .. } => true,
            Clause::Unique(keys) => {
                review.distinct(&mut field.items(), keys);
                true
            }
            Clause::Unjudged(subject) => return review.validator.leave_to_cluster(subject),
            Clause::Each(test) if field.value.kind() == Kind::List => {
                field.items().filter(|item| !passes(review, item, test)).count() == 0
            }
            Clause::Each(test) => passes(review, field, test),
        };
        if !goes_on {
            return;
        }
    }
}

fn has_value(field: &Field, values: &[&str]) -> bool {
    match (field.value.as_bool(), values) {
        // An empty selector is one all the same.
        (_, []) => !field.is_empty() || field.value.kind() == Kind::Map,
        (Some(flag), _) => values.contains(&if flag { "true" } else { "false" }),
        (None, _) => values.contains(&field.text()),
    }
}

/// The field beside another that decides what is asked of that one.
type Condition<'d, 'p> = Option<(&'static str, Field<'d, 'p>)>;

fn missing(review: &mut Review, field: &Field, condition: Condition) {
    let found = match field.value.kind() {
        Kind::Null => "is missing",
        Kind::Int | Kind::Float => "is 0",
        _ => "is empty",
    };
    match condition {
        Some((name, other)) => {
            let problem = format_args!("{found}, while {name} is {}", shown(other.value));
            review.refuse(field, &problem, &format_args!("give it a value, or change {name}"));
        }
        None => review.refuse(field, &found, &"give it a value"),
    }
}

fn forbidden(review: &mut Review, field: &Field, why: &str, condition: Condition) {
    match condition {
        Some((name, other)) if why.is_empty() => {
            let problem = format_args!("is set, while {name} is {}", shown(other.value));
            review.refuse(field, &problem, &format_args!("remove it, or change {name}"));
        }
        _ => review.refuse(field, &format_args!("is not allowed {why}"), &"remove it"),
    }
}

fn passes(review: &mut Review, field: &Field, test: &Test) -> bool {
    match test {
        Test::Is(values) if !values.contains(&field.text()) => {
            let choice = if values.len() > 1 { "one of " } else { "" };
            review.invalid(field, &format_args!("use {choice}{}", listed(values, usize::MAX)));
            return false;
        }
        Test::Is(_) => {}
        Test::Range(min, max) => return review.range(field, *min, *max),
        Test::Form(form) => return form.validate(review, field),
        Test::Struct(id) => validate(review, field, id.get()),
        Test::Check(check) => check(review, field),
    }
    true
}

/// A release that drops an alternative may be left with none, or with just one.
fn choice(review: &mut Review, parent: &Field, alternatives: &[&str], is_required: bool) {
    let mut first: Option<(&str, u32)> = None;
    for alternative in alternatives {
        let (name, since) = alternative.split_once('/').unwrap_or((alternative, "0"));
        let field = review.get(parent, name);
        if !field.is_set() {
            continue;
        }
        let since = since.parse().unwrap_or_default();
        let Some((other, other_since)) = first else {
            first = Some((name, since));
            continue;
        };
        let both = Targets::since(KubeVersion(since.max(other_since)));
        let problem = format_args!("is set together with {other}");
        return review.on(both).refuse(&field, &problem, &"keep one of the two");
    }
    if !is_required || matches!(first, Some((_, 0))) {
        return;
    }
    let choices = listed(alternatives.iter().filter(|name| !name.contains('/')), usize::MAX);
    let fix = format_args!("set one of {choices}");
    match first {
        Some((name, since)) => {
            let problem = format_args!("has only {name}, which Kubernetes drops before 1.{since}");
            review.on(Targets::before(KubeVersion(since))).refuse(parent, &problem, &fix);
        }
        None => review.refuse(parent, &format_args!("has none of {choices}"), &fix),
    }
}
