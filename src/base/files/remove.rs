//! Removing an earlier copy, without entering a mount.
//!
//! Mount points are found with no `/proc` and no recent system call. A device number would not do:
//! a bind mount has that of its source.

use std::fs::{self, DirEntry, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirEntryExt, MetadataExt, PermissionsExt};
use std::path::Path;

use crate::base::file_error::{Action, FileError, OnPath};

const UNREMOVABLE: [ErrorKind; 3] =
    [ErrorKind::ResourceBusy, ErrorKind::ReadOnlyFilesystem, ErrorKind::PermissionDenied];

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
    if metadata.mode() & 0o700 != 0o700 {
        // The copy of a read-only directory is ours to open up. If not, the next step fails.
        let _ = fs::set_permissions(path, Permissions::from_mode(metadata.mode() | 0o700));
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
        Err(error) if UNREMOVABLE.contains(&error.kind()) => Ok(()),
        removed => removed.on(Action::Remove, path),
    }
}

fn is_mounted_directory(directory: &Path) -> bool {
    // The kernel never renames `.`, but first it checks that both names are on one mount.
    crosses_mounts(fs::rename(directory.join("."), directory.join("../.")))
}

pub fn is_mount_point(entry: &DirEntry) -> bool {
    if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
        return is_mounted_directory(&entry.path());
    }
    // A directory lists the inode that a mount covers. Some file systems differ like that for any
    // file, so a hard link decides.
    if entry.metadata().is_ok_and(|file| file.ino() == entry.ino()) {
        return false;
    }
    let probe = entry.path().with_file_name(".cpb-probe");
    crosses_mounts(fs::hard_link(entry.path(), &probe).and_then(|()| fs::remove_file(&probe)))
}

fn crosses_mounts(result: io::Result<()>) -> bool {
    result.is_err_and(|error| error.kind() == ErrorKind::CrossesDevices)
}
