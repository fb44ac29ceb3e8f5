//! How the decoder splits a file before it parses any YAML.

use std::iter;

use crate::yaml;

/// A stretch of a file between two separator lines. OLM decodes only the first.
pub struct Part<'a> {
    pub text: &'a str,
    pub first_line: usize,
}

/// Splits at lines that start with `---`, knowing nothing of YAML. So a comment above the first
/// separator is a part of its own.
pub fn parts(text: &str) -> impl Iterator<Item = Result<Part<'_>, yaml::Error>> {
    let mut lines = text.split_inclusive('\n').zip(1..).peekable();
    let mut end = 0;
    iter::from_fn(move || {
        let (start, first_line) = (end, lines.peek()?.1);
        for (line, number) in lines.by_ref() {
            let line_start = end;
            end += line.len();
            match line.strip_prefix("---").map(str::trim) {
                Some(rest) if !rest.is_empty() && !rest.starts_with('#') => {
                    let message = "Kubernetes allows only a comment after ---".to_owned();
                    return Some(Err(yaml::Error { line: number, message }));
                }
                Some(_) if start < line_start => {
                    return Some(Ok(Part { text: &text[start..line_start], first_line }));
                }
                _ => {}
            }
        }
        Some(Ok(Part { text: &text[start..], first_line }))
    })
}

impl Part<'_> {
    /// Whether it has nothing but comments and separators.
    pub fn is_blank(&self) -> bool {
        self.text.lines().all(|line| {
            let rest = line.strip_prefix("--- ").unwrap_or(line).trim_start_matches(' ');
            line == "---" || rest.is_empty() || rest.starts_with('#')
        })
    }

    /// What the decoder hands to its YAML parser: every line ends in a bare line feed.
    pub fn as_yaml(&self) -> String {
        let text = self.text.strip_prefix('\u{FEFF}').unwrap_or(self.text).replace("\r\n", "\n");
        if text.ends_with('\n') { text } else { text + "\n" }
    }
}
