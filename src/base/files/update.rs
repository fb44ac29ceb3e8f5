//! The one way to write a directory that is safe against a kill, and against a second writer.
//!
//! The new entries are written to a stage inside the directory, and then renamed into place. The
//! directory itself stays, as it may be a mount point or somebody's working directory.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Lock, real_path, remove};
use crate::base::file_error::{Action, FileError, OnPath};
use crate::base::tree::{Host, Tree};

const STAGE: &str = ".bundle.cpb-partial";
/// Several renames are not one step. This has an empty directory for each name that they touch,
/// which tells the next run what a killed one left.
const JOURNAL: &str = ".cpb-journal";

pub struct Update {
    directory: PathBuf,
    is_directory_new: bool,
    _lock: Lock,
}

impl Update {
    /// Creates and locks `directory`. What is in it does not change until [`Self::commit`].
    pub fn begin(directory: &Path) -> Result<Self, FileError> {
        // Before anything is created, or `gone/../out` would change its meaning.
        let directory = real_path(directory);
        loop {
            let is_directory_new = !directory.exists();
            fs::create_dir_all(&directory).on(Action::Write, &directory)?;
            let lock = Lock::acquire(&directory)?;
            if !lock.is_stale(&directory) {
                return Ok(Self { directory, is_directory_new, _lock: lock });
            }
        }
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Whether an entry is the stage or the journal of an update.
    pub fn is_working_name(name: &OsStr) -> bool {
        name == STAGE || name == JOURNAL
    }

    /// Whether an entry of `directory` belongs to an update that is under way, or was killed.
    pub fn is_unfinished(directory: &Path, name: &OsStr) -> bool {
        Self::is_working_name(name) || directory.join(JOURNAL).join(name).is_dir()
    }

    /// Makes the empty directory in which the caller writes the new entries.
    pub fn stage(&self) -> Result<PathBuf, FileError> {
        remove(&self.directory.join(STAGE))?;
        let new = self.in_stage("new");
        fs::create_dir_all(&new).on(Action::Write, &self.directory)?;
        Ok(new)
    }

    /// Takes the `outdated` entries out, and puts the staged ones in, in the order of their names.
    /// The entry `marker` is removed first and added last: while it is there, the rest is whole.
    pub fn commit(self, outdated: &[&str], marker: &str) -> Result<(), FileError> {
        let (new, journal) = (self.in_stage("new"), self.directory.join(JOURNAL));
        let mut incoming = Host.list(&new).on(Action::Read, &new)?;
        incoming.sort_by_key(|name| name == marker);

        let mut touched = BTreeSet::from_iter(Host.list(&journal).unwrap_or_default());
        touched.extend(incoming.iter().cloned().chain(outdated.iter().map(OsString::from)));
        for name in &touched {
            fs::create_dir_all(journal.join(name)).on(Action::Write, &self.directory)?;
        }
        let mut outgoing = Vec::from_iter(touched);
        outgoing.sort_by_key(|name| name == marker);
        for (number, name) in outgoing.iter().rev().enumerate() {
            let path = self.directory.join(name);
            match fs::rename(&path, self.in_stage(&number.to_string())) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                moved => moved.on(Action::Remove, &path)?,
            }
        }
        for name in incoming {
            let path = self.directory.join(&name);
            fs::rename(new.join(name), &path).on(Action::Write, &path)?;
        }
        // One rename retires the whole journal, and the stage's removal takes it along.
        fs::rename(&journal, self.in_stage(JOURNAL)).on(Action::Remove, &journal)
    }

    fn in_stage(&self, name: &str) -> PathBuf {
        self.directory.join(STAGE).join(name)
    }
}

impl Drop for Update {
    fn drop(&mut self) {
        // The error that brought us here matters more, and the next run tries again.
        let _ = remove(&self.directory.join(STAGE));
        if self.is_directory_new {
            // It goes only if it is empty.
            let _ = fs::remove_dir(&self.directory);
        }
    }
}
