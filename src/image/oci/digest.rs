//! The digests by which an image names its parts.

use std::fmt::{self, Write};
use std::path::PathBuf;
use std::str::FromStr;

use ring::digest::{Algorithm, Context, SHA256, SHA512};
use serde::{Deserialize, Deserializer};

const ALGORITHMS: [(&str, &Algorithm); 2] = [("sha256", &SHA256), ("sha512", &SHA512)];
const SHORT_DIGITS: usize = 12;

/// Always well formed, so it is safe in a path or a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digest {
    name: &'static str,
    algorithm: &'static Algorithm,
    hex: String,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a digest is sha256: and 64 lower-case hex digits, or sha512: and 128")]
pub struct BadDigest;

pub struct Hasher {
    name: &'static str,
    context: Context,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        let (name, algorithm) = ALGORITHMS[0];
        let mut hasher = Hasher { name, context: Context::new(algorithm) };
        hasher.update(bytes);
        hasher.finish()
    }

    /// Computes a digest of this one's kind.
    pub fn hasher(&self) -> Hasher {
        Hasher { name: self.name, context: Context::new(self.algorithm) }
    }

    /// Where an OCI layout keeps the blob.
    pub fn blob_path(&self) -> PathBuf {
        ["blobs", self.name, &self.hex].iter().collect()
    }

    pub fn short(&self) -> String {
        format!("{}:{}", self.name, &self.hex[..SHORT_DIGITS])
    }
}

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.context.update(bytes);
    }

    pub fn finish(self) -> Digest {
        let sum = self.context.finish();
        let mut hex = String::new();
        for byte in sum.as_ref() {
            let _ = write!(hex, "{byte:02x}");
        }
        Digest { name: self.name, algorithm: sum.algorithm(), hex }
    }
}

impl FromStr for Digest {
    type Err = BadDigest;

    fn from_str(text: &str) -> Result<Self, BadDigest> {
        let (prefix, hex) = text.split_once(':').ok_or(BadDigest)?;
        let (name, algorithm) =
            ALGORITHMS.into_iter().find(|&(name, _)| name == prefix).ok_or(BadDigest)?;
        let is_valid = hex.len() == 2 * algorithm.output_len()
            && hex.bytes().all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'));
        is_valid.then(|| Self { name, algorithm, hex: hex.to_owned() }).ok_or(BadDigest)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.hex)
    }
}
