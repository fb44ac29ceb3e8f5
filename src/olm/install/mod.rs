//! The objects that each generation of OLM creates for a bundle.

pub mod classic;
