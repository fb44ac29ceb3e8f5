//! `cpb`: the copy step, and the home of every other command.

use super::{audit, check, extract, fit, pull};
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

#[derive(clap::Subcommand)]
enum Command {
    /// Store a bundle in its ConfigMap, or show what would be stored
    Extract(extract::Args),
    /// Check that every binary in an image is built for that image's platform
    Audit(audit::Args),
    /// Tell whether a bundle will unpack and install
    Check(check::Args),
    /// Write a copy of a bundle that is small enough for stock OLM
    Fit(fit::Args),
}

pub fn run(args: Args) -> Result<(), Failure> {
    match args.command {
        None => pull::run(args.pull),
        Some(Command::Extract(args)) => extract::run(args),
        Some(Command::Audit(args)) => audit::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Fit(args)) => fit::run(args),
    }
}
