//! Containers' logs, of which only the end is kept.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder};

use super::input::Input;
use super::{Error, Rejection};
use crate::base::credentials::masked;
use crate::base::limits::{self, LOG_TAIL_BYTES};
use crate::cluster::objects::Id;

pub const START: &str = "==== START logs for container ";
const END: &str = "==== END logs for container ";

/// More than is kept, so that a long line is masked before it is cut.
const WINDOW_BYTES: usize = 2 * LOG_TAIL_BYTES;

#[derive(Default)]
pub struct Tail {
    bytes: Vec<u8>,
    lacks_start: bool,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        if self.bytes.len() > 2 * WINDOW_BYTES {
            self.bytes.drain(..self.bytes.len() - WINDOW_BYTES);
            self.lacks_start = true;
        }
    }

    /// With its credentials masked.
    pub fn into_text(self) -> String {
        let window = String::from_utf8_lossy(&self.bytes);
        let text = masked(&window);
        // A partial first line may hold a credential without its name.
        let whole_lines = if self.lacks_start {
            text.split_once('\n').map_or("", |(_, rest)| rest)
        } else {
            &text
        };
        let start = whole_lines.len().saturating_sub(LOG_TAIL_BYTES);
        whole_lines[whole_lines.ceil_char_boundary(start)..].to_owned()
    }

    pub fn of_file(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        // The first two bytes may be a byte-order mark, and then a character takes two bytes.
        let max_bytes = 2 * WINDOW_BYTES as u64;
        let mut mark = Vec::new();
        Read::by_ref(&mut file).take(2).read_to_end(&mut mark)?;
        let start = file.metadata()?.len().saturating_sub(max_bytes).max(2) & !1;
        file.seek(SeekFrom::Start(start))?;
        let mut tail = Self::of_stream(mark.chain(file.take(max_bytes + 1)))?;
        tail.lacks_start |= start > 2;
        Ok(tail)
    }

    pub fn of_stream(stream: impl Read) -> io::Result<Self> {
        let mut tail = Self::default();
        io::copy(&mut DecodeReaderBytes::new(stream), &mut tail)?;
        Ok(tail)
    }

    pub fn pack(self) -> io::Result<PackedTail> {
        let start = self.bytes.len().saturating_sub(WINDOW_BYTES);
        let mut deflated = Vec::new();
        DeflateEncoder::new(&self.bytes[start..], Compression::fast())
            .read_to_end(&mut deflated)?;
        Ok(PackedTail { deflated: deflated.into(), lacks_start: self.lacks_start || start > 0 })
    }
}

impl Write for Tail {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// An archive gives thousands of logs before it is known which few are wanted.
pub struct PackedTail {
    deflated: Box<[u8]>,
    lacks_start: bool,
}

impl PackedTail {
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.deflated.len()
    }

    pub fn unpack(&self) -> io::Result<Tail> {
        let mut bytes = Vec::new();
        DeflateDecoder::new(&*self.deflated).read_to_end(&mut bytes)?;
        Ok(Tail { bytes, lacks_start: self.lacks_start })
    }
}

/// One container's log, as `cluster-info dump` prints it between markers.
pub struct Section {
    pub pod: Id,
    pub container: String,
    pub tail: Tail,
    pub is_whole: bool,
}

/// Visits each section of a file that holds nothing else.
pub fn read_sections(
    stream: &mut dyn Read,
    mut visit: impl FnMut(Section) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut input = Input::new(stream);
    while let Some((line, _)) = input.peek_line()? {
        if is_start(line) {
            visit(read_section(&mut input)?)?;
        } else {
            input.skip_line();
        }
    }
    Ok(())
}

pub(super) fn is_start(line: &[u8]) -> bool {
    line.starts_with(START.as_bytes())
}

/// Reads from the line that starts a log in `cluster-info dump` to the one that ends it.
pub(super) fn read_section(input: &mut Input) -> Result<Section, Error> {
    let (title, _) = input.peek_line()?.unwrap_or_default();
    let title = String::from_utf8_lossy(title).into_owned();
    input.skip_line();
    let (mut tail, mut is_whole) = (Tail::default(), false);
    while !is_whole && let Some((line, number)) = input.peek_line()? {
        if line.len() as u64 > limits::MAX_DUMP_OBJECT_BYTES {
            return Err(Rejection::ObjectTooLarge.on_line(number));
        }
        // The marker shares the last line of a log that has no final line break.
        let line = String::from_utf8_lossy(line);
        let before_marker = line.split_once(END).map(|(before, _)| before);
        tail.push(before_marker.unwrap_or(&line).as_bytes());
        is_whole = before_marker.is_some();
        input.skip_line();
    }
    let words: Vec<_> = title.trim_start_matches(START).split([' ', '/']).take(5).collect();
    let (pod, container) = match words[..] {
        [container, "of", "pod", namespace, pod] => (Id::new(namespace, pod), container.to_owned()),
        _ => Default::default(),
    };
    Ok(Section { pod, container, tail, is_whole })
}
