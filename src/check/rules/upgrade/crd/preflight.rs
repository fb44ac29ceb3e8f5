//! What the CRD check of OLM v1 refuses in a schema. It is crdify, which lets pass only the changes
//! that it knows to be safe, and never looks at a custom resource.

use super::edits::{Edit, Edits};
use crate::check::findings::Finding;
use crate::olm::crd::{Crd, Difference, FieldPath, Role, Schema};
use crate::report::codes::upgrades as codes;

pub const ADMINS_WAY: &str = "an admin who has made sure that existing resources and their clients \
    fit the new CRD can set spec.install.preflight.crdUpgradeSafety.enforcement: None in the \
    ClusterExtension";

const BOUNDS: [&str; 8] = [
    "minimum",
    "maximum",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
];

#[derive(Clone, Copy)]
pub struct Preflight {
    /// Whether it has a rule for `oneOf`.
    pub knows_one_of: bool,
}

impl Preflight {
    /// Compares each version with its namesake, whether or not it is served.
    pub fn same_versions(self, from: &str, old: &Crd, new: &Crd) -> Option<Finding> {
        let mut edits = Edits::default();
        for (before, after) in old.changed_versions(new, |_| true) {
            edits.enter(after, format!("in {}", after.name));
            self.compare(&mut edits, &FieldPath::ROOT, &before.schema, &after.schema);
        }
        let opening = format!("OLM v1 refuses to upgrade {} from {from}", new.name);
        let fix = format!(
            "keep the old schema, and make the change in a new version of the API with a \
             conversion webhook; or {ADMINS_WAY}"
        );
        edits.finding(codes::CRD_UPGRADE_REFUSED, &opening, &fix)
    }

    fn compare(self, edits: &mut Edits, path: &FieldPath, old: &Schema, new: &Schema) {
        if old == new || !edits.may_compare(old, new) {
            return;
        }
        let count = edits.count;
        let mut within_map = None;
        for edit in self.refusals(old, new) {
            match edit {
                Edit::Nested(Role::MapValues, [_], [_]) => within_map = Some(edit),
                _ => edits.add(path, &edit),
            }
        }
        // What follows from a new type is not worth listing.
        if old.get("type") != new.get("type") {
            return;
        }
        for field in old.fields() {
            match new.counterpart(field) {
                Some(counterpart) => self.compare(edits, &path.to(field), field, counterpart),
                None if field.role == Role::MapValues => {}
                None => edits.add(&path.to(field), &Edit::Removed),
            }
        }
        // An edit that would be refused anywhere says more.
        if let Some(edit) = within_map.filter(|_| edits.count == count) {
            edits.add(path, &edit);
        }
    }

    /// Of one field. Its properties and items are compared apart, but all else that is below it
    /// is a part of it, and has to stay just as it is.
    pub fn refusals<'s>(self, old: &'s Schema, new: &'s Schema) -> Vec<Edit<'s>> {
        let mut edits = Vec::new();
        for difference in old.differences(new) {
            edits.extend(refusal(difference, old, new));
        }
        for role in [Role::MapValues].into_iter().chain(Role::ALTERNATIVES) {
            let (before, after) = (old.children_in(role), new.children_in(role));
            if before != after {
                edits.push(Edit::Nested(role, before, after));
            }
        }
        if self.misreads_one_of(old, new) {
            edits.push(Edit::BesideOneOf);
        }
        edits
    }

    pub fn has_rule_for(keyword: &str) -> bool {
        matches!(keyword, "type" | "default" | "pattern" | "nullable") || BOUNDS.contains(&keyword)
    }

    /// crdify compares the alternatives of `oneOf` by printing them, once anything else in their
    /// field differs. Go prints a property's bounds as addresses, which are never the same.
    fn misreads_one_of(self, old: &Schema, new: &Schema) -> bool {
        let alternatives = old.children_in(Role::OneOf);
        self.knows_one_of
            && alternatives == new.children_in(Role::OneOf)
            && alternatives.iter().any(|alternative| has_address(alternative, false))
            && !old.differences(new).is_empty()
    }
}

fn refusal<'s>(difference: Difference<'s>, old: &'s Schema, new: &'s Schema) -> Option<Edit<'s>> {
    let keyword = difference.keyword;
    let some = |items: Vec<&'s str>| (!items.is_empty()).then_some(items);
    match keyword {
        "description" => None,
        "required" => some(new.beyond(old, keyword)).map(Edit::Requires),
        "enum" if difference.old.is_none() => Some(Edit::GainsEnum(new.list(keyword))),
        "enum" => some(old.beyond(new, keyword)).map(Edit::Disallows),
        _ if BOUNDS.contains(&keyword) => {
            let after = new.number(keyword)?;
            let is_narrower = old.number(keyword).is_none_or(|before| {
                if keyword.starts_with("min") { after > before } else { after < before }
            });
            is_narrower.then_some(Edit::Keyword(difference))
        }
        _ => Some(Edit::Keyword(difference)),
    }
}

fn has_address(schema: &Schema, is_in_property: bool) -> bool {
    let is_in_property = match schema.role {
        Role::Property => true,
        Role::Items | Role::Not | Role::MapValues => false,
        Role::AllOf | Role::AnyOf | Role::OneOf => is_in_property,
    };
    let mut numbers = BOUNDS.iter().chain(&["multipleOf"]);
    is_in_property && numbers.any(|keyword| schema.get(keyword).is_some())
        || schema.children().iter().any(|child| has_address(child, is_in_property))
}
