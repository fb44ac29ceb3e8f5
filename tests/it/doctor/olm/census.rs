//! The objects of a case at one moment, to see what controllers did to them because of a fix.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::api::{Api, RESOURCES, items, text};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// For a custom resource, the path of its list.
    pub resource: String,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(resource: &str, namespace: &str, name: &str) -> Self {
        Self { resource: resource.into(), namespace: namespace.into(), name: name.into() }
    }
}

pub struct Census(BTreeMap<Key, Value>);

impl Census {
    /// Takes what is in namespaces of these names, is named after them, or is owned from there.
    /// Other cases run meanwhile, and change the rest.
    pub fn take(api: &Api, names: &BTreeSet<String>) -> Self {
        let mut census = Self(BTreeMap::new());
        for resource in RESOURCES {
            if resource.is_namespaced {
                for namespace in names {
                    let list = api.get(&resource.path(namespace, ""));
                    census.add(resource.name, items(&list, "/items"));
                }
            } else {
                let list = api.get(&resource.path("", ""));
                let own = items(&list, "/items").iter().filter(|object| belongs(object, names));
                census.add(resource.name, own);
            }
        }
        let crds = census.0.iter().filter(|(key, _)| key.resource == "customresourcedefinitions");
        for path in Vec::from_iter(crds.map(|(_, crd)| custom_resources(crd))) {
            census.add(&path, items(&api.get(&path), "/items"));
        }
        census
    }

    fn add<'v>(&mut self, resource: &str, objects: impl IntoIterator<Item = &'v Value>) {
        for object in objects {
            let [namespace, name] =
                ["/namespace", "/name"].map(|key| text(&object["metadata"], key));
            self.0.insert(Key::new(resource, namespace, name), object.clone());
        }
    }

    pub fn get(&self, key: &Key) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&Key, &Value) -> bool) {
        self.0.retain(|key, object| is_kept(key, object));
    }

    /// What is new is no change: an install that recovers may bring others with it.
    pub fn changes_in(&self, later: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        for (key @ Key { resource, namespace, name }, object) in &self.0 {
            let now = facts(resource, later.get(key).unwrap_or(&Value::Null));
            for ((fact, old), (_, new)) in facts(resource, object).iter().zip(&now) {
                if !old.is_null() && old != new {
                    changes.push(format!("{resource} {namespace}/{name}: {fact} {old} -> {new}"));
                }
            }
        }
        changes
    }
}

fn belongs(object: &Value, names: &BTreeSet<String>) -> bool {
    let labels = &object["metadata"]["labels"];
    let owners = [&labels["olm.owner.namespace"], &labels["olm.operatorframework.io/owner-name"]];
    let mut words = owners.into_iter().filter_map(Value::as_str).chain([
        text(object, "/metadata/name"),
        text(object, "/spec/group").trim_end_matches(".example.com"),
    ]);
    words.any(|word| names.contains(word))
}

/// The path of their list.
fn custom_resources(crd: &Value) -> String {
    let pointers = ["/spec/group", "/status/storedVersions/0", "/spec/names/plural"];
    format!("/apis/{}", pointers.map(|pointer| text(crd, pointer)).join("/"))
}

/// What its owner would miss. None of it moves by itself, as a Deployment's generation does when
/// OLM adds a variable to it.
fn facts(resource: &str, object: &Value) -> Vec<(&'static str, Value)> {
    // OLM makes and deletes these copies for the cases that watch all namespaces.
    if object["metadata"]["labels"]["olm.copiedFrom"].is_string() {
        return Vec::new();
    }
    let pointers: &[_] = match resource {
        "subscriptions" => &["/spec", "/status/installedCSV"],
        "clusterextensions" => &["/spec", "/status/install/bundle/version"],
        "deployments" => &["/spec/replicas", "/spec/template/spec/containers/0/image"],
        "clusterserviceversions" => &["/spec/version"],
        "operatorgroups" | "catalogsources" | "clustercatalogs" => &["/spec"],
        "customresourcedefinitions" | "namespaces" => &[],
        custom if custom.starts_with("/apis/") => &["/spec"],
        _ => return Vec::new(),
    };
    let pointers = ["/metadata/uid"].iter().chain(pointers);
    let mut facts: Vec<_> = pointers
        .map(|&pointer| (pointer, object.pointer(pointer).cloned().unwrap_or_default()))
        .collect();
    let is_ending = object["metadata"]["deletionTimestamp"].is_string()
        || ["Failed", "Replacing", "Deleting"].contains(&text(object, "/status/phase"));
    facts.push(("is in service", if is_ending { Value::Null } else { json!(true) }));
    facts
}
