//! All printing. Every line is made safe for a terminal here.

use std::env;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use crate::failure::{Exit, Failure};
use crate::file_error::describe;
use crate::text::{printable, shortened, steers_terminal};

/// Short enough that cause and fix together stay within a termination message.
const MAX_CAUSE_BYTES: usize = 2500;
const MAX_FIX_BYTES: usize = 500;

/// Prints what the command was run for, which the caller has made safe. Losing it is a failure.
pub fn result(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(|error| {
        let cause = format!("cannot write to standard output: {}", describe(&error));
        Failure::new(
            Exit::Other,
            cause,
            "send it to a reader that takes all of it, or a volume with room",
        )
    })
}

/// Indented JSON in which the controls that JSON would leave bare are escaped too.
pub fn json(value: &serde_json::Value) -> String {
    let mut safe = String::new();
    for character in format!("{value:#}\n").chars() {
        if character != '\n' && steers_terminal(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Tells of work that is done whether or not anybody listens.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(line));
}

pub fn log(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

/// Writes over the last status, on a terminal alone. An empty line clears it.
pub fn status(line: &str) {
    if io::stderr().is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb") {
        let _ = io::stderr().write_all(format!("\r{}\x1b[K", printable(line)).as_bytes());
    }
}

pub fn warn(line: impl Display) {
    log(format_args!("warning: {line}"));
}

pub fn fail(failure: &Failure) {
    log(format_args!("error: {}", summary(failure)));
}

/// Cause and fix as one safe line, so that the last line of a log is enough.
pub fn summary(failure: &Failure) -> String {
    let (cause, fix) = (printable(&failure.cause), printable(&failure.fix));
    let cause = shortened(cause.trim_end_matches('.'), MAX_CAUSE_BYTES);
    format!("{cause}. Fix: {}.", shortened(&fix, MAX_FIX_BYTES))
}
