//! Pod Security admits any Deployment, at most with a warning, and then refuses its pods.

use serde_json::{Value as Json, json};

use super::Cluster;
use crate::base::failure::Failure;
use crate::check::findings::{Finding, brief};
use crate::net::kube::{Collection, DryRun};
use crate::olm::field::Place;
use crate::report::codes::{Severity, check as codes};

/// Each is followed by `"LEVEL:VERSION": ` and the violations.
pub const WARNING: &str = "would violate PodSecurity ";
const REFUSAL: &str = "violates PodSecurity ";
const LABEL: &str = "pod-security.kubernetes.io/";
const LEVELS: [&str; 3] = ["privileged", "baseline", "restricted"];

enum Trial {
    Admitted,
    Refused(String),
    /// This stood in the way, such as a LimitRange.
    Inconclusive(String),
}

impl Cluster {
    /// A namespace may warn at one level and enforce another, and the cluster's own default shows
    /// in no label. So a pod is tried, and the label decides only where that tells nothing.
    pub(super) fn pod_security(
        &self,
        deployment: &Json,
        warnings: &[String],
        place: &Place,
    ) -> Result<Option<Finding>, Failure> {
        let warned = warnings.iter().find_map(|warning| warning.strip_prefix(WARNING));
        let name = brief(deployment["metadata"]["name"].as_str().unwrap_or_default());
        let pods = format!("the pods of the Deployment {name}");
        let (is_enforced, violations) = match (self.try_pod(deployment)?, warned) {
            (Trial::Refused(violations), _) => (true, violations),
            (Trial::Admitted, None) => return Ok(None),
            (Trial::Admitted, Some(warned)) => (false, warned.to_owned()),
            (Trial::Inconclusive(_), Some(warned)) => {
                let [enforced, _] = self.labelled_levels()?;
                let level = warned.trim_start_matches('"').split(':').next();
                (enforced >= strictness(level), warned.to_owned())
            }
            (Trial::Inconclusive(why), None) => return self.untested(&pods, &why, place),
        };
        let severity = if is_enforced { Severity::Error } else { Severity::Warning };
        let outcome = if is_enforced { "refuses" } else { "warns of" };
        let namespace = &self.namespace;
        let message = format!(
            "namespace {namespace} {outcome} {pods}, which violate PodSecurity {violations}"
        );
        let fix = "set the fields listed above, or use a namespace whose level allows the pods";
        Ok(Some(place.finding(codes::VIOLATES_POD_SECURITY, message, fix).with_severity(severity)))
    }

    /// No warning is an all-clear only where the namespace warns of all that it enforces.
    fn untested(&self, pods: &str, why: &str, place: &Place) -> Result<Option<Finding>, Failure> {
        let [enforced, warned] = self.labelled_levels()?;
        if warned.is_none() || warned >= enforced {
            return Ok(None);
        }
        let message = format!(
            "namespace {} enforces more Pod Security than it warns of, and {pods} could not be \
             tried: {why}",
            self.namespace
        );
        let fix = format_args!("give its label {LABEL}warn the level that it enforces");
        let finding = place.finding(codes::VIOLATES_POD_SECURITY, message, fix);
        Ok(Some(finding.with_severity(Severity::Warning)))
    }

    fn try_pod(&self, deployment: &Json) -> Result<Trial, Failure> {
        if self.serves("security.openshift.io/v1", "SecurityContextConstraints")? {
            let why = "OpenShift gives an administrator's pod other settings than an operator's";
            return Ok(Trial::Inconclusive(why.to_owned()));
        }
        let template = &deployment["spec"]["template"];
        let mut spec = template["spec"].as_object().cloned().unwrap_or_default();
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
        Ok(match self.client.dry_run_create(&pods, &pod, &self.retry) {
            Ok(DryRun::Accepted(_)) => Trial::Admitted,
            Ok(DryRun::Refused(answer)) => match answer.split_once(REFUSAL) {
                Some((_, violations)) => Trial::Refused(violations.to_owned()),
                None => Trial::Inconclusive(answer),
            },
            Ok(DryRun::Exists | DryRun::Outdated) => Trial::Inconclusive("a conflict".to_owned()),
            Err(error) => Trial::Inconclusive(error.to_string()),
        })
    }

    /// The strictness of what the namespace enforces, and of what it warns of.
    fn labelled_levels(&self) -> Result<[Option<usize>; 2], Failure> {
        let namespaces = Collection { api_version: "v1", plural: "namespaces", namespace: None };
        let namespace = self.client.get_optional(&namespaces, &self.namespace, &self.retry)?;
        let labels = &namespace.unwrap_or_default()["metadata"]["labels"];
        Ok(["enforce", "warn"].map(|mode| strictness(labels[format!("{LABEL}{mode}")].as_str())))
    }
}

fn strictness(level: Option<&str>) -> Option<usize> {
    LEVELS.into_iter().position(|known| Some(known) == level)
}
