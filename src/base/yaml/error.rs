//! Why a text has no document.

use crate::base::limits::MAX_YAML_DEPTH;
use crate::base::text::NotText;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Error {
    pub line: usize,
    pub message: String,
    /// The text may be valid YAML.
    pub is_past_limit: bool,
}

impl Error {
    #[cold]
    pub fn invalid(line: usize, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), is_past_limit: false }
    }

    #[cold]
    pub(super) fn past_limit(line: usize, message: String) -> Self {
        Self { line, message, is_past_limit: true }
    }

    pub(super) fn too_deep(line: usize) -> Self {
        Self::past_limit(line, format!("nested deeper than the limit of {MAX_YAML_DEPTH} levels"))
    }

    pub(super) fn too_many_values(line: usize, limit: u64) -> Self {
        Self::past_limit(line, format!("more than the limit of {limit} values"))
    }

    /// Points out a character near the error that looks harmless and is not, as in text that was
    /// pasted from a web page.
    pub(super) fn with_hint(mut self, source: &str) -> Self {
        const INVISIBLE: [(char, &str); 4] = [
            ('\u{A0}', "a no-break space, U+00A0"),
            ('\u{85}', "the line break U+0085"),
            ('\u{2028}', "the line break U+2028"),
            ('\u{2029}', "the line break U+2029"),
        ];
        let mut near = source.lines().zip(1..).take(self.line).skip(self.line.saturating_sub(2));
        let found = near.find_map(|(text, number): (_, usize)| {
            let (_, name) = INVISIBLE.iter().find(|(character, _)| text.contains(*character))?;
            Some((number, name))
        });
        if let Some((number, name)) = found
            && !self.is_past_limit
        {
            self.message += &format!(" (line {number} has {name})");
        }
        self
    }
}

impl From<NotText> for Error {
    fn from(error: NotText) -> Self {
        Self::invalid(error.line, error.to_string())
    }
}
