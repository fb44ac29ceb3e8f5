//! What cpb was asked on a live cluster, what it predicted, and what OLM then did, as
//! `recorded/OLM/CASE.NUMBER.jsonl`. `CPB_RECORD=1` regenerates them.
//!
//! A recording has whole objects and bundles, so a replay resolves and judges them again.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::Upgrader;
use crate::doctor::olm::api::{Resource, items, text};
use crate::doctor::olm::install::Install;
use crate::doctor::olm::suite::side_by_side;
use crate::support::snapshot::transcript;
use crate::support::{Run, Sandbox, files_in};

/// Bundle images are named after this, in place of the registry that a live OLM had.
const REGISTRY: &str = "registry.example";
/// These are long, or differ in each run, and no verdict depends on them.
const NOISE: [&str; 6] =
    ["managedFields", "resourceVersion", "uid", "requirementStatus", "catalogHealth", "manifest"];

#[derive(Default)]
pub struct Recording {
    pub flags: String,
    /// The entries of each, by its name. That of a bundle also has its `manifests`.
    pub catalogs: BTreeMap<String, Vec<Value>>,
    pub objects: Vec<Value>,
    pub predicted: Vec<Value>,
    /// What OLM then did, for the reader.
    pub outcomes: Vec<String>,
}

impl Recording {
    pub fn new(flags: String) -> Self {
        Self { flags, ..Self::default() }
    }

    /// Those of the case, as kubectl gives them.
    pub fn take_objects<O: Upgrader>(&mut self, install: &Install<O>) {
        let is_own = |name: &str| name.split(['.', '-']).any(|word| word == install.name);
        for &resource in O::RESOURCES.iter().chain(&["customresourcedefinitions"]) {
            let path = Resource::named(resource).path("", "").replace("/namespaces//", "/");
            for object in listed(install.api.get(&path)) {
                let namespace = text(&object, "/metadata/namespace");
                let place = object.pointer("/metadata/namespace");
                let is_olm = resource == "deployments" && namespace == O::OWN_NAMESPACE;
                if is_olm || is_own(text(place.unwrap_or(&object["metadata"]["name"]), "")) {
                    self.take_resources(install, &object);
                    self.objects.push(object);
                }
            }
        }
        self.objects.retain(|object| object["metadata"]["name"] != "kube-root-ca.crt");
        self.objects.iter_mut().for_each(remove_noise);
    }

    fn take_resources<O>(&mut self, install: &Install<O>, crd: &Value) {
        for version in items(crd, "/spec/versions") {
            let (group, plural) = (text(crd, "/spec/group"), text(crd, "/spec/names/plural"));
            let path = format!("/apis/{group}/{}/{plural}", text(version, "/name"));
            self.objects.extend(listed(install.api.get(&path)));
        }
    }

    /// `cpb upgrades` with its flags and its catalogs.
    pub fn command(&self, sandbox: &Sandbox, more_flags: &str) -> Command {
        let mut line = format!("cpb upgrades {} {more_flags}", self.flags);
        for (name, entries) in &self.catalogs {
            let blobs = entries.iter().map(|entry| format!("{}\n", embedding(entry)));
            sandbox.write(&format!("catalogs/{name}/catalog.json"), String::from_iter(blobs));
            line += &format!(" --catalog {name}=catalogs/{name}");
        }
        offline(sandbox, &line)
    }

    /// Compares the verdicts on its objects with those on the cluster, and returns the text.
    #[track_caller]
    pub fn replay(&self) -> String {
        let sandbox = Sandbox::new();
        let dump = json!({"apiVersion": "v1", "kind": "List", "items": self.objects});
        sandbox.write("dump", dump.to_string());
        let report = self.command(&sandbox, "--from dump -o json").run().json();
        let printed = transcript(&self.command(&sandbox, "--from dump").run());
        let mut replayed = verdicts(&report);
        // Only a cluster proves that there are no more resources, and so can settle a warning.
        for (own, live) in replayed.iter_mut().zip(&self.predicted) {
            let warnings = own["warnings"].as_array_mut().unwrap();
            warnings.retain(|code| {
                code != "upgrade-tightens-schema" || items(live, "/warnings").contains(code)
            });
        }
        assert_eq!(json!(replayed), json!(self.predicted), "{printed}");
        printed
    }

    fn to_lines(&self) -> String {
        let mut lines = vec![json!({"flags": self.flags.trim()})];
        lines.extend(self.predicted.iter().map(|verdict| json!({"predicted": verdict})));
        lines.extend(self.outcomes.iter().map(|outcome| json!({"outcome": outcome})));
        for (name, entries) in &self.catalogs {
            lines.extend(entries.iter().map(|entry| json!({"catalog": name, "entry": entry})));
        }
        lines.extend(self.objects.iter().map(|object| json!({"object": object})));
        lines.iter().map(|line| format!("{line}\n")).collect()
    }

