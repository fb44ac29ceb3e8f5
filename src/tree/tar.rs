//! The entries of a tar as they stream past.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use tar::{Archive, EntryType};

use super::compression::Metered;
use super::{Entry, past_limit};
use crate::limits::{PATH_BYTES, SPARSE_BYTES, TAR_HEADER_BYTES};

const BLOCK_BYTES: u64 = 512;

pub struct Member {
    /// Absolute, and free of `..`.
    pub path: PathBuf,
    pub kind: MemberKind,
    pub mode: u32,
    /// Where its content starts in the uncompressed tar.
    pub offset: u64,
}

pub enum MemberKind {
    Own(Entry),
    HardLink(PathBuf),
}

/// Whether a tar had its end marker. Some image builders leave it out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Marked,
    Abrupt,
}

/// Shows each entry and its content to `visit`, and reads the stream to its end.
pub fn walk(
    mut stream: impl Read,
    visit: &mut dyn FnMut(&Member, &mut dyn Read) -> io::Result<()>,
) -> io::Result<Ending> {
    // The `tar` crate holds long names and extended headers in memory, whatever their size.
    let (position, content_end) = (Cell::new(0_u64), Cell::new(0));
    let meter = |bytes| {
        position.update(|position| position + bytes);
        if position.get().saturating_sub(content_end.get()) > TAR_HEADER_BYTES {
            let limit = format!("a tar header is above the limit of {TAR_HEADER_BYTES} bytes");
            return Err(past_limit(limit));
        }
        Ok(())
    };
    let mut archive = Archive::new(Metered { inner: &mut stream, meter });
    // The holes of a sparse file are zeros that the stream never held.
    let mut given = 0;
    let mut meter_content = |bytes| {
        given += bytes;
        if given > position.get() + SPARSE_BYTES {
            let limit =
                format!("its sparse files have holes beyond the limit of {SPARSE_BYTES} bytes");
            return Err(past_limit(limit));
        }
        Ok(())
    };
    for entry in archive.entries()? {
        let mut entry = entry.map_err(malformed)?;
        let stored_bytes = match entry.header().entry_type() {
            EntryType::GNUSparse => entry.header().entry_size().map_err(malformed)?,
            _ => entry.size(),
        };
        let padded = stored_bytes.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES);
        content_end.set(position.get().saturating_add(padded));
        if let Some(member) = describe(&entry)? {
            visit(&member, &mut Metered { inner: &mut entry, meter: &mut meter_content })?;
        }
    }
    // A checksum of the compression comes last.
    io::copy(&mut stream, &mut io::sink())?;
    Ok(if position.get() > content_end.get() { Ending::Marked } else { Ending::Abrupt })
}

fn describe(entry: &tar::Entry<impl Read>) -> io::Result<Option<Member>> {
    let name = entry.path_bytes();
    let target = || path_of(&entry.link_name_bytes().unwrap_or_default()).map(Path::to_owned);
    let kind = match entry.header().entry_type() {
        EntryType::XGlobalHeader => return Ok(None),
        EntryType::Link => MemberKind::HardLink(rooted(&target()?)),
        EntryType::Symlink => MemberKind::Own(Entry::Link(target()?)),
        EntryType::Directory => MemberKind::Own(Entry::Directory),
        EntryType::Fifo => MemberKind::Own(Entry::Special("named pipe")),
        EntryType::Char | EntryType::Block => MemberKind::Own(Entry::Special("device")),
        _ if name.ends_with(b"/") => MemberKind::Own(Entry::Directory),
        _ => MemberKind::Own(Entry::File { bytes: entry.size() }),
    };
    Ok(Some(Member {
        path: rooted(path_of(&name)?),
        kind,
        mode: entry.header().mode().unwrap_or_default(),
        offset: entry.raw_file_position(),
    }))
}

fn path_of(bytes: &[u8]) -> io::Result<&Path> {
    if bytes.len() > PATH_BYTES {
        return Err(past_limit(format_args!("a path is above the limit of {PATH_BYTES} bytes")));
    }
    Ok(Path::new(OsStr::from_bytes(bytes)))
}

/// As container runtimes read a name: `..` never leaves the root.
fn rooted(name: &Path) -> PathBuf {
    let mut path = PathBuf::from("/");
    for step in name.components() {
        match step {
            Component::Normal(name) => path.push(name),
            Component::ParentDir => drop(path.pop()),
            _ => {}
        }
    }
    path
}

/// The crate's own complaints quote the bytes that it took for a header.
fn malformed(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::Other => {
            io::Error::new(ErrorKind::InvalidData, "it is no tar, or a damaged one")
        }
        _ => error,
    }
}
