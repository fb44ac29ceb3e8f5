//! The command line of `cp`.

use std::path::PathBuf;

use super::console;
use crate::base::failure::Failure;
use crate::base::files::Item;
use crate::job::arch_check::ArchCheck;
use crate::job::cp::{self, Task};

const EXAMPLES: &str = "\
Examples:
  cp -Rv /bin/cpb /util/cpb
  cp /bin/copy-content /utilities/copy-content";

/// Copy files with their modes, but no executable that is built for another CPU
#[derive(clap::Parser)]
#[command(name = "cp", after_help = EXAMPLES)]
pub struct Args {
    /// Copy directories, and copy links as links
    #[arg(short = 'R', visible_short_alias = 'r', long)]
    recursive: bool,
    /// Name each file as it is copied
    #[arg(short, long)]
    verbose: bool,
    /// Replace a read-only destination (always done)
    #[arg(short = 'f', long = "force")]
    _force: bool,
    /// Also keep times and, where allowed, owners
    #[arg(short)]
    preserve: bool,
    #[arg(value_name = "SRC", required = true)]
    sources: Vec<PathBuf>,
    /// A file, or a directory to copy into
    #[arg(value_name = "DEST")]
    destination: PathBuf,
}

pub fn run(args: Args, arch_check: &ArchCheck) -> Result<(), Failure> {
    let Args { sources, destination, recursive, preserve, verbose, .. } = args;
    let task = Task { sources, destination, recursive, preserve };
    cp::run(&task, arch_check, |Item { from, to, .. }| {
        if verbose {
            console::say(format_args!("'{}' -> '{}'", from.display(), to.display()));
        }
    })
}
