//! Text on its way in from files that people saved, and on its way out to a terminal.

use std::borrow::Cow;
use std::fmt::Display;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the text is neither UTF-8 nor UTF-16")]
pub struct NotText {
    pub line: usize,
}

/// Decodes UTF-8, or what a byte-order mark names.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(bytes);
    if !is_damaged {
        return Ok(text);
    }
    let intact = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
    Err(NotText { line: 1 + intact.matches('\n').count() })
}

/// Whether it could move the cursor, start a line or reorder text in a terminal or a log.
pub fn is_terminal_control(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}'
        )
}

/// One line that a terminal, and a CI runner that reads the log, show as it is.
pub fn printable(text: impl Display) -> String {
    let mut safe = String::new();
    for character in text.to_string().chars() {
        if is_terminal_control(character) {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // GitHub Actions obeys a line that starts like this.
    if safe.trim_start().starts_with("::") {
        safe = safe.replacen(':', r"\u{3a}", 1);
    }
    without_runner_commands(safe, r"\u{5b}")
}

/// GitHub Actions and Azure Pipelines obey `##[` and `##vso[` anywhere in a line. `bracket` is how
/// the text's own format escapes a `[`.
pub fn without_runner_commands(text: String, bracket: &str) -> String {
    if !text.contains("##") {
        return text;
    }
    text.replace("##[", &format!("##{bracket}")).replace("##vso[", &format!("##vso{bracket}"))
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

/// The word that `typed` is most likely a typo of.
pub fn most_similar<'w>(typed: &str, words: impl IntoIterator<Item = &'w str>) -> Option<&'w str> {
    let distances = words.into_iter().map(|word| (strsim::osa_distance(typed, word), word));
    let (edits, word) = distances.min()?;
    (edits <= (word.len() / 3).min(3)).then_some(word)
}

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first `max` items, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl Display>, max: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(max).map(|item| item.to_string()).collect();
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
        let marked = format!("\u{FEFF}{text}");
        let little: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big] {
            assert_eq!(decode(bytes).unwrap(), text);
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
