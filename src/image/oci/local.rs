//! Images on disk: an OCI layout, as a directory or a tar, and what `docker save` writes.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::document::{self, Descriptor, ImageConfig, Manifest, null_as_default};
use super::store::{Blob, BlobKind, Store, read_document};
use super::{Digest, Error, Reference};
use crate::base::failure::Failure;
use crate::base::limits::{MAX_INDEX_ENTRIES, MAX_MANIFEST_BYTES};
use crate::image::layers::{ExpansionBudget, Overlay, TarFile, open_regular};

const OCI_INDEX: &str = "index.json";
const DOCKER_MANIFEST: &str = "manifest.json";
const MIN_ENTRY_BYTES: u64 = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    OciLayout,
    OciArchive,
    DockerArchive,
}

impl Format {
    pub const ALL: [Self; 3] = [Self::OciLayout, Self::OciArchive, Self::DockerArchive];

    pub fn transport(self) -> &'static str {
        match self {
            Self::OciLayout => "oci",
            Self::OciArchive => "oci-archive",
            Self::DockerArchive => "docker-archive",
        }
    }

    /// `None` for a plain tar. Since Docker 25 an archive is both, and only its OCI index has all
    /// platforms.
    pub fn from_archive(files: &Files) -> Option<Self> {
        if files.is_layout() {
            Some(Self::OciArchive)
        } else if files.docker_images() > 0 {
            Some(Self::DockerArchive)
        } else {
            files.has("oci-layout").then_some(Self::OciArchive)
        }
    }
}

/// The files of an image: in a directory, or in an archive that is never unpacked.
pub enum Files {
    Directory(PathBuf),
    /// With the offset of each file.
    Archive(TarFile, Overlay<u64>),
}

impl Files {
    pub fn from_archive(tar: TarFile) -> Result<Self, Failure> {
        let offsets = Overlay::from_layers(&tar, |file| Ok(file.member.offset))?;
        Ok(Self::Archive(tar, offsets))
    }

    /// `None` as soon as it shows to be a plain tar, which is thus not read one more time.
    pub fn if_image_archive(tar: &TarFile) -> Result<Option<Self>, Failure> {
        let mut other_bytes = 0_u64;
        let offsets = Overlay::from_layers(tar, |file| {
            if !is_named_by_digest(&file.member.path) {
                other_bytes = other_bytes.saturating_add(file.bytes.max(MIN_ENTRY_BYTES));
            }
            if other_bytes > MAX_MANIFEST_BYTES {
                Err(ErrorKind::Other.into())
            } else {
                Ok(file.member.offset)
            }
        });
        if other_bytes > MAX_MANIFEST_BYTES {
            return Ok(None);
        }
        Ok(Some(Self::Archive(tar.clone(), offsets?)))
    }

    fn has(&self, name: &str) -> bool {
        self.open_file(Path::new(name)).is_ok()
    }

    fn open_file(&self, name: &Path) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Directory(root) => Box::new(open_regular(&root.join(name))?),
            Self::Archive(tar, offsets) => {
                let (bytes, &offset) = offsets.file(name)?;
                Box::new(tar.open_at(offset)?.take(bytes))
            }
        })
    }

    fn read(&self, name: &Path) -> io::Result<Vec<u8>> {
        read_document(&mut self.open_file(name)?)
    }

    /// The file by which a format lists its images.
    fn read_index<T: DeserializeOwned>(&self, name: &'static str) -> Result<T, Error> {
        let bytes = self.read(Path::new(name)).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Error::WrongFormat(name),
            _ => Error::reading(name, error),
        })?;
        document::parse(&bytes, name)
    }

    /// The first releases of Docker 25 leave the index empty for an image that has no name.
    fn is_layout(&self) -> bool {
        let is_empty = |index: Manifest| index.manifests.unwrap_or_default().is_empty();
        self.has("oci-layout")
            && self.has(OCI_INDEX)
            && !self.read_index(OCI_INDEX).is_ok_and(is_empty)
    }

    /// How many images the files hold as a Docker archive.
    fn docker_images(&self) -> usize {
        self.read_index::<Vec<DockerImage>>(DOCKER_MANIFEST).map_or(0, |images| images.len())
    }

    /// The layout's index, cut down to the image of that name. With no name it must have only one.
    pub(super) fn layout_index(&self, name: Option<&str>) -> Result<Manifest, Error> {
        let index: Manifest = self.read_index(OCI_INDEX)?;
        let entries = index.manifests.unwrap_or_default();
        // Beside a named image, an entry without a name is one that lost it to a later build, or a
        // signature. But in what `docker save` wrote, it may be an image that was saved by its ID.
        let is_named = |entry: &Descriptor| entry.names().next().is_some();
        let counts_unnamed = !entries.iter().any(is_named) || self.docker_images() > 1;
        let candidates = entries.iter().enumerate().map(|(position, entry)| Candidate {
            position,
            names: entry.names().collect(),
            is_default: is_named(entry) || counts_unnamed,
        });
        let selected = select(candidates.collect(), name, |one, other| {
            are_one_image(&entries[one], &entries[other])
        })?;
        let mut entries: Vec<_> = selected.into_iter().map(|at| entries[at].clone()).collect();
        entries.dedup_by(|one, other| one.digest == other.digest && one.platform == other.platform);
        Ok(Manifest { manifests: Some(entries), ..index })
    }
}

/// As every tool names an image's layers, or the folders that hold them.
fn is_named_by_digest(path: &Path) -> bool {
    let bytes = path.as_os_str().as_encoded_bytes();
    bytes.split(|byte| !byte.is_ascii_hexdigit()).any(|digits| digits.len() >= 64)
}

