//! What every error becomes before it reaches the user: an exit code, a cause and a fix.

use std::fmt::Display;

use super::text::{printable, shortened};

/// Short enough that cause and fix together stay within a termination message.
const MAX_CAUSE_BYTES: usize = 2500;
const MAX_FIX_BYTES: usize = 500;

/// The documented exit codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Other = 1,
    Usage = 2,
    WrongArchitecture = 3,
    /// A bundle, or the tar or image that was named.
    BadInput = 4,
    TooLarge = 5,
    Api = 6,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{cause}")]
pub struct Failure {
    pub exit: Exit,
    pub cause: String,
    pub fix: String,
}

impl Failure {
    pub fn new(exit: Exit, cause: impl Display, fix: impl Display) -> Self {
        Self { exit, cause: cause.to_string(), fix: fix.to_string() }
    }

    /// Cause and fix as one safe line, so that the last line of a log is enough.
    pub fn summary(&self) -> String {
        let (cause, fix) = (printable(&self.cause), printable(&self.fix));
        let cause = shortened(cause.trim_end_matches('.'), MAX_CAUSE_BYTES);
        format!("{cause}. Fix: {}.", shortened(&fix, MAX_FIX_BYTES))
    }
}
