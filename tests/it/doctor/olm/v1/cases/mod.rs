//! The ways in which a ClusterExtension is broken, by the stage at which it stops.

mod account;
mod apply;
mod bundle;
mod catalog;
mod olm;
mod resolution;
mod running;

use serde_json::json;

use super::V1;
use crate::doctor::olm::suite;

type Case = suite::Case<V1>;

pub const TOGETHER: &[&[Case]] = &[
    account::CASES,
    apply::CASES,
    bundle::CASES,
    catalog::CASES,
    resolution::CASES,
    running::CASES,
];

pub const ALONE: &[Case] = olm::CASES;

/// No finding at any moment of an install and of an upgrade.
pub const HEALTHY: Case = ("healthy", |extension| {
    extension.create_extension(json!({}));
    extension.stays_healthy_until(1);
    extension.succeeds(1);
    extension.upgrade_to(&[extension.csv(2)]);
    extension.stays_healthy_until(2);
    extension.succeeds(2);
});
