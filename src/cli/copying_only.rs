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
    let missing = match name {
        "opm" | "kubectl-cpb" => Some(name),
        _ => argv.get(1).and_then(|word| COMMANDS.into_iter().find(|command| word == command)),
    };
    let Some(missing) = missing else {
        return args::parse_and_run(argv, |args: Args| pull::run(&args.pull));
    };
    let cause = format!("this cpb is built without the network feature, so it has no {missing}");
    let fix = "use the default build for anything but cp, cpb [DEST] and copy-content";
    Err(Failure::new(Exit::Usage, cause, fix))
}
