//! The ways in which a Subscription is broken, by the stage at which it stops.

mod admin;
mod approval;
mod catalog;
mod config;
mod csv;
mod deletion;
mod group;
mod harm;
mod healthy;
mod lost;
mod obstacle;
mod olm;
mod plan;
mod pods;
mod resolution;
mod rights;
mod running;
mod stale;
mod superseded;
mod unpack;

pub use healthy::HEALTHY;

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
    approval::CASES,
    config::CASES,
    lost::CASES,
    obstacle::CASES,
    superseded::CASES,
    running::CASES,
    deletion::CASES,
    rights::CASES,
    harm::CASES,
];

pub const ALONE: &[Case] = &[olm::OUTAGE, stale::CATALOG, deletion::DEAD_API];
