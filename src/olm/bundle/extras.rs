//! The files of a bundle that OLM's Job does not take: the rest of `metadata/`, and `tests/`.

use std::path::{Path, PathBuf};

use super::{Bundle, Defect, Error, File, METADATA};
use crate::base::limits;
use crate::base::tree::Entry;

/// Where operator-sdk puts a bundle's scorecard configuration.
pub const TESTS: &str = "tests";

impl Bundle<'_> {
    /// Each with its path below the root. A link stands for what it leads to.
    pub fn extras(&self) -> Result<Vec<(PathBuf, File)>, Error> {
        let mut pending = vec![PathBuf::from(TESTS), PathBuf::from(METADATA)];
        pending.retain(|name| self.tree().entry(&self.root().join(name)).is_ok());
        let (mut extras, mut total_bytes) = (Vec::new(), self.total_bytes());
        let mut entries = self.files.len();
        while let Some(relative) = pending.pop() {
            if self.is_taken(&relative) {
                continue;
            }
            if self.resolve(&relative)?.1 == Entry::Directory {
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

    fn is_taken(&self, relative: &Path) -> bool {
        let path = self.root().join(relative);
        path == self.annotations_file.path || path == self.manifests_directory
    }
}
