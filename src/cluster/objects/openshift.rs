//! What OpenShift says of its own release.

use serde_json::Value as Json;

use super::{Fields, FromJson, Reason};

pub struct ClusterVersion {
    pub version: String,
}

impl FromJson for ClusterVersion {
    fn from_json(cluster: &Json) -> Option<Self> {
        Some(Self { version: cluster.optional("/status/desired/version")? })
    }
}

pub struct ClusterOperator {
    /// Why it holds the cluster at its minor version.
    pub not_upgradeable: Option<Reason>,
}

impl FromJson for ClusterOperator {
    fn from_json(operator: &Json) -> Option<Self> {
        Some(Self { not_upgradeable: operator.condition("Upgradeable", "False").map(Reason::new) })
    }
}
