//! A small operator in a namespace, and what a case does with it under either OLM.

use std::cell::RefCell;

use serde_json::{Value, json};

use super::api::{Api, Resource, items, merged};
use super::diagnosis::Notes;
use super::package::{Package, csv_name};
use super::suite::Olm;
use crate::doctor::load::doctor;
use crate::doctor::state::with;
use crate::support::cluster::kubectl;
use crate::support::{EACH_SECOND, Outcome, PREFIX, Run, Sandbox, eventually, files_in};

/// The path in a CSV to its Deployment's `spec`.
pub const DEPLOYMENT: &str = "spec.install.spec.deployments.0.spec";

pub fn with_image(csv: Value, image: &str) -> Value {
    with(csv, &format!("{DEPLOYMENT}.template.spec.containers.0.image"), image)
}

pub struct Install<'a, O> {
    /// Of its package, of its Deployment, and of its Subscription or ClusterExtension.
    pub name: String,
    pub namespace: String,
    pub api: &'a Api,
    /// Holds each bundle image as a folder of the image's name.
    pub images: &'a Sandbox,
    pub olm: &'a O,
    /// Shared by all installs of a case.
    pub notes: &'a RefCell<Notes>,
}

impl<O: Olm> Install<'_, O> {
    /// Another package in the same namespace, named `NAME-SUFFIX`.
    pub fn neighbour(&self, suffix: &str) -> Self {
        let name = format!("{}-{suffix}", self.name);
        self.notes.borrow_mut().names.insert(name.clone());
        Self { name, namespace: self.namespace.clone(), ..*self }
    }

    /// The same package in a new namespace, named `NAMESPACE-SUFFIX`.
    pub fn elsewhere(&self, suffix: &str) -> Self {
        let other = self.in_namespace(&format!("{}-{suffix}", self.namespace));
        self.notes.borrow_mut().names.insert(other.namespace.clone());
        other.create_namespace();
        other
    }

    /// The same package in a namespace that is there already, such as OLM's.
    pub fn in_namespace(&self, namespace: &str) -> Self {
        Self { name: self.name.clone(), namespace: namespace.to_owned(), ..*self }
    }

    pub fn create_namespace(&self) {
        self.api.create("Namespace", "", &self.namespace, json!({}));
        O::furnish(self);
    }

    #[track_caller]
    pub fn install(&self) {
        O::request(self);
        self.succeeds(1);
    }

    pub fn package(&self) -> Package {
        Package::new(&self.name)
    }

    pub fn csv_name(&self, version: u8) -> String {
        csv_name(&self.name, version)
    }

    pub fn image(&self, version: u8) -> String {
        format!("{}/{}-bundle:v{version}", self.olm.registry(), self.name)
    }

    pub fn csv(&self, version: u8) -> Value {
        let labels = json!({"app": self.name});
        let image = format!("registry.example/operator:{version}");
        let pod = json!({"containers": [{"name": "manager", "image": image}]});
        let deployment = json!({
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        });
        json!({
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": self.csv_name(version)},
            "spec": {
                "displayName": self.name,
                "version": format!("{version}.0.0"),
                "installModes": [{"type": O::INSTALL_MODE, "supported": true}],
                "install": {
                    "strategy": "deployment",
                    "spec": {"deployments": [{"name": self.name, "spec": deployment}]},
                },
            },
        })
    }

    fn api_group(&self) -> String {
        format!("{}.example.com", self.name)
    }

    pub fn crd_name(&self) -> String {
        format!("widgets.{}", self.api_group())
    }

    /// Of the kind `Widget`, in a group that is named after the package.
    pub fn crd(&self, schema: Value) -> Value {
        let version = json!({
            "name": "v1",
            "served": true,
            "storage": true,
            "schema": {"openAPIV3Schema": with(schema, "type", "object")},
        });
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": self.crd_name()},
            "spec": {
                "group": self.api_group(),
                "scope": "Namespaced",
                "names": {"kind": "Widget", "plural": "widgets"},
                "versions": [version],
            },
        })
    }

    /// The CRD, as a CSV lists it under `owned` or `required`.
    pub fn crd_description(&self) -> Value {
        json!({"name": self.crd_name(), "version": "v1", "kind": "Widget"})
    }

    /// The manifests of a version that owns the CRD.
    pub fn with_api(&self, version: u8, schema: Value) -> [Value; 2] {
        let owned = [self.crd_description()];
        [with(self.csv(version), "spec.customresourcedefinitions.owned", owned), self.crd(schema)]
    }

    /// Returns its path.
    pub fn create_widget(&self, name: &str, rest: Value) -> String {
        let api_version = format!("{}/v1", self.api_group());
        let widgets = format!("/apis/{api_version}/namespaces/{}/widgets", self.namespace);
        let head = json!({"apiVersion": api_version, "kind": "Widget", "metadata": {"name": name}});
        let widget = merged(head, rest);
        eventually(EACH_SECOND, || {
            let answer = self.api.send("POST", &widgets, &widget);
            if answer["kind"] == "Widget" { Ok(()) } else { Err(answer.to_string()) }
        });
        format!("{widgets}/{name}")
    }

    /// Makes these the whole bundle of a version, and returns its folder in `images`. A version
    /// that a catalog lists, and that was not published, is just its CSV.
    pub fn publish(&self, version: u8, manifests: &[Value]) -> String {
        let image = self.image(version);
        if self.images.path(&image).exists() {
            self.images.remove(&image);
        }
        let annotations = json!({
            format!("{PREFIX}mediatype.v1"): "registry+v1",
            format!("{PREFIX}package.v1"): self.name,
            format!("{PREFIX}channels.v1"): "stable",
        });
        self.images.write(
            &format!("{image}/metadata/annotations.yaml"),
            json!({"annotations": annotations}).to_string(),
        );
        for (number, manifest) in manifests.iter().enumerate() {
            self.images.write(&format!("{image}/manifests/{number}.json"), manifest.to_string());
        }
        image
    }

    /// The entries of a catalog of these packages, from their bundles as they are now.
    pub fn render(&self, packages: &[Package]) -> Vec<Value> {
        let mut entries = Vec::new();
        for package in packages {
            let owner = Self { name: package.name.clone(), namespace: String::new(), ..*self };
            entries.extend(package.entries());
            for version in package.versions() {
                let csv = owner.published_csv(version);
                entries.push(package.bundle_entry(version, &owner.image(version), &csv));
            }
        }
        entries
    }

    fn published_csv(&self, version: u8) -> Value {
        let folder = self.images.path(&self.image(version));
        if !folder.exists() {
            self.publish(version, &[self.csv(version)]);
        }
        let files = files_in(&folder).into_values();
        let mut manifests = files.filter_map(|file| serde_json::from_slice::<Value>(&file).ok());
        let csv = manifests.find(|manifest| manifest["kind"] == "ClusterServiceVersion");
        csv.unwrap_or_else(|| self.csv(version))
    }

    fn path(&self, resource: &str, name: &str) -> String {
        Resource::named(resource).path(&self.namespace, name)
    }

    pub fn get(&self, resource: &str, name: &str) -> Value {
        self.api.get(&self.path(resource, name))
    }

    pub fn list(&self, resource: &str) -> Vec<Value> {
        items(&self.get(resource, ""), "/items").to_vec()
    }

    #[track_caller]
    pub fn create(&self, kind: &str, name: &str, spec: Value) {
        self.api.create(kind, &self.namespace, name, json!({"spec": spec}));
    }

    /// `name` may end in `/status`.
    #[track_caller]
    pub fn patch(&self, resource: &str, name: &str, change: Value) {
        self.api.change("PATCH", &self.path(resource, name), change);
    }

    #[track_caller]
    pub fn delete(&self, resource: &str, name: &str) {
        self.api.change("DELETE", &self.path(resource, name), Value::Null);
    }

    /// In its namespace, unless `line` names another.
    #[track_caller]
    pub fn kubectl(&self, line: &str) -> Outcome {
        kubectl(&format!("-n {} {line}", self.namespace)).run().succeeds()
    }

    pub fn doctor(&self, flags: &str) -> Outcome {
        doctor(&format!("-n {} {flags}", self.namespace))
    }

    /// Succeeds if the object has this value at the JSON pointer, and else gives the object.
    pub fn has(
        &self,
        resource: &str,
        name: &str,
        pointer: &str,
        value: &str,
    ) -> Result<(), String> {
        let object = self.get(resource, name);
        let is_there = object.pointer(pointer).is_some_and(|found| found == value);
        if is_there { Ok(()) } else { Err(object.to_string()) }
    }

    #[track_caller]
    pub fn await_value(&self, resource: &str, name: &str, pointer: &str, value: &str) {
        eventually(EACH_SECOND, || self.has(resource, name, pointer, value));
    }

    /// Scales a Deployment, and waits until it has so many pods.
    pub fn scale(&self, deployment: &str, replicas: usize) {
        self.patch("deployments", deployment, json!({"spec": {"replicas": replicas}}));
        let selector = self.get("deployments", deployment)["spec"]["selector"].take();
        let labels = selector["matchLabels"].as_object().unwrap();
        let is_own = |pod: &&Value| {
            labels.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value)
        };
        eventually(EACH_SECOND, || {
            let pods = self.list("pods").iter().filter(is_own).count();
            if pods == replicas { Ok(()) } else { Err(format!("{deployment} has {pods} pods")) }
        });
    }
}
