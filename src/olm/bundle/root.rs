//! Access to a tree that never leaves a bundle's root.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{Defect, Error, File};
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

pub struct Root<'t> {
    pub tree: &'t dyn Tree,
    path: PathBuf,
    mounts: Vec<PathBuf>,
}

impl<'t> Root<'t> {
    pub fn new(tree: &'t dyn Tree, path: &Path) -> Result<Self, Error> {
        let (path, entry) = tree
            .resolve(path)
            .map_err(|error| unreadable(path, error).if_missing(Defect::NoSuchDirectory))?;
        if entry != Entry::Directory {
            return Err(Defect::NoSuchDirectory.at(&path));
        }
        let candidates = if path == Path::new("/") { &RUNTIME_MOUNTS[..] } else { &[] };
        let mounts = candidates.iter().filter_map(|mount| tree.resolve(Path::new(mount)).ok());
        Ok(Self { tree, path, mounts: mounts.map(|(mount, _)| mount).collect() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn resolve(&self, relative: &Path) -> Result<(PathBuf, Entry), Error> {
        let path = self.path.join(relative);
        let (target, entry) =
            self.tree.resolve(&path).map_err(|error| match self.tree.entry(&path) {
                Ok(Entry::Link(target)) if error.kind() == ErrorKind::NotFound => {
                    Defect::DanglingLink(target).at(&path)
                }
                _ => unreadable(&path, error),
            })?;
        let is_mounted = self.mounts.iter().any(|mount| target.starts_with(mount));
        if is_mounted || !target.starts_with(&self.path) {
            return Err(Defect::LeadsOutside(target).at(&path));
        }
        Ok((target, entry))
    }

    pub fn list(&self, relative: &Path) -> Result<Vec<OsString>, Error> {
        let (directory, _) = self.resolve(relative)?;
        self.tree.list(&directory).map_err(|error| unreadable(&directory, error))
    }

    pub fn file(&self, relative: &Path) -> Result<File, Error> {
        let not_a_file = || Defect::NotAFile("directory").at(&self.path.join(relative));
        self.file_or_empty_directory(relative)?.ok_or_else(not_a_file)
    }

    /// `None` for a directory with no file in it, which loses nothing by being ignored.
    pub fn file_or_empty_directory(&self, relative: &Path) -> Result<Option<File>, Error> {
        let path = self.path.join(relative);
        match self.resolve(relative)? {
            (_, Entry::File { bytes }) if bytes > limits::FILE_BYTES => {
                Err(Defect::FileTooLarge(bytes).at(&path))
            }
            (content, Entry::File { bytes }) => Ok(Some(File { path, content, bytes })),
            (_, Entry::Special(kind)) => Err(Defect::NotAFile(kind).at(&path)),
            (directory, _) if self.holds_a_file(&directory)? => Err(Defect::Subdirectory.at(&path)),
            _ => Ok(None),
        }
    }

    pub fn read(&self, file: &File, limit: u64, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.tree
            .read_into(&file.content, limit, buffer)
            .map_err(|error| unreadable(&file.path, error))
    }

    fn holds_a_file(&self, directory: &Path) -> Result<bool, Error> {
        let mut pending = vec![directory.to_owned()];
        while let Some(path) = pending.pop() {
            if self.tree.entry(&path).map_err(|error| unreadable(&path, error))? != Entry::Directory
            {
                return Ok(true);
            }
            let names = self.tree.list(&path).map_err(|error| unreadable(&path, error))?;
            pending.extend(names.iter().map(|name| path.join(name)));
        }
        Ok(false)
    }
}

pub fn unreadable(path: &Path, error: io::Error) -> Error {
    match error.downcast() {
        Ok(failure) => Defect::SourceFailed(Box::new(failure)).at(path),
        Err(error) => {
            Defect::Unreadable(Box::new(FileError::new(Action::Read, path, error))).at(path)
        }
    }
}
