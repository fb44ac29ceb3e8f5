//! The nodes of all directories in one table, which takes far less memory than a map for each.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::{DirectoryId, Node};

pub struct Nodes<F> {
    /// From a directory's ID followed by a name, to a position in `all`.
    positions: BTreeMap<Box<[u8]>, u32>,
    all: Vec<Node<F>>,
}

impl<F> Default for Nodes<F> {
    fn default() -> Self {
        Self { positions: BTreeMap::new(), all: Vec::new() }
    }
}

impl<F> Nodes<F> {
    pub fn get(&self, directory: DirectoryId, name: &OsStr) -> Option<&Node<F>> {
        self.all.get(*self.positions.get(&key(directory, name))? as usize)
    }

    pub fn get_mut(&mut self, directory: DirectoryId, name: &OsStr) -> Option<&mut Node<F>> {
        self.all.get_mut(*self.positions.get(&key(directory, name))? as usize)
    }

    pub fn insert(&mut self, directory: DirectoryId, name: &OsStr, node: Node<F>) {
        self.positions.insert(key(directory, name), self.all.len() as u32);
        self.all.push(node);
    }

    pub fn remove(&mut self, directory: DirectoryId, name: &OsStr) {
        self.positions.remove(&key(directory, name));
    }

    /// Sorted by name.
    pub fn within(&self, directory: DirectoryId) -> impl Iterator<Item = (&OsStr, &Node<F>)> {
        let start = |directory| key(directory, OsStr::new(""));
        self.positions.range(start(directory)..start(directory + 1)).map(|(key, &position)| {
            (OsStr::from_bytes(&key[size_of::<DirectoryId>()..]), &self.all[position as usize])
        })
    }
}

fn key(directory: DirectoryId, name: &OsStr) -> Box<[u8]> {
    [&directory.to_be_bytes(), name.as_bytes()].concat().into()
}
