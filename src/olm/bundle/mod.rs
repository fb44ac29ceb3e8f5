//! An operator bundle in a file tree: `metadata/annotations.yaml` and a directory of manifests.

mod annotations;
mod contents;
mod discover;
mod error;
mod footprint;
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
pub use contents::{Body, BundleObject, Contents, CsvFile};
pub use discover::{
    Found, LeftOut, find_all, find_around, have_no_other_siblings, is_named_like_a_version,
};
pub use error::{Defect, Error};
pub use footprint::{CLUSTER_IP, Data, Footprint, HEADLESS};
pub use locate::{locate, locate_within};
pub use root::unreadable;

use crate::base::limits;
use crate::base::tree::Tree;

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
    pub tree: &'t dyn Tree,
    /// With no link in it.
    pub root: PathBuf,
    /// What lies below the root, but is no part of the bundle.
    mounts: Vec<PathBuf>,
    pub annotations: Annotations,
    pub annotations_file: File,
    pub manifests_directory: PathBuf,
    /// The manifests by name; for [`Bundle::unpacked`], the other metadata files after them.
    pub files: Vec<File>,
    pub defects: Vec<Error>,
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

impl Bundle<'_> {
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
            let read = self.tree.read_into(&file.content, limits::MAX_FILE_BYTES, buffer);
            return read.map_err(|error| unreadable(&file.path, error));
        };
        buffer.clone_from(cached);
        Ok(())
    }

    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }
}
