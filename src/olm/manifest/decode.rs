//! The one object that OLM takes from a manifest file.

use super::parts::{BadSeparator, Part, parts};
use super::{Reading, reading_of};
use crate::base::yaml::{self, Document};

pub struct Decoded {
    pub document: Document,
    /// Where a second document starts, which OLM never reads.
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

/// The document's root is a map with a kind.
pub fn decode(file: &[u8]) -> Result<Decoded, Undecodable> {
    let decoded = first_document(file)?;
    let text_of = |key| decoded.document.root().get(key).as_str().unwrap_or_default();
    // Kubernetes sees no kind beside an apiVersion that it cannot split.
    if !text_of("kind").is_empty() && text_of("apiVersion").matches('/').count() < 2 {
        return Ok(decoded);
    }
    Err(decoded.lost_last_line.map_or(Undecodable::NoObject, spoiled_by_loss))
}

/// With or without a kind.
pub fn first_document(file: &[u8]) -> Result<Decoded, Undecodable> {
    match reading_of(file) {
        Reading::Json { document, rest } => {
            let rest = rest.trim_ascii_start();
            let ignored_line = (!rest.is_empty()).then(|| line_at(file, file.len() - rest.len()));
            Ok(Decoded { document: document?, ignored_line, lost_last_line: None })
        }
        // Splitting it into lines as if it were UTF-8 spoils most UTF-16, but not all.
        Reading::Yaml(text) if yaml::is_utf16(text) => {
            as_yaml(text).map_err(|_| Undecodable::Utf16)
        }
        Reading::Yaml(text) => as_yaml(text),
    }
}

fn as_yaml(file: &[u8]) -> Result<Decoded, Undecodable> {
    let mut parts = parts(file);
    let first = parts.next().ok_or(Undecodable::NoObject)?.map_err(|BadSeparator(at)| {
        yaml::Error::invalid(line_at(file, at), "Kubernetes allows only a comment after ---")
    })?;
    let second = parts.find(|part| !part.as_ref().is_ok_and(Part::is_blank));
    let ignored_line = second
        .map(|part| line_at(file, part.map_or_else(|BadSeparator(at)| at, |part| part.start)));

    let whole = content_of(first);
    let Some(lost) = first.lost_line_start() else {
        return Ok(Decoded { document: whole?, ignored_line, lost_last_line: None });
    };
    let line = line_at(file, lost);
    match (content_of(Part { bytes: &file[..lost], ..first }), whole) {
        (Ok(document), whole) => {
            // A comment is no loss.
            let is_same = whole.is_ok_and(|whole| whole.root() == document.root());
            Ok(Decoded { document, ignored_line, lost_last_line: (!is_same).then_some(line) })
        }
        (Err(_), Ok(_)) => Err(spoiled_by_loss(line)),
        (Err(_), Err(problem)) => Err(problem),
    }
}

fn content_of(part: Part) -> Result<Document, Undecodable> {
    let document = part.parse()?;
    if document.root().is_null() { Err(Undecodable::EmptyFirstDocument) } else { Ok(document) }
}

fn spoiled_by_loss(line: usize) -> Undecodable {
    let message = "Kubernetes drops a last line that has a multiple of 4096 bytes and no line feed";
    yaml::Error::invalid(line, message).into()
}

fn line_at(file: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &file[..offset]).count()
}
