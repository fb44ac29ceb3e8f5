//! Requests to the API server through `kubectl proxy`, since a kubectl for each would be slow.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::Process;
use crate::support::cluster::kubectl;

const OLM: &str = "operators.coreos.com/v1alpha1";
const OLM_V1: &str = "olm.operatorframework.io/v1";
const ADMISSION: &str = "admissionregistration.k8s.io/v1";
const RBAC: &str = "rbac.authorization.k8s.io/v1";

pub struct Resource {
    pub name: &'static str,
    api_version: &'static str,
    pub is_namespaced: bool,
}

/// Those that a case can name. `Install::kubectl` reaches any other.
pub const RESOURCES: &[Resource] = &[
    Resource::namespaced("subscriptions", OLM),
    Resource::namespaced("installplans", OLM),
    Resource::namespaced("clusterserviceversions", OLM),
    Resource::namespaced("catalogsources", OLM),
    Resource::namespaced("operatorgroups", "operators.coreos.com/v1"),
    Resource::namespaced("operatorconditions", "operators.coreos.com/v2"),
    Resource::namespaced("deployments", "apps/v1"),
    Resource::namespaced("jobs", "batch/v1"),
    Resource::namespaced("pods", "v1"),
    Resource::namespaced("configmaps", "v1"),
    Resource::namespaced("secrets", "v1"),
    Resource::namespaced("services", "v1"),
    Resource::namespaced("serviceaccounts", "v1"),
    Resource::namespaced("resourcequotas", "v1"),
    Resource::namespaced("networkpolicies", "networking.k8s.io/v1"),
    Resource::namespaced("roles", RBAC),
    Resource::namespaced("rolebindings", RBAC),
    Resource::global("clusterroles", RBAC),
    Resource::global("clusterrolebindings", RBAC),
    Resource::global("namespaces", "v1"),
    Resource::global("customresourcedefinitions", "apiextensions.k8s.io/v1"),
    Resource::global("apiservices", "apiregistration.k8s.io/v1"),
    Resource::global("mutatingwebhookconfigurations", ADMISSION),
    Resource::global("validatingwebhookconfigurations", ADMISSION),
    Resource::global("olmconfigs", "operators.coreos.com/v1"),
    Resource::global("clusterextensions", OLM_V1),
    Resource::global("clustercatalogs", OLM_V1),
];

impl Resource {
    const fn namespaced(name: &'static str, api_version: &'static str) -> Self {
        Self { name, api_version, is_namespaced: true }
    }

    const fn global(name: &'static str, api_version: &'static str) -> Self {
        Self { name, api_version, is_namespaced: false }
    }

    #[track_caller]
    pub fn named(name: &str) -> &'static Self {
        let known = RESOURCES.iter().find(|resource| resource.name == name);
        known.unwrap_or_else(|| panic!("{name} is not in RESOURCES"))
    }

    /// An empty `name` stands for the list.
    pub fn path(&self, namespace: &str, name: &str) -> String {
        let root = if self.api_version == "v1" { "api" } else { "apis" };
        let mut path = format!("/{root}/{}", self.api_version);
        if self.is_namespaced {
            path += &format!("/namespaces/{namespace}");
        }
        format!("{path}/{}/{name}", self.name)
    }
}

/// The string at a JSON pointer, or an empty one.
pub fn text<'v>(object: &'v Value, pointer: &str) -> &'v str {
    object.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The list at a JSON pointer, or an empty one.
pub fn items<'v>(object: &'v Value, pointer: &str) -> &'v [Value] {
    object.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Lays `change` over `object`, as a merge patch does.
pub fn merged(mut object: Value, change: Value) -> Value {
    let (Some(fields), Some(changes)) = (object.as_object_mut(), change.as_object()) else {
        return change;
    };
    for (key, value) in changes {
        let old = fields.remove(key).unwrap_or_default();
        if !value.is_null() {
            fields.insert(key.clone(), merged(old, value.clone()));
        }
    }
    object
}

pub struct Api {
    address: String,
    _proxy: Process,
}

impl Api {
    pub fn start() -> Self {
        let mut proxy = Process::start(kubectl("proxy --port 0").stdout(Stdio::piped()));
        let mut banner = String::new();
        BufReader::new(proxy.0.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
        Self { address: banner.trim().rsplit(' ').next().unwrap().to_owned(), _proxy: proxy }
    }

    /// The answer, which for a refusal is a `Status`.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Value {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let form = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let head = format!(
            "Host: localhost\r\nContent-Type: application/{form}\r\nContent-Length: {}",
            body.len()
        );
        stream
            .write_all(format!("{method} {path} HTTP/1.0\r\n{head}\r\n\r\n{body}").as_bytes())
            .unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        serde_json::from_str(answer.split_once("\r\n\r\n").unwrap().1).unwrap_or_default()
    }

    pub fn get(&self, path: &str) -> Value {
        self.send("GET", path, &Value::Null)
    }

    /// `rest` is the object but for its kind and name.
    #[track_caller]
    pub fn create(&self, kind: &str, namespace: &str, name: &str, rest: Value) {
        let plural = format!("{kind}s").to_lowercase().replace("policys", "policies");
        let resource = Resource::named(&plural);
        let head =
            json!({"apiVersion": resource.api_version, "kind": kind, "metadata": {"name": name}});
        self.change("POST", &resource.path(namespace, ""), merged(head, rest));
    }

    #[track_caller]
    pub fn change(&self, method: &str, path: &str, body: Value) {
        let answer = self.send(method, path, &body);
        assert!(answer.is_object() && answer["status"] != "Failure", "{method} {path}: {answer}");
    }
}
