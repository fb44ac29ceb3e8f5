//! A CRD's schema, without what only documents it.
//!
//! Equal parts are kept once, whichever versions, CRDs and bundles have them. So a package's
//! schemas take little more than one of them, and a comparison skips all that has not changed.

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::{Rc, Weak};
use std::time::Instant;

use hashbrown::HashTable;

use crate::base::limits;

/// The default allows anything.
#[derive(Default)]
pub struct Schema {
    pub role: Role,
    /// Empty unless it is a property's.
    pub name: Box<str>,
    /// A line for each keyword that holds no schema, in their order: the keyword, then a tab before
    /// its value or before each item of its list. Values are JSON, which has no tab or line break.
    settings: Box<str>,
    /// Sorted by role. Properties are sorted by name, and alternatives are as they were written.
    children: Box<[Rc<Schema>]>,
    /// A hash of all the above. Its key is new on each run, so nobody can write two that collide.
    fingerprint: u64,
}

/// What a schema is to its parent, in the order of the keywords.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    MapValues,
    AllOf,
    AnyOf,
    Items,
    Not,
    OneOf,
    #[default]
    Property,
}

/// A keyword that two schemas set in different ways.
#[derive(Clone, Copy, PartialEq)]
pub struct Difference<'s> {
    pub keyword: &'s str,
    pub old: Option<&'s str>,
    pub new: Option<&'s str>,
}

impl Role {
    pub const ALTERNATIVES: [Self; 4] = [Self::AllOf, Self::AnyOf, Self::Not, Self::OneOf];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::MapValues => "additionalProperties",
            Self::AllOf => "allOf",
            Self::AnyOf => "anyOf",
            Self::Items => "items",
            Self::Not => "not",
            Self::OneOf => "oneOf",
            Self::Property => "properties",
        }
    }
}

impl Schema {
    fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.settings.split('\n').filter_map(|line| line.split_once('\t'))
    }

    /// As JSON.
    pub fn get(&self, keyword: &str) -> Option<&str> {
        self.settings().find(|(own, _)| *own == keyword).map(|(_, value)| value)
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.get(keyword) == Some("true")
    }

    pub fn number(&self, keyword: &str) -> Option<f64> {
        self.get(keyword)?.parse().ok()
    }

    /// Without its quotes, but with its escapes. Empty where it is absent.
    pub fn word(&self, keyword: &str) -> &str {
        self.get(keyword).unwrap_or_default().trim_matches('"')
    }

    /// The items of a list as JSON, sorted.
    pub fn list(&self, keyword: &str) -> Vec<&str> {
        let mut items =
            Vec::from_iter(self.get(keyword).unwrap_or_default().split_terminator('\t'));
        items.sort();
        items.dedup();
        items
    }

    /// The items of its list that `other`'s does not have.
    pub fn beyond(&self, other: &Self, keyword: &str) -> Vec<&str> {
        let (mut items, others) = (self.list(keyword), other.list(keyword));
        items.retain(|item| others.binary_search(item).is_err());
        items
    }

    pub fn keeps_unknown_fields(&self) -> bool {
        self.is("x-kubernetes-preserve-unknown-fields")
    }

    pub fn children(&self) -> &[Rc<Self>] {
        &self.children
    }

    pub fn children_in(&self, role: Role) -> &[Rc<Self>] {
        let start = self.children.partition_point(|child| child.role < role);
        let end = self.children.partition_point(|child| child.role <= role);
        &self.children[start..end]
    }

    /// The children that describe a part of the value, which alternatives do not.
    pub fn fields(&self) -> impl Iterator<Item = &Self> {
        let children = self.children.iter().map(Rc::as_ref);
        children.filter(|child| !Role::ALTERNATIVES.contains(&child.role))
    }

    pub fn field(&self, role: Role, name: &str) -> Option<&Self> {
        let found =
            self.children.binary_search_by(|child| (child.role, &*child.name).cmp(&(role, name)));
        found.ok().map(|index| &*self.children[index])
    }

    /// Its schema for what `field` describes in another.
    pub fn counterpart(&self, field: &Self) -> Option<&Self> {
        self.field(field.role, &field.name)
    }

    pub fn differences<'s>(&'s self, new: &'s Self) -> Vec<Difference<'s>> {
        let mut differences = Vec::new();
        if self.settings == new.settings {
            return differences;
        }
        let added = new.settings().filter(|(keyword, _)| self.get(keyword).is_none());
        for (keyword, _) in self.settings().chain(added) {
            let difference = Difference { keyword, old: self.get(keyword), new: new.get(keyword) };
            if difference.old != difference.new {
                differences.push(difference);
            }
        }
        differences
    }

    /// What it takes in memory without its children, and so a measure of the time to compare it.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.name.len() + self.settings.len() + size_of_val(&*self.children)
    }

    /// The one schema with these parts. `None` if there is no room for another.
    pub(super) fn shared(
        role: Role,
        name: &str,
        settings: &[u8],
        children: &[Rc<Self>],
    ) -> Option<Rc<Self>> {
        POOL.with_borrow_mut(|pool| {
            let fingerprint = pool.hash((role, name, settings, children));
            if let Some((_, known)) = pool.schemas.find(fingerprint, |(own, _)| *own == fingerprint)
            {
                return known.upgrade();
            }
            if pool.bytes + settings.len() > limits::MAX_KEPT_SCHEMA_BYTES {
                return None;
            }
            let (name, children) = (name.into(), children.into());
            let settings = String::from_utf8_lossy(settings).into();
            let schema = Rc::new(Self { role, name, settings, children, fingerprint });
            pool.bytes += schema.bytes();
            let entry = (fingerprint, Rc::downgrade(&schema));
            pool.schemas.insert_unique(fingerprint, entry, |&(own, _)| own);
            Some(schema)
        })
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

impl Hash for Schema {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint.hash(state);
    }
}

