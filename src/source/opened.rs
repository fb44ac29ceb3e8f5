//! A source as one file tree, and the bundle in it.

use std::path::{Path, PathBuf};

use super::{Content, refuse_image_archive};
use crate::bundle::{self, Bundle};
use crate::elf::Arch;
use crate::failure::Failure;
use crate::oci::{self, Image, Listing};
use crate::tree::{Entry, Host, Snapshot, Tree};

pub struct Opened {
    pub tree: Box<dyn Tree>,
    /// Where the search for a bundle starts.
    pub working_directory: PathBuf,
    /// Whether the tree is this machine's, of which only the working directory is the source.
    pub is_on_host: bool,
    /// Whether paths are those that the Job's container would see.
    pub is_image: bool,
}

impl Opened {
    pub(super) fn new(content: Content) -> Result<Self, Failure> {
        let is_image = matches!(content, Content::Images(_));
        let (tree, working_directory) = match content {
            Content::Directory(working_directory) => {
                return Ok(Self {
                    tree: Box::new(Host),
                    working_directory,
                    is_on_host: true,
                    is_image: false,
                });
            }
            Content::Tar(tar) => {
                let tree = Snapshot::new(Box::new(tar.clone()))?;
                refuse_image_archive(&tar, |path| tree.entry(path).is_ok())?;
                let top = sole_directory(&tree).unwrap_or_else(|| "/".into());
                (tree, top)
            }
            Content::Images(listing) => {
                let image = nearest_image(&listing)?;
                let stated = Path::new("/").join(&image.config.process.working_dir);
                let tree = Snapshot::new(Box::new(image))?;
                let real = tree.resolve(&stated).map_or(stated, |(real, _)| real);
                (tree, real)
            }
        };
        Ok(Self { tree: Box::new(tree), working_directory, is_on_host: false, is_image })
    }

    /// The bundle that the Job's copy step would find.
    pub fn bundle(&self) -> Result<Bundle<'_>, bundle::Error> {
        let locate = if self.is_on_host { bundle::locate_within } else { bundle::locate };
        Bundle::open(&*self.tree, &locate(&*self.tree, &self.working_directory)?)
    }
}

/// The folder of a tar that was made from outside it.
fn sole_directory(tree: &dyn Tree) -> Option<PathBuf> {
    let root = Path::new("/");
    let [name] = &tree.list(root).ok()?[..] else {
        return None;
    };
    Some(root.join(name)).filter(|path| matches!(tree.entry(path), Ok(Entry::Directory)))
}

/// A bundle has nothing to run, so where this machine's platform is absent any other will do.
fn nearest_image(listing: &Listing) -> Result<Image, Failure> {
    let is_ours = |platform: &oci::Platform| {
        platform.os == "linux" && Arch::named(&platform.architecture) == Some(Arch::OWN)
    };
    let ours = listing.entries.iter().filter(|entry| entry.platform.as_ref().is_some_and(is_ours));
    (ours.chain(&listing.entries).find_map(|entry| listing.image(entry).transpose()))
        .unwrap_or_else(|| Err(listing.failure(oci::Error::NoImage)))
}
