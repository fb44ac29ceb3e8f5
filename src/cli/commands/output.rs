//! What the commands for people print besides plain lines.

use std::env;
use std::io::{self, IsTerminal, Write};

use serde::Serialize;

use crate::base::text::{printable, steers_terminal, without_runner_commands};

/// Indented JSON in which the controls that JSON would leave bare are escaped too.
pub fn json(value: &impl Serialize) -> String {
    let text = serde_json::to_string_pretty(value).expect("every map has text for its keys");
    let mut safe = String::new();
    for character in text.chars().chain(['\n']) {
        if character != '\n' && steers_terminal(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    without_runner_commands(safe, r"\u005b")
}

/// Writes over the last status, on a terminal alone. An empty line clears it.
pub fn status(line: &str) {
    if io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb") {
        let _ = io::stderr().write_all(format!("\r{}\x1b[K", printable(line)).as_bytes());
    }
}
