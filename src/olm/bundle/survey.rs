//! Lists a bundle's files, and notes each flaw on the way. The Job stops at the first of them, and
//! `check` reports them all.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Annotations, Bundle, Error, File, Flaw, Location, MANIFESTS, Root};
use crate::base::limits;
use crate::base::tree::{Entry, Tree};

/// A larger bundle is read again whenever a file is needed.
const MOST_BYTES_KEPT: u64 = 32 * limits::MIB;

impl<'t> Bundle<'t> {
    /// As much of the bundle as is sound.
    pub fn survey(tree: &'t dyn Tree, location: &Location, flaws: &mut Vec<Error>) -> Option<Self> {
        let mut bundle =
            Self::without_files(tree, location, flaws).map_err(|it| flaws.push(it)).ok()?;
        bundle.add_annotated_manifests(flaws);
        Some(bundle)
    }

    /// Reads the files, so that no later use has to, and drops those that cannot be read.
    pub fn keep_contents(&mut self, flaws: &mut Vec<Error>) {
        if self.total_bytes() > MOST_BYTES_KEPT {
            return;
        }
        for file in std::mem::take(&mut self.files) {
            match self.read(&file) {
                Ok(content) => {
                    self.kept.insert(file.content.clone(), content);
                    self.files.push(file);
                }
                Err(error) => {
                    let is_hopeless = matches!(error.flaw, Flaw::SourceFailed(_));
                    self.lacks_files = true;
                    flaws.push(error);
                    if is_hopeless {
                        return;
                    }
                }
            }
        }
    }

    pub(super) fn without_files(
        tree: &'t dyn Tree,
        location: &Location,
        flaws: &mut Vec<Error>,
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
            kept: BTreeMap::new(),
        };
        let read = bundle.read_annotations(&location.annotations, flaws);
        flaws.extend(read.err());
        Ok(bundle)
    }

    fn read_annotations(&mut self, relative: &Path, flaws: &mut Vec<Error>) -> Result<(), Error> {
        let file =
            self.file(relative).map_err(|error| error.if_missing(Flaw::NoAnnotationsFile))?;
        let mut bytes = Vec::new();
        self.root.read(&file, limits::SETTINGS_BYTES, &mut bytes)?;
        self.annotations = Annotations::survey(&bytes, &file.path, flaws)?;
        self.kept.insert(file.content.clone(), bytes);
        self.annotations_file = file;
        Ok(())
    }

    pub(super) fn add_annotated_manifests(&mut self, flaws: &mut Vec<Error>) {
        match self.annotations.manifests_directory(&self.annotations_file.path) {
            Ok(relative) => self.add_manifests(&relative, flaws),
            Err(error) => {
                self.lacks_files = true;
                flaws.push(error);
            }
        }
    }

    pub(super) fn add_manifests(&mut self, relative: &Path, flaws: &mut Vec<Error>) {
        self.manifests_directory = self.root().join(relative);
        let before = flaws.len();
        let added = match self.resolve(relative) {
            Ok((_, Entry::Directory)) => self.add_files(relative, flaws),
            Ok(_) => Err(Flaw::ManifestsNotADirectory.at(&self.manifests_directory)),
            Err(error) => Err(error.if_missing(Flaw::NoManifests)),
        };
        flaws.extend(added.err());
        if self.files.is_empty() && flaws.len() == before {
            flaws.push(Flaw::EmptyManifests.at(&self.manifests_directory));
        }
        self.lacks_files = flaws.len() > before;
    }

    /// Past a limit it adds none, so that nobody goes on to read them.
    pub(super) fn add_files(
        &mut self,
        directory: &Path,
        flaws: &mut Vec<Error>,
    ) -> Result<(), Error> {
        let path = self.root().join(directory);
        let (names, before) = (self.root.list(directory)?, self.files.len());
        if before + names.len() > limits::BUNDLE_FILES {
            return Err(Flaw::TooManyFiles.at(&path));
        }
        for name in names {
            match self.root.file_or_empty_directory(&directory.join(&name)) {
                Ok(Some(file)) => self.files.push(file),
                Ok(None) => self.empty_directories.push(path.join(name)),
                Err(error) => flaws.push(error),
            }
        }
        let total = self.total_bytes();
        if total > limits::BUNDLE_BYTES {
            self.files.truncate(before);
            return Err(Flaw::BundleTooLarge(total).at(&path));
        }
        Ok(())
    }
}
