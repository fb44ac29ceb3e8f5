//! An operator bundle in a file tree: `metadata/annotations.yaml` and a directory of manifests.

mod annotations;
mod contents;
mod discover;
mod error;
mod locate;
mod root;
mod survey;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use annotations::{
    Annotations, CHANNELS_KEY, DEFAULT_CHANNEL_KEY, MANIFESTS_KEY, OPENSHIFT_KEY, Oddity,
    PACKAGE_KEY, PREFIX,
};
pub use contents::{Api, Contents, CsvFile, Object};
pub use discover::{Found, LeftOut, find_all, find_around, have_no_other_siblings};
pub use error::{Defect, Error};
pub use locate::{locate, locate_within};
pub use root::unreadable;

use crate::base::limits;
use crate::base::tree::{Entry, Tree};
use root::Root;

pub const MANIFESTS: &str = "manifests";
pub const METADATA: &str = "metadata";
/// Where operator-sdk puts a bundle's scorecard configuration.
pub const TESTS: &str = "tests";
pub const ANNOTATIONS: &str = "annotations.yaml";
/// Marks a copy that we made, and lists its files, each ended by a NUL. `extract` does not look
/// where it lies.
pub const RECORD: &str = ".cpb-files";

/// A bundle whose structure is sound, unless it comes from [`Bundle::survey`]. Its files are read
/// one at a time, when they are needed.
pub struct Bundle<'t> {
    root: Root<'t>,
    pub annotations: Annotations,
    pub annotations_file: File,
    pub manifests_directory: PathBuf,
    /// The manifests by name; for [`Bundle::unpacked`], the other metadata files after them.
    pub files: Vec<File>,
    /// Whether a defect has kept any manifest out of `files`.
    pub lacks_files: bool,
    /// Among the manifests, where they are ignored.
    pub empty_directories: Vec<PathBuf>,
    /// Contents that are cached, by [`File::content`].
    cached: BTreeMap<PathBuf, Vec<u8>>,
}

#[derive(Debug, Clone)]
pub struct File {
    /// Where the user sees it.
    pub path: PathBuf,
    /// Where its content is, behind any links.
    pub content: PathBuf,
    pub bytes: u64,
}

/// Where a bundle is: its root, and its annotations file below that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    root: PathBuf,
    annotations: PathBuf,
}

impl Location {
    pub fn at(root: &Path) -> Self {
        Self { root: root.to_owned(), annotations: Path::new(METADATA).join(ANNOTATIONS) }
    }
}

impl File {
    pub fn name(&self) -> OsString {
        self.path.file_name().unwrap_or_default().to_owned()
    }
}

impl<'t> Bundle<'t> {
    /// The bundle as its author laid it out, with the files that the copy step takes.
    pub fn open(tree: &'t dyn Tree, location: &Location) -> Result<Self, Error> {
        let mut errors = Vec::new();
        let mut bundle = Self::without_files(tree, location, &mut errors)?;
        bundle.add_annotated_manifests(&mut errors);
        errors.into_iter().next().map_or(Ok(bundle), Err)
    }

    /// The bundle as `opm` reads it after the copy step: `manifests/` whatever the annotation
    /// says, then the rest of `metadata/`.
    pub fn unpacked(tree: &'t dyn Tree, root: &Path) -> Result<Self, Error> {
        let mut errors = Vec::new();
        let mut bundle = Self::without_files(tree, &Location::at(root), &mut errors)?;
        match tree.entry(&bundle.root().join(MANIFESTS)) {
            Ok(_) => bundle.add_manifests(Path::new(MANIFESTS), &mut errors),
            Err(_) => bundle.add_annotated_manifests(&mut errors),
        }
        let manifest_count = bundle.files.len();
        if errors.is_empty() {
            bundle.add_files(Path::new(METADATA), &mut errors)?;
        }
        let metadata = bundle.files.split_off(manifest_count);
        bundle.files.extend(metadata.into_iter().filter(|file| file.name() != ANNOTATIONS));
        errors.into_iter().next().map_or(Ok(bundle), Err)
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn tree(&self) -> &'t dyn Tree {
        self.root.tree
    }

    /// Follows the links in a path below the root, and refuses one that leads out of the bundle.
    pub fn resolve(&self, relative: &Path) -> Result<(PathBuf, Entry), Error> {
        self.root.resolve(relative)
    }

    /// A regular file below the root.
    pub fn file(&self, relative: &Path) -> Result<File, Error> {
        self.root.file(relative)
    }

    /// As [`Self::read`], with no copy of what is cached.
    pub fn content(&self, file: &File) -> Result<Cow<'_, [u8]>, Error> {
        match self.cached.get(&file.content) {
            Some(cached) => Ok(cached.into()),
            None => self.read(file).map(Cow::Owned),
        }
    }

    pub fn read(&self, file: &File) -> Result<Vec<u8>, Error> {
        let mut content = Vec::new();
        self.read_into(file, &mut content).map(|()| content)
    }

    pub fn read_into(&self, file: &File, buffer: &mut Vec<u8>) -> Result<(), Error> {
        let Some(cached) = self.cached.get(&file.content) else {
            return self.root.read(file, limits::FILE_BYTES, buffer);
        };
        buffer.clone_from(cached);
        Ok(())
    }

    pub fn mode(&self, file: &File) -> Option<u32> {
        self.root.tree.mode(&file.content)
    }

    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}
