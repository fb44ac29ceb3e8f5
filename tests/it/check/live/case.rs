//! The tables in `cases/`. `base.toml` has the bundle that they edit, and says how to write one.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use crate::doctor::olm::api::{items, merged};
use crate::support::{Sandbox, files_in};

/// The keys of a case that name no part of the base.
const OTHER_KEYS: [&str; 6] = ["both", "classic", "v1", "object", "objects", "files"];

pub struct Case {
    pub name: String,
    base: Value,
    pub row: Value,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expected {
    pub error: Option<String>,
    pub warning: Option<String>,
    /// Without it, the bundle installs.
    pub says: Option<String>,
    /// Whether it may install all the same.
    #[serde(default)]
    pub races: bool,
    /// What an upgrade deletes although it succeeds, as `RESOURCE/NAME`.
    pub loses: Option<String>,
}

/// Those of a folder of `tests/it`, which may have `own_keys` too.
pub fn all(folder: &str, own_keys: &[&str]) -> Vec<Case> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it");
    let base = parse(&fs::read_to_string(tests.join("check/live/base.toml")).unwrap());
    let mut cases = Vec::new();
    for table in files_in(&tests.join(folder)).values() {
        for (name, row) in parse(str::from_utf8(table).unwrap()).as_object().unwrap() {
            for key in row.as_object().unwrap().keys() {
                let mut others = OTHER_KEYS.iter().chain(own_keys);
                let is_known = base.get(key).is_some() || others.any(|other| other == key);
                assert!(is_known, "{name} has the unknown key {key}");
            }
            cases.push(Case { name: name.clone(), base: base.clone(), row: row.clone() });
        }
    }
    cases
}

fn parse(toml: &str) -> Value {
    let table = DeTable::parse(toml).unwrap_or_else(|error| panic!("{error}"));
    to_json(&DeValue::Table(table.into_inner()))
}

fn to_json(value: &DeValue) -> Value {
    match value {
        DeValue::String(text) if text == "ABSENT" => Value::Null,
        DeValue::String(text) => json!(text),
        DeValue::Integer(number) => number.as_str().parse().unwrap(),
        DeValue::Boolean(flag) => json!(flag),
        DeValue::Array(list) => list.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::Table(table) => {
            let fields = table.iter().map(|(key, field)| (key.get_ref(), field.get_ref()));
            fields.map(|(key, field)| (key.to_string(), to_json(field))).collect()
        }
        DeValue::Float(_) | DeValue::Datetime(_) => panic!("put {value:?} in quotes"),
    }
}

impl Case {
    pub fn expected(&self, olm: &str) -> Expected {
        let stated = self.row.get(olm).unwrap_or(&self.row["both"]);
        if stated == "installs" {
            return Expected::default();
        }
        let expected = Expected::deserialize(stated).unwrap();
        let has_evidence = expected.says.is_some() || expected.loses.is_some();
        assert!(expected.error.is_none() || has_evidence, "an error needs evidence");
        expected
    }

    /// With `change` laid over its row.
    pub fn edited(&self, change: Value) -> Self {
        let row = merged(self.row.clone(), change);
        Self { name: self.name.clone(), base: self.base.clone(), row }
    }

    /// Returns the path of the bundle's `folder`.
    pub fn write(&self, sandbox: &Sandbox, folder: &str) -> PathBuf {
        let write = |path: &str, content: &str| {
            sandbox.write(&format!("{folder}/{path}"), content.replace("CASE", &self.name));
        };
        let metadata = json!({"annotations": self.part("annotations", json!({}))});
        write("metadata/annotations.yaml", &metadata.to_string());
        let mut manifests = vec![self.csv()];
        if self.row.get("crd").is_some() {
            manifests.extend(self.crds());
        }
        manifests.extend(self.row.get("object").cloned());
        manifests.extend_from_slice(items(&self.row, "/objects"));
        for (number, manifest) in manifests.iter().enumerate() {
            write(&format!("manifests/{number}.json"), &manifest.to_string());
        }
        for (path, content) in self.row["files"].as_object().into_iter().flatten() {
            write(path, content.as_str().unwrap());
        }
        sandbox.path(folder)
    }

    fn csv(&self) -> Value {
        let pod = self.part("pod", json!({"containers": self.parts("container", json!({}))}));
        let deployments = self.parts("deployment", json!({"spec": {"template": {"spec": pod}}}));
        let strategy = self.part("strategy", json!({"deployments": deployments}));
        let mut inner = json!({"install": {"spec": strategy}});
        if self.row.get("crd").is_some() {
            inner["customresourcedefinitions"] = json!({"owned": self.parts("owned", json!({}))});
        }
        let mut webhooks = Vec::new();
        if self.row.get("webhook").is_some() {
            webhooks.extend(self.parts("webhook", json!({})));
        }
        if self.row.get("conversion").is_some() {
            webhooks.extend(self.parts("conversion", json!({})));
            inner["installModes"] = json!([{"type": "AllNamespaces", "supported": true}]);
        }
        if !webhooks.is_empty() {
            inner["webhookdefinitions"] = json!(webhooks);
        }
        if self.row.get("api").is_some() {
            inner["apiservicedefinitions"] = json!({"owned": self.parts("api", json!({}))});
        }
        self.part("csv", json!({"spec": self.part("spec", inner)}))
    }

    fn crds(&self) -> Vec<Value> {
        let schema = json!({"schema": {"openAPIV3Schema": self.part("schema", json!({}))}});
        self.parts("crd", json!({"spec": {"versions": self.parts("version", schema)}}))
    }

    /// A part of the base with its `inner` parts, once for each of the case's edits of it.
    fn parts(&self, name: &str, inner: Value) -> Vec<Value> {
        let whole = merged(self.base[name].clone(), inner);
        match &self.row[name] {
            Value::Null => vec![whole],
            Value::Array(edits) => {
                edits.iter().map(|edit| merged(whole.clone(), edit.clone())).collect()
            }
            edit => vec![merged(whole, edit.clone())],
        }
    }

    fn part(&self, name: &str, inner: Value) -> Value {
        self.parts(name, inner).remove(0)
    }
}
