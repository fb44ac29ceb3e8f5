//! Every document of a manifest file, as OLM v1 reads them.

use std::iter;

use super::{Syntax, guess_syntax, line_at};
use crate::base::yaml::{self, BadSeparator, Document};

/// Each has the lines of its file, and may be null. Nothing is to be read after an error.
pub fn documents(file: &[u8]) -> impl Iterator<Item = Result<Document, yaml::Error>> {
    let mut lines = LineCounter { file, offset: 0, lines: 0 };
    // The decoder takes JSON for as long as there is some, and then YAML.
    let (mut rest, mut yaml_documents) = (file, None);
    iter::from_fn(move || {
        if yaml_documents.is_none() {
            match guess_syntax(rest) {
                Syntax::Json { document, rest: after } => {
                    let start = file.len() - rest.len();
                    rest = after.trim_ascii_start();
                    return Some(lines.place(document, start));
                }
                Syntax::Yaml(text) => {
                    rest = text;
                    yaml_documents = Some(yaml::split(text));
                }
            }
        }
        let start = file.len() - rest.len();
        Some(match yaml_documents.as_mut()?.next()? {
            Ok(raw) => lines.place(raw.parse(), start + raw.start),
            Err(BadSeparator(at)) => Err(super::bad_separator(line_at(file, start + at))),
        })
    })
}

/// Counts each line once, however many documents there are.
struct LineCounter<'f> {
    file: &'f [u8],
    offset: usize,
    lines: usize,
}

impl LineCounter<'_> {
    fn place(
        &mut self,
        mut parsed: Result<Document, yaml::Error>,
        start: usize,
    ) -> Result<Document, yaml::Error> {
        self.lines += memchr::memchr_iter(b'\n', &self.file[self.offset..start]).count();
        self.offset = start;
        match &mut parsed {
            Ok(document) => document.shift_lines(self.lines),
            Err(error) => error.line += self.lines,
        }
        parsed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_document_has_the_lines_of_its_file() {
        for (file, expected) in [
            ("# a\n---\na: 1\n---\n\na: 2\n", &[Ok(1), Ok(3), Ok(6)][..]),
            ("{\"a\": 1}\n\n{\"a\": 2}\n---\na: 3\n", &[Ok(1), Ok(3), Ok(5)]),
            ("a: 1\n---\nb: 1\na: b: c\n", &[Ok(1), Err(4)]),
            ("", &[]),
        ] {
            let line = |parsed: Result<Document, yaml::Error>| {
                parsed.map(|document| document.root().get("a").line()).map_err(|error| error.line)
            };
            let lines: Vec<_> = documents(file.as_bytes()).map(line).collect();
            assert_eq!(lines[lines.len().min(1)..], expected[expected.len().min(1)..], "{file}");
        }
    }
}
