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

use super::reader::{DAMAGED, LoadError, ReadError, Reader, TRUNCATED};
use super::{Dynamic, Linking, ReadAt, x86_level};
use crate::base::elf::{HEADER_BYTES, Header};
use crate::base::limits::MAX_PATH_BYTES;

/// The kernel reads no longer table of segments.
const MAX_TABLE_BYTES: u64 = 64 << 10;
const LARGE_PAGE_BYTES: u64 = 64 << 10;
/// By `EI_OSABI`.
const OTHER_SYSTEMS: [(u8, &str); 4] =
    [(2, "NetBSD"), (6, "Solaris"), (9, "FreeBSD"), (12, "OpenBSD")];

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
    ) -> io::Result<Result<Self, LoadError>> {
        if !header.is_loadable {
            return Ok(Err(LoadError::NotLoadable));
        }
        let mut reader = Reader { file, bytes, arch: header.arch, segments: Vec::new() };
        match reader.program() {
            Ok(program) => Ok(Ok(program)),
            Err(ReadError::Load(error)) => Ok(Err(error)),
            Err(ReadError::Io(error)) => Err(error),
        }
    }

    pub fn dynamic(&self) -> Option<&Dynamic> {
        if let Linking::Dynamic(dynamic) = &self.linking { Some(dynamic) } else { None }
    }

    /// Roughly.
    pub fn heap_bytes(&self) -> usize {
        self.loader.as_ref().map_or(0, PathBuf::capacity)
            + self.dynamic().map_or(0, Dynamic::heap_bytes)
    }
}

impl Reader<'_> {
    fn program(&mut self) -> Result<Program, ReadError> {
        let header = Elf::parse_header(&self.up_to(0, HEADER_BYTES as u64)?)?;
        let abi = header.e_ident[EI_OSABI];
        if let Some((_, system)) = OTHER_SYSTEMS.iter().find(|&&(number, _)| number == abi) {
            return Err(ReadError::Load(LoadError::OtherSystem(system)));
        }
        let context = Ctx::new(header.container()?, header.endianness()?);
        let table_bytes = u64::from(header.e_phnum) * u64::from(header.e_phentsize);
        if usize::from(header.e_phentsize) != ProgramHeader::size(context)
            || !(1..=MAX_TABLE_BYTES).contains(&table_bytes)
        {
            return Err(DAMAGED);
        }
        let table = self.exactly(header.e_phoff, table_bytes)?;
        self.segments = ProgramHeader::parse(&table, 0, header.e_phnum.into(), context)?;
        if self.loads().any(|load| load.p_filesz > 0 && in_file(load).end > self.bytes) {
            return Err(TRUNCATED);
        }
        if self.loads().next().is_none() || self.loads().any(|load| load.p_filesz > load.p_memsz) {
            return Err(DAMAGED);
        }
        self.file.skip(self.without_tables(header.e_entry));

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

    fn loader(&mut self) -> Result<Option<PathBuf>, ReadError> {
        let Some(segment) = self.segment(PT_INTERP) else { return Ok(None) };
        if !(2..=MAX_PATH_BYTES as u64).contains(&segment.p_filesz) {
            return Err(DAMAGED);
        }
        let bytes = self.exactly(segment.p_offset, segment.p_filesz)?;
        let name = CStr::from_bytes_until_nul(&bytes).or(Err(DAMAGED))?.to_bytes();
        if bytes.ends_with(&[0]) { Ok(Some(OsStr::from_bytes(name).into())) } else { Err(DAMAGED) }
    }

    /// Code, and the constants beside C's unwinding tables. Linkers put the dynamic tables before
    /// both, or, as Go's and patchelf do, in another segment.
    fn without_tables(&self, entry: u64) -> Vec<Range<u64>> {
        let unwinding = self.segment(PT_GNU_EH_FRAME).map(|segment| segment.p_offset);
        let landmarks = [if entry == 0 { None } else { self.offset_of(entry) }, unwinding];
        let mut ranges = Vec::new();
        for load in self.loads().filter(|load| !load.is_write()) {
            let range = in_file(load);
            match landmarks.into_iter().flatten().find(|offset| range.contains(offset)) {
                Some(landmark) if range.start == 0 => ranges.push(landmark..range.end),
                Some(_) => ranges.push(range),
                None if range.start > 0 && load.is_executable() => ranges.push(range),
                None => {}
            }
        }
        ranges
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

/// `None` if what it needed had streamed past.
fn unless_lost<T>(outcome: Result<T, ReadError>) -> Result<Option<T>, ReadError> {
    match outcome {
        Err(ReadError::Io(error)) if error.kind() == ErrorKind::NotSeekable => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::elf::load::{Names, Scratch};
    use crate::base::elf::tests::sample::Sample;

    fn everything(arch: &str) -> Vec<u8> {
        let sample = Sample {
            loader: Some("/lib/ld.so.1"),
            needed: &["libc.so.6", "libm.so.6"],
            rpath: Some("/a"),
            runpath: Some("$ORIGIN"),
            defined_version: Some("A_1"),
            needed_version: Some(("libc.so.6", "GLIBC_2.34")),
            ..Sample::glibc_loader(arch)
        };
        sample.bytes()
    }

    fn read(bytes: &[u8]) -> Result<Program, LoadError> {
        let header = Header::parse(bytes).unwrap();
        Program::read(&mut Scratch::default().stream(bytes), bytes.len() as u64, header).unwrap()
    }

    #[test]
    fn every_table_is_read_in_both_byte_orders() {
        let expected = Dynamic {
            soname: Some("ld.so.1".into()),
            needed: Names::from_iter(["libc.so.6", "libm.so.6"]),
            rpath: Some("/a".into()),
            runpath: Some("$ORIGIN".into()),
            defined_versions: Names::from_iter(["A_1"]),
            needed_versions: vec![("libc.so.6".into(), Names::from_iter(["GLIBC_2.34"]))],
            default_paths: Names::from_iter(["/usr/lib/"]),
            ..Dynamic::default()
        };
        for arch in ["amd64", "s390x"] {
            let program = read(&everything(arch)).unwrap();
            assert_eq!(program.loader, Some("/lib/ld.so.1".into()));
            assert_eq!(program.dynamic(), Some(&expected));
        }
    }

    #[test]
    fn each_kind_of_unloadable_file_is_told_apart() {
        let whole = everything("amd64");
        assert_eq!(read(&whole[..whole.len() - 1]), Err(LoadError::Truncated));
        for (offset, byte, error) in [
            (EI_OSABI, 9, LoadError::OtherSystem("FreeBSD")),
            (16, 1, LoadError::NotLoadable),
            (56, 0, LoadError::Damaged),
        ] {
            let mut bytes = whole.clone();
            bytes[offset] = byte;
            assert_eq!(read(&bytes), Err(error));
        }
    }

    #[test]
    fn the_fuzzer_starts_from_a_file_with_every_table() {
        assert_eq!(include_bytes!("../../../../fuzz/seeds/elf")[..], everything("amd64"));
    }
}
