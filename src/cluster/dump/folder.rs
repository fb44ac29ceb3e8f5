//! The files of a dump that is a folder.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::layout::{self, Layout};
use super::path::Role;
use super::{Error, Rejection};
use crate::base::limits;
use crate::base::tree::{host, is_hidden};

#[derive(Default)]
pub struct Folder {
    /// JSON and YAML files.
    pub objects: Vec<PathBuf>,
    pub logs: Vec<PathBuf>,
    /// Directories that could not be listed, broken links, and archives.
    pub closed: Vec<(PathBuf, Error)>,
    pub layout: Layout,
}

impl Folder {
    /// Opens no file, so a folder past a limit is refused before any work is done.
    pub fn list(top: &Path) -> Result<Self, (PathBuf, Error)> {
        let mut folder = Self::default();
        let mut total_bytes = 0_u64;
        let walk = WalkDir::new(top).follow_links(true).sort_by_file_name();
        for (count, entry) in walk.into_iter().filter_entry(may_hold_objects).enumerate() {
            if count > limits::MAX_DUMP_FILES {
                return Err((top.to_owned(), Rejection::TooManyFiles.into()));
            }
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    folder.skip(error, top)?;
                    continue;
                }
            };
            folder.layout.note(entry.path());
            let refuse = |reason: Rejection| Err((entry.path().to_owned(), reason.into()));
            if entry.file_type().is_dir() {
                continue;
            }
            if !entry.file_type().is_file() {
                let kind = entry.path().metadata().map(|file| host::name_of(file.file_type()));
                return refuse(Rejection::NotAFile(kind.unwrap_or("special file")));
            }
            match Role::of(entry.path()) {
                Role::Objects => {
                    let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                    total_bytes = total_bytes.saturating_add(bytes);
                    if total_bytes > limits::MAX_DUMP_BYTES {
                        return refuse(Rejection::TooLarge);
                    }
                    folder.objects.push(entry.into_path());
                }
                Role::Log => folder.logs.push(entry.into_path()),
                Role::Archive => {
                    folder.closed.push((entry.into_path(), Rejection::InnerArchive.into()));
                }
                Role::Other => {}
            }
        }
        Ok(folder)
    }

    fn skip(&mut self, error: walkdir::Error, top: &Path) -> Result<(), (PathBuf, Error)> {
        let path = error.path().unwrap_or(top).to_owned();
        let error = error.into_io_error().map_or_else(|| Rejection::LinkLoop.into(), Error::from);
        match &error.reason {
            Rejection::Unreadable(cause) if cause.kind() == ErrorKind::NotFound => {
                if Role::of(&path) == Role::Objects && !is_hidden(&path) {
                    self.closed.push((path, Rejection::LinkToNothing.into()));
                }
            }
            Rejection::Unreadable(_) if path != top => self.closed.push((path, error)),
            _ => return Err((path, error)),
        }
        Ok(())
    }
}

fn may_hold_objects(entry: &DirEntry) -> bool {
    let is_beside_gathered =
        || entry.file_type().is_dir() && layout::is_beside_gathered(entry.path(), Path::is_dir);
    // Hidden files include the `._NAME` twins that macOS adds to an archive.
    entry.depth() == 0 || !(is_hidden(entry.path()) || is_beside_gathered())
}
