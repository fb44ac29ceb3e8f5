//! The rules of each stage that a Subscription passes.

mod absent_catalog;
pub mod bundle;
pub mod catalog;
pub mod csv;
pub mod group;
pub mod olm;
pub mod plan;
mod requirements;
pub mod resolution;
mod resolver_error;
pub mod stalled;
pub mod unpack;
