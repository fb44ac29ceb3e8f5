//! A directory of this machine as the root of a file system, out of which no link leads.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Slot;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::Overlay;
use super::stack::LayerFile;
use super::tar::{Member, MemberKind};
use crate::base::failure::Failure;
use crate::base::tree::{Entry, Host, Tree, host, unreadable};

impl<F: Clone> Overlay<F> {
    /// As [`Overlay::from_layers`] would for a tar of `root`.
    pub fn from_directory(
        root: &Path,
        mut inspect: impl FnMut(LayerFile) -> io::Result<F>,
    ) -> Result<Self, Failure> {
        let mut overlay = Self::default();
        let mut first_names = BTreeMap::new();
        for found in host::walk(root) {
            let found = found.map_err(|error| {
                let path = error.path().unwrap_or(root).to_owned();
                unreadable(&path, &error.into_io_error().unwrap_or(io::ErrorKind::Other.into()))
            })?;
            let path = found.path();
            let added = describe(root, path, &mut first_names).and_then(|member| {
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
}

/// `first_names` has the name under which each inode with several was met first.
fn describe(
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
