//! Applies layers by the rules of the OCI image specification.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::{DirectoryId, Node, NodeKind, Overlay, Place};
use crate::base::limits::{TREE_ENTRIES, TREE_NAME_BYTES};
use crate::base::tree::Access;
use crate::base::tree::{Entry, is_past_limit, past_limit};
use crate::image::layers::tar::{Member, MemberKind};

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..opq";

impl<F: Clone> Overlay<F> {
    /// Adds one entry to the current layer. `inspect` tells what to remember of a regular file.
    pub fn add(
        &mut self,
        member: &Member,
        inspect: impl FnOnce(u64) -> io::Result<F>,
    ) -> io::Result<()> {
        let Some((directory, name)) = member.path.parent().zip(member.path.file_name()) else {
            return self.count_entry(0);
        };
        let place = self.make_directories(directory)?;
        if let Some(hidden) = name.as_bytes().strip_prefix(WHITEOUT) {
            self.white_out(place, hidden);
            return self.count_entry(0);
        }
        let mut access = Access { mode: member.mode as u16, uid: member.uid, gid: member.gid };
        let kind = match &member.kind {
            MemberKind::Own(Entry::Directory) => {
                return self.directory(place, name, Some(access)).map(drop);
            }
            &MemberKind::Own(Entry::File { bytes }) => {
                NodeKind::File { bytes, facts: inspect(bytes)? }
            }
            MemberKind::Own(Entry::Link(target)) => NodeKind::Link(target.as_path().into()),
            MemberKind::Own(Entry::Special(name)) => NodeKind::Special(name),
            MemberKind::HardLink(target) => {
                let twin = self.linked(&member.path, target)?;
                access = twin.access;
                twin.kind.clone()
            }
        };
        self.insert(place, name, access, kind)
    }

    pub fn layer(&self) -> u16 {
        self.layer
    }

    pub fn next_layer(&mut self) {
        self.layer = self.layer.saturating_add(1);
    }

    /// Gives lookups their own allowance of steps, once the last layer is in.
    pub fn finished(self) -> Self {
        self.steps.set(0);
        self
    }

    /// A layer may leave out directories, and may write through a lower layer's link.
    fn make_directories(&mut self, path: &Path) -> io::Result<Place> {
        let real = self.destination(path)?;
        real.iter().skip(1).try_fold(self.root(), |place, name| self.directory(place, name, None))
    }

    /// Keeps a directory that is there, with what it holds, and replaces anything else.
    fn directory(
        &mut self,
        place: Place,
        name: &OsStr,
        stated: Option<Access>,
    ) -> io::Result<Place> {
        if let Some(Node { layer, access, kind: NodeKind::Directory(id) }) =
            self.nodes.get_mut(place.directory, name)
            && *layer >= place.floor
        {
            (*layer, *access) = (self.layer, stated.unwrap_or(*access));
            let (id, access) = (*id, *access);
            return Ok(self.enter(place, id, access));
        }
        let (id, access) = (self.floors.len() as DirectoryId, stated.unwrap_or(Access::IMPLIED));
        self.floors.push(0);
        self.insert(place, name, access, NodeKind::Directory(id))?;
        Ok(self.enter(place, id, access))
    }

    /// A whiteout hides lower layers alone, wherever it stands in its own.
    fn white_out(&mut self, place: Place, hidden: &[u8]) {
        if hidden == OPAQUE {
            self.floors[place.directory as usize] = self.layer;
            return;
        }
        let name = OsStr::from_bytes(hidden);
        match self.nodes.get(place.directory, name) {
            Some(node) if node.layer < self.layer => self.nodes.remove(place.directory, name),
            Some(&Node { kind: NodeKind::Directory(id), .. }) => {
                self.floors[id as usize] = self.layer
            }
            _ => {}
        }
    }

    fn linked(&self, path: &Path, target: &Path) -> io::Result<&Node<F>> {
        match self.node(target) {
            Err(error) if is_past_limit(&error) => Err(error),
            Ok(Node { kind: NodeKind::Directory(_), .. }) | Err(_) => {
                let (path, target) = (path.display(), target.display());
                let message =
                    format!("{path} is a hard link to {target}, which is no earlier file");
                Err(io::Error::new(ErrorKind::InvalidData, message))
            }
            Ok(node) => Ok(node),
        }
    }

    fn insert(
        &mut self,
        place: Place,
        name: &OsStr,
        access: Access,
        kind: NodeKind<F>,
    ) -> io::Result<()> {
        let target_bytes =
            if let NodeKind::Link(target) = &kind { target.as_os_str().len() } else { 0 };
        self.count_entry(name.len() + target_bytes)?;
        self.nodes.insert(place.directory, name, Node { layer: self.layer, access, kind });
        Ok(())
    }

    fn count_entry(&mut self, name_bytes: usize) -> io::Result<()> {
        self.entries += 1;
        self.name_bytes += name_bytes as u64;
        if self.entries > TREE_ENTRIES {
            return Err(past_limit(format_args!(
                "it has more than the limit of {TREE_ENTRIES} entries"
            )));
        }
        if self.name_bytes > TREE_NAME_BYTES {
            return Err(past_limit(format_args!(
                "its file names take more than the limit of {TREE_NAME_BYTES} bytes"
            )));
        }
        Ok(())
    }
}
