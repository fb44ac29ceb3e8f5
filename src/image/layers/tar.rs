//! The entries of a tar as they stream past.

use std::cell::Cell;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use tar::{Archive, EntryType};

use super::compression::Metered;
use super::sparse::Sparse;
use super::{ExpansionBudget, Layers};
use crate::base::failure::Failure;
use crate::base::limits::{
    MAX_PATH_BYTES, MAX_SPARSE_BYTES, MAX_TAR_HEADER_BYTES, MAX_TAR_PADDING_BYTES,
};
use crate::base::tree::{Access, Entry, past_limit};

const BLOCK_BYTES: u64 = 512;
/// Where a header says `ustar`.
const MAGIC: std::ops::Range<usize> = 257..262;
/// GNU tar's kind of entry for the rest of a file from the volume before.
const CONTINUED_FILE: u8 = b'M';

pub struct Member {
    /// Absolute, and free of `..`.
    pub path: PathBuf,
    pub kind: MemberKind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// The file capabilities without which the kernel refuses to run it, a bit for each.
    pub capabilities: u64,
    /// Where its content starts in the uncompressed tar.
    pub offset: u64,
}

#[derive(Clone)]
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

type Visit<'v> = &'v mut dyn FnMut(&Member, &mut dyn Read) -> io::Result<()>;

impl Member {
    pub fn access(&self) -> Access {
        Access { mode: self.mode as u16, uid: self.uid, gid: self.gid }
    }
}

/// Decompresses one layer and walks it.
pub fn walk_layer(
    layers: &dyn Layers,
    layer: usize,
    budget: &ExpansionBudget,
    visit: Visit,
) -> Result<(), Failure> {
    layers.stream(layer, &mut |stream| walk(budget.expand(stream)?, visit))
}

