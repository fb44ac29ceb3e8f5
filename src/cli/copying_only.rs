//! `cpb` and `opm` in a build without the `network` feature, which has no cryptography.

use std::ffi::OsString;

use super::mistyped::COMMANDS;
use super::{args, pull};
use crate::base::failure::{Exit, Failure};

/// Find the operator bundle and copy it to DEST. Called as cp or copy-content, this binary stands
/// in for that program.
#[derive(clap::Parser)]
#[command(name = "cpb")]
struct Args {
    #[command(flatten)]
    pull: pull::Args,
}

pub fn run(name: &str, argv: Vec<OsString>) -> Result<(), Failure> {
    let role = Some(name).filter(|name| ["opm", "kubectl-cpb"].contains(name));
    let command =
        || COMMANDS.into_iter().find(|command| argv.get(1).is_some_and(|word| word == command));
    match role.or_else(command) {
        Some(missing) => Err(Failure::new(
            Exit::Usage,
            format_args!("this cpb is built without the network feature, so it has no {missing}"),
            "use the default build for anything but cp, cpb [DEST] and copy-content",
        )),
        None => args::parse_then(argv, |args: Args| pull::run(&args.pull)),
    }
}
