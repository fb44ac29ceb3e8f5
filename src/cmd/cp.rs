//! `cp`: the Job's first step, which puts this binary on a shared volume.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{arch_check, console};
use crate::copy::{self, Copier, Item};
use crate::elf::Arch;
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, OnPath};

/// Copy files with their modes, but no executable that is built for another CPU
#[derive(clap::Parser)]
#[command(name = "cp")]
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

pub fn run(args: Args, cpu: Arch) -> Result<(), Failure> {
    let mut items = Vec::new();
    for source in &args.sources {
        items.extend(plan(source, &args)?);
    }
    for item in &mut items {
        vet(item, cpu)?;
    }
    let copier = Copier { replace: true, preserve: args.preserve };
    Ok(copier.copy(&items, |Item { from, to, .. }| {
        if args.verbose {
            console::say(format_args!("'{}' -> '{}'", from.display(), to.display()));
        }
    })?)
}

fn plan(source: &Path, args: &Args) -> Result<Vec<Item>, Failure> {
    let target = target_of(source, args)?;
    if args.recursive {
        if !source.is_symlink() && source.is_dir() && copy::holds(source, &target) {
            return Err(refused(
                source,
                "would be copied into itself",
                "choose a destination outside it",
            ));
        }
        return Ok(copy::plan(source, &target)?);
    }
    match fs::metadata(source).on(Action::Read, source)? {
        metadata if metadata.is_file() => {
            Ok(vec![Item { from: source.to_owned(), to: target, metadata }])
        }
        metadata if metadata.is_dir() => {
            Err(refused(source, "is a directory", "pass -R to copy it"))
        }
        _ => Err(refused(source, "is not a regular file", "name a file")),
    }
}

fn target_of(source: &Path, args: &Args) -> Result<PathBuf, Failure> {
    let ends_with = |path: &Path, end: &str| path.as_os_str().as_bytes().ends_with(end.as_bytes());
    let destination = &args.destination;
    if destination.is_dir() {
        // `dir/.` stands for what is in `dir`.
        let name =
            source.file_name().filter(|_| !ends_with(source, "/.") && !ends_with(source, "/./"));
        return Ok(name.map_or_else(|| destination.clone(), |name| destination.join(name)));
    }
    if args.sources.len() > 1 || (ends_with(destination, "/") && !source.is_dir()) {
        return Err(refused(destination, "is not a directory", "create it first"));
    }
    Ok(destination.clone())
}

/// Refuses, before anything is written, what would fail halfway or destroy something.
fn vet(item: &mut Item, cpu: Arch) -> Result<(), Failure> {
    if item.metadata.is_file() {
        arch_check::of_file(&item.from, cpu)?;
        // Like any cp, write through a link instead of replacing it.
        if item.to.is_symlink() {
            item.to = item.to.canonicalize().on(Action::Write, &item.to)?;
        }
    }
    let replaces_link = item.metadata.is_symlink() && item.to.is_symlink();
    let Some(existing) = fs::metadata(&item.to).ok().filter(|_| !replaces_link) else {
        return Ok(());
    };
    if copy::is_same(&item.from, &item.to) {
        return Err(refused(&item.to, "is the source itself", "choose another destination"));
    }
    let is_same_kind = existing.file_type() == item.metadata.file_type();
    if is_same_kind || (existing.is_file() && !item.metadata.is_dir()) {
        return Ok(());
    }
    Err(refused(
        &item.to,
        "is another kind of file than its source",
        "remove it, or choose another destination",
    ))
}

fn refused(path: &Path, problem: &str, fix: &str) -> Failure {
    Failure::new(Exit::Other, format_args!("{} {problem}", path.display()), fix)
}
