//! The images that one name stands for: one, or one for each platform of an index.

use std::rc::Rc;

use super::docker_archive::DockerArchive;
use super::document::{self, Descriptor, Manifest};
use super::image::Origin;
use super::registry::Repository;
use super::store::{Part, Role, Store, Verified};
use super::{Digest, Error, Event, Files, Image, Platform, Reference, Settings, layout};
use crate::base::failure::Failure;
use crate::base::limits::{IMAGE_LAYERS, INDEX_DEPTH, INDEX_ENTRIES};

pub struct Listing {
    origin: Rc<Origin>,
    /// What the name stood for when it was read.
    pub digest: Option<Digest>,
    pub entries: Vec<Listed>,
    /// The entries of all indexes so far, whatever they turned out to be.
    visited: usize,
}

/// An image that has not been looked at yet.
pub struct Listed {
    /// What its index says of it.
    pub platform: Option<Platform>,
    target: Target,
}

enum Target {
    /// Not fetched before it is wanted: a copy of an index often holds one platform alone.
    Manifest(Part),
    Image {
        config: Part,
        layers: Vec<Part>,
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
        let (repository, top) =
            Repository::find(reference, settings).map_err(|error| error.of(name))?;
        Self::new(name, repository, settings.report).with(top)
    }

    pub fn from_layout(
        name: &str,
        files: Files,
        tag: Option<&str>,
        report: fn(Event),
    ) -> Result<Self, Failure> {
        let top = layout::index(&files, tag).map_err(|error| error.of(name))?;
        Self::new(name, files, report).with(top)
    }

    pub fn from_docker_archive(
        name: &str,
        files: Files,
        tag: Option<&str>,
        report: fn(Event),
    ) -> Result<Self, Failure> {
        let archive = DockerArchive::open(files, tag).map_err(|error| error.of(name))?;
        let target =
            Target::Image { config: archive.config.clone(), layers: archive.layers.clone() };
        let entries = vec![Listed { platform: None, target }];
        let digest = Some(archive.config.digest.clone());
        Ok(Self { digest, entries, ..Self::new(name, archive, report) })
    }

    /// `None` for what is no container image.
    pub fn image(&self, listed: &Listed) -> Result<Option<Image>, Failure> {
        self.load(&listed.target, self.digest.as_ref()).map_err(|error| self.failure(error))
    }

    pub fn failure(&self, error: Error) -> Failure {
        error.of(&self.origin.name)
    }

    fn new(name: &str, store: impl Store + 'static, report: fn(Event)) -> Self {
        let origin =
            Origin { name: name.to_owned(), store: Verified::new(Box::new(store), report) };
        Self { origin: Rc::new(origin), digest: None, entries: Vec::new(), visited: 0 }
    }

    fn with(mut self, top: Manifest) -> Result<Self, Failure> {
        self.digest = top.digest.clone();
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
            self.entries.push(Listed { platform, target: Target::of(&manifest)? });
            return Ok(());
        };
        self.visited += entries.len();
        if self.visited > INDEX_ENTRIES {
            return Err(Error::IndexTooLong);
        }
        if depth == INDEX_DEPTH {
            return Err(Error::IndexTooDeep);
        }
        for entry in entries {
            let part = Part::new(Role::Manifest, &entry);
            let platform = entry.platform.clone().or_else(|| platform.clone());
            if entry.is_attachment() {
                self.entries.push(Listed { platform, target: Target::Attachment });
            } else if entry.is_image_manifest() {
                self.entries.push(Listed { platform, target: Target::Manifest(part) });
            } else {
                self.add(self.manifest(&part)?, platform, depth + 1)?;
            }
        }
        Ok(())
    }

    fn manifest(&self, part: &Part) -> Result<Manifest, Error> {
        document::parse(&self.origin.store.document(part)?, part)
    }

    fn load(&self, target: &Target, digest: Option<&Digest>) -> Result<Option<Image>, Error> {
        match target {
            Target::Attachment => Ok(None),
            Target::Manifest(part) => {
                self.load(&Target::of(&self.manifest(part)?)?, Some(&part.digest))
            }
            Target::Image { layers, .. } if layers.len() > IMAGE_LAYERS => {
                Err(Error::TooManyLayers)
            }
            Target::Image { config, layers } => {
                let config = document::parse(&self.origin.store.document(config)?, config)?;
                let (origin, digest) = (self.origin.clone(), digest.cloned());
                let image = Image { origin, digest, config, layers: layers.clone() };
                Ok(Some(image).filter(|image| !image.config.platform().is_unknown()))
            }
        }
    }
}

impl Listed {
    pub fn may_be_image(&self) -> bool {
        !matches!(self.target, Target::Attachment)
    }
}

impl Target {
    fn of(manifest: &Manifest) -> Result<Self, Error> {
        let layer = |descriptor: &Descriptor| Part::new(Role::Layer, descriptor);
        match &manifest.config {
            None if manifest.schema_version == Some(1) => Err(Error::Schema1),
            None => Err(Error::NoImage),
            Some(config)
                if config.is_image_config() && manifest.layers.iter().all(Descriptor::is_tar) =>
            {
                Ok(Self::Image {
                    config: Part::new(Role::Config, config),
                    layers: manifest.layers.iter().map(layer).collect(),
                })
            }
            Some(_) => Ok(Self::Attachment),
        }
    }
}
