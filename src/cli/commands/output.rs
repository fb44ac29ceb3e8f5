//! The line of progress on a terminal.

use std::env;
use std::io::{self, IsTerminal, Write};

use crate::base::text::printable;

/// Writes over the last status, on a terminal alone. An empty line clears it.
pub fn status(line: &str) {
    if io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb") {
        let _ = io::stderr().write_all(format!("\r{}\x1b[K", printable(line)).as_bytes());
    }
}
