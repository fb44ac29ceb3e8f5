//! Picks the role by the name that we were called by, and turns its result into an exit code.

#[cfg(feature = "network")]
mod api;
mod arch_check;
mod args;
#[cfg(feature = "network")]
mod audit;
#[cfg(feature = "network")]
mod check;
mod console;
mod copy_content;
#[cfg(not(feature = "network"))]
mod copying_only;
mod cp;
#[cfg(feature = "network")]
mod cpb;
#[cfg(feature = "network")]
mod doctor;
#[cfg(feature = "network")]
mod extract;
#[cfg(feature = "network")]
mod failure_annotation;
#[cfg(feature = "network")]
mod fit;
#[cfg(feature = "manual")]
mod manual;
#[cfg(feature = "network")]
mod opm;
mod pull;
#[cfg(feature = "network")]
mod report;
#[cfg(feature = "network")]
mod size_table;
#[cfg(feature = "network")]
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
        #[cfg(feature = "network")]
        Some("opm") => opm::run(argv),
        #[cfg(feature = "network")]
        Some("kubectl-cpb") => args::parse_then(argv, cpb::run_as_plugin),
        #[cfg(feature = "network")]
        _ => args::parse_then(argv, cpb::run),
        #[cfg(not(feature = "network"))]
        _ => copying_only::run(name, &argv),
    }
}
