//! Containers' logs, of which only the end is kept.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::input::Input;
use super::{Error, Flaw, Sink};
use crate::base::limits::{self, LOG_TAIL_BYTES};

const START: &str = "==== START logs for container ";
const END: &str = "==== END logs for container ";

#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        if self.0.len() > 2 * LOG_TAIL_BYTES {
            self.0.drain(..self.0.len() - LOG_TAIL_BYTES);
        }
    }

    pub fn into_text(self) -> String {
        String::from_utf8_lossy(&self.0[self.0.len().saturating_sub(LOG_TAIL_BYTES)..]).into_owned()
    }
}

pub fn tail_of_file(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    // The first two bytes may be a byte-order mark. After them, two bytes a character at most.
    let most = 2 * LOG_TAIL_BYTES as u64;
    let mut bytes = Vec::new();
    file.by_ref().take(2).read_to_end(&mut bytes)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(most).max(2) & !1))?;
    file.take(most + 1).read_to_end(&mut bytes)?;
    let mut tail = Tail::default();
    tail.push(encoding_rs::UTF_8.decode(&bytes).0.as_bytes());
    Ok(tail.into_text())
}

pub(super) fn is_start(line: &[u8]) -> bool {
    line.starts_with(START.as_bytes())
}

/// Reads from the line that starts a log in `cluster-info dump` to the one that ends it.
pub(super) fn read_section(input: &mut Input, sink: &mut dyn Sink) -> Result<(), Error> {
    let title = String::from_utf8_lossy(input.peek_line()?.unwrap_or_default()).into_owned();
    input.skip_line();
    let mut tail = Tail::default();
    while let Some(line) = input.peek_line()? {
        if line.len() as u64 > limits::DUMP_OBJECT_BYTES {
            return Err(Flaw::ObjectTooLarge.on_line(input.line()));
        }
        // The marker shares the last line of a log that has no final line break.
        let line = String::from_utf8_lossy(line);
        let last_words = line.split_once(END).map(|(before, _)| before);
        tail.push(last_words.unwrap_or(&line).as_bytes());
        let is_last = last_words.is_some();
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
