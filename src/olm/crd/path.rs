//! Where a field is in a custom resource.

use std::fmt;

use super::schema::{Role, Schema};
use crate::base::text::shortened;

const MAX_NAME_BYTES: usize = 100;
const MAX_PATH_BYTES: usize = 300;

/// A chain of borrows, which allocates nothing until it is printed.
pub struct FieldPath<'p> {
    parent: Option<&'p FieldPath<'p>>,
    role: Role,
    name: &'p str,
}

impl<'p> FieldPath<'p> {
    pub const ROOT: Self = Self { parent: None, role: Role::Property, name: "" };

    pub fn to(&'p self, field: &'p Schema) -> Self {
        Self { parent: Some(self), role: field.role, name: &field.name }
    }

    pub fn to_property(&'p self, name: &'p str) -> Self {
        Self { parent: Some(self), role: Role::Property, name }
    }

    pub fn is_root(&self) -> bool {
        self.parent.is_none()
    }

    /// Whether it is a field of the resource itself, as `spec` is.
    pub fn is_top(&self) -> bool {
        self.parent.is_some_and(Self::is_root)
    }

    /// The name of the resource's own field that it is in.
    pub fn top(&self) -> &'p str {
        match self.parent {
            Some(parent) if !parent.is_root() => parent.top(),
            _ => self.name,
        }
    }

    /// Below the schema's root, as the API server writes it: `.properties[spec].items`.
    pub(super) fn in_manifest(&self) -> String {
        self.joined(|role, name| match role {
            Role::Property => format!(".properties[{name}]"),
            _ => format!(".{}", role.keyword()),
        })
    }

    fn joined(&self, step: fn(Role, &str) -> String) -> String {
        let (mut path, mut rest) = (String::new(), self);
        while let Some(parent) = rest.parent {
            path.insert_str(0, &step(rest.role, &shortened(rest.name, MAX_NAME_BYTES)));
            rest = parent;
        }
        shortened(&path, MAX_PATH_BYTES).into_owned()
    }
}

/// As in `spec.ports[*].labels.*`.
impl fmt::Display for FieldPath<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.joined(|role, name| match role {
            Role::Items => "[*]".to_owned(),
            Role::MapValues => ".*".to_owned(),
            _ => format!(".{name}"),
        });
        f.write_str(path.strip_prefix('.').unwrap_or("the root"))
    }
}
