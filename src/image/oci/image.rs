//! The images that one name stands for: one, or one for each platform of an index.

use std::io;
use std::rc::Rc;

use super::document::{self, Descriptor, ImageConfig, Manifest};
use super::local::DockerArchive;
use super::registry::Repository;
use super::store::{Blob, BlobKind, Store, VerifiedStore};
use super::{Digest, Error, Event, Files, Format, Platform, Reference, Settings};
use crate::base::failure::Failure;
use crate::base::limits::{MAX_IMAGE_LAYERS, MAX_INDEX_DEPTH, MAX_INDEX_ENTRIES};
use crate::image::layers::{Consume, Layers};

pub struct Listing {
    store: Rc<VerifiedStore>,
    /// What the name stood for when it was read.
    pub digest: Option<Digest>,
    pub entries: Vec<ListEntry>,
    /// The entries of all indexes so far, whatever they turned out to be.
    visited: usize,
}

/// An image that has not been looked at yet.
pub struct ListEntry {
    /// What its index says of it.
    pub platform: Option<Platform>,
    target: Target,
}

enum Target {
    /// Not fetched before it is wanted: a copy of an index often holds one platform alone.
    Manifest(Blob),
    Image {
        config: Blob,
        layers: Vec<Blob>,
    },
    /// An attestation, a signature or another artifact.
    Attachment,
}

impl Listing {
    /// `name` is the source as the user knows it, for messages.
    pub fn from_registry(
        name: &str,
        reference: &Reference,
        settings: &Settings,
    ) -> Result<Self, Failure> {
        let (repository, digest, top) =
            Repository::find(reference, settings).map_err(|error| error.into_failure(name))?;
        Self::new(name, repository, Some(digest), settings.report).with_root(top)
    }

    pub fn from_files(
        name: &str,
        format: Format,
        files: Files,
        tag: Option<&str>,
        report: fn(Event),
    ) -> Result<Self, Failure> {
        if format == Format::DockerArchive {
            let archive =
                DockerArchive::open(files, tag).map_err(|error| error.into_failure(name))?;
            let (config, layers) = (archive.config.clone(), archive.layers.clone());
            let listing = Self::new(name, archive, Some(config.digest.clone()), report);
            let entry = ListEntry { platform: None, target: Target::Image { config, layers } };
            return Ok(Self { entries: vec![entry], ..listing });
        }
        let top = files.layout_index(tag).map_err(|error| error.into_failure(name))?;
        let digest = match top.manifests.as_deref() {
            Some([only]) => Some(only.digest.clone()),
            _ => None,
        };
        Self::new(name, files, digest, report).with_root(top)
    }

    /// `None` for what is no container image.
    pub fn image(&self, listed: &ListEntry) -> Result<Option<Image>, Failure> {
        self.load(&listed.target, self.digest.as_ref()).map_err(|error| self.failure(error))
    }

    pub fn failure(&self, error: Error) -> Failure {
        error.into_failure(&self.store.name)
    }

    fn new(
        name: &str,
        store: impl Store + 'static,
        digest: Option<Digest>,
        report: fn(Event),
    ) -> Self {
        let store = Rc::new(VerifiedStore::new(name, Box::new(store), report));
        Self { store, digest, entries: Vec::new(), visited: 0 }
    }

    fn with_root(mut self, top: Manifest) -> Result<Self, Failure> {
        self.add(top, None, 0).map_err(|error| self.failure(error))?;
        Ok(self)
    }

    fn add(
        &mut self,
        manifest: Manifest,
        platform: Option<Platform>,
        depth: usize,
    ) -> Result<(), Error> {
        let Some(entries) = manifest.manifests else {
            self.entries.push(ListEntry { platform, target: Target::from_manifest(&manifest)? });
            return Ok(());
        };
        self.visited += entries.len();
        if self.visited > MAX_INDEX_ENTRIES {
            return Err(Error::IndexTooLong);
        }
        if depth == MAX_INDEX_DEPTH {
            return Err(Error::IndexTooDeep);
        }
        for entry in entries {
            let blob = Blob::new(BlobKind::Manifest, &entry);
            let platform = entry.platform.clone().or_else(|| platform.clone());
            if entry.is_attachment() {
                self.entries.push(ListEntry { platform, target: Target::Attachment });
            } else if entry.is_image_manifest() {
                self.entries.push(ListEntry { platform, target: Target::Manifest(blob) });
            } else {
                self.add(self.manifest(&blob)?, platform, depth + 1)?;
            }
        }
        Ok(())
    }

    fn manifest(&self, blob: &Blob) -> Result<Manifest, Error> {
        document::parse(&self.store.document(blob)?, blob)
    }

    fn load(&self, target: &Target, digest: Option<&Digest>) -> Result<Option<Image>, Error> {
        match target {
            Target::Attachment => Ok(None),
            Target::Manifest(blob) => {
                self.load(&Target::from_manifest(&self.manifest(blob)?)?, Some(&blob.digest))
            }
            Target::Image { layers, .. } if layers.len() > MAX_IMAGE_LAYERS => {
                Err(Error::TooManyLayers)
            }
            Target::Image { config, layers } => {
                let config: ImageConfig = document::parse(&self.store.document(config)?, config)?;
                if config.platform().is_unknown() {
                    return Ok(None);
                }
                let (store, digest) = (self.store.clone(), digest.cloned());
                Ok(Some(Image { store, digest, config, layers: layers.clone() }))
            }
        }
    }
}

impl ListEntry {
    pub fn may_be_image(&self) -> bool {
        !matches!(self.target, Target::Attachment)
    }
}

impl Target {
    fn from_manifest(manifest: &Manifest) -> Result<Self, Error> {
        let Manifest { schema_version, config, layers, .. } = manifest;
        let Some(config) = config else {
            return Err(if *schema_version == Some(1) { Error::Schema1 } else { Error::NoImage });
        };
        if !config.is_image_config() || !layers.iter().all(Descriptor::is_tar) {
            return Ok(Self::Attachment);
        }
        let layers = layers.iter().map(|layer| Blob::new(BlobKind::Layer, layer)).collect();
        Ok(Self::Image { config: Blob::new(BlobKind::Config, config), layers })
    }
}

/// One platform's image: a config and a stack of layers.
pub struct Image {
    store: Rc<VerifiedStore>,
    /// That of its manifest, or in a Docker archive of its config.
    pub digest: Option<Digest>,
    pub config: ImageConfig,
    pub layers: Vec<Blob>,
}

impl Image {
    /// The failure to make sense of a layer that was fetched whole.
    pub fn unreadable(&self, layer: usize, error: io::Error) -> Failure {
        Error::reading(&self.layers[layer], error).into_failure(&self.store.name)
    }
}

impl Layers for Image {
    fn count(&self) -> usize {
        self.layers.len()
    }

    fn stream(&self, layer: usize, consume: Consume) -> Result<(), Failure> {
        let result = self.store.stream(&self.layers[layer], consume);
        result.map(drop).map_err(|error| error.into_failure(&self.store.name))
    }
}
