//! Whether the cluster unpacks with cpb, in any of the ways of `deploy/`.

use serde_json::Value as Json;

use super::Cluster;
use crate::net::kube::{self, Collection, List};
use crate::olm::target::Unpacker;
use crate::olm::unpacker::{self, CATALOG_OPERATOR, OPT_OUT, POLICY_NAME};

const ADMISSION: [&str; 2] =
    ["admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1"];
const KYVERNO: [(&str, &str); 4] = [
    ("policies.kyverno.io/v1", "mutatingpolicies"),
    ("policies.kyverno.io/v1beta1", "mutatingpolicies"),
    ("policies.kyverno.io/v1alpha1", "mutatingpolicies"),
    ("kyverno.io/v1", "clusterpolicies"),
];

impl Cluster {
    pub fn unpacker(&self) -> Result<Unpacker, kube::Error> {
        let operators = self.deployments_named(CATALOG_OPERATOR)?;
        let is_patched = !operators.is_empty() && operators.iter().all(is_patched);
        let is_cpb = is_patched || self.has_policy()? && !self.opts_out(&operators)?;
        Ok(if is_cpb { Unpacker::Cpb } else { Unpacker::Stock })
    }

    fn has_policy(&self) -> Result<bool, kube::Error> {
        for api_version in ADMISSION {
            let policy = self.cpb_object(api_version, "mutatingadmissionpolicies")?;
            if policy.is_some_and(|policy| !is_narrowed(&policy)) {
                let binding = self.cpb_object(api_version, "mutatingadmissionpolicybindings")?;
                if binding.is_some_and(|binding| binds_everywhere(&binding)) {
                    return Ok(true);
                }
            }
        }
        for (api_version, plural) in KYVERNO {
            if self.cpb_object(api_version, plural)?.is_some_and(|policy| !is_narrowed(&policy)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn cpb_object(&self, api_version: &str, plural: &str) -> Result<Option<Json>, kube::Error> {
        let collection = Collection { api_version, plural, namespace: None };
        self.client.get_optional(&collection, POLICY_NAME, &self.retry)
    }

    /// A Job runs in its catalog's namespace: that of the install, or OLM's global one.
    fn opts_out(&self, operators: &[Json]) -> Result<bool, kube::Error> {
        let mut catalog_namespaces = vec![self.namespace.as_str()];
        for operator in operators {
            let stated = flag(operator, "namespace").filter(|name| !name.starts_with("$("));
            let own = operator["metadata"]["namespace"].as_str();
            catalog_namespaces.extend(stated.or(own));
        }
        let (label, value) = OPT_OUT;
        let labels = &format!("{label}={value}");
        let list = List { api: "api/v1", resource: "namespaces", labels, ..List::default() };
        let mut opts_out = false;
        self.client.list(&list, None, &self.retry, &mut |namespace| {
            opts_out |=
                catalog_namespaces.iter().any(|name| namespace["metadata"]["name"] == *name);
        })?;
        Ok(opts_out)
    }
}

/// Whether it was changed to select by more than the opt-out, as for a trial on some namespaces.
fn is_narrowed(policy: &Json) -> bool {
    let (opt_out, _) = OPT_OUT;
    let constraints = &policy["spec"]["matchConstraints"];
    [&constraints["namespaceSelector"], &constraints["objectSelector"]].iter().any(|selector| {
        let mut expressions = selector["matchExpressions"].as_array().into_iter().flatten();
        !selector["matchLabels"].is_null() || expressions.any(|rule| rule["key"] != opt_out)
    })
}

fn binds_everywhere(binding: &Json) -> bool {
    binding["spec"]["policyName"] == POLICY_NAME && binding["spec"]["matchResources"].is_null()
}

/// With one image alone, the Go tools still do a step of the Job.
fn is_patched(operator: &Json) -> bool {
    let names_cpb = |name| flag(operator, name).is_some_and(unpacker::is_cpb_image);
    names_cpb("util-image") && names_cpb("opmImage")
}

fn flag<'o>(operator: &'o Json, name: &str) -> Option<&'o str> {
    let containers = operator["spec"]["template"]["spec"]["containers"].as_array()?;
    containers.iter().find_map(|container| unpacker::flag(&unpacker::command(container), name))
}
