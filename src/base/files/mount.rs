//! Finds mount points, with no `/proc` and no recent system call. A device number would not do:
//! a bind mount has that of its source.

use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::Path;

pub fn is_mounted_directory(directory: &Path) -> bool {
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
