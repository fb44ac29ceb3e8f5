//! `copy-content`: copies a catalog, and its cache, onto a catalog pod's volume.
//!
//! As OLM's own does, it removes the old copy first: a volume may have no room for two.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, OnPath};
use crate::base::files::{self, Copier, Item, Lock};

/// Replaces the second path of each pair with a copy of the first.
pub fn run(trees: &[(PathBuf, PathBuf)]) -> Result<(), Failure> {
    refuse_overlap(trees)?;
    let (mut destinations, mut plans) = (Vec::new(), Vec::new());
    for (from, to) in trees {
        let to = resolved(to)?;
        // A link to the catalog would dangle in the container that serves it.
        plans.push(files::plan(&from.canonicalize().on(Action::Read, from)?, &to)?);
        destinations.push(to);
    }
    let _locks = lock_parents(&destinations)?;
    destinations.iter().try_for_each(|to| refuse_what_is_not_a_copy(to, &plans))?;

    destinations.iter().try_for_each(|to| files::remove(to))?;
    for (to, items) in destinations.iter().zip(&plans) {
        // Again, since one destination may lie inside the other.
        create_parent(to)?;
        Copier::default().copy(items, |_| {})?;
    }
    Ok(())
}

/// A path that keeps its meaning while directories come and go. A link at its end is not followed.
fn resolved(to: &Path) -> Result<PathBuf, Failure> {
    let mut steps = to.as_os_str().as_bytes().rsplit(|&byte| byte == b'/');
    let is_dot = steps.find(|step| !step.is_empty()) == Some(b".");
    match (to.parent(), to.file_name()) {
        (Some(parent), Some(name)) if !is_dot => Ok(files::real_path(&parent.join(".")).join(name)),
        _ => Err(refused(to, "does not end in a name")),
    }
}

fn create_parent(to: &Path) -> Result<&Path, Failure> {
    let parent = to.parent().unwrap_or(to);
    fs::create_dir_all(parent).on(Action::Write, parent)?;
    Ok(parent)
}

/// Each once, and in the same order in every run.
fn lock_parents(destinations: &[PathBuf]) -> Result<Vec<Lock>, Failure> {
    let mut parents = BTreeMap::new();
    for to in destinations {
        let parent = create_parent(to)?;
        parents.insert(files::identity(&parent.metadata().on(Action::Read, parent)?), parent);
    }
    Ok(parents.into_values().map(Lock::on).collect::<Result<_, _>>()?)
}

fn refuse_overlap(trees: &[(PathBuf, PathBuf)]) -> Result<(), Failure> {
    let overlap = |to, relation, other: &Path| {
        Err(refused(to, format_args!("{relation} {}", other.display())))
    };
    for (_, to) in trees {
        for (from, _) in trees {
            if files::holds(to, from) {
                return overlap(to, "is, or holds, the source", from);
            }
            if files::holds(from, to) {
                return overlap(to, "is inside the source", from);
            }
        }
    }
    match trees {
        [(_, catalog), (_, cache)] if files::is_same_place(catalog, cache) => {
            overlap(cache, "is also the catalog's,", catalog)
        }
        _ => Ok(()),
    }
}

/// Mounts can put the source, or somebody's volume, where no path shows it.
fn refuse_what_is_not_a_copy(to: &Path, plans: &[Vec<Item>]) -> Result<(), Failure> {
    let directories = plans.iter().flatten().filter(|item| item.metadata.is_dir());
    let sources: BTreeSet<_> = directories.map(|item| files::identity(&item.metadata)).collect();
    let is_source = |path: &Path| {
        let found = path.symlink_metadata();
        found.is_ok_and(|found| sources.contains(&files::identity(&found)))
    };
    if to.ancestors().any(is_source) {
        return Err(refused(to, "is a part of the source, through a mount"));
    }
    let mut pending = vec![to.to_owned()];
    while let Some(directory) = pending.pop() {
        let entries = fs::read_dir(&directory).ok().filter(|_| !directory.is_symlink());
        for entry in entries.into_iter().flatten().flatten() {
            let path = entry.path();
            if is_source(&path) {
                let path = path.display();
                return Err(refused(
                    to,
                    format_args!("holds the source, through a mount, at {path}"),
                ));
            }
            if files::is_mount_point(&entry) {
                return Err(refused(to, format_args!("holds the mount point {}", path.display())));
            }
            pending.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then_some(path));
        }
    }
    Ok(())
}

fn refused(to: &Path, problem: impl Display) -> Failure {
    let cause = format!("the destination {} {problem}", to.display());
    Failure::new(
        Exit::Usage,
        cause,
        "name a directory of its own for each copy: it is emptied first",
    )
}
