//! The only way to a snapshot's objects. It keeps "there is none" apart from "it was not seen".

use super::kinds::{Kind, View};
use super::objects::{ById, Event, Events, Id};

/// The objects of a kind were not all seen in a namespace, or with no name, in the cluster.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gap {
    pub kind: Kind,
    pub namespace: String,
}

pub enum Lookup<T> {
    Found(T),
    /// It is known not to exist.
    Absent,
    /// It may or may not exist.
    Unseen(Gap),
}

/// What a rule has asked for, of a kind that is not read unasked. With no name, it is a list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub kind: Kind,
    pub id: Id,
}

impl<T> Lookup<T> {
    /// For a conclusion that the object supports. `None` supports none.
    pub fn found(self) -> Option<T> {
        if let Self::Found(object) = self { Some(object) } else { None }
    }

    pub fn is_absent(&self) -> bool {
        matches!(self, Self::Absent)
    }

    pub fn is_unseen(&self) -> bool {
        matches!(self, Self::Unseen(_))
    }
}

impl<Store> View<'_, Store> {
    /// What keeps the objects of a namespace from being known, if anything does.
    pub fn gap(&self, namespace: &str) -> Option<Gap> {
        let (kind, coverage) = (self.kind, &self.snapshot.coverage);
        if coverage.has_all(kind, namespace) || coverage.lacks_api(kind) {
            return None;
        }
        Some(Gap { kind, namespace: namespace.to_owned() })
    }

    fn request(&self, id: Id) {
        self.snapshot.requests.borrow_mut().insert(Request { kind: self.kind, id });
    }
}

impl<'s, T> View<'s, ById<T>> {
    pub fn get(&self, id: &Id) -> Lookup<&'s T> {
        if self.kind.is_on_demand() && !id.name.is_empty() {
            self.request(id.clone());
        }
        if let Some(object) = self.store.get(id) {
            return Lookup::Found(object);
        }
        if self.snapshot.coverage.proves_absent(self.kind, id) {
            return Lookup::Absent;
        }
        Lookup::Unseen(Gap { kind: self.kind, namespace: id.namespace.clone() })
    }

    /// For a kind that has no namespaces.
    pub fn named(&self, name: &str) -> Lookup<&'s T> {
        self.get(&Id::new("", name))
    }

    /// All of a namespace.
    pub fn list(&self, namespace: &str) -> Result<Vec<&'s T>, Gap> {
        self.gap(namespace).map_or_else(|| Ok(self.seen_in(namespace).collect()), Err)
    }

    /// Those that were seen, which need not be all.
    pub fn seen(&self) -> impl Iterator<Item = &'s T> + Clone + use<'s, T> {
        self.store.values()
    }

    /// As [`Self::seen`], but a live cluster is asked for all of them, whatever `-n` says.
    pub fn search(&self) -> impl Iterator<Item = &'s T> + Clone + use<'s, T> {
        self.request(Id::default());
        self.seen()
    }

    pub fn seen_in(&self, namespace: &str) -> impl Iterator<Item = &'s T> + use<'s, T> {
        self.seen_with_prefix(namespace, "")
    }

    pub fn seen_with_prefix(
        &self,
        namespace: &str,
        prefix: &str,
    ) -> impl Iterator<Item = &'s T> + use<'s, T> {
        let start = Id::new(namespace, prefix);
        let from_start = self.store.entries_from(start.clone());
        from_start.take_while(move |(id, _)| id.starts_with(&start)).map(|(_, object)| object)
    }
}

/// Events expire, so the lack of one never proves anything.
impl<'s> View<'s, Events> {
    pub fn seen(&self) -> impl Iterator<Item = &'s Event> + use<'s> {
        self.store.all()
    }

    /// Those about what has this name, or a name that starts with it.
    pub fn about(&self, prefix: Id) -> impl Iterator<Item = &'s Event> + use<'s> {
        self.store.about(prefix)
    }

    pub fn about_pod(&self, pod: &Id) -> Vec<&'s Event> {
        self.store.about_pod(pod).collect()
    }
}
