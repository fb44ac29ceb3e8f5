//! Containers' logs, of which only the end is kept.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::input::Input;
use super::{Error, Rejection, Sink};
use crate::base::credentials::masked;
use crate::base::limits::{self, LOG_TAIL_BYTES};

const START: &str = "==== START logs for container ";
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
}

pub fn tail_of_file(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    // The first two bytes may be a byte-order mark. After them, two bytes a character at max_bytes.
    let max_bytes = 2 * WINDOW_BYTES as u64;
    let mut bytes = Vec::new();
    file.by_ref().take(2).read_to_end(&mut bytes)?;
    let start = file.metadata()?.len().saturating_sub(max_bytes).max(2) & !1;
    file.seek(SeekFrom::Start(start))?;
    file.take(max_bytes + 1).read_to_end(&mut bytes)?;
    let mut tail = Tail { lacks_start: start > 2, ..Tail::default() };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    tail.push(text.as_bytes());
    Ok(tail.into_text())
}

pub(super) fn is_start(line: &[u8]) -> bool {
    line.starts_with(START.as_bytes())
}

/// Reads from the line that starts a log in `cluster-info dump` to the one that ends it.
pub(super) fn read_section(input: &mut Input, sink: &mut dyn Sink) -> Result<(), Error> {
    let (title, _) = input.peek_line()?.unwrap_or_default();
    let title = String::from_utf8_lossy(title).into_owned();
    input.skip_line();
    let mut tail = Tail::default();
    while let Some((line, number)) = input.peek_line()? {
        if line.len() as u64 > limits::MAX_DUMP_OBJECT_BYTES {
            return Err(Rejection::ObjectTooLarge.on_line(number));
        }
        // The marker shares the last line of a log that has no final line break.
        let line = String::from_utf8_lossy(line);
        let before_marker = line.split_once(END).map(|(before, _)| before);
        tail.push(before_marker.unwrap_or(&line).as_bytes());
        let is_last = before_marker.is_some();
        input.skip_line();
        if is_last {
            break;
        }
    }
    let words: Vec<_> = title.trim_start_matches(START).split([' ', '/']).take(5).collect();
    if let [container, "of", "pod", namespace, pod] = words[..] {
        sink.log(namespace, pod, container, tail.into_text());
    }
    Ok(())
}
