//! What a bundle is to be installed on: a release of Kubernetes or OpenShift, and an unpacker.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy)]
pub struct Target {
    /// `None` if nobody named one. A bundle's own [`OpenShiftRange`] counts only then.
    pub kube_version: Option<KubeVersion>,
    pub unpacker: Unpacker,
}

impl Target {
    pub fn release(self) -> KubeVersion {
        self.kube_version.unwrap_or(KubeVersion::NEWEST)
    }
}

/// Whose programs the unpack Job runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Unpacker {
    /// OLM's own Go tools.
    Stock,
    Cpb,
}

/// The minor number of Kubernetes 1.x.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion(pub u32);

impl KubeVersion {
    /// The newest whose APIs we know.
    pub const NEWEST: Self = Self(36);

    /// OpenShift 4.9 has Kubernetes 1.22, and each release since 4.3 has had the next.
    pub const fn from_openshift(minor: u32) -> Self {
        Self(minor.saturating_add(13))
    }
}

impl FromStr for KubeVersion {
    type Err = &'static str;

    /// Takes `1.34`, and also what `kubectl version` prints, such as `v1.34.1+k3s1`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        minor_of(text, "1").map(Self).ok_or("write a release of Kubernetes, such as 1.34")
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl Serialize for KubeVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// What `com.redhat.openshift.versions` allows, as the releases of Kubernetes within them.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct OpenShiftRange {
    pub oldest: Option<KubeVersion>,
    pub newest: Option<KubeVersion>,
}

impl OpenShiftRange {
    /// `v4.8` and the older `v4.8,v4.9` have no upper end; `=v4.8` and `v4.6-v4.8` have one.
    pub fn parse(text: &str) -> Self {
        let release = |text: &str| minor_of(text.trim(), "4").map(KubeVersion::from_openshift);
        if let Some(only) = text.trim().strip_prefix('=') {
            Self { oldest: release(only), newest: release(only) }
        } else if let Some((oldest, newest)) = text.split_once('-') {
            Self { oldest: release(oldest), newest: release(newest) }
        } else {
            Self { oldest: text.split(',').map(release).min().flatten(), newest: None }
        }
    }
}

fn minor_of(text: &str, major: &str) -> Option<u32> {
    let mut numbers = text.strip_prefix('v').unwrap_or(text).split('.');
    if numbers.next()? == major { numbers.next()?.parse().ok() } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_openshift_annotation_gives_its_ends() {
        for (text, oldest, newest) in [
            ("v4.9", Some(22), None),
            ("v4.6,v4.5", Some(18), None),
            ("=v4.8", Some(21), Some(21)),
            ("v4.6-v4.10", Some(19), Some(23)),
            ("", None, None),
        ] {
            let (oldest, newest) = (oldest.map(KubeVersion), newest.map(KubeVersion));
            assert_eq!(OpenShiftRange::parse(text), OpenShiftRange { oldest, newest }, "{text}");
        }
    }
}
