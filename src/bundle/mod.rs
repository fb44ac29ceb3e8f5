//! An operator bundle in a file tree: `metadata/annotations.yaml` and a directory of manifests.

mod annotations;
mod error;
mod locate;
mod output;
mod root;
mod whole_copy;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use annotations::{Annotations, CHANNELS_KEY, DEFAULT_CHANNEL_KEY, PACKAGE_KEY};
pub use error::{Error, Flaw};
pub use locate::{locate, locate_within};
pub use output::copy_to;
pub use whole_copy::Vacancy;

use crate::limits;
use crate::tree::{Entry, Tree};
use root::Root;

pub const MANIFESTS: &str = "manifests";
pub const METADATA: &str = "metadata";
pub const ANNOTATIONS: &str = "annotations.yaml";

/// A bundle whose structure is sound. Its files are read one at a time, when they are needed.
pub struct Bundle<'t> {
    root: Root<'t>,
    pub annotations: Annotations,
    pub annotations_file: File,
    pub manifests_directory: PathBuf,
    /// The manifests by name; for [`Bundle::unpacked`], the other metadata files after them.
    pub files: Vec<File>,
}

#[derive(Debug, Clone)]
pub struct File {
    /// Where the user sees it.
    pub path: PathBuf,
    /// Where its content is, behind any links.
    content: PathBuf,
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
        let mut bundle = Self::without_files(tree, location)?;
        bundle.add_manifests(&bundle.annotated_manifests()?)?;
        Ok(bundle)
    }

    /// The bundle as `opm` reads it after the copy step: `manifests/` whatever the annotation
    /// says, then the rest of `metadata/`.
    pub fn unpacked(tree: &'t dyn Tree, root: &Path) -> Result<Self, Error> {
        let mut bundle = Self::without_files(tree, &Location::at(root))?;
        let manifests = match tree.entry(&bundle.root().join(MANIFESTS)) {
            Ok(_) => PathBuf::from(MANIFESTS),
            Err(_) => bundle.annotated_manifests()?,
        };
        bundle.add_manifests(&manifests)?;
        let manifest_count = bundle.files.len();
        bundle.add_files(Path::new(METADATA))?;
        let metadata = bundle.files.split_off(manifest_count);
        bundle.files.extend(metadata.into_iter().filter(|file| file.name() != ANNOTATIONS));
        Ok(bundle)
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    pub fn read(&self, file: &File) -> Result<Vec<u8>, Error> {
        let mut content = Vec::new();
        self.read_into(file, &mut content).map(|()| content)
    }

    pub fn read_into(&self, file: &File, buffer: &mut Vec<u8>) -> Result<(), Error> {
        self.root.read(file, limits::FILE_BYTES, buffer)
    }

    pub fn mode(&self, file: &File) -> Option<u32> {
        self.root.tree.mode(&file.content)
    }

    pub fn total_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.bytes).sum()
    }

    fn without_files(tree: &'t dyn Tree, location: &Location) -> Result<Self, Error> {
        let root = Root::new(tree, &location.root)?;
        let annotations_file = root
            .file(&location.annotations)
            .map_err(|error| error.if_missing(Flaw::NoAnnotationsFile))?;
        let mut bytes = Vec::new();
        root.read(&annotations_file, limits::SETTINGS_BYTES, &mut bytes)?;
        let annotations = Annotations::parse(&bytes, &annotations_file.path)?;
        let manifests_directory = root.path().join(MANIFESTS);
        Ok(Self { root, annotations, annotations_file, manifests_directory, files: Vec::new() })
    }

    fn annotated_manifests(&self) -> Result<PathBuf, Error> {
        self.annotations.manifests_directory(&self.annotations_file.path)
    }

    fn add_manifests(&mut self, relative: &Path) -> Result<(), Error> {
        self.manifests_directory = self.root().join(relative);
        let (_, entry) =
            self.root.resolve(relative).map_err(|error| error.if_missing(Flaw::NoManifests))?;
        if entry != Entry::Directory {
            return Err(Flaw::ManifestsNotADirectory.at(&self.manifests_directory));
        }
        self.add_files(relative)?;
        if self.files.is_empty() {
            return Err(Flaw::EmptyManifests.at(&self.manifests_directory));
        }
        Ok(())
    }

    fn add_files(&mut self, directory: &Path) -> Result<(), Error> {
        let path = self.root().join(directory);
        let names = self.root.list(directory)?;
        if self.files.len() + names.len() > limits::BUNDLE_FILES {
            return Err(Flaw::TooManyFiles.at(&path));
        }
        for name in names {
            self.files.extend(self.root.file_or_empty_directory(&directory.join(name))?);
        }
        match self.total_bytes() {
            total if total > limits::BUNDLE_BYTES => Err(Flaw::BundleTooLarge(total).at(&path)),
            _ => Ok(()),
        }
    }
}
