//! Copies everything below a bundle's root, with new content for some manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::root::unreadable;
use super::{Bundle, Flaw, METADATA};
use crate::copy::{self, Partial};
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, FileError, OnPath};
use crate::limits;
use crate::tree::{Entry, Host, Tree};

/// Where operator-sdk puts a bundle's scorecard configuration.
const TESTS: &str = "tests";
const STAGE: &str = "bundle";
const JOURNAL: &str = ".cpb-journal";

/// A destination that is absent or empty, and stays so until it is whole.
pub struct Vacancy<'d> {
    path: &'d Path,
    /// An existing directory may be a mount point or somebody's working directory, so it is filled
    /// instead of replaced.
    exists: bool,
}

impl<'d> Vacancy<'d> {
    pub fn at(path: &'d Path) -> Result<Self, Failure> {
        let vacancy = Self { path, exists: Host.entry(path).is_ok() };
        let is_empty = || {
            Host.list(path).is_ok_and(|names| names.iter().all(|name| vacancy.is_leftover(name)))
        };
        if vacancy.exists && !is_empty() {
            let cause = format!("the destination {} is not an empty directory", path.display());
            return Err(Failure::new(
                Exit::Usage,
                cause,
                "name a new directory, or empty this one",
            ));
        }
        Ok(vacancy)
    }

    /// `replaced` holds the new content of manifests, by their paths.
    pub fn fill(&self, bundle: &Bundle, replaced: &BTreeMap<&Path, &str>) -> Result<(), Failure> {
        if let Some(parent) = self.path.parent() {
            fs::create_dir_all(parent).on(Action::Write, parent)?;
        }
        if !self.exists {
            let stage = Partial::beside(self.path)?;
            self.write(bundle, replaced, stage.path())?;
            return Ok(stage.rename_to(self.path)?);
        }
        self.clear_leftovers()?;
        let stage = Partial::beside(&self.path.join(STAGE))?;
        self.write(bundle, replaced, stage.path())?;
        self.move_in(stage)
    }

    /// Several renames are not one step, so a journal tells the next run which names are ours.
    fn move_in(&self, stage: Partial) -> Result<(), Failure> {
        let mut names = Host.list(stage.path()).on(Action::Read, stage.path())?;
        // Without its metadata, a part of the copy is no bundle.
        names.sort_by_key(|name| name == METADATA);
        let journal = self.path.join(JOURNAL);
        for name in &names {
            let entry = journal.join(name);
            fs::create_dir_all(&entry).on(Action::Write, &entry)?;
        }
        for name in names {
            let target = self.path.join(&name);
            fs::rename(stage.path().join(name), &target).on(Action::Write, &target)?;
        }
        // One rename retires the whole journal, and the stage's removal takes it along.
        Ok(fs::rename(&journal, stage.path().join(JOURNAL)).on(Action::Remove, &journal)?)
    }

    fn is_leftover(&self, name: &OsStr) -> bool {
        name == JOURNAL
            || self.path.join(name) == Partial::path_beside(&self.path.join(STAGE))
            || self.path.join(JOURNAL).join(name).is_dir()
    }

    fn clear_leftovers(&self) -> Result<(), FileError> {
        let mut names = Host.list(self.path).on(Action::Read, self.path)?;
        names.retain(|name| self.is_leftover(name));
        names.sort_by_key(|name| (name != METADATA, name == JOURNAL));
        names.iter().try_for_each(|name| copy::remove(&self.path.join(name)))
    }

    fn write(
        &self,
        bundle: &Bundle,
        replaced: &BTreeMap<&Path, &str>,
        stage: &Path,
    ) -> Result<(), Failure> {
        let tree = bundle.root.tree;
        // The Go tools cannot follow links, so those on the way to a stored file become copies.
        let stored = bundle.files.iter().chain([&bundle.annotations_file]);
        let followed: BTreeSet<_> = stored.flat_map(|file| file.path.ancestors()).collect();

        // In an image with a base, the operating system is no part of the bundle.
        let is_system = bundle.root() == Path::new("/") && tree.entry(Path::new("/bin")).is_ok();
        let is_left_out = |path: &Path| {
            is_system
                && path.parent() == Some(bundle.root())
                && !followed.contains(path)
                && !path.ends_with(TESTS)
        };

        let mut pending = vec![(PathBuf::new(), bundle.root().to_owned())];
        let mut total_bytes = 0;
        while let Some((relative, real)) = pending.pop() {
            let (shown, to) = (bundle.root().join(&relative), stage.join(&relative));
            if is_left_out(&shown) {
                continue;
            }
            let (real, entry) = if followed.contains(&*shown) {
                bundle.root.resolve(&relative)?
            } else {
                let entry = tree.entry(&real).map_err(|error| unreadable(&shown, error))?;
                (real, entry)
            };
            let written = match entry {
                Entry::Directory => {
                    let names = tree.list(&real).map_err(|error| unreadable(&shown, error))?;
                    pending.extend(
                        names.iter().rev().map(|name| (relative.join(name), real.join(name))),
                    );
                    fs::create_dir(&to)
                }
                Entry::File { bytes } => {
                    total_bytes += bytes;
                    if total_bytes > limits::BUNDLE_BYTES {
                        return Err(Flaw::BundleTooLarge(total_bytes).at(bundle.root()).into());
                    }
                    let content = match replaced.get(&*shown) {
                        Some(text) => text.as_bytes().to_vec(),
                        None => tree
                            .read(&real, limits::FILE_BYTES)
                            .map_err(|error| unreadable(&shown, error))?,
                    };
                    write_file(&to, &content, tree.mode(&real))
                }
                Entry::Link(target) => symlink(target, &to),
                Entry::Special(kind) => return Err(Flaw::NotAFile(kind).at(&shown).into()),
            };
            written.on(Action::Write, &self.path.join(relative))?;
        }
        Ok(())
    }
}

fn write_file(path: &Path, content: &[u8], mode: Option<u32>) -> std::io::Result<()> {
    fs::write(path, content)?;
    mode.map_or(Ok(()), |mode| fs::set_permissions(path, Permissions::from_mode(mode)))
}
