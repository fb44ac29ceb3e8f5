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
    for to in &destinations {
        refuse_mounts(to, &plans)?;
    }
    for to in &destinations {
        files::remove(to)?;
    }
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
    Ok(parents.into_values().map(Lock::acquire).collect::<Result<_, _>>()?)
}

fn refuse_overlap(trees: &[(PathBuf, PathBuf)]) -> Result<(), Failure> {
    for (_, to) in trees {
        for (from, _) in trees {
            if files::contains(to, from) {
                return Err(refused(to, format!("is, or holds, the source {}", from.display())));
            }
            if files::contains(from, to) {
                return Err(refused(to, format!("is inside the source {}", from.display())));
            }
        }
    }
    match trees {
        [(_, catalog), (_, cache)] if files::is_same_place(catalog, cache) => {
            Err(refused(cache, format!("is also the catalog's, {}", catalog.display())))
        }
        _ => Ok(()),
    }
}

/// Mounts can put the source, or somebody's volume, where no path shows it.
fn refuse_mounts(to: &Path, plans: &[Vec<Item>]) -> Result<(), Failure> {
    let directories = plans.iter().flatten().filter(|item| item.metadata.is_dir());
    let sources: BTreeSet<_> = directories.map(|item| files::identity(&item.metadata)).collect();
    let is_source = |path: &Path| {
        path.symlink_metadata().is_ok_and(|found| sources.contains(&files::identity(&found)))
    };
    if to.ancestors().any(is_source) {
        return Err(refused(to, "is a part of the source, through a mount"));
    }
    let mut pending = vec![to.to_owned()];
    while let Some(directory) = pending.pop() {
        if directory.is_symlink() {
            continue;
        }
        let Ok(entries) = fs::read_dir(&directory) else { continue };
        for entry in entries.flatten() {
            let path = entry.path();
            if is_source(&path) {
                let problem = format!("holds the source, through a mount, at {}", path.display());
                return Err(refused(to, problem));
            }
            if files::is_mount_point(&entry) {
                return Err(refused(to, format!("holds the mount point {}", path.display())));
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(path);
            }
        }
    }
    Ok(())
}

fn refused(to: &Path, problem: impl Display) -> Failure {
    let fix = "name a directory of its own for each copy: it is emptied first";
    Failure::new(Exit::Usage, format!("the destination {} {problem}", to.display()), fix)
}