impl Store for Files {
    fn open(&self, blob: &Blob) -> Result<Box<dyn Read + '_>, Error> {
        self.open_file(&blob.digest.blob_path()).map_err(|error| Error::reading(blob, error))
    }
}

/// It may be listed under two names, once for each platform, or beside its attestations.
fn are_one_image(one: &Descriptor, other: &Descriptor) -> bool {
    let are_two_platforms =
        one.platform.is_some() && other.platform.is_some() && one.platform != other.platform;
    one.digest == other.digest
        || one.names().eq(other.names())
            && (are_two_platforms || one.is_attachment() || other.is_attachment())
}

/// An entry of `manifest.json`, which names an image's config and layers by path.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DockerImage {
    config: PathBuf,
    #[serde(default, deserialize_with = "null_as_default")]
    repo_tags: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    layers: Vec<PathBuf>,
}

pub struct DockerArchive {
    files: Files,
    budget: ExpansionBudget,
    paths: Vec<(Digest, PathBuf)>,
    pub config: Blob,
    pub layers: Vec<Blob>,
}

impl DockerArchive {
    pub fn open(files: Files, name: Option<&str>) -> Result<Self, Error> {
        let mut images: Vec<DockerImage> = files.read_index(DOCKER_MANIFEST)?;
        let candidates = images.iter().enumerate().map(|(position, image)| Candidate {
            position,
            names: image.repo_tags.iter().map(String::as_str).collect(),
            is_default: true,
        });
        let selected = select(candidates.collect(), name, |one, other| {
            images[one].config == images[other].config
        })?;
        let saved = images.swap_remove(*selected.first().ok_or(Error::NoImage)?);
        let config_name = saved.config.display().to_string();
        let bytes =
            files.read(&saved.config).map_err(|error| Error::reading(&config_name, error))?;
        let diff_ids = document::parse::<ImageConfig>(&bytes, &config_name)?.rootfs.diff_ids;
        if diff_ids.len() != saved.layers.len() {
            let reason = "it and the config list different numbers of layers".to_owned();
            return Err(Error::Malformed { blob: DOCKER_MANIFEST.to_owned(), reason });
        }
        let digest = digest_in_name(&saved.config).unwrap_or_else(|| Digest::sha256(&bytes));
        let blob = |kind, digest: &Digest| Blob { kind, digest: digest.clone(), size: None };
        Ok(Self {
            files,
            budget: ExpansionBudget::default(),
            config: blob(BlobKind::Config, &digest),
            layers: diff_ids.iter().map(|digest| blob(BlobKind::Layer, digest)).collect(),
            paths: diff_ids.into_iter().zip(saved.layers).chain([(digest, saved.config)]).collect(),
        })
    }
}

impl Store for DockerArchive {
    /// A layer is known here only by the digest of its uncompressed bytes.
    fn open(&self, blob: &Blob) -> Result<Box<dyn Read + '_>, Error> {
        let (_, path) =
            self.paths.iter().find(|(digest, _)| *digest == blob.digest).ok_or(Error::NoImage)?;
        let stream = self.files.open_file(path).and_then(|stream| self.budget.expand(stream));
        stream.map_err(|error| Error::reading(blob, error))
    }
}

/// Tools name a config `HEX.json`, `sha256:HEX` or `blobs/sha256/HEX`.
fn digest_in_name(path: &Path) -> Option<Digest> {
    let hex = path.file_stem()?.to_str()?.trim_start_matches("sha256:");
    format!("sha256:{hex}").parse().ok()
}

/// An image that a layout or an archive lists.
struct Candidate<'c> {
    position: usize,
    /// The fullest first.
    names: Vec<&'c str>,
    /// Whether it may be selected where no name is given.
    is_default: bool,
}

impl Candidate<'_> {
    /// `@0` is the first entry, as for skopeo, and `app` is `docker.io/library/app:latest`.
    fn is_called(&self, wanted: &str) -> bool {
        let reference = wanted.parse::<Reference>().ok();
        // A bare tag such as `v1` would pass for a repository's name.
        let is_same = |name: &str| name.contains(':') && name.parse().ok() == reference;
        wanted.strip_prefix('@').is_some_and(|number| number.parse() == Ok(self.position))
            || self.names.iter().any(|name| *name == wanted || reference.is_some() && is_same(name))
    }

    fn label(&self) -> String {
        self.names.first().map_or_else(|| format!("@{}", self.position), ToString::to_string)
    }
}

/// The positions of the entries with the `wanted` name. They have to make up one image.
fn select(
    candidates: Vec<Candidate>,
    wanted: Option<&str>,
    are_one_image: impl Fn(usize, usize) -> bool,
) -> Result<Vec<usize>, Error> {
    let (selected, others): (Vec<_>, Vec<_>) = candidates
        .into_iter()
        .partition(|entry| wanted.map_or(entry.is_default, |name| entry.is_called(name)));
    let labels = |entries: &[Candidate]| {
        let mut labels: Vec<_> = entries.iter().map(Candidate::label).collect();
        labels.dedup();
        labels
    };
    if let Some(wanted) = wanted
        && selected.is_empty()
    {
        return Err(Error::NoSuchTag { wanted: wanted.to_owned(), known: labels(&others) });
    }
    let positions: Vec<_> = selected.iter().map(|entry| entry.position).collect();
    // A longer list is refused later, whatever it holds.
    let compared = &positions[..positions.len().min(MAX_INDEX_ENTRIES)];
    if compared.iter().all(|&one| compared.iter().all(|&other| are_one_image(one, other))) {
        return Ok(positions);
    }
    let mut labels = labels(&selected);
    if labels.len() == 1 {
        labels = positions.iter().map(|position| format!("@{position}")).collect();
    }
    Err(Error::SeveralImages(labels))
}
