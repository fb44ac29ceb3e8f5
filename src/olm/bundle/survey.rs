//! Lists a bundle's files, and notes each defect on the way. The Job stops at the first of them,
//! and `check` reports them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::root::{runtime_mounts, unreadable};
use super::{ANNOTATIONS, MANIFESTS, METADATA, TESTS};
use super::{Annotations, Bundle, Defect, Error, File, Location};
use crate::base::limits;
use crate::base::tree::{Entry, Tree};

/// A larger bundle is read again whenever a file is needed.
const MAX_CACHED_BYTES: u64 = 32 * limits::MIB;

impl<'t> Bundle<'t> {
    /// The bundle as its author laid it out, with the files that the copy step takes.
    pub fn open(tree: &'t dyn Tree, location: &Location) -> Result<Self, Error> {
        let mut bundle = Self::without_files(tree, location)?;
        bundle.add_annotated_manifests();
        bundle.or_first_defect()
    }

    /// The bundle as `opm` reads it after the copy step: `manifests/` whatever the annotation
    /// says, then the rest of `metadata/`.
    pub fn unpacked(tree: &'t dyn Tree, root: &Path) -> Result<Self, Error> {
        let mut bundle = Self::without_files(tree, &Location::at(root))?;
        match tree.entry(&bundle.root.join(MANIFESTS)) {
            Ok(_) => bundle.add_manifests(Path::new(MANIFESTS)),
            Err(_) => bundle.add_annotated_manifests(),
        }
        let manifest_count = bundle.files.len();
        if bundle.defects.is_empty() {
            bundle.add_files(Path::new(METADATA))?;
        }
        let metadata = bundle.files.split_off(manifest_count);
        bundle.files.extend(metadata.into_iter().filter(|file| file.name() != ANNOTATIONS));
        bundle.or_first_defect()
    }

    /// As much of the bundle as is sound, with its files cached. It fails only if it has no root.
    pub fn survey(tree: &'t dyn Tree, location: &Location) -> Result<Self, Error> {
        let mut bundle = Self::without_files(tree, location)?;
        bundle.add_annotated_manifests();
        bundle.cache_contents();
        Ok(bundle)
    }

    fn or_first_defect(mut self) -> Result<Self, Error> {
        if self.defects.is_empty() { Ok(self) } else { Err(self.defects.remove(0)) }
    }

    /// Reads the files, so that no later use has to, and drops those that cannot be read.
    fn cache_contents(&mut self) {
        if self.total_bytes() > MAX_CACHED_BYTES {
            return;
        }
        for file in std::mem::take(&mut self.files) {
            match self.read(&file) {
                Ok(content) => {
                    self.cached.insert(file.content.clone(), content);
                    self.files.push(file);
                }
                Err(error) => {
                    let is_fatal = matches!(error.defect, Defect::SourceFailed(_));
                    self.lacks_files = true;
                    self.defects.push(error);
                    if is_fatal {
                        return;
                    }
                }
            }
        }
    }

    fn without_files(tree: &'t dyn Tree, location: &Location) -> Result<Self, Error> {
        let missing = |error| unreadable(&location.root, error).if_missing(Defect::NoSuchDirectory);
        let (root, entry) = tree.resolve(&location.root).map_err(missing)?;
        if entry != Entry::Directory {
            return Err(Defect::NoSuchDirectory.at(&root));
        }
        let path = root.join(&location.annotations);
        let mut bundle = Self {
            tree,
            mounts: runtime_mounts(tree, &root),
            annotations: Annotations::default(),
            annotations_file: File { content: path.clone(), path, bytes: 0 },
            manifests_directory: root.join(MANIFESTS),
            root,
            defects: Vec::new(),
            files: Vec::new(),
            lacks_files: false,
            empty_directories: Vec::new(),
            cached: BTreeMap::new(),
        };
        let read = bundle.read_annotations(&location.annotations);
        bundle.defects.extend(read.err());
        Ok(bundle)
    }

    fn read_annotations(&mut self, relative: &Path) -> Result<(), Error> {
        let file =
            self.file(relative).map_err(|error| error.if_missing(Defect::NoAnnotationsFile))?;
        let read = self.tree.read(&file.content, limits::MAX_SETTINGS_BYTES);
        let bytes = read.map_err(|error| unreadable(&file.path, error))?;
        self.annotations = Annotations::survey(&bytes, &file.path, &mut self.defects)?;
        self.cached.insert(file.content.clone(), bytes);
        self.annotations_file = file;
        Ok(())
    }

    fn add_annotated_manifests(&mut self) {
        match self.annotations.manifests_directory(&self.annotations_file.path) {
            Ok(relative) => self.add_manifests(&relative),
            Err(error) => {
                self.lacks_files = true;
                self.defects.push(error);
            }
        }
    }

    fn add_manifests(&mut self, relative: &Path) {
        self.manifests_directory = self.root.join(relative);
        let before = self.defects.len();
        let added = match self.resolve(relative) {
            Ok((_, Entry::Directory)) => self.add_files(relative),
            Ok(_) => Err(Defect::ManifestsNotADirectory.at(&self.manifests_directory)),
            Err(error) => Err(error.if_missing(Defect::NoManifests)),
        };
        self.defects.extend(added.err());
        if self.files.is_empty() && self.defects.len() == before {
            self.defects.push(Defect::EmptyManifests.at(&self.manifests_directory));
        }
        self.lacks_files = self.defects.len() > before;
    }

    /// Past a limit it adds none, so that nobody goes on to read them.
    fn add_files(&mut self, directory: &Path) -> Result<(), Error> {
        let path = self.root.join(directory);
        let (names, before) = (self.list(directory)?, self.files.len());
        if before + names.len() > limits::MAX_BUNDLE_FILES {
            return Err(Defect::TooManyFiles.at(&path));
        }
        for name in names {
            match self.file_or_empty_directory(&directory.join(&name)) {
                Ok(Some(file)) => self.files.push(file),
                Ok(None) => self.empty_directories.push(path.join(name)),
                Err(error) => self.defects.push(error),
            }
        }
        let total = self.total_bytes();
        if total > limits::MAX_BUNDLE_BYTES {
            self.files.truncate(before);
            return Err(Defect::BundleTooLarge(total).at(&path));
        }
        Ok(())
    }

    /// The files that OLM's Job does not take: the rest of `metadata/`, and `tests/`.
    /// Each with its path below the root. Links are followed.
    pub fn extras(&self) -> Result<Vec<(PathBuf, File)>, Error> {
        let mut pending = vec![PathBuf::from(TESTS), PathBuf::from(METADATA)];
        pending.retain(|name| self.tree.entry(&self.root.join(name)).is_ok());
        let (mut extras, mut total_bytes) = (Vec::new(), self.total_bytes());
        let mut entries = self.files.len();
        while let Some(relative) = pending.pop() {
            let path = self.root.join(&relative);
            if path == self.annotations_file.path || path == self.manifests_directory {
                continue;
            }
            if let (_, Entry::Directory) = self.resolve(&relative)? {
                let names = self.list(&relative)?;
                entries += names.len();
                pending.extend(names.iter().rev().map(|name| relative.join(name)));
            } else {
                let file = self.file(&relative)?;
                total_bytes += file.bytes;
                extras.push((relative, file));
            }
            if entries > limits::MAX_BUNDLE_FILES {
                return Err(Defect::TooManyFiles.at(&self.root));
            }
            if total_bytes > limits::MAX_BUNDLE_BYTES {
                return Err(Defect::BundleTooLarge(total_bytes).at(&self.root));
            }
        }
        Ok(extras)
    }
}
