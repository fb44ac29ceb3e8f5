//! A manifest file as OLM decodes it, with apimachinery's `YAMLOrJSONDecoder`.

mod decode;
mod parts;
mod reencode;

pub use decode::{Undecodable, decode, first_document};
pub use reencode::{reencode, without_later_documents};

use crate::base::yaml;

/// How far the decoder looks for the `{` of JSON. Of OLM's two readings, this is the shorter.
const JSON_GUESS_BYTES: usize = 10;

enum Reading<'f> {
    Json { document: Result<yaml::Document, yaml::Error>, rest: &'f [u8] },
    Yaml(&'f [u8]),
}

fn reading_of(file: &[u8]) -> Reading<'_> {
    let start = file[..file.len().min(JSON_GUESS_BYTES)]
        .utf8_chunks()
        .next()
        .map_or("", |chunk| chunk.valid());
    let text = start.trim_start();
    if !text.starts_with('{') {
        return Reading::Yaml(file);
    }
    if let Some((document, rest)) = yaml::parse_json(file) {
        return Reading::Json { document, rest };
    }
    // It is no JSON after all. The decoder passes the white space on the first line, and tries YAML.
    Reading::Yaml(&file[start.find('\n').unwrap_or(usize::MAX).min(start.len() - text.len())..])
}
