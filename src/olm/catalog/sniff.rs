//! Tells a catalog's file from any other. It goes by the text, as the file may be broken.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytes;
use memchr::memmem;

use crate::base::limits;

const FIRST_READ_BYTES: u64 = 16 << 10;
const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const BLOB_SCHEMAS: [&str; 4] = ["package", "channel", "bundle", "deprecations"];
const TEMPLATE_SCHEMAS: [&str; 3] = ["template.", "semver", "composite"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    FileBased,
    Template,
    Sqlite,
}

/// Reads no further than it must. `opm` writes `schema` last in YAML, below an icon or objects.
pub fn sniff(file: &mut dyn Read) -> Option<Format> {
    let (mut file, mut start) = (DecodeReaderBytes::new(file), Vec::new());
    let mut wanted = FIRST_READ_BYTES;
    while (start.len() as u64) < limits::MAX_SNIFFED_BYTES {
        if file.by_ref().take(wanted).read_to_end(&mut start).ok()? == 0 {
            break;
        }
        if start.starts_with(SQLITE_MAGIC) {
            return Some(Format::Sqlite);
        }
        // A tar has such text too.
        if start.iter().take(512).any(|&byte| byte == 0) {
            break;
        }
        if let Some(format) = format_of(&start) {
            return Some(format);
        }
        wanted = start.len() as u64;
    }
    None
}

/// A template has blobs within it, so its own schema wins.
fn format_of(text: &[u8]) -> Option<Format> {
    let mut format = None;
    for at in memmem::find_iter(text, b"olm.") {
        let (before, schema) = (&text[..at], &text[at + "olm.".len()..]);
        let is_one_of =
            |names: &[&str]| names.iter().any(|name| schema.starts_with(name.as_bytes()));
        if is_one_of(&TEMPLATE_SCHEMAS) && ends_with_schema_key(before) {
            return Some(Format::Template);
        }
        if is_one_of(&BLOB_SCHEMAS) && ends_with_schema_key(before) {
            format = Some(Format::FileBased);
        }
    }
    format
}

/// Of a whole document in YAML, or of any object in JSON.
fn ends_with_schema_key(text: &[u8]) -> bool {
    fn unquoted(text: &[u8]) -> &[u8] {
        text.strip_suffix(b"\"").or(text.strip_suffix(b"'")).unwrap_or(text)
    }
    let Some(key) = unquoted(text).trim_ascii_end().strip_suffix(b":") else { return false };
    let Some((before, name)) = unquoted(key.trim_ascii_end()).split_last_chunk::<6>() else {
        return false;
    };
    name.eq_ignore_ascii_case(b"schema")
        && matches!(before, [] | [.., b'\n' | b'"' | b'{'] | [.., b',', b' '] | b"\xEF\xBB\xBF")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_blobs_own_schema_counts() {
        let (catalog, template) = (Some(Format::FileBased), Some(Format::Template));
        let long = format!("icon: {}\nschema: olm.package\n", "a".repeat(100_000));
        for (text, expected) in [
            ("\u{FEFF}schema: olm.package", catalog),
            ("name: a\r\nSchema: 'olm.channel'\r\n", catalog),
            ("{\"name\":\"a\",\"schema\" :\n\"olm.bundle\"}", catalog),
            ("{name: a, schema: olm.package}", catalog),
            (&long, catalog),
            ("entries:\n- schema: olm.package\nschema: olm.template.basic", template),
            (r#"{"entries":[{"schema":"olm.package"}],"schema":"olm.template.basic"}"#, template),
            ("Schema: olm.semver", template),
            ("SQLite format 3\0", Some(Format::Sqlite)),
            ("data:\n  a: |\n    schema: olm.package", None),
            ("type: olm.package\n# schema: olm.package", None),
            ("a.yaml\0\0\nschema: olm.package", None),
        ] {
            assert_eq!(sniff(&mut text.as_bytes()), expected, "{text:.80}");
        }
    }
}
