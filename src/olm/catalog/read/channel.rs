//! An `olm.channel`, and what is wrong with an entry by itself.

use super::blob::{Blob, CHANNEL};
use super::draft::{Named, Reference};
use crate::base::yaml::Kind;
use crate::olm::catalog::{Channel, Entry};
use crate::olm::field::Field;
use crate::olm::shown::{brief, shown};
use crate::olm::version;

pub fn read(blob: &mut Blob, root: &Field) {
    let before = blob.report.flaws.mark();
    // Whether the entries are those that were meant, so that their edges can be judged.
    let mut is_whole = blob.expect_type(root, "ChannelBlob");
    let (name, listed) = (root.get("name"), root.get("entries"));
    let has_package = blob.require_package(&root.get("package"));
    let has_name = blob.require(&name, "give the channel a name, such as stable");
    if is_whole && listed.items().len() == 0 {
        let fix = "list the channel's bundles under `entries`, or remove the channel";
        blob.invalid(&listed, "is missing or empty", fix);
        is_whole = false;
    }
    let mut entries = Named::<Entry>::default();
    for field in listed.items().filter(|item| matches!(item.value.kind(), Kind::Map | Kind::Null)) {
        let (entry, name) = (read_entry(blob, &field), field.get("name"));
        if !blob.require(&name, "write the name of a bundle, or remove the entry") {
            is_whole = false;
        } else if let Some(first) = entries.get(&entry.name) {
            let line = first.origin.line.unwrap_or_default();
            let problem = format!("is {}, as in the entry on line {line}", shown(name.value));
            blob.invalid(&name, &problem, "merge the two entries, or correct the name");
            is_whole = false;
        } else {
            entries.add(entry.name.clone(), entry);
        }
    }

    let (package, origin) = (blob.report.package, blob.origin(&name));
    if !is_whole || !has_name {
        blob.report.flaws.doubt(package);
    }
    if !has_name || !has_package {
        return;
    }
    let (name, is_valid) = (blob.keep(&name), blob.report.flaws.mark() == before);
    let draft = blob.drafts.package(package, &origin);
    if let Some((first, _)) = draft.channels.get(&name) {
        draft.repeated.push((Reference { schema: CHANNEL, name, origin }, first.origin.clone()));
        return blob.report.flaws.doubt(package);
    }
    let channel = Channel { name: name.clone(), entries: entries.items, is_valid, origin };
    draft.channels.add(name, (channel, is_whole));
}

fn read_entry(blob: &mut Blob, entry: &Field) -> Entry {
    let (skips, range) = (entry.get("skips"), entry.get("skipRange"));
    for skip in skips.items() {
        blob.require(&skip, "write the name of a bundle, or remove the item");
    }
    if !range.text().is_empty() && version::is_invalid_range(range.text()) {
        let problem = format!("is {}, which is not a version range", shown(range.value));
        blob.invalid(&range, &problem, &range_correction(range.text()));
    }
    let name = entry.get("name");
    Entry {
        name: blob.keep(&name),
        replaces: blob.keep(&entry.get("replaces")),
        skips: skips.items().map(|skip| blob.keep(&skip)).collect(),
        skip_range: blob.keep(&range),
        origin: blob.origin(entry),
    }
}

/// People write ranges as other tools take them.
fn range_correction(range: &str) -> String {
    let mut mended = range.replace(',', " ").replace("||", " || ");
    for operator in ['<', '>', '=', ' '] {
        mended = mended.replace(&format!("{operator}v"), &operator.to_string());
    }
    let mended = mended.split_whitespace().collect::<Vec<_>>().join(" ");
    if version::is_invalid_range(&mended) {
        "write one operator and three numbers in each bound, as in >=1.0.0 <1.2.0".to_owned()
    } else {
        format!("write '{}'", brief(&mended))
    }
}
