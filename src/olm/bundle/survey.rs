//! Lists a bundle's files, and notes each defect on the way. The Job stops at the first of them,
//! and `check` reports them all.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Annotations, Bundle, Defect, Error, File, Location, MANIFESTS, METADATA, Root, TESTS};
use crate::base::limits;
use crate::base::tree::{Entry, Tree};

/// A larger bundle is read again whenever a file is needed.
const MAX_CACHED_BYTES: u64 = 32 * limits::MIB;

impl<'t> Bundle<'t> {
    /// As much of the bundle as is sound, with its files cached.
    pub fn survey(
        tree: &'t dyn Tree,
        location: &Location,
        errors: &mut Vec<Error>,
    ) -> Option<Self> {
        match Self::without_files(tree, location, errors) {
            Ok(mut bundle) => {
                bundle.add_annotated_manifests(errors);
                bundle.cache_contents(errors);
                Some(bundle)
            }
            Err(error) => {
                errors.push(error);
                None
            }
        }
    }

    /// Reads the files, so that no later use has to, and drops those that cannot be read.
    fn cache_contents(&mut self, errors: &mut Vec<Error>) {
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
                    errors.push(error);
                    if is_fatal {
                        return;
                    }
                }
            }
        }
    }

    pub(super) fn without_files(
        tree: &'t dyn Tree,
        location: &Location,
        errors: &mut Vec<Error>,
    ) -> Result<Self, Error> {
        let root = Root::new(tree, &location.root)?;
        let path = root.path().join(&location.annotations);
        let mut bundle = Self {
            annotations: Annotations::default(),
            annotations_file: File { content: path.clone(), path, bytes: 0 },
            manifests_directory: root.path().join(MANIFESTS),
            root,
            files: Vec::new(),
            lacks_files: false,
            empty_directories: Vec::new(),
            cached: BTreeMap::new(),
        };
        let read = bundle.read_annotations(&location.annotations, errors);
        errors.extend(read.err());
        Ok(bundle)
    }

    fn read_annotations(&mut self, relative: &Path, errors: &mut Vec<Error>) -> Result<(), Error> {
        let file =
            self.file(relative).map_err(|error| error.if_missing(Defect::NoAnnotationsFile))?;
        let mut bytes = Vec::new();
        self.root.read(&file, limits::SETTINGS_BYTES, &mut bytes)?;
        self.annotations = Annotations::survey(&bytes, &file.path, errors)?;
        self.cached.insert(file.content.clone(), bytes);
        self.annotations_file = file;
        Ok(())
    }

    pub(super) fn add_annotated_manifests(&mut self, errors: &mut Vec<Error>) {
        match self.annotations.manifests_directory(&self.annotations_file.path) {
            Ok(relative) => self.add_manifests(&relative, errors),
            Err(error) => {
                self.lacks_files = true;
                errors.push(error);
            }
        }
    }

    pub(super) fn add_manifests(&mut self, relative: &Path, errors: &mut Vec<Error>) {
        self.manifests_directory = self.root().join(relative);
        let before = errors.len();
        let added = match self.resolve(relative) {
            Ok((_, Entry::Directory)) => self.add_files(relative, errors),
            Ok(_) => Err(Defect::ManifestsNotADirectory.at(&self.manifests_directory)),
            Err(error) => Err(error.if_missing(Defect::NoManifests)),
        };
        errors.extend(added.err());
        if self.files.is_empty() && errors.len() == before {
            errors.push(Defect::EmptyManifests.at(&self.manifests_directory));
        }
        self.lacks_files = errors.len() > before;
    }

    /// Past a limit it adds none, so that nobody goes on to read them.
    pub(super) fn add_files(
        &mut self,
        directory: &Path,
        errors: &mut Vec<Error>,
    ) -> Result<(), Error> {
        let path = self.root().join(directory);
        let (names, before) = (self.root.list(directory)?, self.files.len());
        if before + names.len() > limits::BUNDLE_FILES {
            return Err(Defect::TooManyFiles.at(&path));
        }
        for name in names {
            match self.root.file_or_empty_directory(&directory.join(&name)) {
                Ok(Some(file)) => self.files.push(file),
                Ok(None) => self.empty_directories.push(path.join(name)),
                Err(error) => errors.push(error),
            }
        }
        let total = self.total_bytes();
        if total > limits::BUNDLE_BYTES {
            self.files.truncate(before);
            return Err(Defect::BundleTooLarge(total).at(&path));
        }
        Ok(())
    }

    /// The files that OLM's Job does not take: the rest of `metadata/`, and `tests/`.
    /// Each with its path below the root. Links are followed.
    pub fn extras(&self) -> Result<Vec<(PathBuf, File)>, Error> {
        let mut pending = vec![PathBuf::from(TESTS), PathBuf::from(METADATA)];
        pending.retain(|name| self.tree().entry(&self.root().join(name)).is_ok());
        let (mut extras, mut total_bytes) = (Vec::new(), self.total_bytes());
        let mut entries = self.files.len();
        while let Some(relative) = pending.pop() {
            let path = self.root().join(&relative);
            if path == self.annotations_file.path || path == self.manifests_directory {
                continue;
            }
            if let (_, Entry::Directory) = self.resolve(&relative)? {
                let names = self.root.list(&relative)?;
                entries += names.len();
                pending.extend(names.iter().rev().map(|name| relative.join(name)));
            } else {
                let file = self.root.file(&relative)?;
                total_bytes += file.bytes;
                extras.push((relative, file));
            }
            if entries > limits::BUNDLE_FILES {
                return Err(Defect::TooManyFiles.at(self.root()));
            }
            if total_bytes > limits::BUNDLE_BYTES {
                return Err(Defect::BundleTooLarge(total_bytes).at(self.root()));
            }
        }
        Ok(extras)
    }
}
