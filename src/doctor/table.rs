//! Collections that share one tree and one sort, since each further type of either adds
//! kilobytes to a binary that is copied into every unpack pod.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::SystemTime;

use super::objects::Id;

/// A map from names, in their order.
pub struct Table<T> {
    places: BTreeMap<Id, usize>,
    rows: Vec<T>,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { places: BTreeMap::new(), rows: Vec::new() }
    }
}

impl<T> Table<T> {
    /// Replaces any row of that name, and returns whether there was none.
    pub fn insert(&mut self, id: Id, row: T) -> bool {
        let place = place_of(&mut self.places, id);
        let is_new = place == self.rows.len();
        if is_new {
            self.rows.push(row)
        } else {
            self.rows[place] = row
        }
        is_new
    }

    pub fn get_or_default(&mut self, id: Id) -> &mut T
    where
        T: Default,
    {
        let place = place_of(&mut self.places, id);
        if place == self.rows.len() {
            self.rows.push(T::default());
        }
        &mut self.rows[place]
    }

    pub fn get(&self, id: &Id) -> Option<&T> {
        self.places.get(id).map(|&place| &self.rows[place])
    }

    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.places.values().map(|&place| &self.rows[place])
    }
}

fn place_of(places: &mut BTreeMap<Id, usize>, id: Id) -> usize {
    let next = places.len();
    *places.entry(id).or_insert(next)
}

/// Sorted, and each once.
pub fn distinct<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_unstable();
    names.dedup();
    names
}

/// Those of the same time keep their order.
pub fn newest_first<'a, T>(items: &[&'a T], time: fn(&T) -> Option<SystemTime>) -> Vec<&'a T> {
    let mut order: Vec<_> = items.iter().map(|item| Reverse(time(item))).zip(0_usize..).collect();
    order.sort_unstable();
    order.into_iter().map(|(_, place)| items[place]).collect()
}
