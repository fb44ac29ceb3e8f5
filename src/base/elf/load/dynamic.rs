//! What a loader reads in the dynamic section. Section headers play no part, as they may be gone.

use std::ffi::CStr;

use goblin::elf::dynamic::{
    DF_1_NODEFLIB, DF_1_PIE, DT_FLAGS_1, DT_NEEDED, DT_NULL, DT_RPATH, DT_RUNPATH, DT_SONAME,
    DT_STRTAB, DT_VERDEF, DT_VERNEED,
};
use goblin::elf::program_header::PT_DYNAMIC;
use goblin::elf::symver::VER_FLG_WEAK;

use super::reader::{DAMAGED, ReadError, Reader};
use crate::base::limits::MIB;

const MAX_SECTION_BYTES: u64 = 64 << 10;
/// Nearly every string is shorter than the first, and search paths than the second.
const STRING_BYTES: [u64; 2] = [128, 128 << 10];
/// Of `Verneed`, `Vernaux` and `Verdef`, as far as they are read.
const RECORD_BYTES: u64 = 16;
/// Far more than any glibc's loader has.
const MAX_LOADER_BYTES: u64 = 2 * MIB;

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Linking {
    Static,
    Dynamic(Dynamic),
    /// Its tables had streamed past, and could not be kept.
    Unread,
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Dynamic {
    pub soname: Option<Box<str>>,
    pub needed: Names,
    pub rpath: Option<Box<str>>,
    pub runpath: Option<Box<str>>,
    pub skips_default_paths: bool,
    pub is_executable: bool,
    pub defined_versions: Names,
    /// By library, without the weak ones.
    pub needed_versions: Vec<(Box<str>, Names)>,
    /// In glibc's loader alone: where it looks last, which each distribution compiles in.
    pub default_paths: Names,
}

/// Strings in one allocation, since an image has thousands of such lists.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Names(Box<str>);

struct Tables<'t, 'f> {
    file: &'t mut Reader<'f>,
    strings: u64,
    /// Records that point at each other must not cost more than the file holds.
    bytes_left: u64,
}

impl Dynamic {
    pub(super) fn read(file: &mut Reader) -> Result<Linking, ReadError> {
        let Some(segment) = file.segment(PT_DYNAMIC).filter(|segment| segment.p_filesz > 0) else {
            return Ok(Linking::Static);
        };
        let offset = file.offset_of(segment.p_vaddr).ok_or(DAMAGED)?;
        let section = file.exactly(offset, segment.p_filesz.min(MAX_SECTION_BYTES))?;
        let (arch, word) = (file.arch, if file.arch.is_64_bit { 8 } else { 4 });
        let entries: Vec<_> = section
            .chunks_exact(2 * word)
            .map(|entry| (arch.number(&entry[..word]), arch.number(&entry[word..])))
            .take_while(|&(tag, _)| tag != DT_NULL)
            .collect();
        let values = |wanted| {
            entries.iter().filter(move |&&(tag, _)| tag == wanted).map(|&(_, value)| value)
        };
        let table = |tag| {
            let address = values(tag).next_back();
            address.map(|address| file.offset_of(address).ok_or(DAMAGED)).transpose()
        };
        let (defined, needed) = (table(DT_VERDEF)?, table(DT_VERNEED)?);
        let Some(strings) = table(DT_STRTAB)? else { return Ok(Linking::Static) };

        let mut tables = Tables { bytes_left: file.bytes.min(MIB), file, strings };
        let mut string = |tag| values(tag).next_back().map(|at| tables.string(at)).transpose();
        let flags = values(DT_FLAGS_1).next_back().unwrap_or_default();
        let mut dynamic = Self {
            soname: string(DT_SONAME)?,
            rpath: string(DT_RPATH)?,
            runpath: string(DT_RUNPATH)?,
            needed: values(DT_NEEDED).map(|at| tables.string(at)).collect::<Result<_, _>>()?,
            skips_default_paths: flags & DF_1_NODEFLIB != 0,
            is_executable: flags & DF_1_PIE != 0,
            defined_versions: tables.defined_versions(defined)?,
            needed_versions: tables.needed_versions(needed)?,
            default_paths: Names::default(),
        };
        let soname = dynamic.soname.as_deref().unwrap_or_default();
        if ["ld-", "ld.so", "ld64.so"].iter().any(|loader| soname.starts_with(loader)) {
            dynamic.default_paths = library_directories(&file.up_to(0, MAX_LOADER_BYTES)?);
        }
        Ok(Linking::Dynamic(dynamic))
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let strings = [&self.soname, &self.rpath, &self.runpath].into_iter().flatten();
        let lists = [&self.needed, &self.defined_versions, &self.default_paths];
        let mut bytes = strings.map(|string| string.len()).sum::<usize>();
        bytes += lists.iter().map(|Names(joined)| joined.len()).sum::<usize>();
        for entry @ (library, Names(joined)) in &self.needed_versions {
            bytes += size_of_val(entry) + library.len() + joined.len();
        }
        bytes
    }
}

impl Tables<'_, '_> {
    fn string(&mut self, index: u64) -> Result<Box<str>, ReadError> {
        for length in STRING_BYTES {
            let bytes = self.file.up_to(self.strings.saturating_add(index), length)?;
            if let Ok(string) = CStr::from_bytes_until_nul(&bytes) {
                self.spend(string.count_bytes() as u64)?;
                return Ok(string.to_string_lossy().into());
            }
        }
        Err(DAMAGED)
    }

    /// A linked list, as each record's offset and bytes. `next` is where a record has its link.
    fn chain(&mut self, mut at: Option<u64>, next: u64) -> Result<Vec<(u64, Vec<u8>)>, ReadError> {
        let mut records = Vec::new();
        while let Some(offset) = at {
            self.spend(RECORD_BYTES)?;
            let record = self.file.exactly(offset, RECORD_BYTES.max(next + 4))?;
            let step = self.file.arch.number(&record[next as usize..][..4]);
            at = if step == 0 { None } else { Some(offset + step) };
            records.push((offset, record));
        }
        Ok(records)
    }

    fn defined_versions(&mut self, table: Option<u64>) -> Result<Names, ReadError> {
        let arch = self.file.arch;
        let records = self.chain(table, 16)?;
        let name = |(offset, verdef): (u64, Vec<u8>)| {
            let vda_name = self.file.exactly(offset + arch.number(&verdef[12..16]), 4)?;
            self.string(arch.number(&vda_name))
        };
        records.into_iter().map(name).collect()
    }

    fn needed_versions(&mut self, table: Option<u64>) -> Result<Vec<(Box<str>, Names)>, ReadError> {
        let arch = self.file.arch;
        let mut by_library = Vec::new();
        for (offset, verneed) in self.chain(table, 12)? {
            let versions = self.chain(Some(offset + arch.number(&verneed[8..12])), 12)?;
            let names = versions
                .iter()
                .filter(|(_, vernaux)| arch.number(&vernaux[4..6]) & u64::from(VER_FLG_WEAK) == 0)
                .map(|(_, vernaux)| self.string(arch.number(&vernaux[8..12])))
                .collect::<Result<_, _>>()?;
            by_library.push((self.string(arch.number(&verneed[4..8]))?, names));
        }
        by_library.shrink_to_fit();
        Ok(by_library)
    }

    fn spend(&mut self, bytes: u64) -> Result<(), ReadError> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or(DAMAGED)?;
        Ok(())
    }
}

/// glibc's `system_dirs` are the only strings in its loader that look like `/usr/lib64/`.
fn library_directories(loader: &[u8]) -> Names {
    let strings = loader.split(|&byte| byte == 0).filter(|string| string.ends_with(b"/"));
    let paths = strings.filter_map(|string| {
        let text = string.rsplit(|byte| !byte.is_ascii_graphic()).next()?;
        let text = str::from_utf8(text).ok()?;
        Some(&text[text.find('/')?..])
    });
    paths.filter(|path| path.contains("/lib")).collect()
}

impl Names {
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_terminator('\0')
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<S: AsRef<str>> FromIterator<S> for Names {
    fn from_iter<I: IntoIterator<Item = S>>(names: I) -> Self {
        Self(names.into_iter().fold(String::new(), |all, name| all + name.as_ref() + "\0").into())
    }
}
