//! Where files come from: a directory, a tar, or an image on disk or in a registry.

pub mod layers;
pub mod oci;
pub mod source;
pub mod spool;
