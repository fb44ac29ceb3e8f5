//! Work in progress under a temporary name, so that nobody sees half of it.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::remove;
use crate::base::file_error::{Action, FileError, OnPath};

/// A free name for a file, which is removed again unless it is renamed.
pub struct Partial(PathBuf);

impl Partial {
    /// The name is the same on every run, so that each clears away what a killed one left. So the
    /// caller holds a [lock](super::Lock).
    pub fn beside(destination: &Path) -> Result<Self, FileError> {
        let name = destination.file_name().unwrap_or_default().as_bytes();
        // A file name has 255 bytes at most.
        let name = [b".", &name[..name.len().min(200)], b".cpb-partial"].concat();
        let path = destination.with_file_name(OsStr::from_bytes(&name));
        remove(&path)?;
        Ok(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn rename_to(self, destination: &Path) -> Result<(), FileError> {
        fs::rename(&self.0, destination).on(Action::Write, destination)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        // The error that brought us here matters more, and the next run tries again.
        let _ = remove(&self.0);
    }
}
