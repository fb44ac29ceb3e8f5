//! Puts a state into the real API server, and runs `doctor` and its fixes there.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use serde_json::{Value, json};

use super::list;
use super::state::Install;
use crate::support::cluster::{self, kubectl, kubectl_with_input};
use crate::support::{Outcome, Run, Sandbox};

fn define_olm_kinds() {
    let kinds = [
        ("Subscription", "v1alpha1"),
        ("InstallPlan", "v1alpha1"),
        ("ClusterServiceVersion", "v1alpha1"),
        ("CatalogSource", "v1alpha1"),
        ("OperatorGroup", "v1"),
    ];
    let definitions = list(&kinds.map(|(kind, version)| {
        let plural = format!("{}s", kind.to_lowercase());
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.operators.coreos.com")},
            "spec": {
                "group": "operators.coreos.com",
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{
                    "name": version,
                    "served": true,
                    "storage": true,
                    "subresources": {"status": {}},
                    "schema": {
                        "openAPIV3Schema": {
                            "type": "object",
                            "x-kubernetes-preserve-unknown-fields": true,
                        },
                    },
                }],
            },
        })
    }));
    kubectl_with_input("apply --server-side --validate=false -f -", &definitions).succeeds();
    kubectl_with_input("wait --for condition=Established -f -", &definitions).succeeds();
    kubectl("api-resources").run().succeeds().prints("operatorgroups");
}

/// Creates the install's namespaces and these objects, and then writes their statuses.
pub fn load(install: &Install, objects: &[Value]) {
    static KINDS: Once = Once::new();
    KINDS.call_once(define_olm_kinds);
    let namespaces = BTreeSet::from([&install.namespace, &install.home]).into_iter();
    let namespaces = namespaces
        .map(|name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
    cluster::create(&namespaces.chain(objects.iter().cloned()).collect::<Vec<_>>());
    let with_status: Vec<_> =
        objects.iter().filter(|object| object["status"].is_object()).cloned().collect();
    if !with_status.is_empty() {
        let write =
            "apply --server-side --force-conflicts --subresource=status --validate=false -f -";
        kubectl_with_input(write, list(&with_status)).succeeds();
    }
}

/// `doctor` as the cluster's administrator.
pub fn doctor(flags: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox
        .command(&format!("cpb doctor {flags}"))
        .env("KUBECONFIG", cluster::file("kubeconfig"))
        .run()
}

/// Pastes a finding's whole fix into a shell.
pub fn apply_fix(finding: &Value) {
    paste(finding["fix"].as_str().unwrap());
}

/// Uncomments the first of a fix's choices that contains `expected`, and runs it.
pub fn apply_choice(finding: &Value, expected: &str) {
    let mut choices =
        finding["fix"].as_str().unwrap().lines().filter_map(|line| line.strip_prefix("#   "));
    paste(choices.find(|choice| choice.contains(expected)).unwrap());
}

fn paste(script: &str) {
    paste_with(&cluster::file("kubeconfig"), script);
}

pub fn paste_with(kubeconfig: &Path, script: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).env_clear();
    shell.env("PATH", env::var_os("PATH").unwrap()).env("REGISTRY", "registry.example/ours");
    shell.env("KUBECONFIG", kubeconfig).env("KUBECACHEDIR", cluster::file("cache"));
    shell.run().succeeds();
}

pub fn get(what: &str) -> Value {
    kubectl(&format!("get {what} -o json")).run().succeeds().json()
}
