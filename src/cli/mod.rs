//! Picks the role by the name that we were called by, and turns its result into an exit code.

mod args;
#[cfg_attr(not(feature = "network"), path = "copying_only.rs")]
mod commands;
#[cfg_attr(not(feature = "network"), expect(dead_code))]
mod console;
mod copy_content;
mod cp;
mod mistyped;
mod pull;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use crate::base::failure::Failure;
use crate::base::sys;
use crate::job::arch_check::ArchCheck;

/// Runs the command line of this process, and returns its exit code.
pub fn run() -> ExitCode {
    sys::exit_on_termination_signals();
    match run_role(env::args_os().collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            console::fail(&failure);
            ExitCode::from(failure.exit as u8)
        }
    }
}

fn run_role(argv: Vec<OsString>) -> Result<(), Failure> {
    let arch_check = ArchCheck::for_this_node(console::warn);
    let name = argv.first().and_then(|program| Path::new(program).file_name()?.to_str());
    let name = name.unwrap_or_default().to_owned();
    if !is_run_by_a_person(&name, &argv) {
        arch_check.check_self()?;
    }
    match name.as_str() {
        "cp" => args::parse_and_run(argv, |args| cp::run(args, &arch_check)),
        "copy-content" => args::parse_and_run(argv, copy_content::run),
        name => commands::run(name, argv),
    }
}

/// No pod of OLM's has such a command line, so an emulator does no harm.
fn is_run_by_a_person(name: &str, argv: &[OsString]) -> bool {
    const COMMANDS: [&str; 6] = ["fit", "check", "audit", "doctor", "upgrades", "help"];
    const FLAGS: [&str; 7] =
        ["--help", "-h", "--version", "-V", "--explain", "--from", "--dry-run"];
    let words = || argv.iter().skip(1).filter_map(|word| word.to_str()?.split('=').next());
    let has_commands = !matches!(name, "cp" | "copy-content" | "opm");
    name == "kubectl-cpb"
        || has_commands && words().take(1).any(|word| COMMANDS.contains(&word))
        || words().any(|word| FLAGS.contains(&word))
}
