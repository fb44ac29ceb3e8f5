//! The keys that blobs of any schema have, and which reader takes a blob.

use std::collections::BTreeMap;

use super::blob::{BUNDLE, Blob, CHANNEL, PACKAGE, Place, text};
use super::{Reading, bundle, channel, deprecations, package};
use crate::base::text::most_similar;
use crate::base::yaml::{Kind, Value};
use crate::olm::catalog::Flaw;
use crate::olm::field::{Field, is_spelling_of};
use crate::olm::shown::{brief, shown};

const DEPRECATIONS: &str = "olm.deprecations";
const SCHEMAS: [&str; 4] = [PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS];

/// Returns the name of its package, which may be empty, unless it has no schema.
pub fn read<'d>(
    reading: &mut Reading,
    place: &Place,
    root: Value<'d>,
    source: &[u8],
) -> Option<&'d str> {
    let root = Field::root(root);
    let (schema, name) = (root.get("schema"), text(&root.get("name")));
    let package = if schema.text() == PACKAGE { name } else { text(&root.get("package")) };
    let channel = if schema.text() == CHANNEL { name } else { "" };
    let report = reading.flaws.about(package, channel);
    let blob = &mut Blob { place, report, drafts: &mut reading.drafts };
    if schema.text().is_empty() {
        let fix = format!("give it one of {}", SCHEMAS.join(", "));
        blob.invalid(&schema, "is missing, or is no string", &fix);
        return None;
    }
    expect_distinct_keys(blob, &root, source);
    expect_names(blob, &root, schema.text());
    match schema.text() {
        PACKAGE => package::read(blob, &root),
        CHANNEL => channel::read(blob, &root),
        BUNDLE => bundle::read(blob, &root, reading.on_embedded),
        DEPRECATIONS => deprecations::read(blob, &root),
        other if other.len() > 2 * DEPRECATIONS.len() => {}
        other => {
            if let Some(meant) = most_similar(other, SCHEMAS) {
                let message = format!("opm ignores this blob, since its schema is {other:?}");
                let cause =
                    Flaw::invalid(&blob.origin(&schema), &message, &format!("write {meant}"));
                blob.report.flaws.suspect(source, cause);
            }
        }
    }
    Some(package)
}

/// Of two equal keys the last counts, but two that differ in case are refused.
fn expect_distinct_keys(blob: &mut Blob, root: &Field, source: &[u8]) {
    let mut folded = BTreeMap::new();
    for (key, field) in root.fields() {
        let fold = key.to_lowercase().replace('\u{17F}', "s");
        if folded.insert(fold, 0_usize).is_some() {
            let problem = "is there twice, in different letter case";
            blob.invalid(&field, problem, &format!("keep one {}", brief(key)));
        }
    }
    let written = root.value.entries_as_written();
    if let Some((_, second)) = written.iter().filter(|(key, _)| *key == "schema").nth(1) {
        let message = "schema is there twice, so opm takes two blobs for one";
        let fix = "put a line `---` above the first key of the second blob";
        let cause = Flaw::invalid(&blob.place.origin(second.line()), message, fix);
        blob.report.flaws.suspect(source, cause);
    }
}

/// These are strings in a blob of any schema, where not even null will do.
fn expect_names(blob: &mut Blob, root: &Field, schema: &str) {
    for (key, field) in root.fields() {
        let is_checked_later = match schema {
            _ if is_spelling_of(key, "name") => SCHEMAS[..3].contains(&schema),
            _ if is_spelling_of(key, "package") => SCHEMAS[1..].contains(&schema),
            _ => continue,
        };
        if !is_checked_later && field.value.kind() != Kind::String {
            let problem = format!("must be a string, but is {}", shown(field.value));
            blob.invalid(&field, &problem, "write it in quotes, or remove it");
        }
    }
}
