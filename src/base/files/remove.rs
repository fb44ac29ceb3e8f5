//! Removing an earlier copy.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::mount::is_mounted_directory;
use crate::base::file_error::{Action, FileError, OnPath};

/// Removes a file, a link or a whole tree, if there is one. It follows no link, and enters no
/// mount below `path`.
///
/// A directory that cannot go, such as a volume's mount point, is left empty.
pub fn remove(path: &Path) -> Result<(), FileError> {
    // Without its trailing slash, which would make the system follow a link.
    let path = path.components().as_path();
    let Ok(metadata) = fs::symlink_metadata(path) else {
        // What cannot be examined cannot be written either, and that error says more.
        return Ok(());
    };
    if !metadata.is_dir() {
        return fs::remove_file(path).on(Action::Remove, path);
    }
    if metadata.permissions().mode() & 0o700 != 0o700 {
        // The copy of a read-only directory is ours to open up. If it is not, the next step says so.
        let _ = fs::set_permissions(
            path,
            Permissions::from_mode(metadata.permissions().mode() | 0o700),
        );
    }
    let entries = fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    for entry in entries.on(Action::Read, path)? {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_mounted_directory(&path) {
            return Err(io::Error::other("it is a mount point")).on(Action::Remove, &path);
        }
        remove(&path)?;
    }
    match fs::remove_dir(path) {
        Err(error) if is_pinned(error.kind()) => Ok(()),
        removed => removed.on(Action::Remove, path),
    }
}

fn is_pinned(kind: ErrorKind) -> bool {
    use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
    matches!(kind, ResourceBusy | ReadOnlyFilesystem | PermissionDenied)
}
