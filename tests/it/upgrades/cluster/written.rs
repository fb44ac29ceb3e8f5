//! An installed operator and its catalog, written here as either OLM would leave them.

use serde_json::{Value, json};

use super::recording::object_property;
use crate::doctor::olm::api::{merged, text};
use crate::doctor::state::with;

const CLASSIC: &str = "operators.coreos.com/v1alpha1";
const V1: &str = "olm.operatorframework.io/v1";

/// Version `2` stands for 2.0.0. Each replaces the one before it, and the first one runs.
pub struct Operator {
    pub name: String,
    pub namespace: String,
    pub bundles: Vec<Bundle>,
}

pub struct Bundle {
    /// The first is its ClusterServiceVersion. With none, the bundle cannot be had.
    pub manifests: Vec<Value>,
    pub properties: Vec<Value>,
}

/// Becomes a number in JSON, with its last zero.
pub fn unquoted(number: &str) -> Value {
    json!(format!("<<{number}>>"))
}

fn to_json(value: &Value) -> String {
    value.to_string().replace("\"<<", "").replace(">>\"", "")
}

/// An extension's status takes no `+` in it.
pub fn bundle_name(package: &str, version: &str) -> String {
    format!("{package}.v{}", version.replace('+', "-"))
}

pub fn cluster_catalog(name: &str, priority: i32) -> Value {
    let labels = json!({"olm.operatorframework.io/metadata.name": name});
    json!({
        "apiVersion": V1,
        "kind": "ClusterCatalog",
        "metadata": {"name": name, "labels": labels},
        "spec": {"priority": priority},
    })
}

/// `wanted` is its `spec.source.catalog`, and `version` has been installed.
pub fn extension(name: &str, wanted: &Value, version: &str) -> Value {
    let bundle = json!({"name": bundle_name(text(wanted, "/packageName"), version)});
    json!({
        "apiVersion": V1,
        "kind": "ClusterExtension",
        "metadata": {"name": name},
        "spec": {"namespace": name, "source": {"sourceType": "Catalog", "catalog": wanted}},
        "status": {
            "install": {"bundle": with(bundle, "version", version)},
            "conditions": [{"type": "Installed", "status": "True", "reason": "Succeeded"}],
        },
    })
}

impl Operator {
    pub fn new(name: &str, namespace: &str, versions: usize) -> Self {
        let mut operator =
            Self { name: name.to_owned(), namespace: namespace.to_owned(), bundles: Vec::new() };
        for version in 1..=versions {
            let identity = json!({"packageName": name, "version": format!("{version}.0.0")});
            let properties = vec![json!({"type": "olm.package", "value": identity})];
            operator.bundles.push(Bundle { manifests: vec![operator.csv(version)], properties });
        }
        operator
    }

    pub fn bundle(&mut self, version: usize) -> &mut Bundle {
        &mut self.bundles[version - 1]
    }

    fn csv_name(&self, version: usize) -> String {
        format!("{}.v{version}.0.0", self.name)
    }

    fn csv(&self, version: usize) -> Value {
        let labels = json!({"app": self.name});
        let pod = json!({"containers": [{"name": "manager", "image": "registry.example/app:1"}]});
        let deployment = json!({
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        });
        json!({
            "apiVersion": CLASSIC,
            "kind": "ClusterServiceVersion",
            "metadata": {"name": self.csv_name(version)},
            "spec": {
                "displayName": self.name,
                "version": format!("{version}.0.0"),
                "installModes": [{"type": "AllNamespaces", "supported": true}],
                "install": {
                    "strategy": "deployment",
                    "spec": {"deployments": [{"name": self.name, "spec": deployment}]},
                },
            },
        })
    }

    /// It embeds the bundles, and names no image.
    pub fn catalog(&self) -> String {
        let (package, mut entries, mut blobs) = (&self.name, Vec::new(), Vec::new());
        for (version, Bundle { manifests, properties }) in (1..).zip(&self.bundles) {
            let name = self.csv_name(version);
            entries.push(json!({"name": name, "replaces": self.csv_name(version - 1)}));
            let all = properties.iter().cloned().chain(manifests.iter().map(object_property));
            let image = if manifests.is_empty() { "registry.example/gone:1" } else { "" };
            let bundle = json!({"schema": "olm.bundle", "package": package, "name": name});
            blobs.push(merged(bundle, json!({"image": image, "properties": Vec::from_iter(all)})));
        }
        let channel = json!({"schema": "olm.channel", "package": package, "name": "stable"});
        blobs.push(with(channel, "entries", entries));
        blobs.push(json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}));
        blobs.iter().map(|blob| to_json(blob) + "\n").collect()
    }

    /// Its Subscription, ClusterServiceVersion, OperatorGroup and CatalogSource.
    pub fn on_classic(&self) -> [Value; 4] {
        let Self { name, namespace, .. } = self;
        let object = |api: &str, kind: &str, spec: Value, status: Value| {
            let metadata = json!({"name": name, "namespace": namespace});
            let head = json!({"apiVersion": api, "kind": kind, "metadata": metadata});
            merged(head, json!({"spec": spec, "status": status}))
        };
        let annotations = json!({
            "olm.targetNamespaces": "",
            "operatorframework.io/properties":
                to_json(&json!({"properties": self.bundles[0].properties})),
        });
        let csv = self.bundles[0].manifests.first().cloned().unwrap_or(self.csv(1));
        let installed = json!({
            "metadata": {"namespace": namespace, "annotations": annotations},
            "status": {"phase": "Succeeded"},
        });
        let wanted = json!({"name": name, "source": name, "sourceNamespace": namespace});
        let running = json!({"installedCSV": self.csv_name(1), "currentCSV": self.csv_name(1)});
        let everywhere = json!({"namespaces": [""]});
        [
            object(CLASSIC, "Subscription", wanted, running),
            merged(csv, installed),
            object("operators.coreos.com/v1", "OperatorGroup", json!({}), everywhere),
            object(CLASSIC, "CatalogSource", json!({}), Value::Null),
        ]
    }

    pub fn on_v1(&self) -> [Value; 2] {
        let wanted = json!({"packageName": self.name});
        [extension(&self.name, &wanted, "1.0.0"), cluster_catalog(&self.name, 0)]
    }
}

impl Bundle {
    pub fn add_property(&mut self, kind: &str, value: Value) {
        self.properties.push(json!({"type": kind, "value": value}));
    }

    pub fn set_in_csv(&mut self, path: &str, value: Value) {
        self.manifests[0] = with(self.manifests[0].take(), path, value);
    }
}
