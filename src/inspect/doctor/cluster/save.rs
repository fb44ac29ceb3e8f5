//! `--save`: what was read, as a dump that holds only the fields that a diagnosis needs.
//!
//! Fields are kept by name and never dropped by name, so no new field can carry a secret along.

use std::fmt::Write;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::Snapshot;
use super::coverage::Coverage;
use super::kinds::{Kind, POD_SPEC};
use super::objects::{ANNOTATIONS, Fields, Id, is_telling_word};

/// That of the objects which hold what is no object of the cluster.
const OWN_API: &str = "cpb/v1";
const METADATA: &str =
    "name namespace uid creationTimestamp deletionTimestamp labels ownerReferences";

/// The objects so far, as lines of a JSON list.
#[derive(Default)]
pub struct Recording(String);

impl Recording {
    pub(super) fn add(&mut self, kind: Kind, object: &Json) {
        let row = kind.row();
        let version = row.api.split_once('/').map_or("", |(_, version)| version);
        let mut kept = json!({"apiVersion": version, "kind": row.name});
        copy_all(&object["metadata"], &mut kept["metadata"], METADATA);
        for key in ANNOTATIONS {
            if let Some(value) = object["metadata"]["annotations"].get(key) {
                kept["metadata"]["annotations"][key] = value.clone();
            }
        }
        copy_all(object, &mut kept, row.fields);
        self.push(&kept);
    }

    fn push(&mut self, object: &Json) {
        let _ = writeln!(self.0, "{object},");
    }
}

fn copy_all(from: &Json, to: &mut Json, paths: &str) {
    paths.split_whitespace().for_each(|path| copy(from, to, path));
}

fn copy(from: &Json, to: &mut Json, path: &str) {
    if let Json::Array(items) = from {
        if to.is_null() {
            *to = vec![json!({}); items.len()].into();
        }
        let pairs = items.iter().zip(to.as_array_mut().into_iter().flatten());
        return pairs
            .filter(|(from, _)| from.is_object())
            .for_each(|(from, to)| copy(from, to, path));
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let key = step.trim_end_matches(":pod");
    let Some(value) = from.get(key).filter(|value| !value.is_null()) else { return };
    match step {
        "spec:pod" => copy_all(value, &mut to[key], POD_SPEC),
        "command" | "args" => to[key] = telling_words(value),
        _ if rest.is_empty() => to[key] = value.clone(),
        _ => copy(value, &mut to[key], rest),
    }
}

/// A command line may hold a password.
fn telling_words(command: &Json) -> Json {
    let words: Vec<_> = command.list("").iter().filter_map(Json::as_str).collect();
    (0..words.len()).filter(|&place| is_telling_word(&words, place)).map(|it| words[it]).collect()
}

impl Snapshot {
    /// `None` unless it was made with a [`Recording`].
    pub fn to_saved_text(&self) -> Option<String> {
        let own = |kind: &str, id: &Id, content: Json| {
            let metadata = json!({"namespace": id.namespace, "name": id.name});
            json!({"apiVersion": OWN_API, "kind": kind, "metadata": metadata, "content": content})
        };
        let mut rest = Recording::default();
        self.logs.iter().for_each(|(pod, log)| rest.push(&own("Log", pod, json!(log))));
        self.flaws.iter().for_each(|(id, flaws)| rest.push(&own("Check", id, json!(flaws))));
        let coverage = own("Coverage", &Id::new("", "doctor"), json!(self.coverage));
        let (objects, rest) = (&self.recording.as_ref()?.0, rest.0);
        let head = r#"{"apiVersion":"v1","kind":"List","items":["#;
        Some(format!("{head}\n{objects}{rest}{coverage}\n]}}\n"))
    }

    /// Takes back one of the objects that [`Self::to_saved_text`] added, if it is one.
    pub(super) fn restore(&mut self, object: &Json, saved: &mut Vec<Coverage>) -> Option<()> {
        let content = object.get("content").filter(|_| object["apiVersion"] == OWN_API)?;
        match object.str("/kind") {
            "Log" => _ = self.logs.insert(Id::of(object), content.as_str()?.to_owned()),
            "Check" => _ = self.flaws.insert(Id::of(object), Vec::deserialize(content).ok()?),
            "Coverage" => saved.push(Coverage::deserialize(content).ok()?),
            _ => return None,
        }
        Some(())
    }
}
