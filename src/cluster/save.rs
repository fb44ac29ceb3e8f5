//! The format of a saved dump: a list of objects, and of some kinds of our own.
//!
//! What a release has saved opens in every later one, so no kind or field changes its meaning.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Snapshot;
use super::coverage::Coverage;
use super::kinds::Kind;
use super::objects::{Fields, Id};
use crate::base::credentials::masked;

/// That of the objects which hold what is no object of the cluster.
pub(super) const OWN_API: &str = "cpb/v1";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Object(Kind),
    /// Of the pod with the same name.
    Log,
    /// What `check` found in the ConfigMap with the same name.
    Check,
}

/// One entry of a dump.
pub type DumpItem = (Part, Id);

/// An error that `check` finds in a stored bundle.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckFinding {
    pub code: String,
    pub message: String,
    pub file: Option<String>,
}

impl Snapshot {
    pub fn add_check_findings(&mut self, configmap: Id, mut findings: Vec<CheckFinding>) {
        for finding in &mut findings {
            finding.message = masked(&finding.message).into_owned();
        }
        self.check_findings.insert(configmap, findings);
    }

    /// The objects of a kind that a dump can hold.
    pub fn recorded(&self, kind: Kind) -> impl Iterator<Item = &Id> {
        let keys = self.recorder.iter().flat_map(|recorder| recorder.lines.keys());
        keys.filter(move |(recorded, _)| *recorded == kind).map(|(_, id)| id)
    }

    pub fn is_recorded(&self, kind: Kind, id: &Id) -> bool {
        self.recorder.as_ref().is_some_and(|own| own.lines.contains_key(&(kind, id.clone())))
    }

    /// A dump of these items. It holds no object unless the snapshot has a recorder.
    pub fn dump_of(&self, items: &BTreeSet<&DumpItem>, coverage: &Coverage) -> String {
        self.dump_with(items, Vec::new(), coverage)
    }

    /// `more` are further objects, as JSON.
    pub(super) fn dump_with(
        &self,
        items: &BTreeSet<&DumpItem>,
        more: Vec<String>,
        coverage: &Coverage,
    ) -> String {
        let mut text = "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n".to_owned();
        for line in items.iter().flat_map(|item| self.lines_of(item)).chain(more) {
            text += &line;
            text += ",\n";
        }
        let coverage = json!(self.without_other_namespaces(coverage, items));
        text + &own_object("Coverage", &Id::new("", "doctor"), coverage) + "\n]}\n"
    }

    /// A dump of one namespace names no other but those that its objects name.
    fn without_other_namespaces(&self, whole: &Coverage, items: &BTreeSet<&DumpItem>) -> Coverage {
        let mut named = BTreeSet::from([""]);
        for (_, id) in items {
            named.insert(&id.namespace);
            let subscription = self.objects.subscriptions.get(id);
            named.extend(subscription.map(|found| found.catalog.namespace.as_str()));
        }
        let mut coverage = whole.clone();
        for namespaces in coverage.listed.values_mut() {
            namespaces.retain(|name| whole.choice.has_namespace(name) || named.contains(&**name));
        }
        coverage
    }

    /// What opening such a dump gives.
    pub fn reopened(&self, items: &BTreeSet<&DumpItem>, coverage: &Coverage) -> Self {
        let mut snapshot = Self::default();
        for line in items.iter().flat_map(|item| self.lines_of(item)) {
            let object: Json = serde_json::from_str(&line).unwrap_or_default();
            snapshot.add_from_dump(&object, &mut Vec::new());
        }
        Self { coverage: coverage.clone(), ..snapshot }
    }

    fn lines_of(&self, (part, id): &DumpItem) -> Vec<String> {
        let own = match part {
            Part::Object(kind) => {
                let key = (*kind, id.clone());
                let lines = self.recorder.as_ref().and_then(|recorder| recorder.lines.get(&key));
                return lines.into_iter().flatten().cloned().collect();
            }
            Part::Log => self.logs.get(id).map(|log| own_object("Log", id, json!(log))),
            Part::Check => {
                self.check_findings.get(id).map(|found| own_object("Check", id, json!(found)))
            }
        };
        own.into_iter().collect()
    }

    /// Returns whether the object was kept. The coverage of a saved dump is added to `saved`.
    pub(super) fn add_from_dump(&mut self, object: &Json, saved: &mut Vec<Coverage>) -> bool {
        let kind = Kind::identify(object);
        if let Some(whole) = &mut self.whole
            && kind.is_none_or(|kind| kind == Kind::CustomResourceDefinition)
        {
            whole.add(object);
        }
        match kind {
            Some(kind) => self.add(kind, object),
            None => object["apiVersion"] == OWN_API && self.restore(object, saved).is_some(),
        }
    }

    /// Masks again, since an earlier release may have saved the dump.
    fn restore(&mut self, object: &Json, saved: &mut Vec<Coverage>) -> Option<()> {
        let content = object.get("content")?;
        let id = Id::from_metadata(object);
        match object.str("/kind") {
            "Log" => _ = self.logs.insert(id, masked(content.as_str()?).into_owned()),
            "Check" => self.add_check_findings(id, Vec::deserialize(content).ok()?),
            "Coverage" => {
                let mut coverage = Coverage::deserialize(content).ok()?;
                // 0.2.0 calls namespaces listed, and holds only those that opt out of cpb.
                coverage.listed.retain(|kind, _| !kind.is_on_demand());
                saved.push(coverage);
            }
            _ => return None,
        }
        Some(())
    }
}

pub(super) fn own_object(kind: &str, id: &Id, content: Json) -> String {
    let metadata = json!({"namespace": id.namespace, "name": id.name});
    json!({"apiVersion": OWN_API, "kind": kind, "metadata": metadata, "content": content})
        .to_string()
}
