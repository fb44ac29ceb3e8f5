//! New content for a file that is somebody's, with its owner and its mode kept.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use super::{Lock, Partial};
use crate::base::file_error::{Action, FileError, OnPath};

/// Creates a regular file, or replaces it in one step. A link is followed.
pub fn replace(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let real = super::real_path(path);
    let _lock = Lock::on(real.parent().unwrap_or(&real))?;
    let partial = Partial::beside(&real)?;
    write_replacement(partial.path(), content, &real).on(Action::Write, path)?;
    partial.rename_to(&real)
}

/// Writes the new file `path`, which the caller is about to rename over `original`.
pub fn write_replacement(path: &Path, content: &[u8], original: &Path) -> io::Result<()> {
    let original = match fs::metadata(original) {
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // Nobody else may open it before it has the original's mode.
    let mode = if original.is_some() { 0o600 } else { 0o666 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    file.write_all(content)?;
    if let Some(original) = original {
        take_owner_and_mode(&file, &original)?;
    }
    // It is about to be the only copy.
    file.sync_all()
}

/// Only root may give a file away. Others can still keep a group that they are in.
fn take_owner_and_mode(file: &File, original: &Metadata) -> io::Result<()> {
    let (owner, group) = (Some(original.uid()), Some(original.gid()));
    let mut mode = original.mode() & 0o777;
    if fchown(file, owner, group).is_err() && fchown(file, None, group).is_err() {
        // Our own group gets no more than everybody had.
        mode &= 0o707 | (mode & 0o007) << 3;
    }
    file.set_permissions(Permissions::from_mode(mode))
}