    fn from_lines(lines: &[u8]) -> Self {
        let mut recording = Self::default();
        for line in serde_json::Deserializer::from_slice(lines).into_iter::<Value>() {
            let line = line.unwrap();
            recording.flags += text(&line, "/flags");
            recording.predicted.extend(line.get("predicted").cloned());
            recording.objects.extend(line.get("object").cloned());
            if let Some(name) = line["catalog"].as_str() {
                recording.catalogs.entry(name.to_owned()).or_default().push(line["entry"].clone());
            }
        }
        recording
    }
}

/// A command that asks no registry for a bundle's image.
pub fn offline(sandbox: &Sandbox, line: &str) -> Command {
    let settings = format!("[[registry]]\nlocation = \"{REGISTRY}\"\nblocked = true\n");
    let mut command = sandbox.command(line);
    command.env("CONTAINERS_REGISTRIES_CONF", sandbox.write("registries.conf", settings));
    command
}

/// What a report says of each install.
pub fn verdicts(report: &Value) -> Vec<Value> {
    let mut verdicts = Vec::new();
    for line in items(report, "/installs") {
        let id = json!(format!("{}/{}", text(line, "/namespace"), text(line, "/name")));
        let mut verdict = json!({"install": id, "changes": items(line, "/changes").len()});
        for field in ["running", "next", "head", "path", "state"] {
            verdict[field] = line[field].clone();
        }
        for severity in ["error", "warning"] {
            let own = items(report, "/findings").iter().filter(|finding| {
                finding["severity"] == severity && items(finding, "/installs").contains(&id)
            });
            let codes = BTreeSet::from_iter(own.map(|finding| text(finding, "/code")));
            verdict[format!("{severity}s")] = json!(codes);
        }
        verdicts.push(verdict);
    }
    verdicts
}

/// The items of a typed list name no kind.
fn listed(list: Value) -> Vec<Value> {
    let mut objects = items(&list, "/items").to_vec();
    for object in &mut objects {
        object["apiVersion"] = list["apiVersion"].clone();
        object["kind"] = json!(text(&list, "/kind").trim_end_matches("List"));
    }
    objects
}

fn remove_noise(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !NOISE.contains(&name.as_str()));
            fields.values_mut().for_each(remove_noise);
        }
        Value::Array(list) => list.iter_mut().for_each(remove_noise),
        _ => {}
    }
}

/// Gives a bundle's entry the `manifests` that its image has, and the image's name in a recording:
/// a saved judgement depends on that.
pub fn with_manifests<O: Upgrader>(install: &Install<O>, entry: &Value) -> Value {
    let mut entry = entry.clone();
    if entry["schema"] == "olm.bundle" {
        let image = text(&entry, "/image").to_owned();
        entry["image"] = json!(image.replace(&install.olm.registry(), REGISTRY));
        let files = files_in(&install.images.path(&image).join("manifests")).into_values();
        let manifests = files.map(|file| serde_json::from_slice::<Value>(&file).unwrap());
        entry["manifests"] = manifests.collect();
    }
    entry
}

/// With its `manifests` as properties. A lone CSV counts as a whole bundle only with no image.
pub fn embedding(entry: &Value) -> Value {
    let mut entry = entry.clone();
    let Some(manifests) = entry.as_object_mut().unwrap().remove("manifests") else { return entry };
    if items(&manifests, "").len() == 1 {
        entry["image"] = json!("");
    }
    let properties = entry["properties"].as_array_mut().unwrap();
    properties.retain(|property| property["type"] != "olm.csv.metadata");
    properties.extend(items(&manifests, "").iter().map(object_property));
    entry
}

pub fn object_property(manifest: &Value) -> Value {
    let data = BASE64_STANDARD.encode(manifest.to_string());
    json!({"type": "olm.bundle.object", "value": {"data": data}})
}

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/upgrades/cluster/recorded")
}

pub fn keep<O: Upgrader>(install: &Install<O>, recordings: &[Recording]) {
    assert!(!recordings.is_empty(), "the case asked for no prediction");
    if env::var_os("CPB_RECORD").is_none() {
        return;
    }
    let folder = folder().join(O::NAME);
    fs::create_dir_all(&folder).unwrap();
    for (number, recording) in (1..).zip(recordings) {
        let lines = recording.to_lines().replace(&install.olm.registry(), REGISTRY);
        fs::write(folder.join(format!("{}.{number}.jsonl", install.name)), lines).unwrap();
    }
}

/// Each case has to have a recording, and each recording a case.
pub fn replay_all<O: Upgrader>() {
    let files = Vec::from_iter(files_in(&folder().join(O::NAME)));
    let recorded = files.iter().map(|(name, _)| name.split('.').next().unwrap());
    let cases = O::CASES.concat().into_iter().map(|(name, _)| name);
    assert_eq!(BTreeSet::from_iter(recorded), BTreeSet::from_iter(cases));
    let replay = |(_, lines): &(String, Vec<u8>)| drop(Recording::from_lines(lines).replay());
    let failed = side_by_side(&files, 2, |(name, _)| name, replay);
    assert!(failed.is_empty(), "these recordings failed: {failed:?}");
}
