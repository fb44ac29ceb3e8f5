//! A package as a catalog lists it. Version `2` stands for 2.0.0.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::api::{items, merged, text};

pub fn csv_name(package: &str, version: u8) -> String {
    format!("{package}.v{version}.0.0")
}

#[derive(Clone)]
pub struct Package {
    pub name: String,
    channels: BTreeMap<String, Vec<u8>>,
    /// What is laid over a version's entry, in each channel.
    edges: BTreeMap<u8, Value>,
    properties: Vec<(u8, Value)>,
    deprecations: Vec<Value>,
}

impl Package {
    /// The channel `first` has version 1, and `stable`, the default, has 1 and 2.
    pub fn new(name: &str) -> Self {
        let empty = Self {
            name: name.to_owned(),
            channels: BTreeMap::new(),
            edges: BTreeMap::new(),
            properties: Vec::new(),
            deprecations: Vec::new(),
        };
        empty.channel("first", &[1]).channel("stable", &[1, 2])
    }

    /// Each version replaces the one before it. With no version, the channel is gone.
    pub fn channel(mut self, name: &str, versions: &[u8]) -> Self {
        self.channels.insert(name.to_owned(), versions.to_vec());
        self.channels.retain(|_, versions| !versions.is_empty());
        self
    }

    /// Sets `replaces`, `skips` or `skipRange` of a version. `null` takes one away.
    pub fn edges(mut self, version: u8, edges: Value) -> Self {
        self.edges.insert(version, edges);
        self
    }

    /// `version` replaces `replaced`, and passes over `skipped`.
    pub fn skips(self, version: u8, replaced: u8, skipped: u8) -> Self {
        let [replaced, skipped] = [replaced, skipped].map(|old| csv_name(&self.name, old));
        self.edges(version, json!({"replaces": replaced, "skips": [skipped]}))
    }

    pub fn property(mut self, version: u8, kind: &str, value: Value) -> Self {
        self.properties.push((version, json!({"type": kind, "value": value})));
        self
    }

    pub fn requires(self, version: u8, package: &str, range: &str) -> Self {
        let required = json!({"packageName": package, "versionRange": range});
        self.property(version, "olm.package.required", required)
    }

    /// Deprecates the `olm.package` (with an empty `name`), an `olm.channel` or an `olm.bundle`.
    pub fn deprecates(mut self, schema: &str, name: &str, message: &str) -> Self {
        let reference = json!({"schema": schema, "name": name});
        self.deprecations.push(json!({"reference": reference, "message": message}));
        self
    }

    pub fn versions(&self) -> BTreeSet<u8> {
        self.channels.values().flatten().copied().collect()
    }

    /// The catalog's entries, but for the bundles.
    pub fn entries(&self) -> Vec<Value> {
        let package = &self.name;
        let mut entries =
            vec![json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"})];
        for (name, versions) in &self.channels {
            let channel = json!({"schema": "olm.channel", "package": package, "name": name});
            entries.push(merged(channel, json!({"entries": self.chain(versions)})));
        }
        if !self.deprecations.is_empty() {
            let head = json!({"schema": "olm.deprecations", "package": package});
            entries.push(merged(head, json!({"entries": self.deprecations})));
        }
        entries
    }

    fn chain(&self, versions: &[u8]) -> Vec<Value> {
        let mut entries = Vec::new();
        let mut previous = String::new();
        for version in versions {
            let name = csv_name(&self.name, *version);
            let edges = self.edges.get(version).cloned().unwrap_or(json!({}));
            entries.push(merged(json!({"name": name, "replaces": previous}), edges));
            previous = name;
        }
        entries
    }

    /// With the properties that `opm render` takes from the CSV.
    pub fn bundle_entry(&self, version: u8, image: &str, csv: &Value) -> Value {
        let identity = json!({"packageName": self.name, "version": format!("{version}.0.0")});
        let metadata = json!({
            "annotations": csv["metadata"]["annotations"],
            "installModes": csv["spec"]["installModes"],
            "crdDescriptions": csv["spec"]["customresourcedefinitions"],
        });
        let mut properties = vec![
            json!({"type": "olm.package", "value": identity}),
            json!({"type": "olm.csv.metadata", "value": metadata}),
        ];
        for (list, kind) in [("owned", "olm.gvk"), ("required", "olm.gvk.required")] {
            for crd in items(csv, &format!("/spec/customresourcedefinitions/{list}")) {
                let (_, group) = text(crd, "/name").split_once('.').unwrap();
                let api = json!({"group": group, "version": crd["version"], "kind": crd["kind"]});
                properties.push(json!({"type": kind, "value": api}));
            }
        }
        let own = self.properties.iter().filter(|(owner, _)| *owner == version);
        properties.extend(own.map(|(_, property)| property.clone()));
        json!({
            "schema": "olm.bundle",
            "package": self.name,
            "name": csv_name(&self.name, version),
            "image": image,
            "properties": properties,
        })
    }
}
