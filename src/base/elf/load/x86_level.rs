//! Which x86-64 microarchitecture level a file says that it needs.

use goblin::elf::program_header::PT_NOTE;
use memchr::memmem;

use super::reader::{ReadError, Reader};
use crate::base::elf::Arch;

const MAX_NOTE_BYTES: u64 = 4096;
/// `GNU_PROPERTY_X86_ISA_1_NEEDED` and the size of its value, which has a bit for each level.
const ISA_NEEDED: &[u8] = b"\x02\x80\x00\xC0\x04\x00\x00\x00";
/// A line of the build information that Go puts among a program's variables.
const GO_SETTING: &[u8] = b"\nbuild\tGOAMD64=v";
const WINDOW_BYTES: u64 = 64 << 10;
/// Linkers make no more segments of notes, or of variables.
const MAX_SEGMENTS: usize = 4;

pub fn needed(file: &mut Reader, has_entry: bool) -> Result<u8, ReadError> {
    if file.arch != Arch::AMD64 {
        return Ok(0);
    }
    Ok(by_note(file)?.max(if has_entry { by_go(file)? } else { 0 }))
}

fn by_note(file: &mut Reader) -> Result<u8, ReadError> {
    let notes = file.segments.iter().filter(|note| note.p_type == PT_NOTE && note.p_align == 8);
    for segment in notes.take(MAX_SEGMENTS).cloned().collect::<Vec<_>>() {
        let note = file.up_to(segment.p_offset, segment.p_filesz.min(MAX_NOTE_BYTES))?;
        if let Some(levels) = byte_after(&note, ISA_NEEDED) {
            return Ok((u8::BITS - levels.leading_zeros()) as u8);
        }
    }
    Ok(0)
}

fn by_go(file: &mut Reader) -> Result<u8, ReadError> {
    let variables = file.loads().filter(|load| load.is_write());
    for segment in variables.take(MAX_SEGMENTS).cloned().collect::<Vec<_>>() {
        for start in (0..segment.p_filesz).step_by(WINDOW_BYTES as usize) {
            let length = (WINDOW_BYTES + GO_SETTING.len() as u64).min(segment.p_filesz - start);
            let window = file.up_to(segment.p_offset + start, length)?;
            if let Some(digit @ b'1'..=b'9') = byte_after(&window, GO_SETTING) {
                return Ok(digit - b'0');
            }
        }
    }
    Ok(0)
}

fn byte_after(bytes: &[u8], marker: &[u8]) -> Option<u8> {
    bytes.get(memmem::find(bytes, marker)? + marker.len()).copied()
}
