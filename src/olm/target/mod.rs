//! What a bundle is to be installed on: a generation of OLM, a release, and an unpacker.

mod release;
pub mod table;

use serde::Serialize;

pub use release::{KubeVersion, OpenShiftVersion, Platform, Release, Releases};

#[derive(Clone, Copy)]
pub struct Target {
    pub olm: Olm,
    /// `None` if nobody named one. The releases that a bundle names count only then.
    pub release: Option<Release>,
    pub unpacker: Unpacker,
    /// `None` for the defaults of each release.
    pub gates: Option<Gates>,
}

impl Target {
    pub const DEFAULT: Self =
        Self { olm: Olm::Classic, release: None, unpacker: Unpacker::Stock, gates: None };

    /// Those to judge a bundle for, which may have `named` some. Where none has OLM v1, the
    /// question is whether today's would take the bundle.
    pub fn releases(&self, olm: Olm, named: Option<Releases>) -> Releases {
        let releases = self.release.map(Releases::only).or(named);
        let releases = match (olm, releases) {
            (Olm::V1, Some(releases)) if releases.platform() == Platform::OpenShift => {
                releases.within(Targets::since(table::V1_ON_OPENSHIFT))
            }
            _ => releases,
        };
        releases.unwrap_or(Releases::only(Release::DEFAULT))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Olm {
    Classic,
    V1,
}

impl Olm {
    pub const BOTH: [Self; 2] = [Self::Classic, Self::V1];

    pub fn name(self) -> &'static str {
        match self {
            Self::Classic => "OLM",
            Self::V1 => "OLM v1",
        }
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

/// The feature gates of OLM v1 that decide which bundles it takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Gates {
    /// With `None` it refuses webhooks.
    pub webhook_provider: Option<WebhookProvider>,
    pub single_own_namespace: bool,
}

/// What makes the certificates of webhooks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WebhookProvider {
    CertManager,
    ServiceCa,
}

/// The targets on which something holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Targets {
    on_classic: bool,
    on_v1: bool,
    on_kubernetes: bool,
    on_openshift: bool,
    since: KubeVersion,
    before: KubeVersion,
}

impl Targets {
    pub const ALL: Self = Self {
        on_classic: true,
        on_v1: true,
        on_kubernetes: true,
        on_openshift: true,
        since: KubeVersion(0),
        before: KubeVersion(u32::MAX),
    };
    pub const CLASSIC: Self = Self { on_v1: false, ..Self::ALL };
    pub const V1: Self = Self { on_classic: false, ..Self::ALL };
    /// Other than OpenShift.
    pub const KUBERNETES: Self = Self { on_openshift: false, ..Self::ALL };
    pub const OPENSHIFT: Self = Self { on_kubernetes: false, ..Self::ALL };

    pub fn olm(olm: Olm) -> Self {
        if olm == Olm::Classic { Self::CLASSIC } else { Self::V1 }
    }

    pub const fn since(release: KubeVersion) -> Self {
        Self { since: release, ..Self::ALL }
    }

    pub const fn before(release: KubeVersion) -> Self {
        Self { before: release, ..Self::ALL }
    }

    /// Those that are among both.
    pub fn and(self, other: Self) -> Self {
        Self {
            on_classic: self.on_classic && other.on_classic,
            on_v1: self.on_v1 && other.on_v1,
            on_kubernetes: self.on_kubernetes && other.on_kubernetes,
            on_openshift: self.on_openshift && other.on_openshift,
            since: self.since.max(other.since),
            before: self.before.min(other.before),
        }
    }

    pub fn has_olm(self, olm: Olm) -> bool {
        if olm == Olm::Classic { self.on_classic } else { self.on_v1 }
    }

    fn has_platform(self, platform: Platform) -> bool {
        if platform == Platform::OpenShift { self.on_openshift } else { self.on_kubernetes }
    }
}

impl Default for Targets {
    fn default() -> Self {
        Self::ALL
    }
}
