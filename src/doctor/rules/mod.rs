//! The rules: those of classic OLM, those of OLM v1, and those for any pod.

mod classic;
mod operator;
mod pod;
#[cfg(test)]
mod tests;
mod v1;

use std::collections::BTreeSet;

pub use classic::bundle::bundles_to_check;
pub use classic::unpack::unexplained_pods as unexplained_unpack_pods;
pub use operator::{events_of_replica_sets, pods_of_deployment};

use super::blame::Blame;
use super::context::Context;
use super::namespace::Namespace;
use super::rule::Rule;
use super::{adoption, install};
use crate::cluster::Kind;

/// In any order.
const RULES: &[&Rule] = &[
    &classic::bundle::BAD_BUNDLE,
    &classic::bundle::NO_PLAN,
    &classic::bundle::UNPACKED,
    &classic::catalog::NOT_SERVING,
    &classic::csv::NOT_SUCCEEDED,
    &classic::group::FAULTY,
    &classic::olm::DOWN,
    &classic::plan::NOT_COMPLETE,
    &classic::resolution::KNOWN_ERROR,
    &classic::resolution::NEIGHBOUR,
    &classic::resolution::OTHER_ERROR,
    &classic::stalled::CSV,
    &classic::stalled::NO_JOB,
    &classic::stalled::PLAN,
    &classic::stalled::UNRESOLVED,
    &classic::stalled::UNWRITTEN_PLAN,
    &classic::unpack::FAILED,
    &classic::unpack::RUNNING,
    &v1::NOT_INSTALLED,
];

pub fn evaluate<'s>(context: &'s Context) -> Blame<'s> {
    evaluate_with(RULES, context)
}

fn evaluate_with<'s>(rules: &[&'static Rule], context: &'s Context) -> Blame<'s> {
    let namespaces = Namespace::chosen(context);
    Blame::assign(context, rules.iter().flat_map(|rule| rule.ask(context, &namespaces)).collect())
}

pub fn kinds_read() -> BTreeSet<Kind> {
    let declared = RULES.iter().flat_map(|rule| rule.reads).copied();
    declared.chain(install::KINDS).chain(adoption::KINDS).collect()
}
