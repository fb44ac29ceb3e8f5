//! `cpb`: the copy step, and the home of every other command.

use super::{audit, check, doctor, extract, fit, pull};
use crate::failure::Failure;

/// Unpack operator bundles for Operator Lifecycle Manager.
///
/// With no command, find the bundle and copy it to DEST. Called as cp, opm or copy-content, this
/// binary stands in for that program.
#[derive(clap::Parser)]
#[command(name = "cpb", args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    pull: pull::Args,
}

/// Examine operator bundles and their installs.
// As a plugin it has no copy step, which would take a mistyped command for its destination.
#[derive(clap::Parser)]
#[command(name = "cpb", bin_name = "kubectl cpb", arg_required_else_help = false)]
pub struct PluginArgs {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Store a bundle in its ConfigMap, or show what would be stored
    Extract(extract::Args),
    /// Write a copy of a bundle that is small enough for stock OLM
    Fit(fit::Args),
    /// Tell whether a bundle will unpack and install
    Check(check::Args),
    /// Check that every binary in an image is built for that image's platform
    Audit(audit::Args),
    /// Tell why an install is stuck, and how to fix it
    Doctor(doctor::Args),
    /// Write the man pages and shell completions
    #[cfg(feature = "manual")]
    Manual(super::manual::Args),
}

pub fn run(args: Args) -> Result<(), Failure> {
    match args.command {
        None => pull::run(args.pull),
        Some(command) => command.run(),
    }
}

pub fn run_as_plugin(args: PluginArgs) -> Result<(), Failure> {
    args.command.run()
}

impl Command {
    fn run(self) -> Result<(), Failure> {
        match self {
            Self::Extract(args) => extract::run(args),
            Self::Audit(args) => audit::run(args),
            Self::Check(args) => check::run(args),
            Self::Fit(args) => fit::run(args),
            Self::Doctor(args) => doctor::run(args),
            #[cfg(feature = "manual")]
            Self::Manual(args) => super::manual::run(args),
        }
    }
}
