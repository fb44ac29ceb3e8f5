//! Releases of Kubernetes and of OpenShift, alone and in ranges.

use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use super::{Targets, table};

/// The minor number of Kubernetes 1.x.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct KubeVersion(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OpenShiftVersion {
    Four(u32),
    Five(u32),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Kubernetes,
    OpenShift,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    Kubernetes(KubeVersion),
    OpenShift(OpenShiftVersion),
}

/// A range of one platform's releases, with both its ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Releases {
    pub oldest: Release,
    pub newest: Release,
}

impl OpenShiftVersion {
    pub const fn kube_version(self) -> KubeVersion {
        KubeVersion(match self {
            Self::Four(minor) => minor.saturating_add(table::OPENSHIFT_4_OFFSET),
            Self::Five(minor) => minor.saturating_add(table::OPENSHIFT_5_OFFSET),
        })
    }

    /// The one that has this Kubernetes.
    pub fn with(KubeVersion(minor): KubeVersion) -> Self {
        match minor.checked_sub(table::OPENSHIFT_5_OFFSET) {
            Some(minor) => Self::Five(minor),
            None => Self::Four(minor.saturating_sub(table::OPENSHIFT_4_OFFSET)),
        }
    }
}

impl Release {
    pub const DEFAULT: Self = Self::Kubernetes(table::NEWEST);

    pub fn kube_version(self) -> KubeVersion {
        match self {
            Self::Kubernetes(version) => version,
            Self::OpenShift(version) => version.kube_version(),
        }
    }

    pub fn openshift_version(self) -> Option<OpenShiftVersion> {
        if let Self::OpenShift(version) = self { Some(version) } else { None }
    }

    /// The release of the same platform that has this Kubernetes.
    fn with(self, version: KubeVersion) -> Self {
        match self {
            _ if self.kube_version() == version => self,
            Self::Kubernetes(_) => Self::Kubernetes(version),
            Self::OpenShift(_) => Self::OpenShift(OpenShiftVersion::with(version)),
        }
    }
}

impl Releases {
    pub fn only(release: Release) -> Self {
        Self { oldest: release, newest: release }
    }

    /// Those that `com.redhat.openshift.versions` names, as far as we know them. `v4.8` and the
    /// older `v4.8,v4.9` have no upper end; `=v4.8` and `v4.6-v4.8` have one.
    pub fn from_annotation(text: &str) -> Option<Self> {
        let release = |text: &str| text.trim().parse().ok().map(Release::OpenShift);
        let (oldest, newest) = if let Some(only) = text.trim().strip_prefix('=') {
            (release(only)?, release(only))
        } else if let Some((oldest, newest)) = text.split_once('-') {
            // Some start at OpenShift 3.
            let first = Release::OpenShift(OpenShiftVersion::Four(0));
            (release(oldest).unwrap_or(first), Some(release(newest)?))
        } else {
            let listed = text.split(',').filter_map(release);
            (listed.min_by_key(|release| release.kube_version())?, None)
        };
        let last_known = oldest.with(oldest.kube_version().max(table::NEWEST));
        let newest = newest.filter(|newest| newest.kube_version() <= last_known.kube_version());
        let named = Self { oldest, newest: newest.unwrap_or(last_known) };
        named.within(Targets::since(table::BUNDLES_ON_OPENSHIFT)).or(named.within(Targets::ALL))
    }

    pub fn platform(self) -> Platform {
        match self.newest {
            Release::Kubernetes(_) => Platform::Kubernetes,
            Release::OpenShift(_) => Platform::OpenShift,
        }
    }

    /// Those that are among `targets`, on whichever OLM.
    pub fn within(self, targets: Targets) -> Option<Self> {
        let oldest = self.oldest.kube_version().max(targets.since);
        let newest = self.newest.kube_version().min(KubeVersion(targets.before.0.checked_sub(1)?));
        let is_any = oldest <= newest && targets.has_platform(self.platform());
        is_any.then(|| Self { oldest: self.oldest.with(oldest), newest: self.newest.with(newest) })
    }
}

impl FromStr for KubeVersion {
    type Err = &'static str;

    /// Takes `1.34`, and also what `kubectl version` prints, such as `v1.34.1+k3s1`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match major_and_minor(text) {
            Some(("1", minor)) => Ok(Self(minor)),
            _ => Err("write a release of Kubernetes, such as 1.34"),
        }
    }
}

impl FromStr for OpenShiftVersion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match major_and_minor(text) {
            Some(("4", minor)) => Ok(Self::Four(minor)),
            Some(("5", minor)) => Ok(Self::Five(minor)),
            _ => Err("write a release of OpenShift, such as 4.20"),
        }
    }
}

fn major_and_minor(text: &str) -> Option<(&str, u32)> {
    let mut numbers = text.strip_prefix('v').unwrap_or(text).split('.');
    let (major, minor): (_, u16) = (numbers.next()?, numbers.next()?.parse().ok()?);
    Some((major, minor.into()))
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.0)
    }
}

impl fmt::Display for OpenShiftVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Four(minor) => write!(f, "4.{minor}"),
            Self::Five(minor) => write!(f, "5.{minor}"),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kubernetes(version) => write!(f, "Kubernetes {version}"),
            Self::OpenShift(version) => write!(f, "OpenShift {version}"),
        }
    }
}

impl fmt::Display for Releases {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let oldest = self.oldest;
        match self.newest {
            newest if newest == oldest => write!(f, "{oldest}"),
            Release::Kubernetes(newest) => write!(f, "{oldest} to {newest}"),
            Release::OpenShift(newest) => write!(f, "{oldest} to {newest}"),
        }
    }
}

impl Serialize for KubeVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Serialize for OpenShiftVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_openshift_annotation_gives_its_ends() {
        for (text, expected) in [
            ("v4.9", "OpenShift 4.9 to 5.0"),
            ("v4.7,v4.5", "OpenShift 4.6 to 5.0"),
            ("=v4.8", "OpenShift 4.8"),
            ("=v4.5", "OpenShift 4.5"),
            ("4.6-4.10", "OpenShift 4.6 to 4.10"),
            ("v3.6-v4.8", "OpenShift 4.6 to 4.8"),
            ("v4.20-v4.23", "OpenShift 4.20 to 4.23"),
            ("v4.20-v4.99", "OpenShift 4.20 to 5.0"),
            ("v5.2", "OpenShift 5.2"),
            ("v4.10-v4.8", ""),
            ("latest", ""),
            ("", ""),
        ] {
            let named = Releases::from_annotation(text).map(|named| named.to_string());
            assert_eq!(named.unwrap_or_default(), expected, "{text}");
        }
    }

    #[test]
    fn a_range_is_cut_to_the_targets() {
        let named = Releases::from_annotation("v4.10-v4.14").unwrap();
        let within = |targets| named.within(targets).map(|releases| releases.to_string());
        assert_eq!(within(Targets::since(KubeVersion(25))).unwrap(), "OpenShift 4.12 to 4.14");
        assert_eq!(within(Targets::before(KubeVersion(24))).unwrap(), "OpenShift 4.10");
        assert_eq!(within(Targets::before(KubeVersion(23))), None);
        assert_eq!(within(Targets::KUBERNETES), None);
    }
}
