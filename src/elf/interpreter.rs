//! The dynamic loader that an ELF file names.

use std::ffi::{CStr, OsStr};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use goblin::container::Ctx;
use goblin::elf::program_header::PT_INTERP;
use goblin::elf::{Elf, ProgramHeader};

use super::HEADER_BYTES;
use crate::limits::PATH_BYTES;

/// The loader that an executable asks for, from one pass over its bytes. `None` also where it is
/// cut short, or puts the name before the table that points to it.
pub fn interpreter(file: impl Read) -> io::Result<Option<PathBuf>> {
    let mut file = Forward { file, position: 0 };
    let start = file.read_at(0, HEADER_BYTES as u64)?;
    let Some((header, context)) = Elf::parse_header(&start).ok().and_then(|header| {
        Some((header, Ctx::new(header.container().ok()?, header.endianness().ok()?)))
    }) else {
        return Ok(None);
    };
    let count = usize::from(header.e_phnum);
    // The table of a 32-bit file starts within what was read as its header.
    let mut file = Forward { file: start.chain(file.file), position: 0 };
    let table = file.read_at(header.e_phoff, (count * ProgramHeader::size(context)) as u64)?;
    let segments = ProgramHeader::parse(&table, 0, count, context).unwrap_or_default();
    let Some(segment) = segments.iter().find(|segment| segment.p_type == PT_INTERP) else {
        return Ok(None);
    };
    let bytes = file.read_at(segment.p_offset, segment.p_filesz.min(PATH_BYTES as u64))?;
    let name = CStr::from_bytes_until_nul(&bytes).ok().filter(|name| !name.is_empty());
    Ok(name.map(|name| OsStr::from_bytes(name.to_bytes()).into()))
}

/// A stream that can skip ahead.
struct Forward<R> {
    file: R,
    position: u64,
}

impl<R: Read> Forward<R> {
    /// As many of these bytes as are still to come.
    fn read_at(&mut self, offset: u64, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(gap) = offset.checked_sub(self.position) {
            self.position += io::copy(&mut self.file.by_ref().take(gap), &mut io::sink())?;
            self.position += self.file.by_ref().take(length).read_to_end(&mut bytes)? as u64;
        }
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A 32-bit big-endian executable with one segment, which names a loader at `offset`.
    fn executable(offset: u32) -> Vec<u8> {
        let mut bytes = vec![0; 5000];
        bytes[..7].copy_from_slice(b"\x7FELF\x01\x02\x01");
        for (at, value) in [(28, 52), (44, 1 << 16), (52, PT_INTERP), (56, offset), (68, 8)] {
            bytes[at..at + 4].copy_from_slice(&u32::to_be_bytes(value));
        }
        bytes.extend(b"/lib/ld\0");
        bytes
    }

    #[test]
    fn the_name_may_lie_far_into_the_file() {
        assert_eq!(interpreter(&executable(5000)[..]).unwrap(), Some("/lib/ld".into()));
    }

    #[test]
    fn a_name_that_is_not_there_is_none() {
        assert_eq!(interpreter(&executable(u32::MAX)[..]).unwrap(), None);
        for cut in [0, 60, 90, 5003] {
            assert_eq!(interpreter(&executable(5000)[..cut]).unwrap(), None);
        }
    }
}
