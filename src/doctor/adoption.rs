//! Whether cpb unpacks this cluster's bundles, and in which way it was adopted.

use serde::Serialize;

use crate::cluster::objects::{PodRole, PodTemplate};
use crate::cluster::{ADMISSION, CpbPod, Kind, Snapshot, UnpackPods};
use crate::olm::unpacker::is_cpb_image;

/// From this Kubernetes 1.x, MutatingAdmissionPolicy is `v1`, and on by default.
const POLICIES_SINCE: u32 = 36;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    Policy,
    PolicyV1beta1,
    Kyverno,
    /// The catalog operator's flags name cpb's images.
    Patch,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Adoption {
    /// `None` where neither a policy nor the catalog operator could be seen.
    pub in_use: Option<bool>,
    pub way: Option<Way>,
    pub image: Option<String>,
    /// The way that suits this cluster.
    pub suggested: Way,
    /// A policy that has no binding does nothing.
    pub lacks_binding: bool,
    pub opted_out_namespaces: Vec<String>,
    /// How many unpack pods were seen, and how many of them run cpb.
    pub pods: usize,
    pub pods_with_cpb: usize,
}

impl Way {
    /// The file that is applied for it.
    pub fn file(self) -> Option<&'static str> {
        match self {
            Self::Policy => Some("deploy/policy.yaml"),
            Self::PolicyV1beta1 => Some("deploy/policy-v1beta1.yaml"),
            Self::Kyverno => Some("deploy/kyverno.yaml"),
            Self::Patch => None,
        }
    }

    fn suggested_for(snapshot: &Snapshot) -> Self {
        let api = |kind| snapshot.coverage.served.get(&kind).map(Option::as_deref);
        // No kubelet is newer than its API server.
        let version = snapshot.nodes().seen().filter_map(|node| node.minor_version).max();
        match api(Kind::MutatingAdmissionPolicy) {
            Some(Some(ADMISSION)) => Self::Policy,
            Some(Some(_)) => Self::PolicyV1beta1,
            None if version >= Some(POLICIES_SINCE) => Self::Policy,
            _ if api(Kind::MutatingPolicy).flatten().is_some() => Self::Kyverno,
            _ => Self::Patch,
        }
    }
}

impl Adoption {
    pub fn new(snapshot: &Snapshot, catalog_operator: Option<&PodTemplate>) -> Self {
        let suggested = Way::suggested_for(snapshot);
        let policy = snapshot.admission_policies().seen().next();
        let is_bound = snapshot.admission_bindings().seen().next().is_some();
        let util_image = catalog_operator.and_then(|pod| pod.util_image.clone());
        let patched = util_image.filter(|image| is_cpb_image(image));
        let pods = unpack_pods(snapshot);
        let in_pod = pods.newest.as_ref().and_then(|pod| pod.image.clone());

        let was_asked = snapshot.coverage.served.contains_key(&Kind::MutatingAdmissionPolicy);
        let by_policy = if suggested == Way::PolicyV1beta1 { suggested } else { Way::Policy };
        let (way, image) = match (policy, &pods.newest) {
            (Some(policy), _) if is_bound => (Some(by_policy), policy.image.clone()),
            _ if let Some(policy) = snapshot.kyverno_policies().seen().next() => {
                (Some(Way::Kyverno), policy.image.clone())
            }
            // What cpb 0.2.0 shipped for Kyverno.
            _ if snapshot.kyverno_cluster_policies().seen().next().is_some() => {
                (Some(Way::Kyverno), in_pod)
            }
            _ if patched.is_some() => (Some(Way::Patch), patched),
            // Where the setting cannot be seen, the last pod tells.
            (_, Some(pod)) if pod.is_adopted && !was_asked => (Some(by_policy), in_pod),
            (_, Some(pod)) if !pod.is_adopted && catalog_operator.is_none() => {
                (Some(Way::Patch), in_pod)
            }
            _ => (None, None),
        };
        let is_known = way.is_some() || (was_asked && catalog_operator.is_some()) || pods.count > 0;
        let opted_out = snapshot.namespaces().seen().filter(|own| own.has_opted_out_of_cpb);
        Self {
            in_use: is_known.then_some(way.is_some()),
            way,
            image,
            suggested,
            lacks_binding: policy.is_some() && !is_bound,
            opted_out_namespaces: opted_out.map(|namespace| namespace.name.clone()).collect(),
            pods: pods.count,
            pods_with_cpb: pods.with_cpb,
        }
    }
}

pub fn unpack_pods(snapshot: &Snapshot) -> UnpackPods {
    if let Some(saved) = &snapshot.coverage.unpack_pods {
        return saved.clone();
    }
    let pods = || snapshot.pods().seen().filter(|pod| pod.role == PodRole::Unpack);
    let newest = pods().max_by_key(|pod| pod.created).filter(|pod| runs_cpb(&pod.template));
    UnpackPods {
        count: pods().count(),
        with_cpb: pods().filter(|pod| runs_cpb(&pod.template)).count(),
        newest: newest.map(|pod| CpbPod {
            image: pod.template.image_of("util").map(str::to_owned),
            is_adopted: pod.template.is_adopted,
        }),
    }
}

pub fn runs_cpb(unpack_pod: &PodTemplate) -> bool {
    unpack_pod.is_adopted || unpack_pod.image_of("util").is_some_and(is_cpb_image)
}
