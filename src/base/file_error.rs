//! File errors that name the path, and if access is denied, whose permissions denied it.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use nix::unistd::geteuid;

use crate::base::failure::{Exit, Failure};
use crate::base::host;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    Remove,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot {} {}: {}", action.verb(), path.display(), self.reason())]
pub struct FileError {
    action: Action,
    path: PathBuf,
    error: io::Error,
    /// Looked up at once, because cleaning up may remove the evidence.
    permissions: Option<String>,
}

/// Adds the action and the path to an I/O result.
pub trait OnPath<T> {
    fn on(self, action: Action, path: &Path) -> Result<T, FileError>;
}

impl<T> OnPath<T> for io::Result<T> {
    fn on(self, action: Action, path: &Path) -> Result<T, FileError> {
        self.map_err(|error| FileError::new(action, path, error))
    }
}

impl Action {
    fn verb(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Remove => "remove",
        }
    }
}

impl FileError {
    pub fn new(action: Action, path: &Path, error: io::Error) -> Self {
        let is_denied = error.kind() == ErrorKind::PermissionDenied;
        let permissions = if is_denied { blocking_permissions(action, path) } else { None };
        Self { action, path: path.to_owned(), error, permissions }
    }

    pub fn kind(&self) -> ErrorKind {
        self.error.kind()
    }

    /// What went wrong, without the action and the path.
    pub fn reason(&self) -> String {
        let reason = describe(&self.error);
        match &self.permissions {
            Some(permissions) => format!("{reason} ({permissions})"),
            None => reason,
        }
    }

    pub fn fix(&self) -> &'static str {
        match (self.kind(), self.action) {
            (ErrorKind::PermissionDenied, Action::Read) => {
                "make it readable by every user (chmod -R a+rX), \
                 then rebuild the image if it is in one"
            }
            (ErrorKind::PermissionDenied, _) if host::is_pod() => {
                "choose a destination that this user may write, or set the pod's fsGroup"
            }
            (ErrorKind::PermissionDenied, _) => "choose a destination that this user may write",
            (ErrorKind::StorageFull | ErrorKind::QuotaExceeded, _) => {
                "free space on that volume, or raise its size limit, and run again"
            }
            (ErrorKind::ReadOnlyFilesystem, _) if host::is_pod() => {
                "choose a destination on a writable volume, such as an emptyDir"
            }
            (ErrorKind::ReadOnlyFilesystem, _) => "choose a destination on a writable volume",
            (ErrorKind::WouldBlock, _) => "run again when that program has ended",
            (ErrorKind::NotFound, Action::Write) => "create its directory first",
            _ => "check the path, and run again",
        }
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        Self::new(Exit::Other, &error, error.fix())
    }
}

/// The system's message for an error, without its number.
pub fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split_once(" (os error ").map_or(&*text, |(message, _)| message).to_owned()
}

fn blocking_permissions(action: Action, path: &Path) -> Option<String> {
    let path = path::absolute(path).ok()?;
    // Writing and removing change a name, which is up to its directory. Where the way down is
    // closed, the last directory that can be examined is the one that closes it.
    let skipped = usize::from(action != Action::Read);
    let (blocker, metadata) = path
        .ancestors()
        .skip(skipped)
        .find_map(|ancestor| Some((ancestor, fs::metadata(ancestor).ok()?)))?;
    let (blocker, mode) = (blocker.display(), metadata.mode() & 0o7777);
    let (owner, user) = (format!("{}:{}", metadata.uid(), metadata.gid()), geteuid());
    Some(format!("{blocker} has mode {mode:04o} and owner {owner}, and we run as UID {user}"))
}
