//! Which release the cluster is, and which OLM it has.

use super::Cluster;
use crate::base::failure::Failure;
use crate::cluster::objects::PodTemplate;
use crate::net::kube;
use crate::olm::kinds::{CSV, OLM_API};
use crate::olm::target::{
    Gates, KubeVersion, Olm, OpenShiftVersion, Release, WebhookProvider, table,
};
use crate::olm::version;

const CONTROLLER: &str = "operator-controller-controller-manager";

impl Cluster {
    pub fn release(&self) -> Result<Release, Failure> {
        let version = KubeVersion(self.version.minor.min(u16::MAX.into()) as u32);
        Ok(if self.serves("config.openshift.io/v1", "ClusterVersion")? {
            Release::OpenShift(OpenShiftVersion::with(version))
        } else {
            Release::Kubernetes(version)
        })
    }

    pub fn has_olm(&self, olm: Olm) -> Result<bool, Failure> {
        match olm {
            Olm::Classic => self.serves(OLM_API, CSV),
            Olm::V1 => self.serves("olm.operatorframework.io/v1", "ClusterExtension"),
        }
    }

    /// `None` if there is no Deployment of operator-controller.
    pub fn gates(&self, release: Release) -> Result<Option<Gates>, kube::Error> {
        let mut gates = None;
        for deployment in self.deployments_named(CONTROLLER)? {
            let pod = PodTemplate::new(&deployment["spec"]["template"]);
            if !pod.is_hosted {
                gates = Some(gates_of(&pod, release));
            }
        }
        Ok(gates)
    }
}

/// Those of operator-controller, which runs in this pod.
pub fn gates_of(pod: &PodTemplate, release: Release) -> Gates {
    let image = pod.image_of("manager").unwrap_or_default().split('@').next().unwrap_or_default();
    // A tag such as v1 moves with each release.
    let tag = image.rsplit_once(':').filter(|(_, tag)| tag.contains('.'));
    let tag = tag.and_then(|(_, tag)| version::parse_tolerantly(tag));
    let minor = tag.filter(|version| version.major == 1).map(|version| version.minor);
    let default = table::default_gates(release, minor);
    let is_on = |gate, default| pod.feature_gate(gate).map_or(default, |value| value == "true");
    let has_webhooks = default.webhook_provider.is_some();
    let is_cert_manager = default.webhook_provider == Some(WebhookProvider::CertManager);
    let webhook_provider = if is_on("WebhookProviderCertManager", is_cert_manager) {
        Some(WebhookProvider::CertManager)
    } else if is_on("WebhookProviderOpenshiftServiceCA", has_webhooks) {
        Some(WebhookProvider::ServiceCa)
    } else {
        None
    };
    let single_own_namespace =
        is_on("SingleOwnNamespaceInstallSupport", default.single_own_namespace);
    Gates { webhook_provider, single_own_namespace }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn flags_override_the_defaults_of_the_release() {
        use WebhookProvider::{CertManager, ServiceCa};
        let openshift = |minor| Release::OpenShift(OpenShiftVersion::Four(minor));
        let no_cert_manager = "--feature-gates=WebhookProviderCertManager=false";
        let narrow = "--feature-gates=A=false,SingleOwnNamespaceInstallSupport=true";
        for (release, tag, flag, webhook_provider, single_own_namespace) in [
            (Release::DEFAULT, "v1.5.1", "", None, false),
            (Release::DEFAULT, "v1.8.0", "", Some(CertManager), true),
            (Release::DEFAULT, "v1", "", Some(CertManager), false),
            (Release::DEFAULT, "main", narrow, Some(CertManager), true),
            (Release::DEFAULT, "v1.9.0", no_cert_manager, Some(ServiceCa), false),
            (openshift(20), "latest", "", None, false),
            (openshift(21), "latest", "", Some(ServiceCa), false),
        ] {
            let manager = json!({"name": "manager", "image": format!("a:{tag}"), "args": [flag]});
            let pod = PodTemplate::new(&json!({"spec": {"containers": [manager]}}));
            assert_eq!(gates_of(&pod, release), Gates { webhook_provider, single_own_namespace });
        }
    }
}
