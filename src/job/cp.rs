//! `cp`: the Job's first step, which puts this binary on a shared volume.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::arch_check::ArchCheck;
use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::files::{self, Copier, Item};

pub struct Task {
    pub sources: Vec<PathBuf>,
    pub destination: PathBuf,
    pub recursive: bool,
    /// Also keep times and, where allowed, owners.
    pub preserve: bool,
}

pub fn run(task: &Task, arch_check: &ArchCheck, copied: impl FnMut(&Item)) -> Result<(), Failure> {
    let mut items = Vec::new();
    for source in &task.sources {
        items.extend(plan(source, task)?);
    }
    for item in &mut items {
        vet(item, arch_check)?;
    }
    Ok(Copier { replace: true, preserve: task.preserve }.copy(&items, copied)?)
}

fn plan(source: &Path, task: &Task) -> Result<Vec<Item>, Failure> {
    let target = target_of(source, task)?;
    if task.recursive {
        if !source.is_symlink() && source.is_dir() && files::holds(source, &target) {
            return Err(refused(
                source,
                "would be copied into itself",
                "choose a destination outside it",
            ));
        }
        return Ok(files::plan(source, &target)?);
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

fn target_of(source: &Path, task: &Task) -> Result<PathBuf, Failure> {
    let ends_with = |path: &Path, end: &str| path.as_os_str().as_bytes().ends_with(end.as_bytes());
    let destination = &task.destination;
    if destination.is_dir() {
        // `dir/.` stands for what is in `dir`.
        let name =
            source.file_name().filter(|_| !ends_with(source, "/.") && !ends_with(source, "/./"));
        return Ok(name.map_or_else(|| destination.clone(), |name| destination.join(name)));
    }
    if task.sources.len() > 1 || (ends_with(destination, "/") && !source.is_dir()) {
        return Err(refused(destination, "is not a directory", "create it first"));
    }
    Ok(destination.clone())
}

/// Refuses, before anything is written, what would fail halfway or destroy something.
fn vet(item: &mut Item, arch_check: &ArchCheck) -> Result<(), Failure> {
    if item.metadata.is_file() {
        arch_check.of_file(&item.from)?;
        // Like any cp, write through a link instead of replacing it.
        if item.to.is_symlink() {
            item.to = item.to.canonicalize().on(Action::Write, &item.to)?;
        }
    }
    let replaces_link = item.metadata.is_symlink() && item.to.is_symlink();
    let Some(existing) = fs::metadata(&item.to).ok().filter(|_| !replaces_link) else {
        return Ok(());
    };
    if files::is_same(&item.from, &item.to) {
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
