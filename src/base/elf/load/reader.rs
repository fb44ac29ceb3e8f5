//! Reads the parts of an ELF file by its segments, and never past its end.

use std::io;

use goblin::elf::ProgramHeader;
use goblin::elf::program_header::PT_LOAD;

use super::ReadAt;
use crate::base::elf::Arch;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Flaw {
    NotLoadable,
    OtherSystem(&'static str),
    CutShort,
    Damaged,
}

/// Why reading stopped.
pub(super) enum Stop {
    Flaw(Flaw),
    Io(io::Error),
}

/// A file whose segments are known.
pub(super) struct Reader<'f> {
    pub file: &'f mut dyn ReadAt,
    pub bytes: u64,
    pub arch: Arch,
    pub segments: Vec<ProgramHeader>,
}

impl Reader<'_> {
    pub fn loads(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|segment| segment.p_type == PT_LOAD)
    }

    pub fn segment(&self, kind: u32) -> Option<ProgramHeader> {
        self.segments.iter().find(|segment| segment.p_type == kind).cloned()
    }

    pub fn offset_of(&self, address: u64) -> Option<u64> {
        self.loads().find_map(|load| {
            let within = address.checked_sub(load.p_vaddr).filter(|&it| it < load.p_filesz)?;
            Some(load.p_offset + within)
        })
    }

    /// Fewer where the file ends.
    pub fn up_to(&mut self, offset: u64, length: u64) -> Result<Vec<u8>, Stop> {
        let end = offset.saturating_add(length).min(self.bytes);
        if offset >= end {
            return Ok(Vec::new());
        }
        self.file.read_range(offset..end).map_err(Stop::Io)
    }

    pub fn exactly(&mut self, offset: u64, length: u64) -> Result<Vec<u8>, Stop> {
        let bytes = self.up_to(offset, length)?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(Flaw::CutShort.into()) }
    }
}

impl From<Flaw> for Stop {
    fn from(flaw: Flaw) -> Self {
        Self::Flaw(flaw)
    }
}

impl From<goblin::error::Error> for Stop {
    fn from(_: goblin::error::Error) -> Self {
        Flaw::Damaged.into()
    }
}
