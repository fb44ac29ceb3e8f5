//! A small operator in two versions, with a namespace and a catalog entry of its own.

use std::time::Duration;

use serde_json::{Value, json};

use super::api::Api;
use super::{CATALOG_ADDRESS, recorded};
use crate::doctor::load::{apply_fix, doctor};
use crate::doctor::state::with;
use crate::support::{PREFIX, Sandbox, eventually};

pub const DEPLOYMENT: &str = "spec.install.spec.deployments.0.spec";

/// Its name is that of its package, its namespace and its Subscription.
pub struct Operator<'a> {
    pub name: &'a str,
    pub api: &'a Api,
    pub images: &'a Sandbox,
}

impl Operator<'_> {
    fn csv_name(&self, version: u8) -> String {
        format!("{}.v{version}.0.0", self.name)
    }

    fn image(&self, version: u8) -> String {
        format!("registry.example/{}-bundle:v{version}", self.name)
    }

    /// The channel `first` has version 1, and `stable` has both.
    pub fn catalog_entries(&self) -> Vec<Value> {
        let (name, [one, two]) = (self.name, [1, 2].map(|version| self.csv_name(version)));
        let channel = |channel, entries| {
            json!({
                "schema": "olm.channel",
                "package": name,
                "name": channel,
                "entries": entries,
            })
        };
        let bundle = |version| {
            let mut properties = vec![json!({
                "type": "olm.package",
                "value": {"packageName": name, "version": format!("{version}.0.0")},
            })];
            if name == "dependency" {
                properties.push(json!({
                    "type": "olm.package.required",
                    "value": {"packageName": "absent", "versionRange": ">=1.0.0"},
                }));
            }
            json!({
                "schema": "olm.bundle",
                "package": name,
                "name": self.csv_name(version),
                "image": self.image(version),
                "properties": properties,
            })
        };
        vec![
            json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"}),
            channel("first", json!([{"name": one}])),
            channel("stable", json!([{"name": one}, {"name": two, "replaces": one}])),
            bundle(1),
            bundle(2),
        ]
    }

    pub fn csv(&self, version: u8) -> Value {
        let labels = json!({"app": self.name});
        let pod =
            json!({"containers": [{"name": "manager", "image": "registry.example/operator:1"}]});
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
                "installModes": [{"type": "OwnNamespace", "supported": true}],
                "install": {
                    "strategy": "deployment",
                    "spec": {"deployments": [{"name": self.name, "spec": deployment}]},
                },
            },
        })
    }

    pub fn crd(&self, schema: Value) -> Value {
        let group = format!("{}.example.com", self.name);
        let version = json!({
            "name": "v1",
            "served": true,
            "storage": true,
            "schema": {"openAPIV3Schema": with(schema, "type", "object")},
        });
        json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("widgets.{group}")},
            "spec": {
                "group": group,
                "scope": "Namespaced",
                "names": {"kind": "Widget", "plural": "widgets"},
                "versions": [version],
            },
        })
    }

    /// Returns the folder of the image.
    pub fn publish(&self, version: u8, manifests: &[Value]) -> String {
        let image = self.image(version);
        let annotations = json!({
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

    /// `name` may be empty, for the list.
    pub fn path(&self, resource: &str, name: &str) -> String {
        let version = if resource == "operatorgroups" { "v1" } else { "v1alpha1" };
        format!("/apis/operators.coreos.com/{version}/namespaces/{}/{resource}/{name}", self.name)
    }

    pub fn create(&self, kind: &str, name: &str, spec: Value) {
        let path = self.path(&format!("{}s", kind.to_lowercase()), "");
        let version = path.split('/').skip(2).take(2).collect::<Vec<_>>().join("/");
        self.api.change(
            "POST",
            &path,
            json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}),
        );
    }

    pub fn change_group(&self, change: Value) {
        self.api.change("PATCH", &self.path("operatorgroups", "group"), change);
    }

    pub fn delete(&self, resource: &str, name: &str) {
        self.api.change("DELETE", &self.path(resource, name), Value::Null);
    }

    /// A namespace with a catalog, an OperatorGroup, and version 1 as it should be.
    pub fn prepare(&self) {
        self.api.change("POST", "/api/v1/namespaces", json!({"metadata": {"name": self.name}}));
        self.create(
            "CatalogSource",
            "hub",
            json!({"sourceType": "grpc", "address": CATALOG_ADDRESS}),
        );
        self.create("OperatorGroup", "group", json!({"targetNamespaces": [self.name]}));
        self.publish(1, &[self.csv(1)]);
        self.await_status(
            "catalogsources",
            "hub",
            "/status/connectionState/lastObservedState",
            "READY",
        );
    }

    /// `settings` go over those of a Subscription to version 1.
    pub fn subscribe(&self, settings: Value) {
        let mut spec = json!({
            "name": self.name,
            "channel": "first",
            "source": "hub",
            "sourceNamespace": self.name,
        });
        spec.as_object_mut().unwrap().extend(settings.as_object().unwrap().clone());
        self.create("Subscription", self.name, spec);
    }

    pub fn install(&self) {
        self.subscribe(json!({}));
        self.succeeds(1);
    }

    pub fn upgrade_to(&self, manifests: &[Value]) {
        self.publish(2, manifests);
        self.api.change(
            "PATCH",
            &self.path("subscriptions", self.name),
            json!({"spec": {"channel": "stable"}}),
        );
    }

    fn await_status(&self, resource: &str, name: &str, pointer: &str, wanted: &str) {
        eventually(Duration::from_secs(1), || {
            let object = self.api.get(&self.path(resource, name));
            if object.pointer(pointer).is_some_and(|value| value == wanted) {
                return Ok(());
            }
            Err(format!("{object}\n{}", doctor(&format!("-n {}", self.name)).stdout))
        })
    }

    pub fn succeeds(&self, version: u8) {
        self.await_status(
            "clusterserviceversions",
            &self.csv_name(version),
            "/status/phase",
            "Succeeded",
        );
        self.await_status(
            "subscriptions",
            self.name,
            "/status/installedCSV",
            &self.csv_name(version),
        );
    }

    /// Waits for this to be the only finding, and checks that a saved dump gives the same.
    pub fn is_stuck_on(&self, code: &str, expected: &str) -> Value {
        let file = format!("{}.json", self.name);
        let (finding, state) = eventually(Duration::from_secs(4), || {
            let outcome = doctor(&format!(
                "-n {} -o json --save {}",
                self.name,
                self.images.path(&file).display()
            ));
            let report = outcome.json();
            match &report["findings"].as_array().unwrap()[..] {
                [finding] if finding["code"] == code && finding.to_string().contains(expected) => {
                    Ok((finding.clone(), report["subscriptions"][0].clone()))
                }
                _ => Err(format!("no {code} with {expected:?} in {}", outcome.stdout)),
            }
        });
        assert_eq!(state["code"], code);
        let saved = self.images.run(&format!("cpb doctor -o json --from {file}")).json();
        for field in ["code", "message", "fix", "evidence", "flaws", "subscriptions"] {
            assert_eq!(saved["findings"][0][field], finding[field], "{field} of {}", self.name);
        }
        let scratch = self.images.path("").display().to_string();
        recorded::keep(code, self.name, &self.images.read(&file).replace(&scratch, "/"));
        finding
    }

    /// Pastes the fix, and sees this version succeed.
    pub fn is_fixed_by(&self, finding: &Value, version: u8) {
        apply_fix(finding);
        self.succeeds(version);
    }
}
