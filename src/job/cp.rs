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
        validate(item, arch_check)?;
    }
    Ok(Copier { replace: true, preserve: task.preserve }.copy(&items, copied)?)
}

fn plan(source: &Path, task: &Task) -> Result<Vec<Item>, Failure> {
    let target = target_of(source, task)?;
    if task.recursive {
        if !source.is_symlink() && source.is_dir() && files::contains(source, &target) {
            let fix = "choose a destination outside it";
            return Err(refused(source, "would be copied into itself", fix));
        }
        return Ok(files::plan(source, &target)?);
    }
    let metadata = fs::metadata(source).on(Action::Read, source)?;
    if metadata.is_dir() {
        return Err(refused(source, "is a directory", "pass -R to copy it"));
    }
    if !metadata.is_file() {
        return Err(refused(source, "is not a regular file", "name a file"));
    }
    Ok(vec![Item { from: source.to_owned(), to: target, metadata }])
}

fn target_of(source: &Path, task: &Task) -> Result<PathBuf, Failure> {
    let ends_with = |path: &Path, end: &str| path.as_os_str().as_bytes().ends_with(end.as_bytes());
    let destination = &task.destination;
    if destination.is_dir() {
        // `dir/.` stands for what is in `dir`.
        let is_content = ends_with(source, "/.") || ends_with(source, "/./");
        return Ok(match source.file_name() {
            Some(name) if !is_content => destination.join(name),
            _ => destination.clone(),
        });
    }
    if task.sources.len() > 1 || (ends_with(destination, "/") && !source.is_dir()) {
        return Err(refused(destination, "is not a directory", "create it first"));
    }
    Ok(destination.clone())
}

/// Refuses, before anything is written, what would fail halfway or destroy something.
fn validate(item: &mut Item, arch_check: &ArchCheck) -> Result<(), Failure> {
    if item.metadata.is_file() {
        arch_check.check_file(&item.from)?;
        // Like any cp, write through a link instead of replacing it.
        if item.to.is_symlink() {
            item.to = item.to.canonicalize().on(Action::Write, &item.to)?;
        }
    }
    if item.metadata.is_symlink() && item.to.is_symlink() {
        return Ok(());
    }
    let Ok(existing) = fs::metadata(&item.to) else { return Ok(()) };
    if files::is_same(&item.from, &item.to) {
        return Err(refused(&item.to, "is the source itself", "choose another destination"));
    }
    let is_same_kind = existing.file_type() == item.metadata.file_type();
    if is_same_kind || (existing.is_file() && !item.metadata.is_dir()) {
        return Ok(());
    }
    let fix = "remove it, or choose another destination";
    Err(refused(&item.to, "is another kind of file than its source", fix))
}

fn refused(path: &Path, problem: &str, fix: &str) -> Failure {
    Failure::new(Exit::Other, format_args!("{} {problem}", path.display()), fix)
}
