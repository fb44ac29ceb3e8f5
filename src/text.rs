//! Text on its way in from files that people saved, and on its way out to a terminal.

use std::borrow::Cow;
use std::fmt::Display;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is neither UTF-8 nor UTF-16")]
pub struct NotText {
    pub line: usize,
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let ([0xFF, 0xFE, rest @ ..] | [0xFE, 0xFF, rest @ ..] | [0xEF, 0xBB, 0xBF, rest @ ..] | rest) =
        bytes;
    match utf16_unit(bytes) {
        Some(unit) => utf16(rest, unit),
        None => str::from_utf8(rest)
            .map(Cow::Borrowed)
            .map_err(|error| NotText::after(&rest[..error.valid_up_to()])),
    }
}

/// How to read each pair of bytes, if a text that starts like this is UTF-16.
pub fn utf16_unit(start: &[u8]) -> Option<fn([u8; 2]) -> u16> {
    match start {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => Some(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => Some(u16::from_be_bytes),
        _ => None,
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, NotText> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| NotText::after(text.as_bytes()))?);
    }
    match odd_byte {
        [] => Ok(Cow::Owned(text)),
        _ => Err(NotText::after(text.as_bytes())),
    }
}

impl NotText {
    fn after(valid: &[u8]) -> Self {
        Self { line: 1 + valid.iter().filter(|&&byte| byte == b'\n').count() }
    }
}

/// Whether it could move the cursor, start a line or reorder text in a terminal or a log.
pub fn steers_terminal(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}'
        )
}

/// One line that a terminal shows as it is.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for character in text.to_string().chars() {
        if steers_terminal(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Cuts text to at most `max_bytes` by dropping its middle: a cause has its subject at the start
/// and its reason at the end.
pub fn shortened(text: &str, max_bytes: usize) -> Cow<'_, str> {
    const GAP: &str = " [...] ";
    if text.len() <= max_bytes {
        return Cow::Borrowed(text);
    }
    let half = max_bytes.saturating_sub(GAP.len()) / 2;
    let head = &text[..text.floor_char_boundary(half)];
    let tail = &text[text.ceil_char_boundary(text.len() - half)..];
    Cow::Owned(format!("{head}{GAP}{tail}"))
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "1,048,576", for tables. Messages keep plain digits, to be searched for and pasted.
pub fn grouped(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// The first `most` items, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(most).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_saved_form_decodes_to_the_same_text() {
        let text = "a: é𝄞\n";
        for saved in [text.to_owned(), format!("\u{FEFF}{text}")] {
            let units = || saved.encode_utf16();
            let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
            let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
            for bytes in [saved.as_bytes(), &little, &big] {
                assert_eq!(decode(bytes).unwrap(), text);
            }
        }
    }

    #[test]
    fn bad_bytes_are_reported_with_their_line() {
        assert_eq!(decode(b"a\nb\n\xE9"), Err(NotText { line: 3 }));
        assert_eq!(decode(b"\xFF\xFEa\0\n\0b"), Err(NotText { line: 2 }));
    }

    #[test]
    fn terminal_controls_become_text() {
        assert_eq!(printable("é\x1b[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }

    #[test]
    fn shortening_keeps_both_ends_and_whole_characters() {
        assert_eq!(shortened("aéééééééééz", 15), "aé [...] éz");
        assert_eq!(shortened("short", 15), "short");
    }
}
