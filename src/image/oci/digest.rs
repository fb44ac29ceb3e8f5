//! The digests by which an image names its blobs.

use std::fmt::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

use ring::digest::{self, Algorithm, Context, SHA256, SHA512};
use serde::{Deserialize, Deserializer};

use crate::olm::image_name::DIGEST_RULE;

/// Always well formed, so it is safe in a path or a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digest {
    algorithm: &'static Algorithm,
    /// `ALGORITHM:HEX`.
    text: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{DIGEST_RULE}")]
pub struct InvalidDigest;

impl Digest {
    pub fn sha256(bytes: &[u8]) -> Self {
        digest::digest(&SHA256, bytes).into()
    }

    /// Computes a digest with this one's algorithm.
    pub fn hasher(&self) -> Context {
        Context::new(self.algorithm)
    }

    /// Where an OCI layout keeps the blob.
    pub fn blob_path(&self) -> PathBuf {
        format!("blobs/{}", self.text.replace(':', "/")).into()
    }

    /// With 12 hex digits, as Docker shows it.
    pub fn short(&self) -> &str {
        &self.text[.."sha256:".len() + 12]
    }
}

impl From<digest::Digest> for Digest {
    fn from(sum: digest::Digest) -> Self {
        let algorithm = sum.algorithm();
        let mut text = format!("sha{}:", 8 * algorithm.output_len());
        for byte in sum.as_ref() {
            let _ = write!(text, "{byte:02x}");
        }
        Self { algorithm, text }
    }
}

impl FromStr for Digest {
    type Err = InvalidDigest;

    fn from_str(text: &str) -> Result<Self, InvalidDigest> {
        let (algorithm, hex) = match text.split_once(':') {
            Some(("sha256", hex)) => (&SHA256, hex),
            Some(("sha512", hex)) => (&SHA512, hex),
            _ => return Err(InvalidDigest),
        };
        let is_valid = hex.len() == 2 * algorithm.output_len()
            && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        if is_valid { Ok(Self { algorithm, text: text.to_owned() }) } else { Err(InvalidDigest) }
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
