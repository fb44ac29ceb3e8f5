//! The characters that go-yaml takes.

use std::borrow::Cow;
use std::iter;

use super::Error;
use crate::base::limits;

/// The text up to the first character that YAML does not allow, and the error for that one.
pub fn allowed_start(bytes: &[u8]) -> (&str, Option<Error>) {
    let text = str::from_utf8(bytes)
        .unwrap_or_else(|_| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
    let (allowed, rest) = text.split_at(first_unprintable(text).unwrap_or(text.len()));
    let message = match rest.chars().next() {
        Some(character) => {
            format!("the control character U+{:04X} is not allowed", u32::from(character))
        }
        None if text.len() < bytes.len() => "the text is not UTF-8".to_owned(),
        None => return (text, None),
    };
    (allowed, Some(Error::invalid(1 + allowed.matches('\n').count(), message)))
}

fn first_unprintable(text: &str) -> Option<usize> {
    let is_unprintable_at = |&at: &usize| match text.as_bytes()[at..] {
        [b'\t' | b'\n' | b'\r', ..] | [0xC2, 0x85, ..] => false,
        [..0x20 | 0x7F, ..] | [0xC2, ..0xA0, ..] | [0xEF, 0xBF, 0xBE | 0xBF, ..] => true,
        _ => false,
    };
    let (words, tail) = text.as_bytes().as_chunks();
    let mut suspects = words.iter().enumerate().filter(|(_, word)| !is_printable_ascii(**word));
    let found = suspects.find_map(|(index, _)| (8 * index..8 * index + 8).find(is_unprintable_at));
    found.or_else(|| (text.len() - tail.len()..text.len()).find(is_unprintable_at))
}

/// Tests eight bytes at once, in the top bit of each. Line feeds pass too.
#[inline(always)]
fn is_printable_ascii(bytes: [u8; 8]) -> bool {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let word = u64::from_le_bytes(bytes);
    let low = word & each(0x7F);
    let from_delete = word | (low + each(1));
    let from_space = low + each(0x80 - b' ');
    let not_line_feed = (low ^ each(b'\n')) + each(0x7F);
    (from_delete | (!from_space & not_line_feed)) & each(0x80) == 0
}

/// Go's JSON has U+FFFD for each byte that is not UTF-8. None if that outgrows any file.
pub fn lossy_as_in_go(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    let damaged: usize = bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    let pieces = bytes.utf8_chunks().flat_map(|chunk| {
        iter::once(chunk.valid()).chain(iter::repeat_n("\u{FFFD}", chunk.invalid().len()))
    });
    ((bytes.len() + 2 * damaged) as u64 <= limits::MAX_FILE_BYTES).then(|| pieces.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_judged_at_every_offset() {
        for character in ('\0'..'\u{200}').chain('\u{FFF0}'..'\u{10010}') {
            let is_refused = (character.is_control() && !"\t\n\r\u{85}".contains(character))
                || matches!(character, '\u{FFFE}' | '\u{FFFF}');
            for offset in 0..18 {
                let text = format!("{}{character}abc\n", "x".repeat(offset));
                assert_eq!(first_unprintable(&text), is_refused.then_some(offset), "{text:?}");
            }
        }
    }
}
