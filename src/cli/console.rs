//! All printing. Every line is made safe for a terminal here.

use std::fmt::Display;
use std::io::{self, Write};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::text::printable;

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

/// Tells of work that is done whether or not anybody listens.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(line));
}

pub fn log(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

pub fn warn(line: impl Display) {
    log(format_args!("warning: {line}"));
}

pub fn fail(failure: &Failure) {
    log(format_args!("error: {}", failure.summary()));
}
