//! Classic OLM lists a CRD's resources in each version that it serves before and after, and fails
//! the upgrade if one does not fit the new schema. They come with the old schema's defaults, and
//! without what that prunes. OLM applies no new default, no CEL rule and no list type.

use super::constraints;
use super::edits::{Edit, Edits, unquoted};
use crate::check::findings::Finding;
use crate::olm::crd::{Crd, FieldPath, Role, Schema};
use crate::report::codes::upgrades as codes;

/// Every resource has these, whatever its schema says.
pub const IDENTITY: [&str; 3] = ["apiVersion", "kind", "metadata"];

struct Comparison<'c> {
    old_crd: &'c Crd,
    /// For a field that the old schema kept without describing it.
    anything: &'c Schema,
    edits: Edits<'c>,
}

pub fn check(from: &str, old: &Crd, new: &Crd) -> Option<Finding> {
    // OLM trusts the webhook to mend what does not fit.
    if new.has_conversion_webhook && !new.is_v1beta1 {
        return None;
    }
    let mut comparison =
        Comparison { old_crd: old, anything: &Schema::default(), edits: Edits::default() };
    for (before, after) in old.changed_versions(new, |version| version.is_served) {
        comparison.edits.enter(after, format!("in {}", after.name));
        comparison.compare(&FieldPath::ROOT, &before.schema, &after.schema);
    }
    let opening = format!(
        "an upgrade from {from} fails if an existing resource does not fit the new schema of {}",
        new.name
    );
    let fix = "allow all that the old schema did, and keep new fields optional; or have users \
               correct their resources before they upgrade";
    comparison.edits.finding(codes::UPGRADE_TIGHTENS_SCHEMA, &opening, fix)
}

impl Comparison<'_> {
    fn compare(&mut self, path: &FieldPath, old: &Schema, new: &Schema) {
        if old == new || !self.edits.may_compare(old, new) {
            return;
        }
        let has_known_type = path.is_root()
            || IDENTITY.contains(&path.top())
            || path.is_top() && old.get("type").is_none() && new.word("type") == "object";
        if !has_known_type && let Some(edit) = constraints::narrower_type(old, new) {
            self.edits.add(path, &edit);
            return;
        }
        for edit in constraints::narrower(old, new) {
            self.edits.add(path, &edit);
        }
        let required = newly_required(path, old, new);
        if !required.is_empty() {
            self.edits.add(path, &Edit::Requires(required));
        }
        self.compare_fields(path, old, new);
    }

    fn compare_fields(&mut self, path: &FieldPath, old: &Schema, new: &Schema) {
        let undeclared = self.holds_undeclared(path, old).then_some(self.anything);
        let old_values = old.field(Role::MapValues, "");
        for field in new.fields() {
            let path = path.to(field);
            let before = match field.role {
                Role::Items => old.counterpart(field).or(Some(self.anything)),
                _ if IDENTITY.contains(&path.top()) => {
                    old.counterpart(field).or(Some(self.anything))
                }
                _ => old.counterpart(field).or(old_values).or(undeclared),
            };
            if let Some(before) = before {
                self.compare(&path, before, field);
            }
        }
        if let Some(new_values) = new.field(Role::MapValues, "") {
            for property in old.children_in(Role::Property) {
                if new.counterpart(property).is_none() {
                    self.compare(&path.to(property), property, new_values);
                }
            }
        }
    }

    /// Whether users filled it with fields that it does not declare. Where it declares some, they
    /// had no cause to set one that only the next release knows.
    fn holds_undeclared(&self, path: &FieldPath, old: &Schema) -> bool {
        let keeps_them = self.old_crd.keeps_unknown_fields
            || old == self.anything
            || old.keeps_unknown_fields()
            || old.is("additionalProperties");
        keeps_them && (path.is_root() || old.children_in(Role::Property).is_empty())
    }
}

/// Leaves out those that every existing resource has.
fn newly_required<'s>(path: &FieldPath, old: &Schema, new: &'s Schema) -> Vec<&'s str> {
    let is_resource = path.is_root() || old.is("x-kubernetes-embedded-resource");
    let mut required = new.beyond(old, "required");
    required.retain(|name| match &*unquoted(name) {
        "apiVersion" | "kind" if is_resource => false,
        "metadata" if path.is_root() => false,
        name => old.field(Role::Property, name).is_none_or(|field| field.get("default").is_none()),
    });
    required
}
