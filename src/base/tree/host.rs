//! This machine's own file system as a [`Tree`].

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use walkdir::{DirEntry, WalkDir};

use super::{Entry, OnFile, Tree, not_regular, over_limit};
use crate::base::failure::Failure;

const PSEUDO_FILE_SYSTEMS: [&str; 3] = ["/proc", "/sys", "/dev"];

pub struct Host;

impl Tree for Host {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        let metadata = fs::symlink_metadata(path)?;
        Ok(match metadata.file_type() {
            kind if kind.is_file() => Entry::File { bytes: metadata.len() },
            kind if kind.is_dir() => Entry::Directory,
            kind if kind.is_symlink() => Entry::Link(fs::read_link(path)?),
            kind => Entry::Special(name_of(kind)),
        })
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let names = fs::read_dir(directory)?.map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        names.sort_unstable();
        Ok(names)
    }

    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>> {
        read_file(file, limit)
    }

    fn read_into(&self, file: &Path, limit: u64, buffer: &mut Vec<u8>) -> io::Result<()> {
        read_file_into(file, limit, buffer)
    }

    fn stream(&self, files: &[PathBuf], on_file: OnFile) -> Result<(), Failure> {
        for (index, path) in files.iter().enumerate() {
            // Opening a pipe may wait for ever.
            let opened = fs::metadata(path).and_then(|metadata| {
                if metadata.is_file() { File::open(path) } else { Err(not_regular()) }
            });
            match opened {
                Ok(mut file) => on_file(index, Ok(&mut file)),
                Err(error) => on_file(index, Err(error)),
            }
        }
        Ok(())
    }

    fn mode(&self, file: &Path) -> Option<u32> {
        Some(fs::metadata(file).ok()?.mode() & 0o777)
    }

    fn find(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        let named = walk(directory).flatten().filter(|entry| entry.file_name() == name);
        let mut found: Vec<_> = named.map(DirEntry::into_path).collect();
        found.sort_unstable();
        found
    }
}

/// Everything in and below `directory`, but for the kernel's own files.
pub fn walk(directory: &Path) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> {
    let is_pseudo = |path: &Path| PSEUDO_FILE_SYSTEMS.iter().any(|&top| path == Path::new(top));
    WalkDir::new(directory).into_iter().filter_entry(move |entry| !is_pseudo(entry.path()))
}

/// What to call a file that is neither regular nor a link.
pub fn name_of(kind: fs::FileType) -> &'static str {
    match kind {
        kind if kind.is_dir() => "directory",
        kind if kind.is_fifo() => "named pipe",
        kind if kind.is_socket() => "socket",
        _ => "device",
    }
}

/// Reads a file, or a pipe that the user named, of at most `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    read_file_into(path, limit, &mut content)?;
    Ok(content)
}

fn read_file_into(path: &Path, limit: u64, content: &mut Vec<u8>) -> io::Result<()> {
    // Opened without waiting, a pipe that has no writer reads as empty instead of never.
    let file = File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        fcntl(&file, FcntlArg::F_SETFL(OFlag::empty()))?;
    }
    let expected = metadata.len();
    if expected > limit {
        return Err(over_limit(limit));
    }
    content.clear();
    content.reserve_exact(expected as usize);
    if file.take(limit + 1).read_to_end(content)? as u64 > limit {
        return Err(over_limit(limit));
    }
    if content.is_empty() && metadata.file_type().is_fifo() {
        return Err(io::Error::other("it is a named pipe that nothing writes to"));
    }
    Ok(())
}
