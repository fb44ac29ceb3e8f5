//! One static binary for Operator Lifecycle Manager's bundle unpack Job.
//!
//! The product is the command line, so [`run`] is the whole public interface.
//! `docs/architecture.md` explains the layers below; imports point down the list.

// Entry: flags, printing and exit codes.
mod cmd;

// Jobs: they return values and print nothing.
mod audit;
mod check;
mod doctor;
mod pack;

// Things: one format or protocol each.
mod bundle;
mod configmap;
mod dump;
mod kube;
mod last_failure;
mod manifest;
mod oci;
mod source;

// Tools: they know nothing of OLM.
mod clock;
mod copy;
mod elf;
mod failure;
mod file_error;
mod finding;
mod gzip;
mod host;
mod http;
mod limits;
mod sys;
mod text;
mod tree;
mod yaml;

pub use cmd::run;
