//! The CRDs, versions and fields that an upgrade changes.

use super::change::{Action, Change, Topic};
use crate::olm::crd::{Crd, CrdVersion, FieldPath, Role, Schema};
use crate::olm::outline::Outline;

/// Of each version of a CRD. The rest are counted.
const MAX_FIELDS: usize = 1000;

/// They change neither what a field allows nor what it does.
const DOCUMENTATION: [&str; 4] = ["description", "title", "example", "externalDocs"];

pub fn changes(old: &Outline, new: &Outline) -> Vec<Change> {
    let mut changes = Vec::new();
    for (_, crd) in &new.crds {
        match old.crd(&crd.name) {
            Some(before) => compare(before, crd, &mut changes),
            None if old.is_complete => {
                changes.push(Change::new(Topic::Crd, Action::Added, crd.name.clone()));
            }
            None => {}
        }
    }
    for (_, crd) in &old.crds {
        if new.is_complete && new.crd(&crd.name).is_none() {
            changes.push(Change::new(Topic::Crd, Action::Removed, crd.name.clone()));
        }
    }
    changes
}

fn compare(old: &Crd, new: &Crd, changes: &mut Vec<Change>) {
    let changed =
        |detail| Change::new(Topic::Crd, Action::Changed, new.name.clone()).with_detail(detail);
    for (what, before, after) in
        [("scope", old.scope(), new.scope()), ("kind", &old.kind, &new.kind)]
    {
        if before != after {
            changes.push(changed(format!("{what} from {before} to {after}")));
        }
    }
    if !old.is_complete || !new.is_complete {
        changes.push(changed("too large to compare".to_owned()));
        return;
    }
    versions(old, new, changes);
    for (before, after) in old.changed_versions(new, |_| true) {
        let prefix = format!("{} {}", new.kind, after.name);
        let mut fields = Fields { prefix, changes, count: 0 };
        fields.compare(&FieldPath::ROOT, &before.schema, &after.schema);
        let Fields { prefix, count, .. } = fields;
        if count > MAX_FIELDS {
            let detail = format!("{} more fields, not listed", count - MAX_FIELDS);
            changes.push(Change::new(Topic::Version, Action::Changed, prefix).with_detail(detail));
        }
    }
}

fn versions(old: &Crd, new: &Crd, changes: &mut Vec<Change>) {
    let change = |action, version: &CrdVersion| {
        Change::new(Topic::Version, action, format!("{} {}", new.kind, version.name))
    };
    for version in &new.versions {
        let before = old.version(&version.name);
        let mut details = Vec::new();
        match (before.is_none_or(|before| before.is_served), version.is_served) {
            (true, false) if before.is_none() => details.push("not served"),
            (true, false) => details.push("no longer served"),
            (false, true) => details.push("now served"),
            _ => {}
        }
        if version.is_stored && !before.is_some_and(|before| before.is_stored) {
            details.push("now stored");
        }
        let action = if before.is_some() { Action::Changed } else { Action::Added };
        if !details.is_empty() {
            changes.push(change(action, version).with_detail(details.join(", ")));
        } else if before.is_none() {
            changes.push(change(action, version));
        }
    }
    for version in old.versions.iter().filter(|version| new.version(&version.name).is_none()) {
        changes.push(change(Action::Removed, version));
    }
}

/// The changes to one version's fields. Of a part that is added, removed or of a new type, only
/// the topmost field counts.
struct Fields<'c> {
    prefix: String,
    changes: &'c mut Vec<Change>,
    count: usize,
}

impl Fields<'_> {
    fn compare(&mut self, path: &FieldPath, old: &Schema, new: &Schema) {
        if old == new {
            return;
        }
        if old.get("type") != new.get("type") {
            self.add(Action::Changed, path, &["type"]);
            return;
        }
        let mut keywords = Vec::from_iter(old.differences(new).iter().map(|own| own.keyword));
        keywords.retain(|keyword| match *keyword {
            "enum" | "required" => old.list(keyword) != new.list(keyword),
            _ => !DOCUMENTATION.contains(keyword),
        });
        for role in Role::ALTERNATIVES {
            if old.children_in(role) != new.children_in(role) {
                keywords.push(role.keyword());
            }
        }
        if !keywords.is_empty() {
            self.add(Action::Changed, path, &keywords);
        }
        for field in new.fields() {
            match old.counterpart(field) {
                Some(before) => self.compare(&path.to(field), before, field),
                None => self.add(Action::Added, &path.to(field), &[]),
            }
        }
        for field in old.fields().filter(|field| new.counterpart(field).is_none()) {
            self.add(Action::Removed, &path.to(field), &[]);
        }
    }

    fn add(&mut self, action: Action, path: &FieldPath, keywords: &[&str]) {
        self.count += 1;
        if self.count <= MAX_FIELDS {
            let mut change = Change::new(Topic::Field, action, format!("{} {path}", self.prefix));
            change.detail = (!keywords.is_empty()).then(|| keywords.join(", "));
            self.changes.push(change);
        }
    }
}
