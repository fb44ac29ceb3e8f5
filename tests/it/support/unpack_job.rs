//! The objects that OLM creates to unpack a bundle, and the policy that changes their pods.

use std::fs;
use std::process::Command;

use serde_json::Value;

use super::Run;
use super::cluster::kubectl_with_input;
use super::dist::in_repository;

/// The label that OLM gives a Job, and from 0.32 its pods.
pub const UNPACK_LABEL: &str = "operatorframework.io/bundle-unpack-ref";

/// The two images that OLM's catalog operator is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tools {
    pub util: &'static str,
    pub opm: &'static str,
}

const CPB: &str = concat!("registry.example/olm/cpb:", env!("CARGO_PKG_VERSION"));

impl Tools {
    /// No registry of the tests has these.
    pub const STOCK: Self =
        Self { util: "registry.example/stock/olm:1", opm: "registry.example/stock/opm:1" };
    pub const WITH_POLICY: Self = Self { util: CPB, opm: CPB };
    pub const WITH_PATCH: Self = Self {
        util: CPB,
        opm: concat!("registry.example/olm/cpb-opm:", env!("CARGO_PKG_VERSION")),
    };

    #[track_caller]
    pub fn assert_in(self, pod: &Value) {
        let spec = &pod["spec"];
        let found = [&spec["initContainers"][0]["image"], &spec["containers"][0]["image"]];
        assert_eq!(found, [self.util, self.opm]);
    }
}

/// A list of the ConfigMap, the Job's account with its RBAC, and last the Job.
pub fn objects(namespace: &str, name: &str, tools: Tools, bundle_image: &str) -> String {
    fs::read_to_string(in_repository("ci/guests/unpack-job.yaml"))
        .unwrap()
        .replace("$NAMESPACE", namespace)
        .replace("$NAME", name)
        .replace("$UTIL_IMAGE", tools.util)
        .replace("$OPM_IMAGE", tools.opm)
        .replace("$BUNDLE_IMAGE", bundle_image)
}

/// The Job among those objects, as the file has it.
pub fn job(namespace: &str, name: &str, tools: Tools, bundle_image: &str) -> Value {
    let objects = objects(namespace, name, tools, bundle_image);
    let line = "create --dry-run=client --validate=false -f - -o jsonpath={@}{'\\n'}";
    let listed = kubectl_with_input(line, objects).succeeds().stdout;
    serde_json::from_str(listed.lines().last().unwrap()).unwrap()
}

/// A name as OLM gives them: 63 digits of a hash.
pub fn hashed_name() -> String {
    (0..63).map(|_| fastrand::digit(16)).collect()
}

/// The file of `deploy/` for the cluster that `kubectl` reaches.
pub fn policy_for(kubectl: impl Fn(&str) -> Command) -> &'static str {
    let in_v1 = kubectl("get --raw /apis/admissionregistration.k8s.io/v1").run().succeeds().stdout;
    if in_v1.contains("mutatingadmissionpolicies") {
        "deploy/policy.yaml"
    } else {
        "deploy/policy-v1beta1.yaml"
    }
}
