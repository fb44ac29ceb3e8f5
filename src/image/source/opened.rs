//! A source as one file tree, and the bundle in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Content, refuse_image_archive};
use crate::base::elf::Arch;
use crate::base::failure::Failure;
use crate::base::tree::{Entry, Host, Tree};
use crate::image::layers::{LayerTree, Layers};
use crate::image::oci::{self, Image, Listing, Platform, Process};
use crate::olm::bundle::{self, Bundle, Defect};
use crate::olm::catalog::{self, Format};
use crate::olm::configmap::StoredBundle;

/// These name the catalog of an image.
const CONFIGS_LABEL: &str = "operators.operatorframework.io.index.configs.v1";
const DATABASE_LABEL: &str = "operators.operatorframework.io.index.database.v1";

pub struct Opened {
    pub tree: Box<dyn Tree>,
    /// Where the search for a bundle starts.
    pub working_directory: PathBuf,
    /// Whether the tree is this machine's, of which only the working directory is the source.
    pub is_on_host: bool,
    /// Whether paths are those that the Job's container would see.
    pub is_image: bool,
    /// Whether it is an index of images, with none for linux/amd64.
    pub lacks_amd64: bool,
    /// Those of an image.
    pub labels: BTreeMap<String, String>,
    /// Whether it is a bundle's manifests alone, as a catalog embeds them.
    pub is_embedded: bool,
}

impl Opened {
    pub fn from_configmap(configmap: &serde_json::Value) -> Result<Self, Failure> {
        Self::new(Content::ConfigMap(StoredBundle::new(configmap)?))
    }

    pub fn from_embedded(manifests: StoredBundle) -> Self {
        Self { is_embedded: true, ..Self::from_files(Box::new(manifests), "/".into()) }
    }

    pub fn from_image(layers: Box<dyn Layers>, process: Process) -> Result<Self, Failure> {
        let tree = Box::new(LayerTree::new(layers)?);
        let stated = Path::new("/").join(process.working_dir);
        let working_directory = tree.resolve(&stated).map_or(stated, |(real, _)| real);
        let files = Self::from_files(tree, working_directory);
        Ok(Self { is_image: true, labels: process.labels, ..files })
    }

    pub fn new(content: Content) -> Result<Self, Failure> {
        Ok(match content {
            Content::Directory(directory) => {
                Self { is_on_host: true, ..Self::from_files(Box::new(Host), directory) }
            }
            Content::Tar(tar) => {
                let tree = LayerTree::new(Box::new(tar.clone()))?;
                refuse_image_archive(&tar, |path| tree.entry(path).is_ok())?;
                let top = sole_directory(&tree).unwrap_or_else(|| "/".into());
                Self::from_files(Box::new(tree), top)
            }
            Content::Images(listing) => {
                let image = nearest_image(&listing)?;
                let process = image.config.process.clone();
                let opened = Self::from_image(Box::new(image), process)?;
                Self { lacks_amd64: lacks_amd64(&listing), ..opened }
            }
            Content::ConfigMap(stored) => Self::from_files(Box::new(stored), "/".into()),
        })
    }

    fn from_files(tree: Box<dyn Tree>, working_directory: PathBuf) -> Self {
        Self {
            tree,
            working_directory,
            is_on_host: false,
            is_image: false,
            lacks_amd64: false,
            labels: BTreeMap::new(),
            is_embedded: false,
        }
    }

    /// The bundle that the Job's copy step would find.
    pub fn bundle(&self) -> Result<Bundle<'_>, bundle::Error> {
        Bundle::open(&*self.tree, &self.locate()?)
    }

    /// The catalogs in an image or a tar. A folder's are found before it is opened.
    pub fn catalogs(&self, name: &str) -> Result<Vec<PathBuf>, Failure> {
        if let Some(folder) = self.labels.get(CONFIGS_LABEL) {
            let folder = Path::new("/").join(folder);
            return Ok(vec![self.tree.resolve(&folder).map_or(folder, |(real, _)| real)]);
        }
        if self.labels.contains_key(DATABASE_LABEL) {
            return Err(catalog::unrendered(name, Format::Sqlite));
        }
        let is_no_bundle = |error: bundle::Error| matches!(error.defect, Defect::NoBundle { .. });
        if self.is_on_host || !self.locate().is_err_and(is_no_bundle) {
            return Ok(Vec::new());
        }
        let top = if self.is_image { Path::new("/configs") } else { &self.working_directory };
        catalog::find_all(&*self.tree, top)
    }

    pub fn locate(&self) -> Result<bundle::Location, bundle::Error> {
        let locate = if self.is_on_host { bundle::locate_within } else { bundle::locate };
        locate(&*self.tree, &self.working_directory)
    }
}

/// An entry that names no platform serves them all.
fn lacks_amd64(listing: &Listing) -> bool {
    let is_other = |platform: &Platform| platform.os != "linux" || platform.architecture != "amd64";
    listing.entries.iter().all(|entry| entry.platform.as_ref().is_some_and(is_other))
}

/// The folder of a tar that was made from outside it.
fn sole_directory(tree: &dyn Tree) -> Option<PathBuf> {
    let root = Path::new("/");
    let [name] = &tree.list(root).ok()?[..] else { return None };
    let path = root.join(name);
    matches!(tree.entry(&path), Ok(Entry::Directory)).then_some(path)
}

/// A bundle has nothing to run, so where this machine's platform is absent any other will do.
fn nearest_image(listing: &Listing) -> Result<Image, Failure> {
    let is_ours = |platform: &Platform| {
        platform.os == "linux" && Arch::from_name(&platform.architecture) == Some(Arch::OWN)
    };
    let ours = listing.entries.iter().filter(|entry| entry.platform.as_ref().is_some_and(is_ours));
    for entry in ours.chain(&listing.entries) {
        if let Some(image) = listing.image(entry)? {
            return Ok(image);
        }
    }
    Err(listing.failure(oci::Error::NoImage))
}
