//! Reads the parts of an ELF file by its segments, and never past its end.

use std::{fmt, io};

use goblin::elf::ProgramHeader;
use goblin::elf::program_header::PT_LOAD;

use super::ReadAt;
use crate::base::elf::Arch;

/// Why Linux cannot load an ELF file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum LoadError {
    NotLoadable,
    OtherSystem(&'static str),
    Truncated,
    Damaged,
}

pub(super) enum ReadError {
    Load(LoadError),
    Io(io::Error),
}

pub(super) const DAMAGED: ReadError = ReadError::Load(LoadError::Damaged);
pub(super) const TRUNCATED: ReadError = ReadError::Load(LoadError::Truncated);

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
            let within = address.checked_sub(load.p_vaddr)?;
            if within < load.p_filesz { Some(load.p_offset + within) } else { None }
        })
    }

    /// Fewer where the file ends.
    pub fn up_to(&mut self, offset: u64, length: u64) -> Result<Vec<u8>, ReadError> {
        let end = offset.saturating_add(length).min(self.bytes);
        if offset >= end {
            return Ok(Vec::new());
        }
        self.file.read_range(offset..end).map_err(ReadError::Io)
    }

    pub fn exactly(&mut self, offset: u64, length: u64) -> Result<Vec<u8>, ReadError> {
        let bytes = self.up_to(offset, length)?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(TRUNCATED) }
    }
}

/// What kind of file it is, to follow "it is".
impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotLoadable => f.write_str("an object file or a core dump, not a linked program"),
            Self::OtherSystem(system) => write!(f, "built for {system}"),
            Self::Truncated => f.write_str("a truncated ELF file"),
            Self::Damaged => f.write_str("an ELF file with damaged headers"),
        }
    }
}

impl From<goblin::error::Error> for ReadError {
    fn from(_: goblin::error::Error) -> Self {
        DAMAGED
    }
}
