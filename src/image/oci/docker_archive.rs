//! What `docker save` writes: `manifest.json`, which names each image's config and layers by path.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::choice::{self, Candidate};
use super::document::{self, Config, or_default};
use super::store::{Part, Role, Store};
use super::{Digest, Error, Files};
use crate::image::layers::ExpansionBudget;

const LISTING: &str = "manifest.json";

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Saved {
    config: PathBuf,
    #[serde(default, deserialize_with = "or_default")]
    repo_tags: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    layers: Vec<PathBuf>,
}

pub struct DockerArchive {
    files: Files,
    budget: ExpansionBudget,
    paths: Vec<(Digest, PathBuf)>,
    pub config: Part,
    pub layers: Vec<Part>,
}

impl DockerArchive {
    pub fn open(files: Files, name: Option<&str>) -> Result<Self, Error> {
        let saved = choose(files.listing(LISTING)?, name)?;
        let config_name = saved.config.display().to_string();
        let bytes =
            files.read(&saved.config).map_err(|error| Error::reading(&config_name, error))?;
        let diff_ids = document::parse::<Config>(&bytes, &config_name)?.rootfs.diff_ids;
        if diff_ids.len() != saved.layers.len() {
            let reason = "it and the config list different numbers of layers".to_owned();
            return Err(Error::Malformed { part: LISTING.to_owned(), reason });
        }
        let digest = digest_in_name(&saved.config).unwrap_or_else(|| Digest::of(&bytes));
        let part = |role, digest: &Digest| Part { role, digest: digest.clone(), size: None };
        Ok(Self {
            files,
            budget: ExpansionBudget::default(),
            config: part(Role::Config, &digest),
            layers: diff_ids.iter().map(|digest| part(Role::Layer, digest)).collect(),
            paths: diff_ids.into_iter().zip(saved.layers).chain([(digest, saved.config)]).collect(),
        })
    }
}

impl Store for DockerArchive {
    /// A layer is known here only by the digest of its uncompressed bytes.
    fn open(&self, part: &Part) -> Result<Box<dyn Read + '_>, Error> {
        let (_, path) =
            self.paths.iter().find(|(digest, _)| *digest == part.digest).ok_or(Error::NoImage)?;
        (self.files.open(path))
            .and_then(|stream| self.budget.expand(stream))
            .map_err(|error| Error::reading(part, error))
    }
}

/// How many images the files hold as a Docker archive.
pub fn count(files: &Files) -> usize {
    files.listing::<Vec<Saved>>(LISTING).map_or(0, |images| images.len())
}

fn choose(mut images: Vec<Saved>, name: Option<&str>) -> Result<Saved, Error> {
    let candidates = images.iter().enumerate().map(|(position, image)| Candidate {
        position,
        names: image.repo_tags.iter().map(String::as_str).collect(),
        is_obvious: true,
    });
    let chosen = choice::choose(&candidates.collect::<Vec<_>>(), name, |one, other| {
        images[one].config == images[other].config
    })?;
    Ok(images.swap_remove(*chosen.first().ok_or(Error::NoImage)?))
}

/// Tools name a config `HEX.json`, `sha256:HEX` or `blobs/sha256/HEX`.
fn digest_in_name(path: &Path) -> Option<Digest> {
    let hex = path.file_stem()?.to_str()?.trim_start_matches("sha256:");
    format!("sha256:{hex}").parse().ok()
}
