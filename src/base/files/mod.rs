//! Writing to this machine's files: copies with their modes and links, and safe replacement.

mod location;
mod lock;
mod remove;
#[cfg(feature = "network")]
mod replace;
mod update;

use std::ffi::OsStr;
use std::fs::{self, DirBuilder, File, FileTimes, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::fs::{fchown, symlink};
use std::path::{Path, PathBuf};

use nix::sys::stat::Mode;
use nix::unistd::mkfifo;
use walkdir::WalkDir;

pub use location::{contains, identity, is_same, is_same_place, real_path};
pub use lock::Lock;
pub use remove::{is_mount_point, remove};
#[cfg(feature = "network")]
pub use replace::{replace, write_replacement};
pub use update::Update;

use crate::base::file_error::{Action, FileError, OnPath};

/// Fails if the name is taken, as it may be on a file system that ignores case. As with `cp`, the
/// umask applies to the mode.
pub fn write_new(path: &Path, content: &[u8], mode: Option<u32>) -> io::Result<()> {
    let mode = mode.unwrap_or(0o666);
    File::options().write(true).create_new(true).mode(mode).open(path)?.write_all(content)
}

/// Its owner may always fill it. The umask applies to the rest of the mode.
pub fn create_directory(path: &Path, mode: Option<u32>) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(mode.unwrap_or(0o777) | 0o700).create(path)
}

/// Has `write` create a file under a temporary name, and renames it, so that nobody sees half of
/// it. The name is the same on every run, so each clears away what a killed one left.
fn write_atomically(
    destination: &Path,
    write: impl FnOnce(&Path) -> Result<(), FileError>,
) -> Result<(), FileError> {
    let _lock = Lock::acquire(destination.parent().unwrap_or(destination))?;
    let name = destination.file_name().unwrap_or_default().as_bytes();
    // A file name has 255 bytes at most.
    let name = [b".", &name[..name.len().min(200)], b".cpb-partial"].concat();
    let partial = destination.with_file_name(OsStr::from_bytes(&name));
    remove(&partial)?;
    let written = write(&partial)
        .and_then(|()| fs::rename(&partial, destination).on(Action::Write, destination));
    // An error in writing matters more, and the next run tries again.
    let _ = remove(&partial);
    written
}

/// One file, link or directory of a tree, and where it goes.
pub struct Item {
    pub from: PathBuf,
    pub to: PathBuf,
    pub metadata: Metadata,
}

/// Lists a tree, parents first, so that a copy can be refused before anything is written.
pub fn plan(from: &Path, to: &Path) -> Result<Vec<Item>, FileError> {
    let item = |from: &Path, to: PathBuf| {
        let metadata = fs::symlink_metadata(from).on(Action::Read, from)?;
        let kind = metadata.file_type();
        if kind.is_socket() || kind.is_block_device() || kind.is_char_device() {
            return Err(io::Error::other("it is a socket or a device")).on(Action::Read, from);
        }
        Ok(Item { from: from.to_owned(), to, metadata })
    };
    let mut items = vec![item(from, to.to_owned())?];
    if items[0].metadata.is_dir() {
        for entry in WalkDir::new(from).min_depth(1) {
            let entry = entry.map_err(|error| walk_error(error, from))?;
            let relative = entry.path().strip_prefix(from).unwrap_or(entry.path());
            items.push(item(entry.path(), to.join(relative))?);
        }
    }
    Ok(items)
}

fn walk_error(error: walkdir::Error, top: &Path) -> FileError {
    let path = error.path().unwrap_or(top).to_owned();
    let error = error.into_io_error().unwrap_or_else(|| io::Error::other("a link loop"));
    FileError::new(Action::Read, &path, error)
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Copier {
    /// Write each file under a temporary name, then rename it over whatever is there.
    pub replace: bool,
    /// Also keep each file's times and, where we may, its owner.
    pub preserve: bool,
}

impl Copier {
    pub fn copy(self, items: &[Item], mut copied: impl FnMut(&Item)) -> Result<(), FileError> {
        let mut new_directories = Vec::new();
        for item in items {
            if item.metadata.is_dir() {
                if !item.to.is_dir() {
                    fs::create_dir(&item.to).on(Action::Write, &item.to)?;
                    new_directories.push(item);
                }
            } else if self.replace {
                write_atomically(&item.to, |partial| self.create(item, partial))?;
            } else {
                self.create(item, &item.to)?;
            }
            copied(item);
        }
        // Last, and children first: a directory's mode may forbid filling it.
        for item in new_directories.into_iter().rev() {
            let finished = File::open(&item.to).and_then(|dir| self.finish(&dir, &item.metadata));
            finished.on(Action::Write, &item.to)?;
        }
        Ok(())
    }

    fn create(self, item: &Item, at: &Path) -> Result<(), FileError> {
        let Item { from, to, metadata } = item;
        let written = if metadata.is_symlink() {
            symlink(fs::read_link(from).on(Action::Read, from)?, at)
        } else if metadata.is_file() {
            self.write_file(&File::open(from).on(Action::Read, from)?, metadata, at)
        } else {
            mkfifo(at, Mode::from_bits_truncate(metadata.mode() as _)).map_err(io::Error::from)
        };
        written.on(Action::Write, to)
    }

    fn write_file(self, mut source: &File, metadata: &Metadata, at: &Path) -> io::Result<()> {
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(at)?;
        io::copy(&mut source, &mut file)?;
        self.finish(&file, metadata)
    }

    fn finish(self, copy: &File, original: &Metadata) -> io::Result<()> {
        // Set-ID bits would act for us instead of the original's owner.
        let mut kept_bits = if original.is_dir() { 0o7777 } else { 0o777 };
        if self.preserve {
            if fchown(copy, Some(original.uid()), Some(original.gid())).is_ok() {
                kept_bits = 0o7777;
            }
            let times = FileTimes::new().set_accessed(original.accessed()?);
            copy.set_times(times.set_modified(original.modified()?))?;
        }
        copy.set_permissions(Permissions::from_mode(original.mode() & kept_bits))
    }
}