/// Stands for a text of which it only matters whether it changes.
pub(super) fn digest(text: &str) -> u64 {
    POOL.with_borrow(|pool| pool.hash(text))
}

/// The schemas that are in use, by their fingerprints.
struct Pool {
    /// The clock stands in for a random key, which this layer may have no source of.
    key: Instant,
    schemas: HashTable<(u64, Weak<Schema>)>,
    bytes: usize,
}

impl Pool {
    fn hash(&self, value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.key, value).hash(&mut hasher);
        hasher.finish()
    }
}

thread_local! {
    static POOL: RefCell<Pool> =
        RefCell::new(Pool { key: Instant::now(), schemas: HashTable::new(), bytes: 0 });
}

impl Drop for Schema {
    fn drop(&mut self) {
        POOL.with_borrow_mut(|pool| {
            let is_own = |(fingerprint, _): &(u64, _)| *fingerprint == self.fingerprint;
            if let Ok(entry) = pool.schemas.find_entry(self.fingerprint, is_own) {
                entry.remove();
                pool.bytes -= self.bytes();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_is_kept_once_and_only_while_it_is_used() {
        let leaf = || Schema::shared(Role::Property, "a", b"type\t\"string\"\n", &[]).unwrap();
        let parent = Schema::shared(Role::Items, "", b"", &[leaf()]).unwrap();
        assert!(Rc::ptr_eq(&parent.children()[0], &leaf()));
        drop(parent);
        assert_eq!(POOL.with_borrow(|pool| (pool.schemas.len(), pool.bytes)), (0, 0));
    }

    #[test]
    fn nothing_is_kept_past_the_limit() {
        POOL.with_borrow_mut(|pool| pool.bytes = limits::MAX_KEPT_SCHEMA_BYTES);
        assert!(Schema::shared(Role::Items, "", b"nullable\ttrue\n", &[]).is_none());
    }
}
