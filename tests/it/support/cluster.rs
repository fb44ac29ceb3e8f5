//! The real API server that `ci/cluster` starts, seen through kubectl.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::{Files, Outcome, Run, Sandbox};

/// A file of the cluster's, such as `kubeconfig` or `ca.crt`; `ci/cluster` lists them.
pub fn file(name: &str) -> PathBuf {
    let directory =
        env::var_os("CPB_TEST_CLUSTER").expect("an API server: run the tests with ci/test");
    PathBuf::from(directory).join(name)
}

pub fn text(name: &str) -> String {
    fs::read_to_string(file(name)).unwrap()
}

/// The API server's host and port.
pub fn address() -> String {
    text("server").trim_start_matches("https://").to_owned()
}

/// `line` is split at spaces.
pub fn kubectl(line: &str) -> Command {
    let mut command = Command::new("kubectl");
    command.env("KUBECONFIG", file("kubeconfig")).env("KUBECACHEDIR", file("cache"));
    command.args(line.split_whitespace());
    command
}

pub fn kubectl_with_input(line: &str, input: impl AsRef<[u8]>) -> Outcome {
    with_input(kubectl(line), input)
}

pub fn with_input(mut command: Command, input: impl AsRef<[u8]>) -> Outcome {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_ref()).unwrap();
    stdin.rewind().unwrap();
    command.stdin(stdin).run()
}

pub fn create(objects: &[Value]) {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    kubectl_with_input("create --validate=false -f -", list.to_string()).succeeds();
}

/// A cluster has one catalog operator, and `doctor` looks for it in every namespace. So the tests
/// that make one take turns, and each first removes those of the others.
pub fn turn_to_run_olm() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    kubectl("delete deployments -A --field-selector metadata.name=catalog-operator")
        .run()
        .succeeds();
    kubectl("delete pods -A --selector app=catalog-operator").run().succeeds();
    turn
}

pub fn unique_name(prefix: &str) -> String {
    format!("{prefix}-{:016x}", fastrand::u64(..))
}

/// An empty ConfigMap as OLM creates it, in a namespace of its own.
pub struct ConfigMap {
    pub namespace: String,
    pub name: String,
}

impl ConfigMap {
    pub fn create() -> Self {
        let (namespace, name) = (unique_name("test"), unique_name("bundle"));
        create(&[
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {
                "name": name,
                "namespace": namespace,
                "labels": {"olm.managed": "true"},
                "ownerReferences": [{
                    "apiVersion": "operators.coreos.com/v1alpha1",
                    "kind": "CatalogSource",
                    "name": "catalog",
                    "uid": "0b6e3c1e-0000-4000-8000-000000000001",
                }],
            }}),
        ]);
        Self { namespace, name }
    }

    /// The flags that point `extract` here.
    pub fn flags(&self) -> String {
        format!("-n {} -c {}", self.namespace, self.name)
    }

    /// `opm alpha bundle extract` into this ConfigMap, as the cluster's administrator.
    pub fn extract(&self, sandbox: &Sandbox, flags: &str) -> Command {
        let mut command =
            sandbox.command(&format!("opm alpha bundle extract {} {flags}", self.flags()));
        command.env("KUBECONFIG", file("kubeconfig"));
        command
    }

    /// Gives the namespace's default service account the Role that OLM does, and returns a token.
    pub fn grant_as_olm(&self) -> String {
        let metadata = json!({"name": self.name, "namespace": self.namespace});
        let account = json!({"name": "default", "namespace": self.namespace});
        create(&[
            json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": account}),
            json!({
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "Role",
                "metadata": metadata,
                "rules": [{
                    "apiGroups": [""],
                    "resources": ["configmaps"],
                    "resourceNames": [self.name],
                    "verbs": ["create", "get", "update"],
                }],
            }),
            json!({
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "RoleBinding",
                "metadata": metadata,
                "roleRef": {
                    "apiGroup": "rbac.authorization.k8s.io",
                    "kind": "Role",
                    "name": self.name,
                },
                "subjects": [{
                    "kind": "ServiceAccount",
                    "name": "default",
                    "namespace": self.namespace,
                }],
            }),
        ]);
        kubectl(&format!("create token default -n {}", self.namespace)).run().succeeds().stdout
    }

    pub fn get(&self) -> Value {
        kubectl(&format!("get configmap -n {} {} -o json", self.namespace, self.name))
            .run()
            .succeeds()
            .json()
    }

    pub fn files(&self) -> Files {
        decoded(&self.get())
    }
}

/// A ConfigMap's values as OLM decodes them.
pub fn decoded(configmap: &Value) -> Files {
    let is_gzip = configmap["metadata"]["annotations"]["olm.contentEncoding"] == "gzip+base64";
    let values = |field: &str| {
        let pairs = configmap[field].as_object().into_iter().flatten();
        pairs.map(|(key, value)| (key.clone(), value.as_str().unwrap().as_bytes().to_vec()))
    };
    let binary = values("binaryData").map(|(key, value)| {
        let mut bytes = BASE64_STANDARD.decode(value).unwrap();
        if is_gzip {
            let compressed = BASE64_STANDARD.decode(std::mem::take(&mut bytes)).unwrap();
            GzDecoder::new(&*compressed).read_to_end(&mut bytes).unwrap();
        }
        (key, bytes)
    });
    values("data").chain(binary).collect()
}

/// A kubeconfig with one context, from the settings of its cluster and its user.
pub fn kubeconfig(cluster: Value, user: Value) -> String {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": user}],
    });
    format!("{config:#}\n")
}
