//! The objects of one kind, in the order of their names.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{FromJson, Holder, Id};

/// All kinds share one type of map, since a map for each would add 100 KB of code.
pub struct ById<T> {
    positions: BTreeMap<Id, usize>,
    objects: Vec<T>,
}

impl<T> ById<T> {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn get(&self, id: &Id) -> Option<&T> {
        self.objects.get(*self.positions.get(id)?)
    }

    pub fn get_mut(&mut self, id: &Id) -> Option<&mut T> {
        self.objects.get_mut(*self.positions.get(id)?)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Id> {
        self.positions.keys()
    }

    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.positions.values().map(|&position| &self.objects[position])
    }

    /// Those from `start` on.
    pub fn entries_from(&self, start: Id) -> impl Iterator<Item = (&Id, &T)> {
        self.positions.range(start..).map(|(id, &position)| (id, &self.objects[position]))
    }
}

impl<T> Default for ById<T> {
    fn default() -> Self {
        Self { positions: BTreeMap::new(), objects: Vec::new() }
    }
}

impl<T: FromJson> Holder for ById<T> {
    fn keep(&mut self, id: Id, object: &Json) -> bool {
        let Some(object) = T::from_json(object) else { return false };
        // A dump may hold an object twice.
        if let Some(earlier) = self.get_mut(&id) {
            earlier.update(object);
        } else {
            self.positions.insert(id, self.objects.len());
            self.objects.push(object);
        }
        true
    }
}
