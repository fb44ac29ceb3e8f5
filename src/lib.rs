//! One static binary for Operator Lifecycle Manager's bundle unpack Job.
//!
//! The product is the command line, so [`run`] is the whole public interface.
//! Each module below imports only those after it; `docs/architecture.md` explains them.

mod cli;

#[cfg(feature = "network")]
mod upgrades;

#[cfg(feature = "network")]
mod doctor;

#[cfg(feature = "network")]
mod audit;

#[cfg(feature = "network")]
mod check;

#[cfg(feature = "network")]
mod fit;

#[cfg(feature = "network")]
mod report;

#[cfg(feature = "network")]
mod cluster;

mod job;

#[cfg(feature = "network")]
mod image;

#[cfg(feature = "network")]
mod net;

// The copying roles alone use only a part of the last two.
#[cfg_attr(not(feature = "network"), expect(dead_code, unused_imports))]
mod olm;

#[cfg_attr(not(feature = "network"), expect(dead_code))]
mod base;

#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing), feature = "network"))]
mod fuzz;

pub use cli::run;
