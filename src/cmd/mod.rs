//! Picks the role by the name that we were called by, and turns its result into an exit code.

mod api;
mod arch_check;
mod args;
mod audit;
mod check;
mod console;
mod copy_content;
mod cp;
mod cpb;
mod doctor;
mod extract;
mod failure_annotation;
mod fit;
mod opm;
mod pull;
mod report;
mod size_table;
mod source;
mod termination_log;

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use crate::failure::Failure;
use crate::sys;

/// Runs the command line of this process, and returns its exit code.
pub fn run() -> ExitCode {
    sys::exit_on_termination_signals();
    match run_role(env::args_os().collect()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            termination_log::write(&failure);
            console::fail(&failure);
            ExitCode::from(failure.exit as u8)
        }
    }
}

fn run_role(argv: Vec<OsString>) -> Result<(), Failure> {
    let cpu = arch_check::of_self()?;
    let name = argv.first().and_then(|program| Path::new(program).file_name()?.to_str());
    match name {
        Some("cp") => args::parse_then(argv, |args| cp::run(args, cpu)),
        Some("copy-content") => args::parse_then(argv, copy_content::run),
        Some("opm") => opm::run(argv),
        Some("kubectl-cpb") => args::parse_then(argv, cpb::run_as_plugin),
        _ => args::parse_then(argv, cpb::run),
    }
}
