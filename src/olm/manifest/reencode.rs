//! A manifest in fewer bytes.

use super::{Syntax, guess_syntax};
use crate::base::limits;
use crate::base::yaml::{self, Kind, SkipReason, Value};

const MAX_BYTES: usize = limits::MAX_FILE_BYTES as usize;

/// A smaller file that decodes to the same objects, in the same order.
pub fn reencode(file: &[u8]) -> Result<String, SkipReason> {
    str::from_utf8(file).map_err(|_| SkipReason("it is not UTF-8"))?;
    match guess_syntax(file) {
        Syntax::Json { rest, .. } if !rest.trim_ascii().is_empty() => {
            Err(SkipReason("it starts with { but is not one JSON object"))
        }
        Syntax::Json { document, .. } => {
            let document = document?;
            if !has_only_integers(document.root()) {
                let reason = "it is JSON with a fraction, which YAML decodes by other rules";
                return Err(SkipReason(reason));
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

fn reencode_yaml(file: &[u8]) -> Result<String, SkipReason> {
    let mut reencoded = String::new();
    for raw in yaml::split(file) {
        let raw = raw.map_err(|_| SkipReason("a line has text after ---"))?;
        if raw.lost_line_start().is_some() {
            return Err(SkipReason("Kubernetes drops its last line, which needs a line feed"));
        }
        if raw.is_blank() && raw.start > 0 {
            continue;
        }
        // What go-yaml makes of one depends on where its buffer happens to end.
        if memchr::memmem::find_iter(raw.bytes, "\u{FEFF}").any(|at| at > 0) {
            return Err(SkipReason("it has a byte-order mark inside a document"));
        }
        let document = raw.parse()?;
        // Dropping it would promote the second, which OLM does not install.
        if document.root().is_null() && raw.start == 0 {
            return Err(SkipReason("its first document is empty"));
        }
        let compact = yaml::compact(&document, MAX_BYTES - reencoded.len())?;
        reencoded = if reencoded.is_empty() { compact } else { reencoded + &compact };
    }
    if reencoded.is_empty() { Err(SkipReason("it is empty")) } else { Ok(reencoded) }
}

fn has_only_integers(value: Value) -> bool {
    match value.kind() {
        Kind::Int | Kind::Float => value.as_written().unwrap_or_default().parse::<i64>().is_ok(),
        _ => value.items().chain(value.entries().map(|(_, field)| field)).all(has_only_integers),
    }
}