/// Visits each entry with its content, and reads the stream to its end.
pub fn walk(mut stream: impl Read, visit: Visit) -> io::Result<Ending> {
    // The `tar` crate holds long names and extended headers in memory, whatever their size.
    let (position, content_end) = (Cell::new(0_u64), Cell::new(0));
    let meter = |bytes| {
        position.update(|position| position + bytes);
        if position.get().saturating_sub(content_end.get()) > MAX_TAR_HEADER_BYTES {
            let message =
                format!("a tar header is above the limit of {MAX_TAR_HEADER_BYTES} bytes");
            return Err(past_limit(message));
        }
        Ok(())
    };
    let mut archive = Archive::new(Metered { inner: &mut stream, meter });
    // The holes of a sparse file are zeros that the stream never held.
    let mut expanded = 0;
    let mut meter_content = |bytes| {
        expanded += bytes;
        if expanded > position.get() + MAX_SPARSE_BYTES {
            let message =
                format!("its sparse files have holes beyond the limit of {MAX_SPARSE_BYTES} bytes");
            return Err(past_limit(message));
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
        let sparse = Sparse::from_entry(&mut entry)?;
        let Some(member) = read_member(&mut entry, sparse.as_ref())? else { continue };
        let content: &mut dyn Read = match sparse {
            Some(sparse) => &mut sparse.expand(&mut entry),
            None => &mut entry,
        };
        visit(&member, &mut Metered { inner: content, meter: &mut meter_content })?;
    }
    read_padding(&mut stream)?;
    Ok(if position.get() > content_end.get() { Ending::Marked } else { Ending::Abrupt })
}

/// Reads all that follows the first block of zeros, since a checksum of the compression comes last.
/// Two such blocks end a tar, and a signature may follow. But if a header or a second end follows,
/// the zeros were damage, and stopping at them would lose files.
fn read_padding(mut stream: impl Read) -> io::Result<()> {
    const ZEROS: [u8; BLOCK_BYTES as usize] = [0; _];
    let (mut block, mut zero_blocks, mut has_data) = (Vec::new(), 1, false);
    for _ in 0..=MAX_TAR_PADDING_BYTES / BLOCK_BYTES {
        block.clear();
        if stream.by_ref().take(BLOCK_BYTES).read_to_end(&mut block)? == 0 {
            return Ok(());
        }
        let is_damaged = if ZEROS.starts_with(&block) {
            zero_blocks += 1;
            has_data && zero_blocks == 2
        } else {
            let follows_half_an_end = !has_data && zero_blocks == 1;
            (has_data, zero_blocks) = (true, 0);
            follows_half_an_end || block.get(MAGIC) == Some(b"ustar")
        };
        if is_damaged {
            let message = "it is damaged: it goes on after a block of zeros, which ends a tar";
            return Err(io::Error::new(ErrorKind::InvalidData, message));
        }
    }
    Err(past_limit(format_args!(
        "what follows its end is above the limit of {MAX_TAR_PADDING_BYTES} bytes"
    )))
}

fn read_member(
    entry: &mut tar::Entry<impl Read>,
    sparse: Option<&Sparse>,
) -> io::Result<Option<Member>> {
    let capabilities = capabilities(entry).unwrap_or_default();
    let real_name = sparse.and_then(|file| file.name.as_deref());
    let name = real_name.map_or_else(|| entry.path_bytes(), Into::into);
    let target = || to_path(&entry.link_name_bytes().unwrap_or_default()).map(Path::to_owned);
    let kind = match entry.header().entry_type() {
        EntryType::XGlobalHeader => return Ok(None),
        kind if kind.as_byte() == CONTINUED_FILE => {
            return Err(io::Error::new(ErrorKind::Unsupported, "it is a later volume of a tar"));
        }
        EntryType::Link => MemberKind::HardLink(rooted(&target()?)),
        EntryType::Symlink => MemberKind::Own(Entry::Link(target()?)),
        EntryType::Directory => MemberKind::Own(Entry::Directory),
        EntryType::Fifo => MemberKind::Own(Entry::Special("named pipe")),
        EntryType::Char | EntryType::Block => MemberKind::Own(Entry::Special("device")),
        _ if name.ends_with(b"/") => MemberKind::Own(Entry::Directory),
        _ => MemberKind::Own(Entry::File { bytes: sparse.map_or(entry.size(), |file| file.bytes) }),
    };
    Ok(Some(Member {
        path: rooted(to_path(&name)?),
        kind,
        mode: entry.header().mode().unwrap_or_default(),
        uid: entry.header().uid().unwrap_or_default() as u32,
        gid: entry.header().gid().unwrap_or_default() as u32,
        capabilities,
        offset: entry.raw_file_position(),
    }))
}

/// The permitted set of a `vfs_cap_data` that has the effective flag.
fn capabilities(entry: &mut tar::Entry<impl Read>) -> Option<u64> {
    // Asked for its extensions, a global header would be read into memory.
    if !entry.header().entry_type().is_file() {
        return None;
    }
    let mut records = entry.pax_extensions().ok()??.flatten();
    let record =
        records.find(|record| record.key_bytes() == b"SCHILY.xattr.security.capability")?;
    let (words, _) = record.value_bytes().as_chunks();
    let word = |index: usize| u64::from(words.get(index).copied().map_or(0, u32::from_le_bytes));
    if word(0) & 1 == 1 { Some(word(1) | word(3) << 32) } else { None }
}

fn to_path(bytes: &[u8]) -> io::Result<&Path> {
    if bytes.len() > MAX_PATH_BYTES {
        return Err(past_limit(format_args!(
            "a path is above the limit of {MAX_PATH_BYTES} bytes"
        )));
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

/// The crate's own messages quote the bytes that it took for a header.
fn malformed(error: io::Error) -> io::Error {
    if error.kind() != ErrorKind::Other {
        return error;
    }
    io::Error::new(ErrorKind::InvalidData, "it is not a tar, or is damaged")
}
