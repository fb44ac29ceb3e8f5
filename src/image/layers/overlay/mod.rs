//! The file system that a stack of tar layers leaves: every name, and of each file only the `F`
//! that its user chose to remember.

mod apply;

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::base::limits::{MAX_LINK_HOPS, MAX_TREE_STEPS, TREE_STEP_BYTES};
use crate::base::tree::{Access, Entry, link_loop, not_regular, past_limit, steps_reversed};

type DirectoryId = u32;
type OnLookup<'p> = &'p mut dyn FnMut(&Path, Access);

pub struct Overlay<F> {
    /// The nodes of all directories in one table, which takes far less memory than a map for each.
    nodes: Vec<Node<F>>,
    /// From a directory's ID followed by a name, to a position in `nodes`.
    positions: BTreeMap<Box<[u8]>, u32>,
    /// For each directory, the lowest layer that still shows in it. The root is the first.
    floors: Vec<u16>,
    /// The layer that is being applied, counted from 0.
    layer: u16,
    entries: u64,
    name_bytes: u64,
    steps: Cell<u64>,
}

pub struct Node<F> {
    /// The last layer to write it, or anything below it.
    pub layer: u16,
    pub access: Access,
    pub kind: NodeKind<F>,
}

#[derive(Clone)]
pub enum NodeKind<F> {
    File { bytes: u64, facts: F },
    Directory(DirectoryId),
    Link(Box<Path>),
    Special(&'static str),
}

/// A directory, with the highest floor on the way to it.
#[derive(Clone, Copy)]
struct Place {
    directory: DirectoryId,
    floor: u16,
    access: Access,
}

/// What to make of a directory that is not there.
#[derive(Clone, Copy, PartialEq)]
enum Missing {
    Refuse,
    TreatAsEmpty,
}

impl<F> Default for Overlay<F> {
    fn default() -> Self {
        let (nodes, positions, steps) = Default::default();
        Self { nodes, positions, floors: vec![0], layer: 0, entries: 0, name_bytes: 0, steps }
    }
}

impl<F> NodeKind<F> {
    pub fn entry(&self) -> Entry {
        match self {
            Self::File { bytes, .. } => Entry::File { bytes: *bytes },
            Self::Directory(_) => Entry::Directory,
            Self::Link(target) => Entry::Link(target.to_path_buf()),
            Self::Special(name) => Entry::Special(name),
        }
    }
}

impl<F> Overlay<F> {
    /// What is at `path`, without following a link there. The root has no node.
    pub fn node(&self, path: &Path) -> io::Result<&Node<F>> {
        let (directory, name) = path.parent().zip(path.file_name()).ok_or_else(not_found)?;
        self.child(self.place(directory)?, name).ok_or_else(not_found)
    }

    /// Where `path` leads once every link is followed.
    pub fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.real_path_through(path, &mut |_, _| {})
    }

    /// As [`Self::real_path`], and calls `on_lookup` for each directory that is searched.
    pub fn real_path_through(&self, path: &Path, on_lookup: OnLookup) -> io::Result<PathBuf> {
        self.follow(path, Missing::Refuse, on_lookup).map(|(real, _)| real)
    }

    /// Where `path` would lead if all that is missing on the way were there.
    pub fn destination(&self, path: &Path) -> io::Result<PathBuf> {
        self.follow(path, Missing::TreatAsEmpty, &mut |_, _| {}).map(|(real, _)| real)
    }

    /// The size and the facts of the regular file that `path` leads to.
    pub fn file(&self, path: &Path) -> io::Result<(u64, &F)> {
        match &self.node(&self.real_path(path)?)?.kind {
            NodeKind::File { bytes, facts } => Ok((*bytes, facts)),
            _ => Err(not_regular()),
        }
    }

    /// What a directory holds, sorted by name.
    pub fn children(&self, path: &Path) -> io::Result<impl Iterator<Item = (&OsStr, &Node<F>)>> {
        Ok(self.children_of(self.place(path)?))
    }

