//! Whether a Deployment finds its pods, and can roll them out.

use std::collections::BTreeSet;

use super::review::Review;
use crate::olm::field::Field;

const DEFAULT_DEADLINE_SECONDS: f64 = 600.0;

pub fn validate(review: &mut Review, spec: &Field) {
    if review.get(spec, "template").is_set() {
        selector(
            review,
            &review.get(spec, "selector"),
            &review.get(spec, "template.metadata.labels"),
        );
    }
    let ready = review.get(spec, "minReadySeconds");
    let deadline = review.get(spec, "progressDeadlineSeconds");
    let seconds = deadline.value.as_f64().unwrap_or(DEFAULT_DEADLINE_SECONDS);
    if (0.0..=ready.number()).contains(&seconds) {
        let field = if deadline.is_set() { &deadline } else { &ready };
        let problem = format_args!("leaves no time to be ready within the deadline of {seconds} s");
        review.refuse(field, &problem, &"set progressDeadlineSeconds above minReadySeconds");
    }
    let paused = review.get(spec, "paused");
    if paused.is_true() && review.has_pods {
        review.report(
            "the operator's Deployment would make no pod",
            &paused,
            &"is true",
            &"remove it",
        );
    }
}

fn selector(review: &mut Review, selector: &Field, labels: &Field) {
    let wanted = review.get(selector, "matchLabels");
    let expressions = review.get(selector, "matchExpressions");
    if !selector.is_empty() && wanted.is_empty() && expressions.is_empty() {
        review.refuse(selector, &"selects every pod", &"put a label of the pod in matchLabels");
    }
    // Go reads a null as an empty text.
    let mut nulls = BTreeSet::new();
    for (key, label) in labels.entries() {
        if !label.is_set() {
            nulls.insert(key);
        }
    }
    let label = |key: &str| {
        let value = labels.value.get(key);
        if value.is_null() { nulls.contains(key).then_some("") } else { value.as_written() }
    };
    for (key, value) in wanted.entries() {
        let text = if value.is_set() { value.value.as_written() } else { Some("") };
        if label(key) != text {
            review.refuse(&value, &"is not among the pod's labels", &"give the pod the same label");
        }
    }
    for expression in expressions.items() {
        let found = label(review.get(&expression, "key").text());
        let is_listed = found.is_some_and(|text| review.get(&expression, "values").contains(text));
        let is_met = match review.get(&expression, "operator").text() {
            "In" => is_listed,
            "NotIn" => !is_listed,
            "Exists" => found.is_some(),
            "DoesNotExist" => found.is_none(),
            _ => true,
        };
        if !is_met {
            let fix = "give the pod labels that meet it";
            review.refuse(&expression, &"does not select the pod", &fix);
        }
    }
}

pub fn rolling_update(review: &mut Review, update: &Field) {
    let (unavailable, surge) =
        (review.get(update, "maxUnavailable"), review.get(update, "maxSurge"));
    let amounts = (amount(review, &unavailable), amount(review, &surge));
    if amounts == (Some(0), Some(0)) {
        review.refuse(&unavailable, &"is 0, and so is maxSurge", &"raise one of the two");
    } else if amounts.0 > Some(100) && unavailable.text().ends_with('%') {
        review.invalid(&unavailable, &"use 100% or less");
    }
}

/// A number of pods or a percentage. `None` where it is absent or invalid.
fn amount(review: &mut Review, field: &Field) -> Option<i64> {
    let amount = match field.value.as_str() {
        Some(text) => {
            let digits = text.strip_suffix('%').filter(|digits| !digits.starts_with(['+', '-']));
            digits.and_then(|digits| digits.parse().ok())
        }
        None => Some(field.value.as_f64()? as i64).filter(|&count| count >= 0),
    };
    if amount.is_none() {
        review.invalid(field, &"use 0 or more without quotes, or a percentage such as 25%");
    }
    amount
}
