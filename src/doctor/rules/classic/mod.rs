//! The rules of each stage that a Subscription passes.

pub mod bundle;
pub mod catalog;
pub mod csv;
pub mod group;
mod leave;
pub mod olm;
pub mod plan;
pub mod remarks;
pub mod resolution;
mod sharing;
pub mod stalled;
pub mod unpack;
