//! Where `--save` writes: a file that is replaced, or a stream that is added to.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use nix::sys::stat::{fstat, stat};
use nix::unistd::dup2_stdout;

use crate::base::failure::{Exit, Failure};
use crate::base::file_error::{Action, FileError, OnPath, describe};
use crate::base::{files, limits};
use crate::cli::console;

/// For `-`, standard output gets the dump and nothing else: the report goes to standard error.
pub fn write(path: &Path, dump: &str) -> Result<(), Failure> {
    if path == "-" {
        console::result(dump)?;
        return dup2_stdout(io::stderr()).map_err(|errno| {
            let cause = format!("cannot report to standard error: {}", describe(&errno.into()));
            Failure::new(Exit::Other, cause, "give --save a file")
        });
    }
    let fix = "give --save a file in a folder that you may write";
    write_to_path(path, dump.as_bytes()).map_err(|error| Failure::new(Exit::Usage, error, fix))
}

fn write_to_path(path: &Path, dump: &[u8]) -> Result<(), FileError> {
    // Opened anew, a stream has a position of its own, so the report would overwrite the dump.
    let written = if is_open_as(path, io::stdout()) {
        io::stdout().write_all(dump).and_then(|()| io::stdout().flush())
    } else if is_open_as(path, io::stderr()) {
        io::stderr().write_all(dump)
    } else if let Some(descriptor) = descriptor_behind(path) {
        append_to_descriptor(&descriptor, dump)
    } else if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        append(path, dump)
    } else {
        return files::replace(path, dump);
    };
    written.on(Action::Write, path)
}

fn is_open_as(path: &Path, stream: impl AsFd) -> bool {
    match (stat(path), fstat(stream)) {
        (Ok(named), Ok(open)) => (named.st_dev, named.st_ino) == (open.st_dev, open.st_ino),
        _ => false,
    }
}

/// The entry of `/dev/fd` or `/proc/PID/fd` that the path is, or leads to through links.
fn descriptor_behind(path: &Path) -> Option<PathBuf> {
    let mut path = path::absolute(path).ok()?;
    for _ in 0..limits::MAX_LINK_HOPS {
        let folder = fs::canonicalize(path.parent()?).ok()?;
        if folder == *"/dev/fd" || (folder.starts_with("/proc") && folder.ends_with("fd")) {
            return Some(path);
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

/// Linux would open the file behind a descriptor for writing even where that only reads it.
fn append_to_descriptor(descriptor: &Path, dump: &[u8]) -> io::Result<()> {
    if fs::symlink_metadata(descriptor)?.mode() & 0o200 == 0 {
        return Err(io::Error::other("it is open only for reading"));
    }
    append(descriptor, dump)
}

fn append(path: &Path, dump: &[u8]) -> io::Result<()> {
    OpenOptions::new().append(true).open(path)?.write_all(dump)
}
