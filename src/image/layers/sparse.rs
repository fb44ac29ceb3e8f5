//! Sparse files in the three PAX forms of GNU tar. The `tar` crate reads only the older GNU form.
//!
//! The entry holds the file without its holes, and a map says where each piece belongs. Version 0.0
//! has a record for each number of the map, 0.1 has one record, and 1.0 puts it before the pieces.

use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use crate::base::limits::MAX_TAR_HEADER_BYTES;
use crate::base::tree::past_limit;

const BLOCK_BYTES: usize = 512;

pub struct Sparse {
    /// The entry's own name is often a made-up one.
    pub name: Option<Vec<u8>>,
    pub bytes: u64,
    /// Last to first, without those that have been read.
    pieces: Vec<Range<u64>>,
}

/// The whole file, with zeros for its holes.
pub struct Expanded<R> {
    stored: R,
    file: Sparse,
    position: u64,
}

impl Sparse {
    /// `None` for any other entry. Afterwards, what is left of the entry is the pieces.
    pub fn from_entry(entry: &mut tar::Entry<impl Read>) -> io::Result<Option<Self>> {
        if !entry.header().entry_type().is_file() {
            return Ok(None);
        }
        let mut stored_bytes = entry.size();
        let (mut name, mut bytes, mut major, mut map) = (None, None, 0, Vec::new());
        let mut is_sparse = false;
        for record in entry.pax_extensions()?.into_iter().flatten().flatten() {
            let Some(key) = record.key_bytes().strip_prefix(b"GNU.sparse.") else { continue };
            is_sparse = true;
            match (key, record.value_bytes()) {
                (b"name", value) => name = Some(value.to_vec()),
                (b"size" | b"realsize", value) => bytes = Some(number(value)?),
                (b"major", value) => major = number(value)?,
                (b"offset" | b"numbytes" | b"map", list @ [_, ..]) => {
                    for value in list.split(|&byte| byte == b',') {
                        map.push(number(value)?);
                    }
                }
                _ => {}
            }
        }
        if !is_sparse {
            return Ok(None);
        }
        match major {
            0 => {}
            1 => map = read_map(entry, &mut stored_bytes)?,
            _ => return Err(damaged()),
        }
        let bytes = bytes.ok_or_else(damaged)?;
        let pieces = pieces(&map, bytes, stored_bytes).ok_or_else(damaged)?;
        Ok(Some(Self { name, bytes, pieces }))
    }

    pub fn expand<R: Read>(self, stored: R) -> Expanded<R> {
        Expanded { stored, file: self, position: 0 }
    }
}

/// Lines of decimal numbers, in whole blocks: how many pieces, then the offset and size of each.
fn read_map(entry: &mut impl Read, stored_bytes: &mut u64) -> io::Result<Vec<u64>> {
    let (mut numbers, mut line) = (Vec::new(), Vec::new());
    for _ in 0..MAX_TAR_HEADER_BYTES as usize / BLOCK_BYTES {
        let mut block = [0; BLOCK_BYTES];
        entry.read_exact(&mut block)?;
        *stored_bytes -= BLOCK_BYTES as u64;
        for byte in block {
            if byte != b'\n' {
                line.push(byte);
                continue;
            }
            numbers.push(number(&std::mem::take(&mut line))?);
            if numbers.len() as u64 - 1 == numbers[0].saturating_mul(2) {
                return Ok(numbers.split_off(1));
            }
        }
    }
    Err(past_limit(format_args!(
        "a sparse file's map is above the limit of {MAX_TAR_HEADER_BYTES} bytes"
    )))
}

/// `None` unless they are in order, lie within the file, and add up to what is stored.
fn pieces(map: &[u64], file_bytes: u64, stored_bytes: u64) -> Option<Vec<Range<u64>>> {
    let (pairs, []) = map.as_chunks() else { return None };
    let (mut pieces, mut bound, mut sum) = (Vec::new(), file_bytes, 0);
    for &[offset, size] in pairs.iter().rev() {
        pieces.push(offset..offset.checked_add(size).filter(|&end| end <= bound)?);
        (bound, sum) = (offset, sum + size);
    }
    (sum == stored_bytes).then_some(pieces)
}

impl<R: Read> Read for Expanded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Sparse { pieces, bytes, .. } = &mut self.file;
        while pieces.pop_if(|piece| piece.end <= self.position).is_some() {}
        let next = pieces.last().cloned().unwrap_or(*bytes..*bytes);
        let is_hole = self.position < next.start;
        let left = if is_hole { next.start } else { next.end } - self.position;
        let length = left.min(buffer.len() as u64) as usize;
        let count = if is_hole {
            buffer[..length].fill(0);
            length
        } else {
            self.stored.read(&mut buffer[..length])?
        };
        self.position += count as u64;
        Ok(count)
    }
}

fn number(digits: &[u8]) -> io::Result<u64> {
    str::from_utf8(digits).ok().and_then(|text| text.parse().ok()).ok_or_else(damaged)
}

fn damaged() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "the map of a sparse file in it is damaged")
}
