//! Which clusters serve an API.

use super::target::table::{KUBERNETES_APIS, OPENSHIFT_APIS, Served};

pub enum Provider {
    Kubernetes(&'static Served),
    OpenShift(&'static Served),
    /// A CRD, an aggregated API, or a feature that Kubernetes leaves off.
    AddOn,
    Nobody,
}

pub fn provider(api_version: &str, kind: &str) -> Provider {
    let find = |apis: &'static [Served]| {
        apis.iter().find(|api| api.api_version == api_version && api.has(kind))
    };
    if let Some(served) = find(KUBERNETES_APIS) {
        return Provider::Kubernetes(served);
    }
    if let Some(served) = find(OPENSHIFT_APIS) {
        return Provider::OpenShift(served);
    }
    let (group, version) = api_version.split_once('/').unwrap_or_default();
    let is_stable = !version.contains("alpha") && !version.contains("beta");
    // A kind that has become stable keeps no experimental version.
    let may_be_off = !is_stable && current_version(kind).is_none_or(|now| group_of(now) != group);
    if is_add_on_group(group) || group.contains('.') && may_be_off {
        Provider::AddOn
    } else {
        Provider::Nobody
    }
}

/// The `apiVersion` to write today for one of Kubernetes' kinds.
pub fn current_version(kind: &str) -> Option<&'static str> {
    let mut current = KUBERNETES_APIS.iter().filter(|api| api.removed_in.is_none());
    Some(current.find(|api| api.has(kind))?.api_version)
}

/// Empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether a CRD can have this group: it needs a dot, and Kubernetes' own APIs come first.
pub fn is_add_on_group(group: &str) -> bool {
    group.contains('.') && KUBERNETES_APIS.iter().all(|api| group_of(api.api_version) != group)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_api_has_its_provider() {
        for (api_version, kind, expected) in [
            ("v1", "Pod", "Kubernetes"),
            ("policy/v1beta1", "PodSecurityPolicy", "Kubernetes"),
            ("monitoring.coreos.com/v1", "ServiceMonitor", "OpenShift"),
            ("projectcalico.org/v3", "NetworkPolicy", "AddOn"),
            ("certificates.k8s.io/v1beta1", "ClusterTrustBundle", "AddOn"),
            ("apiextensions.k8s.io/v1alpha1", "CustomResourceDefinition", "Nobody"),
            ("core/v1", "Pod", "Nobody"),
            ("apps/v1", "Pod", "Nobody"),
            ("", "Pod", "Nobody"),
        ] {
            let found = match provider(api_version, kind) {
                Provider::Kubernetes(_) => "Kubernetes",
                Provider::OpenShift(_) => "OpenShift",
                Provider::AddOn => "AddOn",
                Provider::Nobody => "Nobody",
            };
            assert_eq!(found, expected, "{api_version} {kind}");
        }
    }
}
