//! A ClusterServiceVersion in a cluster.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Labels, Reason, install_modes};
use crate::olm::csv::{Csv, DeploymentSpec, PodSpec, Selector};
use crate::olm::field::Located;

pub struct InstalledCsv {
    pub id: Id,
    /// Only its version, what it replaces, its install modes and its Deployments' selectors.
    pub spec: Box<Csv>,
    pub created: Option<SystemTime>,
    pub is_deleted: bool,

    pub phase: String,
    pub reason: Reason,
    pub changed: Option<SystemTime>,
    /// Since when it has not been `Succeeded`.
    pub unhealthy_since: Option<SystemTime>,
    /// The present failure, or the one after which OLM has only just begun again.
    pub failure: Option<Reason>,
    pub unmet: Vec<Requirement>,
}

pub struct Requirement {
    pub kind: String,
    pub name: String,
    pub is_absent: bool,
    /// OLM's message, with that on each rule that a service account lacks.
    pub message: String,
}

impl FromJson for InstalledCsv {
    /// `None` for a copy, which OLM leaves in each namespace that an operator watches.
    fn from_json(csv: &Json) -> Option<Self> {
        let is_labelled_copy = csv["metadata"]["labels"].get("olm.copiedFrom").is_some();
        if is_labelled_copy || csv.str("/status/reason") == "Copied" {
            return None;
        }
        let created = csv.created();
        let history = csv.list("/status/conditions");
        let last_success = history.iter().rposition(|step| step["phase"] == "Succeeded");
        let unhealthy = &history[last_success.map_or(0, |place| place + 1)..];
        let requirements = csv.list("/status/requirementStatus").iter();
        Some(Self {
            id: Id::from_metadata(csv),
            spec: Box::new(spec(csv)),
            created,
            is_deleted: csv.has("/metadata/deletionTimestamp"),
            phase: csv.text("/status/phase"),
            reason: Reason::new(&csv["status"]),
            changed: csv.time("/status/lastTransitionTime"),
            unhealthy_since: match last_success {
                Some(_) => unhealthy.first().unwrap_or(&csv["status"]).time("/lastTransitionTime"),
                None => created,
            },
            failure: failure(&csv["status"], unhealthy),
            unmet: requirements.filter_map(Requirement::unmet).collect(),
        })
    }
}

impl InstalledCsv {
    pub fn is_running(&self) -> bool {
        self.phase == "Succeeded" && !self.is_deleted
    }

    pub fn is_being_replaced(&self) -> bool {
        matches!(self.phase.as_str(), "Replacing" | "Deleting")
    }

    pub fn supports(&self, mode: &str) -> bool {
        self.spec.install_modes.iter().any(|supported| supported == mode)
    }

    pub fn replaces(&self) -> Option<&str> {
        self.spec.replaces.as_ref().map(|name| name.value.as_str())
    }

    /// The name of each Deployment, and the labels that its pods have.
    pub fn selectors(&self) -> impl Iterator<Item = (&str, Labels)> {
        self.spec.deployments.iter().map(|deployment| {
            (deployment.name.as_str(), Labels(deployment.selector.value.match_labels.clone()))
        })
    }
}

/// The parts of the spec that a diagnosis reads, masked and shortened. A cluster may have thousands
/// of CSVs, and their pod templates, descriptors and icons would take most of the time and memory.
fn spec(csv: &Json) -> Csv {
    let deployment = |entry: &Json| {
        let Labels(match_labels) = entry.labels("/spec/selector/matchLabels");
        let selector = Located::nowhere(Selector { match_labels, match_expressions: Vec::new() });
        DeploymentSpec { name: entry.text("/name"), selector, pod: PodSpec::default() }
    };
    Csv {
        version: csv.optional("/spec/version"),
        replaces: csv.optional("/spec/replaces").map(Located::nowhere),
        install_modes: install_modes(&csv["spec"]),
        deployments: csv.list("/spec/install/spec/deployments").iter().map(deployment).collect(),
        ..Csv::default()
    }
}

/// OLM tries a CSV that it could not install again and again, through these phases.
fn failure(status: &Json, history: &[Json]) -> Option<Reason> {
    let is_retry = |step: &&Json| {
        matches!(step.str("/phase"), "Pending" | "InstallReady")
            && matches!(step.str("/reason"), "NeedsReinstall" | "AllRequirementsMet")
    };
    let last = [status].into_iter().chain(history.iter().rev()).find(|step| !is_retry(step))?;
    (last["phase"] == "Failed").then(|| Reason::new(last))
}

impl Requirement {
    fn unmet(requirement: &Json) -> Option<Self> {
        let status = requirement.str("/status");
        if matches!(status, "Present" | "DeploymentFound") {
            return None;
        }
        let mut message = requirement.optional("/message").unwrap_or_else(|| status.to_owned());
        let mut rules = requirement.list("/dependents").iter();
        if let Some(rule) = rules.find(|rule| rule["status"] != "Satisfied") {
            message += &format!(" ({})", rule.text("/message"));
        }
        Some(Self {
            kind: requirement.text("/kind"),
            name: requirement.text("/name"),
            is_absent: matches!(status, "NotPresent" | "DeploymentNotFound"),
            message,
        })
    }
}
