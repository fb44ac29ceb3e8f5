//! What the command lines of all roles share.

use std::ffi::OsString;

use clap::Parser;

use super::console;
use crate::base::failure::{Exit, Failure};

const VERSION: &str =
    concat!(env!("CARGO_PKG_VERSION"), " (", env!("CPB_REVISION"), ", ", env!("CPB_TARGET"), ")");

pub fn definition<A: Parser>() -> clap::Command {
    // As with Go's flags and busybox, a repeated flag is no error.
    A::command().version(VERSION).args_override_self(true)
}

/// Parses `argv` and runs the command, unless it asks for help or the version.
pub fn parse_and_run<A: Parser>(
    argv: Vec<OsString>,
    run: impl FnOnce(A) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let mut command = definition::<A>();
    let matches = command.try_get_matches_from_mut(&argv);
    match matches.and_then(|matches| A::from_arg_matches(&matches)) {
        Ok(args) => run(args),
        // The help or the version.
        Err(output) if !output.use_stderr() => console::result(output.to_string()),
        Err(error) => {
            let mut name = command.get_bin_name().unwrap_or(command.get_name()).to_owned();
            if let Some(subcommand) = argv.get(1).and_then(|word| command.find_subcommand(word)) {
                name = format!("{name} {}", subcommand.get_name());
            }
            Err(usage_failure(&error.to_string(), &name))
        }
    }
}

/// Keeps clap's cause and its tip on one line, and drops its usage text.
fn usage_failure(rendered: &str, command: &str) -> Failure {
    let one_line = |paragraph: &str| paragraph.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut paragraphs = rendered.trim_start_matches("error: ").split("\n\n").map(one_line);
    let cause = paragraphs.next().unwrap_or_default();
    let tip = paragraphs.find(|paragraph| paragraph.starts_with("tip: a similar"));
    let tip = tip.map_or_else(String::new, |tip| format!("{}; ", tip.trim_start_matches("tip: ")));
    Failure::new(Exit::Usage, cause, format!("{tip}see `{command} --help`"))
}
