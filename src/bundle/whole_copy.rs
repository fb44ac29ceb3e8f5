//! Copies everything below a bundle's root, with new content for some manifests.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::root::unreadable;
use super::{Bundle, Flaw, METADATA};
use crate::copy::Partial;
use crate::failure::{Exit, Failure};
use crate::file_error::{Action, OnPath};
use crate::limits;
use crate::tree::{Entry, Host, Tree};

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
        let leftover = Partial::path_beside(&vacancy.stage_name());
        let is_empty = || {
            Host.list(path).is_ok_and(|names| names.iter().all(|name| path.join(name) == leftover))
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
        let stage = Partial::beside(&self.stage_name())?;
        self.write(bundle, replaced, stage.path())?;
        if !self.exists {
            return Ok(stage.rename_to(self.path)?);
        }
        let mut names = Host.list(stage.path()).on(Action::Read, stage.path())?;
        // Without its metadata, a part of the copy is no bundle.
        names.sort_by_key(|name| name == METADATA);
        for name in names {
            let target = self.path.join(&name);
            fs::rename(stage.path().join(name), &target).on(Action::Write, &target)?;
        }
        Ok(())
    }

    fn stage_name(&self) -> PathBuf {
        if self.exists { self.path.join("bundle") } else { self.path.to_owned() }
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

        let mut pending = vec![(PathBuf::new(), bundle.root().to_owned())];
        let mut total_bytes = 0;
        while let Some((relative, real)) = pending.pop() {
            let (shown, to) = (bundle.root().join(&relative), stage.join(&relative));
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
