//! What every error becomes before it reaches the user: an exit code, a cause and a fix.

use std::fmt::Display;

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

#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub cause: String,
    pub fix: String,
}

impl Failure {
    pub fn new(exit: Exit, cause: impl Display, fix: impl Display) -> Self {
        Self { exit, cause: cause.to_string(), fix: fix.to_string() }
    }
}
