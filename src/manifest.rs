//! A manifest file as OLM decodes it: apimachinery's `YAMLOrJSONDecoder`.

use serde_json::Value as Json;

use crate::yaml::{self, Doubt};

/// A stretch of a file between two separator lines. OLM decodes only the first.
pub struct Part<'a> {
    pub text: &'a str,
}

/// A line that starts with `---` and has more than a comment after it.
#[derive(Debug)]
pub struct BadSeparator {
    pub line: usize,
}

/// Splits at lines that start with `---`, knowing nothing of YAML, as the decoder does. So a
/// comment above the first separator is a part of its own.
pub fn parts(text: &str) -> Result<Vec<Part<'_>>, BadSeparator> {
    let mut parts = Vec::new();
    let (mut start, mut end) = (0, 0);
    for (line, number) in text.split_inclusive('\n').zip(1..) {
        if let Some(rest) = line.strip_prefix("---").map(str::trim) {
            if !rest.is_empty() && !rest.starts_with('#') {
                return Err(BadSeparator { line: number });
            }
            if start < end {
                parts.push(Part { text: &text[start..end] });
                start = end + line.len();
            }
        }
        end += line.len();
    }
    parts.extend((start < end).then(|| Part { text: &text[start..] }));
    Ok(parts)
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
    fn as_yaml(&self) -> String {
        let text = self.text.strip_prefix('\u{FEFF}').unwrap_or(self.text).replace("\r\n", "\n");
        if text.ends_with('\n') { text } else { text + "\n" }
    }
}

fn is_taken_for_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

/// A smaller file that decodes to the same objects, in the same order.
pub fn reencode(bytes: &[u8]) -> Result<String, Doubt> {
    let text = str::from_utf8(bytes).map_err(|_| Doubt("it is not UTF-8"))?;
    if is_taken_for_json(text) {
        return reencode_json(text);
    }
    let parts = parts(text).map_err(|_| Doubt("a line has text after ---"))?;
    // Dropping it would promote the second, which OLM does not install.
    if parts.first().is_none_or(Part::is_blank) {
        return Err(Doubt("its first document is empty"));
    }
    parts
        .iter()
        .filter(|part| !part.is_blank())
        .map(|part| yaml::compact(&part.as_yaml()))
        .collect()
}

/// The first document of a [re-encoded](reencode) file, if it has more than one.
pub fn without_later_documents(reencoded: &str) -> Option<&str> {
    reencoded.find("\n---\n").map(|line_end| &reencoded[..=line_end])
}

fn reencode_json(text: &str) -> Result<String, Doubt> {
    let object: Json = serde_json::from_str(text)
        .map_err(|_| Doubt("it starts with { but is not one JSON object"))?;
    if !has_only_integers(&object) {
        return Err(Doubt("it is JSON with a fraction, which YAML decodes by other rules"));
    }
    // Outside strings, which cannot hold them, these are only white space.
    let compact = yaml::compact(&text.replace(['\t', '\r', '\n'], " "))?;
    let is_same = yaml::read_value(compact.as_bytes()).is_ok_and(|read| read == object);
    is_same.then_some(compact).ok_or(Doubt("its re-encoded form did not read back the same"))
}

fn has_only_integers(value: &Json) -> bool {
    match value {
        Json::Number(number) => number.is_i64(),
        Json::Array(items) => items.iter().all(has_only_integers),
        Json::Object(fields) => fields.values().all(has_only_integers),
        _ => true,
    }
}
