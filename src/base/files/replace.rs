//! New content for an existing file, which keeps its owner and its permissions.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::Path;

use xattr::FileExt;

use super::{real_path, write_atomically};
use crate::base::file_error::{Action, FileError, OnPath};

const ACL: &str = "system.posix_acl_access";

/// Creates a regular file, or replaces it in one step. A link is followed.
pub fn replace(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let real = real_path(path);
    write_atomically(&real, |partial| {
        write_replacement(partial, content, &real).on(Action::Write, path)
    })
}

/// Writes the new file `path`, which the caller is about to rename over `original`.
pub fn write_replacement(path: &Path, content: &[u8], original: &Path) -> io::Result<()> {
    let metadata = match fs::metadata(original) {
        Ok(metadata) => Some(metadata),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // Nobody else may open it before it has the original's mode.
    let mode = if metadata.is_some() { 0o600 } else { 0o666 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    file.write_all(content)?;
    if let Some(metadata) = metadata {
        copy_acl(&file, original)?;
        copy_owner_and_mode(&file, &metadata)?;
    }
    // It is about to be the only copy.
    file.sync_all()
}

/// With an ACL, the group's bits of a mode are its mask, and alone would let the group in.
fn copy_acl(file: &File, original: &Path) -> io::Result<()> {
    // A file system that has no ACLs answers with an error.
    match xattr::get_deref(original, ACL).unwrap_or_default() {
        Some(acl) => file.set_xattr(ACL, &acl),
        // The folder's default.
        None if matches!(file.get_xattr(ACL), Ok(Some(_))) => file.remove_xattr(ACL),
        None => Ok(()),
    }
}

/// Only root may give a file away. Others can still keep a group that they are in.
fn copy_owner_and_mode(file: &File, original: &Metadata) -> io::Result<()> {
    let (owner, group) = (Some(original.uid()), Some(original.gid()));
    let mut mode = original.mode() & 0o777;
    if fchown(file, owner, group).is_err() && fchown(file, None, group).is_err() {
        // Our own group gets no more than everybody had.
        mode &= 0o707 | (mode & 0o007) << 3;
    }
    file.set_permissions(Permissions::from_mode(mode))
}
