//! One static binary for Operator Lifecycle Manager's bundle unpack Job.
//!
//! The product is the command line, so [`run`] is the whole public interface.
//! `docs/architecture.md` explains the layers below; imports point down the list.

// The copying roles alone use only a part of the tools.
#![cfg_attr(not(feature = "network"), allow(dead_code, unused_imports))]

// Entry: flags, printing and exit codes.
mod cmd;

// Jobs: they return values and print nothing.
#[cfg(feature = "network")]
mod audit;
#[cfg(feature = "network")]
mod check;
#[cfg(feature = "network")]
mod doctor;
#[cfg(feature = "network")]
mod pack;

// Things: one format or protocol each.
mod bundle;
#[cfg(feature = "network")]
mod configmap;
#[cfg(feature = "network")]
mod dump;
#[cfg(feature = "network")]
mod kube;
#[cfg(feature = "network")]
mod last_failure;
#[cfg(feature = "network")]
mod manifest;
#[cfg(feature = "network")]
mod oci;
#[cfg(feature = "network")]
mod source;

// Tools: they know nothing of OLM.
#[cfg(feature = "network")]
mod clock;
mod copy;
mod elf;
mod failure;
mod file_error;
#[cfg(feature = "network")]
mod finding;
#[cfg(feature = "network")]
mod gzip;
mod host;
#[cfg(feature = "network")]
mod http;
mod limits;
mod sys;
mod text;
mod tree;
mod yaml;

#[cfg(fuzzing)]
pub mod fuzz;
#[cfg(all(test, not(fuzzing), feature = "network"))]
mod fuzz;

pub use cmd::run;
