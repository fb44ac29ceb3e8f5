//! Classic OLM lets a schema lose a field. The API server then hides its value in every resource,
//! and drops it for good when that is next written.

use super::edits::{Edit, Edits};
use super::tightening::IDENTITY;
use crate::check::findings::Finding;
use crate::olm::crd::{Crd, FieldPath, Role, Schema};
use crate::report::codes::upgrades as codes;

/// `is_converted` tells whether a webhook converts between the new CRD's versions.
pub fn check(from: &str, old: &Crd, new: &Crd, is_converted: bool) -> Option<Finding> {
    if new.keeps_unknown_fields {
        return None;
    }
    let before = old.stored_version()?;
    // A webhook may move a field to another place in the version that is stored from now on.
    let after = if is_converted { new.version(&before.name) } else { new.stored_version() }?;
    let mut edits = Edits::default();
    edits.enter(after, format!("in {}", after.name));
    compare(&mut edits, &FieldPath::ROOT, &before.schema, &after.schema);
    let opening = format!(
        "after an upgrade from {from}, the API server drops from existing resources what {} no \
         longer declares",
        new.name
    );
    let fix = "if anything still needs those values, keep the fields and mark them as deprecated";
    edits.finding(codes::UPGRADE_DROPS_FIELD, &opening, fix)
}

fn compare(edits: &mut Edits, path: &FieldPath, old: &Schema, new: &Schema) {
    if old == new || !edits.may_compare(old, new) {
        return;
    }
    let is_resource = path.is_root() || new.is("x-kubernetes-embedded-resource");
    let keeps_unknown = new.keeps_unknown_fields() || new.is("additionalProperties");
    // A new type is another rule's.
    let is_object = new.word("type") == "object";
    for field in old.fields() {
        // The operator writes the status anew.
        let is_status = path.is_root() && &*field.name == "status";
        if is_status || is_resource && IDENTITY.contains(&&*field.name) {
            continue;
        }
        match new.counterpart(field).or(new.field(Role::MapValues, "")) {
            Some(counterpart) => compare(edits, &path.to(field), field, counterpart),
            None if keeps_unknown || !is_object || field.role == Role::Items => {}
            None => edits.add(&path.to(field), &Edit::Removed),
        }
    }
    let is_map = new.field(Role::MapValues, "").is_some();
    if old.keeps_unknown_fields() && is_object && !keeps_unknown && !is_map {
        edits.add(path, &Edit::Closed);
    }
}
