//! What OLM's pods run.
//!
//! The unpack Job is [`cp`], [`pull`] and [`extract`], in that order. A catalog's pod runs [`cp`],
//! [`copy_content`] and then the real `opm`.

pub mod arch_check;
pub mod copy_content;
pub mod cp;
#[cfg(feature = "network")]
pub mod extract;
pub mod pull;
