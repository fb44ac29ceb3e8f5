//! A manifest in fewer bytes.

use super::{Syntax, guess_syntax};
use crate::base::limits;
use crate::base::yaml::{self, Doubt, Kind, Value};

const MAX_BYTES: usize = limits::FILE_BYTES as usize;

/// A smaller file that decodes to the same objects, in the same order.
pub fn reencode(file: &[u8]) -> Result<String, Doubt> {
    str::from_utf8(file).map_err(|_| Doubt("it is not UTF-8"))?;
    match guess_syntax(file) {
        Syntax::Json { rest, .. } if !rest.trim_ascii().is_empty() => {
            Err(Doubt("it starts with { but is not one JSON object"))
        }
        Syntax::Json { document, .. } => {
            let document = document?;
            if !has_only_integers(document.root()) {
                return Err(Doubt("it is JSON with a fraction, which YAML decodes by other rules"));
            }
            yaml::compact(&document, MAX_BYTES)
        }
        Syntax::Yaml(text) => reencode_yaml(text),
    }
}

/// The first document of a [re-encoded](reencode) file, if it has more than one.
pub fn without_later_documents(reencoded: &str) -> Option<&str> {
    reencoded.find("\n---\n").map(|line_end| &reencoded[..=line_end])
}

fn reencode_yaml(file: &[u8]) -> Result<String, Doubt> {
    let mut reencoded = String::new();
    for part in yaml::split(file) {
        let part = part.map_err(|_| Doubt("a line has text after ---"))?;
        if part.lost_line_start().is_some() {
            return Err(Doubt("Kubernetes drops its last line, which needs a line feed"));
        }
        if part.is_blank() && part.start > 0 {
            continue;
        }
        // What go-yaml makes of one depends on where its buffer happens to end.
        if memchr::memmem::find_iter(part.bytes, "\u{FEFF}").any(|at| at > 0) {
            return Err(Doubt("it has a byte-order mark inside a document"));
        }
        let document = part.parse()?;
        // Dropping it would promote the second, which OLM does not install.
        if document.root().is_null() && part.start == 0 {
            return Err(Doubt("its first document is empty"));
        }
        let compact = yaml::compact(&document, MAX_BYTES - reencoded.len())?;
        reencoded = if reencoded.is_empty() { compact } else { reencoded + &compact };
    }
    if reencoded.is_empty() { Err(Doubt("it is empty")) } else { Ok(reencoded) }
}

fn has_only_integers(value: Value) -> bool {
    match value.kind() {
        Kind::Int | Kind::Float => {
            value.as_written().is_some_and(|text| text.parse::<i64>().is_ok())
        }
        _ => value.items().chain(value.entries().map(|(_, field)| field)).all(has_only_integers),
    }
}
