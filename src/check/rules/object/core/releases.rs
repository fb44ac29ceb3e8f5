//! When fields and their rules came, from `pkg/features/kube_features.go` of Kubernetes.

use crate::olm::target::KubeVersion;

/// The gate `ServiceTrafficDistribution` is on.
pub const TRAFFIC_DISTRIBUTION: KubeVersion = KubeVersion(31);
/// The gate `PreferSameTrafficDistribution` is on.
pub const PREFER_SAME_ZONE: KubeVersion = KubeVersion(34);
/// The gate `StrictIPCIDRValidation` is on.
pub const STRICT_ADDRESSES: KubeVersion = KubeVersion(36);
/// The gate `PDBUnhealthyPodEvictionPolicy` is on.
pub const EVICTION_POLICY: KubeVersion = KubeVersion(27);
