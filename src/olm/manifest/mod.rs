//! A manifest file as OLM decodes it, with apimachinery's `YAMLOrJSONDecoder`.

mod reencode;
mod stream;

pub use reencode::{reencode, without_later_documents};
pub use stream::documents;

use crate::base::yaml::{self, BadSeparator, Document, RawDocument};

/// How far the decoder looks for the `{` of JSON. OLM uses two sizes; this is the smaller.
const JSON_GUESS_BYTES: usize = 10;

pub struct Decoded {
    pub document: Document,
    /// Where a second document starts, which classic OLM never reads.
    pub ignored_line: Option<usize>,
    /// The number of a last line that Kubernetes' reader drops, and so `document` lacks.
    pub lost_last_line: Option<usize>,
}

pub enum Undecodable {
    Utf16,
    Invalid(yaml::Error),
    /// OLM skips it.
    NoObject,
    /// OLM takes it for an object with no kind, and then cannot plan the install.
    EmptyFirstDocument,
}

impl From<yaml::Error> for Undecodable {
    fn from(error: yaml::Error) -> Self {
        Self::Invalid(error)
    }
}

/// The one object that OLM takes from a file. The document's root is a map with a kind.
pub fn decode(file: &[u8]) -> Result<Decoded, Undecodable> {
    let decoded = first_document(file)?;
    let text_of = |key| decoded.document.root().get(key).as_str().unwrap_or_default();
    // Kubernetes sees no kind beside an apiVersion that it cannot split.
    if !text_of("kind").is_empty() && text_of("apiVersion").matches('/').count() < 2 {
        return Ok(decoded);
    }
    Err(decoded.lost_last_line.map_or(Undecodable::NoObject, lost_line_error))
}

/// With or without a kind.
pub fn first_document(file: &[u8]) -> Result<Decoded, Undecodable> {
    match guess_syntax(file) {
        Syntax::Json { document, rest } => {
            let rest = rest.trim_ascii_start();
            let ignored_line = (!rest.is_empty()).then(|| line_at(file, file.len() - rest.len()));
            Ok(Decoded { document: document?, ignored_line, lost_last_line: None })
        }
        // Splitting it into lines as if it were UTF-8 corrupts most UTF-16, but not all.
        Syntax::Yaml(text) if yaml::is_utf16(text) => {
            first_yaml_document(text).map_err(|_| Undecodable::Utf16)
        }
        Syntax::Yaml(text) => first_yaml_document(text),
    }
}

fn first_yaml_document(file: &[u8]) -> Result<Decoded, Undecodable> {
    let mut documents = yaml::split(file);
    let first = documents.next().ok_or(Undecodable::NoObject)?;
    let first = first.map_err(|BadSeparator(at)| bad_separator(line_at(file, at)))?;
    let second = documents.find(|raw| !raw.as_ref().is_ok_and(RawDocument::is_blank));
    let ignored_line =
        second.map(|raw| line_at(file, raw.map_or_else(|BadSeparator(at)| at, |raw| raw.start)));

    let whole = parse_non_empty(first);
    let Some(lost) = first.lost_line_start() else {
        return Ok(Decoded { document: whole?, ignored_line, lost_last_line: None });
    };
    let line = line_at(file, lost);
    match (parse_non_empty(RawDocument { bytes: &file[..lost], ..first }), whole) {
        (Ok(document), whole) => {
            // A comment is no loss.
            let is_same = whole.is_ok_and(|whole| whole.root() == document.root());
            Ok(Decoded { document, ignored_line, lost_last_line: (!is_same).then_some(line) })
        }
        (Err(_), Ok(_)) => Err(lost_line_error(line)),
        (Err(_), Err(error)) => Err(error),
    }
}

fn parse_non_empty(raw: RawDocument) -> Result<Document, Undecodable> {
    let document = raw.parse()?;
    if document.root().is_null() { Err(Undecodable::EmptyFirstDocument) } else { Ok(document) }
}

fn bad_separator(line: usize) -> yaml::Error {
    yaml::Error::invalid(line, "Kubernetes allows only a comment after ---")
}

fn lost_line_error(line: usize) -> Undecodable {
    let message = "Kubernetes drops a last line that has a multiple of 4096 bytes and no line feed";
    yaml::Error::invalid(line, message).into()
}

fn line_at(file: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &file[..offset]).count()
}

enum Syntax<'f> {
    Json { document: Result<Document, yaml::Error>, rest: &'f [u8] },
    Yaml(&'f [u8]),
}

fn guess_syntax(file: &[u8]) -> Syntax<'_> {
    let head = &file[..file.len().min(JSON_GUESS_BYTES)];
    let start = head.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let text = start.trim_start();
    if !text.starts_with('{') {
        return Syntax::Yaml(file);
    }
    if let Some((document, rest)) = yaml::parse_json(file) {
        return Syntax::Json { document, rest };
    }
    // It is not JSON after all. The decoder skips the first line's white space, and tries YAML.
    let skipped = start.find('\n').unwrap_or(usize::MAX).min(start.len() - text.len());
    Syntax::Yaml(&file[skipped..])
}
