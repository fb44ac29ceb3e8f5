//! The ways in which a Subscription is broken, by the stage at which it stops.

mod catalog;
mod csv;
mod group;
mod harm;
mod olm;
mod plan;
mod pods;
mod resolution;
mod unpack;

use serde_json::json;

use super::Classic;
use crate::doctor::olm::suite;

type Case = suite::Case<Classic>;

pub const TOGETHER: &[&[Case]] = &[
    catalog::CASES,
    group::CASES,
    resolution::CASES,
    unpack::CASES,
    plan::CASES,
    csv::CASES,
    pods::CASES,
    harm::CASES,
];

pub const ALONE: &[Case] = olm::CASES;

/// No finding at any moment of an install and of an upgrade.
pub const HEALTHY: Case = ("healthy", |operator| {
    operator.subscribe(json!({}));
    assert!(operator.stays_healthy_until(1));
    operator.upgrade_to(&[operator.csv(2)]);
    assert!(operator.stays_healthy_until(2));
    operator.doctor("--wait 5m").succeeds().prints("cpb is in use, by the flags");
});
