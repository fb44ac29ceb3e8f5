//! Builds an overlay from layers, by the rules of the OCI image specification, or from a directory.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{DirectoryId, Node, NodeKind, Overlay, Place, key};
use crate::base::failure::Failure;
use crate::base::limits::{MAX_TREE_ENTRIES, MAX_TREE_NAME_BYTES};
use crate::base::tree::{Access, Entry, Host, Tree, host, is_past_limit, past_limit, unreadable};
use crate::image::layers::tar::{self, Member, MemberKind};
use crate::image::layers::{ExpansionBudget, LayerFile, Layers};

const WHITEOUT: &[u8] = b".wh.";
const OPAQUE: &[u8] = b".wh..opq";

impl<F: Clone> Overlay<F> {
    /// Reads each layer once. `inspect` tells what to remember of each regular file.
    pub fn from_layers(
        layers: &dyn Layers,
        mut inspect: impl FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Self, Failure> {
        let (mut overlay, budget) = (Self::default(), ExpansionBudget::default());
        for layer in 0..layers.count() {
            tar::walk_layer(layers, layer, &budget, &mut |member, content| {
                overlay.add(member, |bytes| {
                    inspect(LayerFile { layer, member, bytes, content, on_disk: None })
                })
            })?;
            overlay.next_layer();
        }
        Ok(overlay.finished())
    }

    /// As [`Overlay::from_layers`] would for a tar of `root`: no link leads out of it.
    pub fn from_directory(
        root: &Path,
        mut inspect: impl FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Self, Failure> {
        let mut overlay = Self::default();
        let mut first_names = BTreeMap::new();
        for found in host::walk(root) {
            let found = found.map_err(|error| {
                let path = error.path().unwrap_or(root).to_owned();
                unreadable(&path, &error.into_io_error().unwrap_or(ErrorKind::Other.into()))
            })?;
            let path = found.path();
            let added = host_member(root, path, &mut first_names).and_then(|member| {
                overlay.add(&member, |bytes| {
                    let file = File::open(path)?;
                    let (content, on_disk) = (&mut &file, Some(&file));
                    inspect(LayerFile { layer: 0, member: &member, bytes, content, on_disk })
                })
            });
            added.map_err(|error| unreadable(path, &error))?;
        }
        Ok(overlay.finished())
    }

    /// Adds one entry to the current layer. `inspect` tells what to remember of a regular file.
    pub fn add(
        &mut self,
        member: &Member,
        inspect: impl FnOnce(u64) -> io::Result<F>,
    ) -> io::Result<()> {
        let (Some(directory), Some(name)) = (member.path.parent(), member.path.file_name()) else {
            return self.count_entry(0);
        };
        let place = self.make_directories(directory)?;
        if let Some(hidden) = name.as_bytes().strip_prefix(WHITEOUT) {
            self.apply_whiteout(place, hidden);
            return self.count_entry(0);
        }
        let mut access = member.access();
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
                let original = self.hard_link_target(&member.path, target)?;
                access = original.access;
                original.kind.clone()
            }
        };
        self.insert(place, name, access, kind)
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
        if let Some(position) = self.position(place, name)
            && let Node { layer, access, kind: NodeKind::Directory(id) } = &mut self.nodes[position]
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
    fn apply_whiteout(&mut self, place: Place, hidden: &[u8]) {
        if hidden == OPAQUE {
            self.floors[place.directory as usize] = self.layer;
            return;
        }
        let name = OsStr::from_bytes(hidden);
        let Some(position) = self.position(place, name) else { return };
        let node = &self.nodes[position];
        if node.layer < self.layer {
            self.positions.remove(&key(place.directory, name));
        } else if let NodeKind::Directory(id) = node.kind {
            self.floors[id as usize] = self.layer;
        }
    }

    fn hard_link_target(&self, path: &Path, target: &Path) -> io::Result<&Node<F>> {
        match self.node(target) {
            Err(error) if is_past_limit(&error) => Err(error),
            Ok(Node { kind: NodeKind::Directory(_), .. }) | Err(_) => {
                let (path, target) = (path.display(), target.display());
                let message =
                    format!("{path} is a hard link to {target}, which is not an earlier file");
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
        self.positions.insert(key(place.directory, name), self.nodes.len() as u32);
        self.nodes.push(Node { layer: self.layer, access, kind });
        Ok(())
    }

    fn count_entry(&mut self, name_bytes: usize) -> io::Result<()> {
        self.entries += 1;
        self.name_bytes += name_bytes as u64;
        if self.entries > MAX_TREE_ENTRIES {
            return Err(past_limit(format!(
                "it has more than the limit of {MAX_TREE_ENTRIES} entries"
            )));
        }
        if self.name_bytes > MAX_TREE_NAME_BYTES {
            let message =
                format!("its file names take more than the limit of {MAX_TREE_NAME_BYTES} bytes");
            return Err(past_limit(message));
        }
        Ok(())
    }
}

/// `first_names` has the name under which each inode with several was met first.
fn host_member(
    root: &Path,
    on_host: &Path,
    first_names: &mut BTreeMap<(u64, u64), PathBuf>,
) -> io::Result<Member> {
    let path = Path::new("/").join(on_host.strip_prefix(root).unwrap_or(on_host));
    let metadata = on_host.symlink_metadata()?;
    let mut kind = MemberKind::Own(Host.entry(on_host)?);
    if matches!(kind, MemberKind::Own(Entry::File { .. })) && metadata.nlink() > 1 {
        match first_names.entry((metadata.dev(), metadata.ino())) {
            Slot::Occupied(first) => kind = MemberKind::HardLink(first.get().clone()),
            Slot::Vacant(slot) => drop(slot.insert(path.clone())),
        }
    }
    let (mode, uid, gid) = (metadata.mode(), metadata.uid(), metadata.gid());
    Ok(Member { path, kind, mode, uid, gid, capabilities: 0, offset: 0 })
}
