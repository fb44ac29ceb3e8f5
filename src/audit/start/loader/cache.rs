//! `/etc/ld.so.cache`, as glibc's `elf/dl-cache.c` reads it.

use std::collections::HashMap;
use std::ffi::CStr;

use crate::base::elf::Arch;
use crate::base::limits::MAX_PATH_BYTES;

const OLD_MAGIC: &[u8] = b"ld.so-1.7.0";
const NEW_MAGIC: &[u8] = b"glibc-ld.so.cache1.1";

/// The paths for each library's name, those that any CPU takes first.
pub type Cache<'c> = HashMap<&'c str, Vec<&'c str>>;

/// One that is damaged, or has the other byte order, is as good as none.
pub fn parse(file: &[u8], arch: Arch) -> Cache<'_> {
    let mut entries = entries(file, arch).unwrap_or_default();
    entries.sort_by_key(|&(.., needs_hardware)| needs_hardware);
    let mut cache = Cache::new();
    for (name, path, _) in entries {
        cache.entry(name).or_default().push(path);
    }
    cache
}

/// Until glibc 2.32, the new format came after a table in the old one.
fn entries(file: &[u8], arch: Arch) -> Option<Vec<(&str, &str, bool)>> {
    let count = |bytes: &[u8], at: usize| Some(arch.number(bytes.get(at..at + 4)?) as usize);
    let old_end = if file.starts_with(OLD_MAGIC) { 16 + 12 * count(file, 12)? } else { 0 };
    let (table, entry_bytes, strings) = match file.get(old_end.next_multiple_of(8)..) {
        Some(new) if new.starts_with(NEW_MAGIC) => {
            (new.get(48..48 + 24 * count(new, 20)?)?, 24, new)
        }
        _ => (file.get(16..old_end)?, 12, &file[old_end..]),
    };
    let string = |index: &[u8]| {
        let rest = strings.get(arch.number(index) as usize..)?;
        CStr::from_bytes_until_nul(&rest[..rest.len().min(MAX_PATH_BYTES)]).ok()?.to_str().ok()
    };
    let entry = |entry: &[u8]| {
        let needs_hardware = entry.iter().skip(16).any(|&byte| byte != 0);
        Some((string(&entry[4..8])?, string(&entry[8..12])?, needs_hardware))
    };
    Some(table.chunks_exact(entry_bytes).filter_map(entry).collect())
}
