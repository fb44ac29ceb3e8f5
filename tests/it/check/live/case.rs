//! The tables in `cases/`. `base.toml` has the bundle that they edit, and says how to write one.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use crate::doctor::olm::api::{items, merged};
use crate::support::{Sandbox, files_in};

/// The keys of a case that name no part of the base.
const OTHER_KEYS: [&str; 5] = ["both", "classic", "v1", "objects", "files"];

pub struct Case {
    pub name: String,
    base: Value,
    row: Value,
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
}

pub fn all() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/check/live");
    let base = parse(&fs::read_to_string(folder.join("base.toml")).unwrap());
    let mut cases = Vec::new();
    for table in files_in(&folder.join("cases")).values() {
        for (name, row) in parse(str::from_utf8(table).unwrap()).as_object().unwrap() {
            for key in row.as_object().unwrap().keys() {
                let is_known = base.get(key).is_some() || OTHER_KEYS.contains(&key.as_str());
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
        assert!(expected.error.is_none() || expected.says.is_some(), "an error needs evidence");
        expected
    }

    /// Returns the bundle's folder.
    pub fn write(&self, sandbox: &Sandbox) -> PathBuf {
        let write = |path: &str, content: &str| {
            sandbox.write(&format!("bundle/{path}"), content.replace("CASE", &self.name));
        };
        let metadata = json!({"annotations": self.part("annotations", json!({}))});
        write("metadata/annotations.yaml", &metadata.to_string());
        let mut manifests = vec![self.csv()];
        if self.row.get("crd").is_some() {
            manifests.extend(self.crds());
        }
        manifests.extend_from_slice(items(&self.row, "/objects"));
        for (number, manifest) in manifests.iter().enumerate() {
            write(&format!("manifests/{number}.json"), &manifest.to_string());
        }
        for (path, content) in self.row["files"].as_object().into_iter().flatten() {
            write(path, content.as_str().unwrap());
        }
        sandbox.path("bundle")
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
