//! Pod Security admits any Deployment, at most with a warning, and then refuses its pods.

use serde_json::{Value as Json, json};

use super::Cluster;
use crate::base::failure::Failure;
use crate::inspect::check::Finding;
use crate::inspect::check::findings::{Place, brief};
use crate::inspect::codes::{Severity, check as codes};
use crate::net::kube::{Collection, Outcome};

/// Each is followed by `"LEVEL:VERSION": ` and the violations.
pub const WARNING: &str = "would violate PodSecurity ";
const REFUSAL: &str = "violates PodSecurity ";
const ENFORCE_LABEL: &str = "pod-security.kubernetes.io/enforce";

enum Trial {
    Admitted,
    Refused(String),
    /// Something else stood in the way, such as a missing service account.
    Inconclusive,
}

impl Cluster {
    /// A namespace may warn at one level and enforce another, and the cluster's own default shows
    /// in no label. So a pod is tried, and the label decides only where that tells nothing.
    pub(super) fn pod_security(
        &mut self,
        deployment: &Json,
        warnings: &[String],
        place: &Place,
    ) -> Result<Option<Finding>, Failure> {
        let warned = warnings.iter().find_map(|warning| warning.strip_prefix(WARNING));
        let (is_enforced, violations) = match (self.try_pod(deployment)?, warned) {
            (Trial::Refused(violations), _) => (true, violations),
            (_, None) => return Ok(None),
            (Trial::Admitted, Some(warned)) => (false, warned.to_owned()),
            (Trial::Inconclusive, Some(warned)) => (self.enforces(warned)?, warned.to_owned()),
        };
        let (severity, outcome) = if is_enforced {
            (Severity::Error, "refuses")
        } else {
            (Severity::Warning, "warns of")
        };
        let name = brief(deployment["metadata"]["name"].as_str().unwrap_or_default());
        let message = format!(
            "namespace {} {outcome} the pods of the Deployment {name}, which violate PodSecurity \
             {violations}",
            self.namespace
        );
        let fix = "set what the message names, or use a namespace whose level allows the pods";
        Ok(Some(place.finding(codes::VIOLATES_POD_SECURITY, message, fix).with_severity(severity)))
    }

    fn try_pod(&mut self, deployment: &Json) -> Result<Trial, Failure> {
        // OpenShift would give an administrator's pod other settings than the operator's.
        if self.serves("security.openshift.io/v1", "SecurityContextConstraints")? {
            return Ok(Trial::Inconclusive);
        }
        let template = &deployment["spec"]["template"];
        let Some(mut spec) = template["spec"].as_object().cloned() else {
            return Ok(Trial::Inconclusive);
        };
        // These name what OLM has yet to create, and no level depends on them.
        for field in ["serviceAccountName", "serviceAccount", "priorityClassName"] {
            spec.remove(field);
        }
        let metadata = json!({
            "generateName": "cpb-dry-run-",
            "labels": template["metadata"]["labels"],
            "annotations": template["metadata"]["annotations"],
        });
        let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec});
        let pods =
            Collection { api_version: "v1", plural: "pods", namespace: Some(&self.namespace) };
        Ok(match self.client.try_create(&pods, &pod, &self.retry) {
            Ok(Outcome::Accepted(_)) => Trial::Admitted,
            Ok(Outcome::Refused(words)) => match words.split_once(REFUSAL) {
                Some((_, violations)) => Trial::Refused(violations.to_owned()),
                None => Trial::Inconclusive,
            },
            _ => Trial::Inconclusive,
        })
    }

    /// Whether the namespace's label enforces the level of this warning, or a stricter one.
    fn enforces(&self, warned: &str) -> Result<bool, Failure> {
        let namespaces = Collection { api_version: "v1", plural: "namespaces", namespace: None };
        let namespace = self.client.current(&namespaces, &self.namespace, &self.retry)?;
        Ok(match namespace.unwrap_or_default()["metadata"]["labels"][ENFORCE_LABEL].as_str() {
            Some("restricted") => true,
            Some("baseline") => warned.starts_with("\"baseline:"),
            _ => false,
        })
    }
}
