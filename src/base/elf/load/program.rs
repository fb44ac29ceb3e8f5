//! What the kernel makes of an ELF file's segments, after Linux's `fs/binfmt_elf.c`.

use std::ffi::{CStr, OsStr};
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use goblin::container::Ctx;
use goblin::elf::header::{EI_OSABI, ET_EXEC};
use goblin::elf::program_header::{PT_GNU_EH_FRAME, PT_INTERP};
use goblin::elf::{Elf, ProgramHeader};

use super::reader::{Flaw, Reader, Stop};
use super::{Dynamic, Linking, ReadAt, x86_level};
use crate::base::elf::{HEADER_BYTES, Header};
use crate::base::limits::PATH_BYTES;

/// The kernel reads no longer table of segments.
const TABLE_BYTES: u64 = 64 << 10;
const LARGE_PAGE_BYTES: u64 = 64 << 10;

/// An executable or a shared library that can be mapped.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Program {
    pub loader: Option<PathBuf>,
    pub linking: Linking,
    pub has_entry: bool,
    /// It is linked for one address, which no library is.
    pub is_fixed: bool,
    pub fits_large_pages: bool,
    /// The N of the x86-64-vN that it says it needs, or 0.
    pub x86_level: u8,
}

impl Program {
    /// `file` has so many `bytes`, and starts with `header`.
    pub fn read(
        file: &mut dyn ReadAt,
        bytes: u64,
        header: Header,
    ) -> io::Result<Result<Self, Flaw>> {
        if !header.is_loadable {
            return Ok(Err(Flaw::NotLoadable));
        }
        match (Reader { file, bytes, arch: header.arch, segments: Vec::new() }).program() {
            Ok(program) => Ok(Ok(program)),
            Err(Stop::Flaw(flaw)) => Ok(Err(flaw)),
            Err(Stop::Io(error)) => Err(error),
        }
    }

    pub fn dynamic(&self) -> Option<&Dynamic> {
        if let Linking::Dynamic(dynamic) = &self.linking { Some(dynamic) } else { None }
    }
}

impl Reader<'_> {
    fn program(&mut self) -> Result<Program, Stop> {
        let header = Elf::parse_header(&self.up_to(0, HEADER_BYTES as u64)?)?;
        if let Some(system) = other_system(header.e_ident[EI_OSABI]) {
            return Err(Flaw::OtherSystem(system).into());
        }
        let context = Ctx::new(header.container()?, header.endianness()?);
        let table_bytes = u64::from(header.e_phnum) * u64::from(header.e_phentsize);
        if usize::from(header.e_phentsize) != ProgramHeader::size(context)
            || !(1..=TABLE_BYTES).contains(&table_bytes)
        {
            return Err(Flaw::Damaged.into());
        }
        let table = self.exactly(header.e_phoff, table_bytes)?;
        self.segments = ProgramHeader::parse(&table, 0, header.e_phnum.into(), context)?;
        if self.loads().any(|load| load.p_filesz > 0 && in_file(load).end > self.bytes) {
            return Err(Flaw::CutShort.into());
        }
        if self.loads().next().is_none() || self.loads().any(|it| it.p_filesz > it.p_memsz) {
            return Err(Flaw::Damaged.into());
        }
        self.file.pass_over(self.without_tables(header.e_entry));

        let has_entry = header.e_entry != 0;
        let rest = self.loader().and_then(|loader| Ok((loader, Dynamic::read(self)?)));
        let (loader, linking) = unless_lost(rest)?.unwrap_or((None, Linking::Unread));
        Ok(Program {
            loader,
            linking,
            has_entry,
            is_fixed: header.e_type == ET_EXEC,
            fits_large_pages: self.fits_large_pages(),
            x86_level: unless_lost(x86_level::needed(self, has_entry))?.unwrap_or_default(),
        })
    }

    fn loader(&mut self) -> Result<Option<PathBuf>, Stop> {
        let Some(segment) = self.segment(PT_INTERP) else { return Ok(None) };
        if !(2..=PATH_BYTES as u64).contains(&segment.p_filesz) {
            return Err(Flaw::Damaged.into());
        }
        let bytes = self.exactly(segment.p_offset, segment.p_filesz)?;
        let name = CStr::from_bytes_until_nul(&bytes).ok().filter(|_| bytes.ends_with(&[0]));
        Ok(Some(OsStr::from_bytes(name.ok_or(Flaw::Damaged)?.to_bytes()).into()))
    }

    /// Code, and the constants beside C's unwinding tables. Linkers put the dynamic tables before
    /// both, or, as Go's and patchelf do, in another segment.
    fn without_tables(&self, entry: u64) -> Vec<Range<u64>> {
        let unwinding = self.segment(PT_GNU_EH_FRAME).map(|segment| segment.p_offset);
        let landmarks = [self.offset_of(entry).filter(|_| entry != 0), unwinding];
        let ranges = self.loads().filter(|load| !load.is_write()).filter_map(|load| {
            let range = in_file(load);
            let landmark = landmarks.into_iter().flatten().find(|it| range.contains(it));
            match range.start {
                0 => Some(landmark?..range.end),
                _ => (load.is_executable() || landmark.is_some()).then_some(range),
            }
        });
        ranges.collect()
    }

    /// `mmap` takes whole pages of the file, and a segment replaces what shares its first page.
    fn fits_large_pages(&self) -> bool {
        let shift = |load: &ProgramHeader| load.p_vaddr.wrapping_sub(load.p_offset);
        let spoils = |(earlier, later): (&ProgramHeader, &ProgramHeader)| {
            let page = later.p_vaddr - later.p_vaddr % LARGE_PAGE_BYTES;
            earlier.p_vaddr.saturating_add(earlier.p_memsz) > page
                && (shift(earlier) != shift(later) || earlier.p_flags & !later.p_flags != 0)
        };
        self.loads().all(|load| load.p_filesz == 0 || shift(load).is_multiple_of(LARGE_PAGE_BYTES))
            && !self.loads().zip(self.loads().skip(1)).any(spoils)
    }
}

fn in_file(segment: &ProgramHeader) -> Range<u64> {
    segment.p_offset..segment.p_offset.saturating_add(segment.p_filesz)
}

fn other_system(abi: u8) -> Option<&'static str> {
    let systems = [(2, "NetBSD"), (6, "Solaris"), (9, "FreeBSD"), (12, "OpenBSD")];
    systems.into_iter().find_map(|(number, name)| (number == abi).then_some(name))
}

fn unless_lost<T>(outcome: Result<T, Stop>) -> Result<Option<T>, Stop> {
    match outcome {
        Err(Stop::Io(error)) if error.kind() == ErrorKind::NotSeekable => Ok(None),
        outcome => outcome.map(Some),
    }
}
