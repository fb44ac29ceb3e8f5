//! What `docker save` writes: `manifest.json`, which names each image's config and layers by path.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::document::{self, Config, or_default};
use super::store::{Part, Role, Store};
use super::{Digest, Error, Files, Reference};
use crate::tree::Allowance;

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
    allowance: Allowance,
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
            allowance: Allowance::default(),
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
            .and_then(|stream| self.allowance.expand(stream))
            .map_err(|error| Error::reading(part, error))
    }
}

pub fn is_docker_archive(files: &Files) -> bool {
    files.listing::<Vec<Saved>>(LISTING).is_ok_and(|images| !images.is_empty())
}

fn choose(mut images: Vec<Saved>, name: Option<&str>) -> Result<Saved, Error> {
    let known: Vec<_> = images.iter().flat_map(|image| image.repo_tags.clone()).collect();
    let Some(wanted) = name else {
        return match images.len() {
            0 | 1 => images.pop().ok_or(Error::NoImage),
            _ => Err(Error::SeveralImages(known)),
        };
    };
    let reference = wanted.parse::<Reference>().ok();
    let is_wanted = |tag: &String| reference.is_some() && tag.parse().ok() == reference;
    (images.into_iter().find(|image| image.repo_tags.iter().any(is_wanted)))
        .ok_or_else(|| Error::NoSuchTag { wanted: wanted.to_owned(), known })
}

/// Tools name a config `HEX.json`, `sha256:HEX` or `blobs/sha256/HEX`.
fn digest_in_name(path: &Path) -> Option<Digest> {
    let hex = path.file_stem()?.to_str()?.trim_start_matches("sha256:");
    format!("sha256:{hex}").parse().ok()
}
