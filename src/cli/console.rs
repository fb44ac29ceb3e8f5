//! All printing. Every line is made safe for a terminal here.

use std::env;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;

use nix::fcntl::OFlag;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::describe;
use crate::base::text::printable;

/// Prints what the command was run for, which the caller has made safe. Losing it is a failure.
pub fn result(text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()).map_err(|error| {
        let cause = format!("cannot write to standard output: {}", describe(&error));
        let fix = "send it to a reader that takes all of it, or a volume with room";
        Failure::new(Exit::Other, cause, fix)
    })
}

/// Reports work that is done. A closed standard output does not fail it.
pub fn say(line: impl Display) {
    let _ = writeln!(io::stdout(), "{}", printable(line));
}

pub fn log(line: impl Display) {
    let _ = io::stderr().write_all(format!("{}\n", printable(line)).as_bytes());
}

pub fn warn(line: impl Display) {
    log(format_args!("warning: {line}"));
}

/// Also leaves it in the termination log, which `kubectl describe pod` shows.
pub fn fail(failure: &Failure) {
    let summary = failure.summary();
    let path = env::var_os("CPB_TERMINATION_LOG").filter(|path| !path.is_empty());
    // The file is never created: the kubelet mounts one, and a laptop has none.
    let file = File::options()
        .write(true)
        .truncate(true)
        .custom_flags(OFlag::O_NONBLOCK.bits())
        .open(path.unwrap_or_else(|| "/dev/termination-log".into()));
    let _ = file.and_then(|mut file| file.write_all(format!("{summary}\n").as_bytes()));
    log(format_args!("error: {summary}"));
}

/// Overwrites the last status, if standard error is a terminal. An empty line clears it.
pub fn status(line: &str) {
    if is_smart_terminal(io::stderr()) {
        let _ = io::stderr().write_all(format!("\r{}\x1b[K", printable(line)).as_bytes());
    }
}

pub fn wants_colour() -> bool {
    is_smart_terminal(io::stdout()) && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn is_smart_terminal(stream: impl IsTerminal) -> bool {
    stream.is_terminal() && env::var_os("TERM").is_none_or(|name| name != "dumb")
}
