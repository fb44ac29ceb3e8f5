//! Access to a tree that never leaves a bundle's root.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Bundle, Defect, Error, File};
use crate::base::file_error::{Action, FileError};
use crate::base::limits;
use crate::base::tree::{Entry, Tree};

/// What a container runtime mounts into an image. In the Job a bundle's root is `/`, and a link
/// must not put the pod's token into a ConfigMap.
const RUNTIME_MOUNTS: [&str; 6] = [
    "/proc",
    "/sys",
    "/dev",
    "/run/secrets",
    "/var/run/secrets",
    "/var/run/secrets/kubernetes.io/serviceaccount",
];

pub fn runtime_mounts(tree: &dyn Tree, root: &Path) -> Vec<PathBuf> {
    let candidates = if root == Path::new("/") { &RUNTIME_MOUNTS[..] } else { &[] };
    let present = candidates.iter().filter_map(|mount| tree.resolve(Path::new(mount)).ok());
    present.map(|(mount, _)| mount).collect()
}

impl Bundle<'_> {
    /// Follows the links in a path below the root, and refuses one that leads out of the bundle.
    pub fn resolve(&self, relative: &Path) -> Result<(PathBuf, Entry), Error> {
        let path = self.root.join(relative);
        let (target, entry) =
            self.tree.resolve(&path).map_err(|error| match self.tree.entry(&path) {
                Ok(Entry::Link(target)) if error.kind() == ErrorKind::NotFound => {
                    Defect::DanglingLink(target).at(&path)
                }
                _ => unreadable(&path, error),
            })?;
        let is_mounted = self.mounts.iter().any(|mount| target.starts_with(mount));
        if is_mounted || !target.starts_with(&self.root) {
            return Err(Defect::LeadsOutside(target).at(&path));
        }
        Ok((target, entry))
    }

    pub(super) fn list(&self, relative: &Path) -> Result<Vec<OsString>, Error> {
        let (directory, _) = self.resolve(relative)?;
        self.tree.list(&directory).map_err(|error| unreadable(&directory, error))
    }

    /// A regular file below the root.
    pub fn file(&self, relative: &Path) -> Result<File, Error> {
        let not_a_file = || Defect::NotAFile("directory").at(&self.root.join(relative));
        self.file_or_empty_directory(relative)?.ok_or_else(not_a_file)
    }

    /// `None` for a directory with no file in it, which loses nothing by being ignored.
    pub(super) fn file_or_empty_directory(&self, relative: &Path) -> Result<Option<File>, Error> {
        let path = self.root.join(relative);
        match self.resolve(relative)? {
            (_, Entry::File { bytes }) if bytes > limits::MAX_FILE_BYTES => {
                Err(Defect::FileTooLarge(bytes).at(&path))
            }
            (content, Entry::File { bytes }) => Ok(Some(File { path, content, bytes })),
            (_, Entry::Special(kind)) => Err(Defect::NotAFile(kind).at(&path)),
            (directory, _) if self.holds_a_file(&directory)? => Err(Defect::Subdirectory.at(&path)),
            _ => Ok(None),
        }
    }

    fn holds_a_file(&self, directory: &Path) -> Result<bool, Error> {
        let mut pending = vec![directory.to_owned()];
        while let Some(path) = pending.pop() {
            let read_error = |error| unreadable(&path, error);
            if self.tree.entry(&path).map_err(read_error)? != Entry::Directory {
                return Ok(true);
            }
            let names = self.tree.list(&path).map_err(read_error)?;
            pending.extend(names.iter().map(|name| path.join(name)));
        }
        Ok(false)
    }
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    let defect = match error.downcast() {
        Ok(failure) => Defect::SourceFailed(Box::new(failure)),
        Err(error) => Defect::Unreadable(Box::new(FileError::new(Action::Read, path, error))),
    };
    defect.at(path)
}
