//! The order in which the causes of a failed unpack are tried.

use super::progress::Unpack;
use super::{api, bundle, job};
use crate::doctor::pod::{self, Case, Cause, Clue, Verdict};

type Rule = fn(&Case, &Unpack, &Clue) -> Option<Cause>;

/// They come before those for any pod. The first that matches any clue wins.
const RULES: &[Rule] = &[
    bundle::too_large,
    bundle::unwritable_volume,
    bundle::bad,
    api::no_token,
    api::webhook_down,
    api::untrusted,
    api::proxy,
    api::forbidden,
    api::unreachable,
    api::refused,
];

/// A cause that some clue spells out.
pub fn stated_cause<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Verdict<'a>> {
    let own = RULES.iter().find_map(|rule| case.apply(|case, clue| rule(case, unpack, clue)));
    own.or_else(|| pod::stated_cause(case))
}

/// A cause that follows from what is known of an image.
pub fn inferred_cause<'a>(case: &Case<'a>) -> Option<Verdict<'a>> {
    case.apply(pod::image_known_for_amd64)
}

/// What can be said of the whole unpack, where no attempt states a cause.
pub fn last_resort<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Verdict<'a>> {
    let of_job = |cause| (cause, None);
    inferred_cause(case)
        .or_else(|| job::replaced_in_a_loop(case, unpack).map(of_job))
        .or_else(|| job::unexplained_attempt(case, unpack))
        .or_else(|| job::stale(case, unpack).or_else(|| job::unexplained(case, unpack)).map(of_job))
}
