//! Finds the bundles of a package's folder, or of a catalog's whole tree, on this machine. What
//! may hold one and is not taken is named, so that no bundle is skipped silently.

use std::collections::{BTreeSet, VecDeque};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::find::{has_csv, is_bundle};
use crate::base::file_error::{Action, FileError};
use crate::base::files;
use crate::base::tree::is_hidden;

#[derive(Default)]
pub struct Found {
    /// Sorted, and each once however many links lead to it.
    pub bundles: Vec<PathBuf>,
    pub unreadable: Vec<(PathBuf, FileError)>,
    pub left_out: Vec<(PathBuf, LeftOut)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LeftOut {
    Hidden,
    InsideBundle,
    NoMetadata,
    DanglingLink,
    /// To a folder that holds the top, such as `/`.
    LinkUpwards,
}

pub fn find_all(top: &Path) -> Found {
    let mut walk = Walk::default();
    walk.descend(top);
    // Links come last, so that a bundle goes by its own name where it has one.
    while let Some(link) = walk.links.pop_front() {
        walk.follow(link, top);
    }
    walk.found.bundles.sort();
    walk.found
}

#[derive(Default)]
struct Walk {
    found: Found,
    visited: BTreeSet<(u64, u64)>,
    links: VecDeque<PathBuf>,
}

impl Walk {
    fn descend(&mut self, start: &Path) {
        // The directory below which bundles are named and not taken.
        let mut excluded: Option<(PathBuf, LeftOut)> = None;
        let mut entries = WalkDir::new(start).sort_by_file_name().into_iter();
        while let Some(entry) = entries.next() {
            let path = match &entry {
                Ok(entry) => entry.path(),
                Err(error) => error.path().unwrap_or(start),
            };
            let path = path.to_owned();
            excluded.take_if(|(directory, _)| !path.starts_with(directory));
            if excluded.is_none() && path != start && is_hidden(&path) {
                excluded = Some((path.clone(), LeftOut::Hidden));
            }
            let reason = excluded.as_ref().map(|&(_, reason)| reason);
            match entry {
                Err(error) => self.unreadable(path, error, reason),
                Ok(entry) if entry.path_is_symlink() && path != start => self.link(path, reason),
                Ok(entry) if !entry.file_type().is_dir() && path != start => {}
                Ok(_) if !self.is_first_visit(&path) => entries.skip_current_dir(),
                Ok(_) => {
                    if self.visit(&path, reason) && excluded.is_none() {
                        excluded = Some((path, LeftOut::InsideBundle));
                    }
                }
            }
        }
    }

    fn is_first_visit(&mut self, directory: &Path) -> bool {
        // One that cannot be examined cannot be listed either, which is reported then.
        let Ok(metadata) = directory.metadata() else { return true };
        self.visited.insert(files::identity(&metadata))
    }

    /// Tells whether it is a bundle.
    fn visit(&mut self, directory: &Path, excluded: Option<LeftOut>) -> bool {
        let is_bundle = is_bundle(directory);
        let path = directory.to_owned();
        match excluded {
            None if is_bundle => self.found.bundles.push(path),
            Some(reason) if is_bundle => self.found.left_out.push((path, reason)),
            None if has_csv(directory) => self.found.left_out.push((path, LeftOut::NoMetadata)),
            _ => {}
        }
        is_bundle
    }

    fn link(&mut self, link: PathBuf, excluded: Option<LeftOut>) {
        match excluded {
            None => self.links.push_back(link),
            Some(reason) if is_bundle(&link) => self.found.left_out.push((link, reason)),
            Some(_) => {}
        }
    }

    fn follow(&mut self, link: PathBuf, top: &Path) {
        match link.metadata() {
            Ok(target) if !target.is_dir() || self.visited.contains(&files::identity(&target)) => {}
            Ok(_) if files::contains(&link, top) => {
                self.found.left_out.push((link, LeftOut::LinkUpwards));
            }
            Ok(_) => self.descend(&link),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                self.add_unreadable(link, error);
            }
            Err(_) => self.found.left_out.push((link, LeftOut::DanglingLink)),
        }
    }

    fn unreadable(&mut self, path: PathBuf, error: walkdir::Error, excluded: Option<LeftOut>) {
        match (excluded, error.into_io_error()) {
            (None, Some(error)) => self.add_unreadable(path, error),
            (Some(LeftOut::Hidden), _) => self.found.left_out.push((path, LeftOut::Hidden)),
            // A bundle's own files are checked with it.
            _ => {}
        }
    }

    fn add_unreadable(&mut self, path: PathBuf, error: io::Error) {
        let error = FileError::new(Action::Read, &path, error);
        self.found.unreadable.push((path, error));
    }
}