    /// Visits everything below `directory`, in sorted order and following no link.
    pub fn walk(&self, directory: &Path, mut visit: impl FnMut(&Path, &Node<F>)) -> io::Result<()> {
        let top = self.place(directory)?;
        let mut path = directory.to_owned();
        let mut open = vec![(top, self.children_of(top))];
        while let Some((place, children)) = open.last_mut() {
            if let Some((name, node)) = children.next() {
                path.push(name);
                visit(&path, node);
                if let NodeKind::Directory(id) = node.kind {
                    let below = self.enter(*place, id, node.access);
                    open.push((below, self.children_of(below)));
                    continue;
                }
            } else {
                open.pop();
            }
            path.pop();
        }
        Ok(())
    }

    /// Whether every lookup now fails, because too many steps were taken.
    pub fn is_exhausted(&self) -> bool {
        self.steps.get() > MAX_TREE_STEPS
    }

    fn root(&self) -> Place {
        Place { directory: 0, floor: self.floors[0], access: Access::IMPLIED }
    }

    fn enter(&self, from: Place, directory: DirectoryId, access: Access) -> Place {
        Place { directory, floor: from.floor.max(self.floors[directory as usize]), access }
    }

    fn child(&self, place: Place, name: &OsStr) -> Option<&Node<F>> {
        let node = &self.nodes[self.position(place, name)?];
        if node.layer >= place.floor { Some(node) } else { None }
    }

    /// Finds a node whether or not an opaque directory hides it.
    fn position(&self, place: Place, name: &OsStr) -> Option<usize> {
        Some(*self.positions.get(&key(place.directory, name))? as usize)
    }

    fn children_of(&self, place: Place) -> impl Iterator<Item = (&OsStr, &Node<F>)> + use<'_, F> {
        let [start, end] = [place.directory, place.directory + 1].map(|id| key(id, OsStr::new("")));
        let children = self.positions.range(start..end).map(|(key, &position)| {
            (OsStr::from_bytes(&key[size_of::<DirectoryId>()..]), &self.nodes[position as usize])
        });
        children.filter(move |(_, node)| node.layer >= place.floor)
    }

    fn place(&self, directory: &Path) -> io::Result<Place> {
        let (_, place) = self.follow(directory, Missing::Refuse, &mut |_, _| {})?;
        place.ok_or_else(|| ErrorKind::NotADirectory.into())
    }

    /// Follows the links in `path`. The place is there if it ends at a directory that exists.
    fn follow(
        &self,
        path: &Path,
        missing: Missing,
        on_lookup: OnLookup,
    ) -> io::Result<(PathBuf, Option<Place>)> {
        let mut real = PathBuf::from("/");
        let mut place = Some(self.root());
        let mut above = Vec::new();
        let mut pending: Vec<OsString> = steps_reversed(path);
        let mut hops = 0;
        while let Some(step) = pending.pop() {
            self.count_step(&step)?;
            if place.is_none() && missing == Missing::Refuse {
                return Err(ErrorKind::NotADirectory.into());
            }
            if step == "/" {
                (real, place, above) = ("/".into(), Some(self.root()), Vec::new());
                continue;
            }
            if let Some(place) = place {
                on_lookup(&real, place.access);
            }
            if step == ".." {
                real.pop();
                place = above.pop().unwrap_or(place);
                continue;
            }
            let node = place.and_then(|place| self.child(place, &step));
            let below = match node.map(|node| &node.kind) {
                Some(NodeKind::Link(_)) if hops == MAX_LINK_HOPS => return Err(link_loop()),
                Some(NodeKind::Link(target)) => {
                    hops += 1;
                    pending.extend(steps_reversed(target));
                    continue;
                }
                Some(&NodeKind::Directory(id)) => {
                    place.zip(node).map(|(place, node)| self.enter(place, id, node.access))
                }
                None if missing == Missing::Refuse => return Err(not_found()),
                _ => None,
            };
            real.push(step);
            above.push(std::mem::replace(&mut place, below));
        }
        Ok((real, place))
    }

    fn count_step(&self, name: &OsStr) -> io::Result<()> {
        self.steps.update(|steps| steps + 1 + name.len() as u64 / TREE_STEP_BYTES);
        if self.is_exhausted() {
            return Err(past_limit(format_args!(
                "its paths pass more than the limit of {MAX_TREE_STEPS} directories and links"
            )));
        }
        Ok(())
    }
}

fn not_found() -> io::Error {
    nix::errno::Errno::ENOENT.into()
}

fn key(directory: DirectoryId, name: &OsStr) -> Box<[u8]> {
    [&directory.to_be_bytes(), name.as_bytes()].concat().into()
}
