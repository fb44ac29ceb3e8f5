//! A ClusterServiceVersion in a cluster.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{
    Deletion, Fields, FromJson, Id, Labels, PROPERTIES_ANNOTATION, Properties, Reason,
    TARGETS_ANNOTATION, install_modes,
};
use crate::olm::csv::{Csv, DeploymentSpec, PodSpec, Selector};
use crate::olm::field::Located;

pub struct InstalledCsv {
    pub id: Id,
    /// Only its version, what it replaces, its install modes and its Deployments' selectors.
    pub spec: Box<Csv>,
    pub properties: Properties,
    pub apis: Vec<CsvApi>,
    pub required_apis: Vec<CsvApi>,
    pub has_conversion_webhook: bool,
    /// The Deployments for which it asks for no pod.
    pub idle_deployments: Vec<String>,
    /// The namespaces that it watches. One with no name stands for all.
    pub targets: Vec<String>,
    pub created: Option<SystemTime>,
    pub deletion: Option<Deletion>,

    pub phase: String,
    pub reason: Reason,
    pub changed: Option<SystemTime>,
    /// Since when it has not been `Succeeded`.
    pub unhealthy_since: Option<SystemTime>,
    /// The present failure, or the one after which OLM has only just begun again.
    pub failure: Option<Reason>,
    pub unmet: Vec<Requirement>,
}

/// One version of a CRD or of an APIService that a CSV owns or requires.
#[derive(PartialEq, Eq)]
pub struct CsvApi {
    /// Of the CRD or the APIService.
    pub name: String,
    pub is_crd: bool,
    pub group: String,
    pub version: String,
    pub kind: String,
}

impl CsvApi {
    /// As an OperatorGroup lists it.
    pub fn key(&self) -> String {
        format!("{}.{}.{}", self.kind, self.version, self.group)
    }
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
        let annotations = csv.at("/metadata/annotations");
        let targets = annotations[TARGETS_ANNOTATION].as_str().into_iter();
        let deployments = csv.list("/spec/install/spec/deployments").iter();
        let idle = deployments.filter(|deployment| deployment["spec"]["replicas"] == 0);
        let conversion = csv.entry("/spec/webhookdefinitions", "type", "ConversionWebhook");
        Some(Self {
            id: Id::from_metadata(csv),
            properties: Properties::parse(annotations[PROPERTIES_ANNOTATION].str("")),
            apis: apis(csv, "/owned"),
            required_apis: apis(csv, "/required"),
            has_conversion_webhook: conversion.is_some(),
            idle_deployments: idle.map(|deployment| deployment.text("/name")).collect(),
            targets: targets.flat_map(|names| names.split(',')).map(str::to_owned).collect(),
            spec: Box::new(spec(csv)),
            created,
            deletion: Deletion::of(csv),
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
    pub fn has_succeeded(&self) -> bool {
        self.phase == "Succeeded" && self.deletion.is_none()
    }

    /// By convention, a CSV is named `PACKAGE.vVERSION`.
    pub fn package(&self) -> &str {
        let in_name = self.id.name.split('.').next().unwrap_or_default();
        self.properties.package.as_deref().unwrap_or(in_name)
    }

    pub fn owns(&self, name: &str) -> bool {
        self.apis.iter().any(|api| api.name == name)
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

/// By convention, a CSV is named `PACKAGE.vVERSION`.
pub fn version_in(name: &str) -> Option<&str> {
    Some(name.split_once('.')?.1.trim_start_matches('v'))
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

fn apis(csv: &Json, list: &str) -> Vec<CsvApi> {
    let mut apis = Vec::new();
    for (field, is_crd) in [("customresourcedefinitions", true), ("apiservicedefinitions", false)] {
        for api in csv["spec"][field].list(list) {
            let (version, kind) = (api.text("/version"), api.text("/kind"));
            let (name, group) = if is_crd {
                let name = api.text("/name");
                let group = name.split_once('.').map_or("", |(_plural, group)| group).to_owned();
                (name, group)
            } else {
                (format!("{version}.{}", api.text("/group")), api.text("/group"))
            };
            apis.push(CsvApi { name, is_crd, group, version, kind });
        }
    }
    apis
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
