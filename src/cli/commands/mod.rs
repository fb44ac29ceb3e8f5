//! `cpb`: the copy step, and the home of every other command.

mod audit;
mod bundles;
mod check;
mod cluster;
mod copy;
mod doctor;
mod dump_file;
mod extract;
mod fit;
mod inputs;
mod installs;
#[cfg(feature = "manual")]
mod manual;
mod opm;
mod report;
mod source;
mod target;
mod upgrades;

use std::ffi::{OsStr, OsString};

use clap::Subcommand;

use super::{args, mistyped};
use crate::base::failure::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  cpb doctor
  cpb check ./bundle
  cpb --from docker://registry.example/my-bundle:v1 --whole ./bundle";

/// Unpack, check and troubleshoot operators for Operator Lifecycle Manager.
///
/// With no command, find the bundle and copy it to DEST. Called as cp, opm or copy-content, this
/// binary stands in for that program.
#[derive(clap::Parser)]
#[command(name = "cpb", args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explain: report::Explain,
    #[command(flatten)]
    copy: copy::Args,
}

/// Examine operator bundles and their installs.
// As a plugin it has no copy step, which would take a mistyped command for its destination.
#[derive(clap::Parser)]
#[command(name = "cpb", bin_name = "kubectl cpb", args_conflicts_with_subcommands = true)]
struct PluginArgs {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    explain: report::Explain,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Store a bundle in its ConfigMap, or show what would be stored
    Extract(extract::Args),
    /// Write a copy of a bundle that is small enough for stock OLM
    Fit(fit::Args),
    /// Tell whether a bundle will unpack and install, or a catalog will serve its users
    Check(check::Args),
    /// Tell whether an image, or all images of an operator, will start on each CPU
    Audit(audit::Args),
    /// Tell why an install is stuck, and how to fix it
    Doctor(doctor::Args),
    /// Tell what upgrades will do: on a cluster, or between two bundles or two catalogs
    Upgrades(upgrades::Args),
    /// Write the man pages and shell completions
    #[cfg(feature = "manual")]
    Manual(manual::Args),
}

/// `name` is what the binary was called by.
pub fn run(name: &str, argv: Vec<OsString>) -> Result<(), Failure> {
    match name {
        "opm" => opm::run(argv),
        "kubectl-cpb" => args::parse_and_run(argv, run_plugin),
        _ => {
            // Before parsing, which would blame the arguments that follow a mistyped command.
            if let Some(word) = argv.get(1).filter(|word| is_destination(word)) {
                mistyped::refuse_as_destination(word)?;
            }
            args::parse_and_run(argv, |Args { command, explain, copy }| {
                run_command(command, explain).unwrap_or_else(|| copy::run(copy))
            })
        }
    }
}

fn run_plugin(args: PluginArgs) -> Result<(), Failure> {
    run_command(args.command, args.explain).unwrap_or_else(|| {
        Err(Failure::new(Exit::Usage, "a subcommand is required", "see `kubectl cpb --help`"))
    })
}

/// `None` if the command line has neither a command nor `--explain`.
fn run_command(command: Option<Command>, explain: report::Explain) -> Option<Result<(), Failure>> {
    Some(match command {
        Some(Command::Extract(args)) => extract::run(args),
        Some(Command::Fit(args)) => fit::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Audit(args)) => audit::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Upgrades(args)) => upgrades::run(args),
        #[cfg(feature = "manual")]
        Some(Command::Manual(args)) => manual::run(args),
        None => report::explain(explain.code?),
    })
}

fn is_destination(first_word: &OsStr) -> bool {
    let word = first_word.to_string_lossy();
    !word.starts_with('-') && word != "help" && !Command::has_subcommand(&word)
}
