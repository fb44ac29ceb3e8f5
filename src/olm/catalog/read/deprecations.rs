//! An `olm.deprecations`.

use std::collections::BTreeMap;

use super::blob::{BUNDLE, Blob, CHANNEL, PACKAGE, text};
use super::draft::{Draft, Reference};
use super::flaws::Reporter;
use crate::olm::field::Field;
use crate::olm::shown::{brief, shown};

pub fn read(blob: &mut Blob, root: &Field) {
    let is_understood = blob.expect_type(root, "DeprecationsBlob");
    let package = root.get("package");
    if !blob.require(&package, "write the name of the package") || !is_understood {
        return;
    }
    let (mut deprecated, mut lines) = (Vec::new(), BTreeMap::new());
    for entry in root.get("entries").items() {
        blob.require(&entry.get("message"), "tell users what to do instead");
        let field = entry.get("reference");
        let Some(reference) = read_reference(blob, &field) else { continue };
        let key = format!("{} {}", reference.schema, reference.name);
        match lines.insert(key, reference.origin.line.unwrap_or_default()) {
            Some(line) => blob.invalid(&field, &format!("repeats line {line}"), "keep one of them"),
            None => deprecated.push((reference, blob.keep(&entry.get("message")))),
        }
    }
    let origin = blob.origin(&package);
    let draft = blob.drafts.package(blob.report.package, &origin);
    draft.deprecated.append(&mut deprecated);
    if let Some(first) = draft.deprecations_origin.replace(origin.clone()) {
        let message =
            format!("the package has another olm.deprecations, {}", first.seen_from(&origin));
        blob.report.invalid(&origin, &message, "put the entries of both into one");
    }
}

fn read_reference(blob: &mut Blob, reference: &Field) -> Option<Reference> {
    let (schema, name) = (reference.get("schema"), reference.get("name"));
    let Some(known) = [PACKAGE, CHANNEL, BUNDLE].into_iter().find(|known| *known == text(&schema))
    else {
        let problem = format!("is {}, which cannot be deprecated", shown(schema.value));
        blob.invalid(&schema, &problem, "write olm.package, olm.channel or olm.bundle");
        return None;
    };
    if known == PACKAGE && !text(&name).is_empty() {
        blob.invalid(&name, "is set for the package itself", "remove it: `package` names that");
    }
    Some(Reference { schema: known, name: blob.keep(&name), origin: blob.origin(&name) })
}

/// Marks the bundles that are deprecated, once all are known.
pub fn apply(draft: &mut Draft, report: &mut Reporter) {
    for (Reference { schema, name, origin }, _) in &draft.deprecated {
        match (*schema, draft.bundles.place(name)) {
            (PACKAGE, _) => {}
            (CHANNEL, _) if draft.channels.get(name).is_some() => {}
            (BUNDLE, Some(place)) => draft.bundles.items[place].0.is_deprecated = true,
            _ => {
                let name = brief(name);
                let message = format!("the {schema} {name:?} is deprecated, but does not exist");
                report.missing(origin, &message, "correct the name, or remove the entry");
            }
        }
    }
}
