//! The rules: those of classic OLM, those of OLM v1, and those that both share.

mod classic;
mod controller;
mod crd;
mod finalizer;
mod network;
mod obstacle;
mod pod;
mod rollout;
mod terminating;
#[cfg(test)]
mod tests;
mod unseen;
mod v1;

pub use classic::bundle::bundles_to_check;
pub use classic::unpack::unexplained_pods as unexplained_unpack_pods;
pub use rollout::events_of_replica_sets;

use super::blame::Blame;
use super::context::Context;
use super::namespace::Namespace;
use super::rule::Rule;

/// In any order.
const RULES: &[&Rule] = &[
    &classic::bundle::BAD_BUNDLE,
    &classic::bundle::NO_PLAN,
    &classic::bundle::UNPACKED,
    &classic::catalog::NOT_SERVING,
    &classic::csv::NOT_SUCCEEDED,
    &classic::group::FAULTY,
    &classic::olm::DOWN,
    &classic::plan::LOST,
    &classic::plan::NOT_COMPLETE,
    &classic::remarks::CLUSTER_UPGRADE,
    &classic::remarks::DEPRECATED,
    &classic::remarks::NO_SUBSCRIPTION,
    &classic::resolution::KNOWN_ERROR,
    &classic::resolution::NEIGHBOUR,
    &classic::resolution::OTHER_ERROR,
    &classic::resolution::OTHER_PACKAGE,
    &classic::resolution::UPGRADE_DUE,
    &classic::stalled::CSV,
    &classic::stalled::NO_JOB,
    &classic::stalled::PLAN,
    &classic::stalled::UNRESOLVED,
    &classic::stalled::UNWRITTEN_PLAN,
    &classic::unpack::FAILED,
    &classic::unpack::RUNNING,
    &crd::UNUSABLE,
    &terminating::NAMESPACE,
    &unseen::NOT_SEEN,
    &v1::catalog::NOT_SERVING,
    &v1::controllers::DOWN,
    &v1::deletion::BLOCKED,
    &v1::error::STATED,
    &v1::pods::NOT_RUNNING,
    &v1::remarks::ON_INSTALLED,
    &v1::stalled::EXTENSION_STALLED,
];

pub fn evaluate<'s>(context: &'s Context) -> Blame<'s> {
    evaluate_with(RULES, context)
}

fn evaluate_with<'s>(rules: &[&'static Rule], context: &'s Context) -> Blame<'s> {
    let namespaces = Namespace::chosen(context);
    Blame::assign(context, rules.iter().flat_map(|rule| rule.ask(context, &namespaces)).collect())
}
