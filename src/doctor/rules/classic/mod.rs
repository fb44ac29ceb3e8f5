//! The rules of each stage that a Subscription passes.

pub mod bundle;
pub mod catalog;
pub mod csv;
pub mod group;
pub mod olm;
pub mod plan;
pub mod resolution;
mod resolver_error;
pub mod stalled;
pub mod unpack;
