//! The JSON documents of an image, in their OCI and Docker forms alike.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::{Digest, Error};
use crate::base::text;

pub const INDEX_TYPES: [&str; 2] = [
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
];
pub const IMAGE_TYPES: [&str; 2] = [
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
];
const CONFIG_TYPES: [&str; 2] =
    ["application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json"];

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Descriptor {
    #[serde(default)]
    media_type: String,
    pub digest: Digest,
    pub size: u64,
    pub platform: Option<Platform>,
    #[serde(default, deserialize_with = "null_as_default")]
    annotations: Annotations,
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Annotations {
    #[serde(rename = "org.opencontainers.image.ref.name")]
    tag: Option<String>,
    /// Docker and containerd put the whole name here, and the tag alone above.
    #[serde(rename = "io.containerd.image.name")]
    name: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub os: String,
    pub architecture: String,
    #[serde(deserialize_with = "null_as_default")]
    pub variant: String,
}

/// An index or an image's manifest. Its fields tell which: the media type is optional.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Manifest {
    pub schema_version: Option<u64>,
    pub manifests: Option<Vec<Descriptor>>,
    pub config: Option<Descriptor>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub layers: Vec<Descriptor>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ImageConfig {
    os: String,
    architecture: String,
    #[serde(deserialize_with = "null_as_default")]
    variant: String,
    #[serde(rename = "config", deserialize_with = "null_as_default")]
    pub process: Process,
    #[serde(deserialize_with = "null_as_default")]
    pub rootfs: RootFs,
}

/// How a container of the image starts.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct Process {
    #[serde(deserialize_with = "null_as_default")]
    pub working_dir: PathBuf,
    #[serde(deserialize_with = "null_as_default")]
    pub user: String,
    #[serde(deserialize_with = "null_as_default")]
    pub labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "null_as_default")]
    pub entrypoint: Vec<String>,
    #[serde(deserialize_with = "null_as_default")]
    pub cmd: Vec<String>,
    #[serde(deserialize_with = "null_as_default")]
    pub env: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RootFs {
    /// The digests of the layers once uncompressed.
    #[serde(deserialize_with = "null_as_default")]
    pub diff_ids: Vec<Digest>,
}

/// Go writes an empty list or map as `null`.
pub fn null_as_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

pub fn parse<T: DeserializeOwned>(bytes: &[u8], blob: impl fmt::Display) -> Result<T, Error> {
    let malformed = |reason: String| Error::Malformed { blob: blob.to_string(), reason };
    let text = text::decode(bytes).map_err(|error| malformed(error.to_string()))?;
    serde_json::from_str(&text).map_err(|error| malformed(error.to_string()))
}

impl Descriptor {
    /// What a layout calls this entry, the fullest name first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let Annotations { name, tag } = &self.annotations;
        name.iter().chain(tag).map(String::as_str)
    }

    /// Whether an index lists something other than an image here, such as an attestation.
    pub fn is_attachment(&self) -> bool {
        let is_manifest = self.media_type.is_empty()
            || self.is_image_manifest()
            || INDEX_TYPES.contains(&&*self.media_type);
        !is_manifest || self.platform.as_ref().is_some_and(Platform::is_unknown)
    }

    pub fn is_image_manifest(&self) -> bool {
        IMAGE_TYPES.contains(&&*self.media_type)
    }

    /// A signature has an image's config, but JSON for a layer.
    pub fn is_tar(&self) -> bool {
        !self.media_type.ends_with("json")
    }

    pub fn is_image_config(&self) -> bool {
        CONFIG_TYPES.contains(&&*self.media_type)
    }
}

impl ImageConfig {
    pub fn platform(&self) -> Platform {
        let Self { os, architecture, variant, .. } = self;
        Platform { os: os.clone(), architecture: architecture.clone(), variant: variant.clone() }
    }
}

impl Platform {
    /// How BuildKit marks an attestation.
    pub fn is_unknown(&self) -> bool {
        self.os == "unknown" && self.architecture == "unknown"
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.os, self.architecture)?;
        if self.variant.is_empty() { Ok(()) } else { write!(f, "/{}", self.variant) }
    }
}
