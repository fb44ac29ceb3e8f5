//! `cpb manual`: man pages and shell completions, from the definitions that parse the flags.

use std::fs;
use std::path::PathBuf;

use clap_complete::Shell;

use crate::base::failure::Failure;
use crate::base::file_error::{Action, OnPath};
use crate::cli::args;

#[derive(clap::Args)]
pub struct Args {
    /// Where to write man1/ and completions/
    directory: PathBuf,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let [pages, completions] = ["man1", "completions"].map(|name| args.directory.join(name));
    for directory in [&pages, &completions] {
        fs::create_dir_all(directory).on(Action::Write, directory)?;
    }
    // The shipped binaries do not have this command.
    let mut command =
        args::definition::<super::Args>().mut_subcommand("manual", |manual| manual.hide(true));
    clap_mangen::generate_to(command.clone(), &pages).on(Action::Write, &pages)?;
    for shell in [Shell::Bash, Shell::Fish, Shell::Zsh] {
        clap_complete::generate_to(shell, &mut command, "cpb", &completions)
            .on(Action::Write, &completions)?;
    }
    Ok(())
}
