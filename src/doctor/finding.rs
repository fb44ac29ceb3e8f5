//! What a finding of `doctor` tells beside its message. These structs are its JSON.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;

use super::fix::Step;
use crate::base::text::shortened;
use crate::cluster::objects::{Id, Reason};
use crate::cluster::{CheckFinding, Snapshot};
use crate::report;
use crate::report::codes::{Code, Severity};

const MAX_EVIDENCE_BYTES: usize = 1000;

pub type Finding = report::Finding<Facts>;

/// In the order in which an install passes them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[default]
    Olm,
    Catalog,
    OperatorGroup,
    Resolution,
    Unpack,
    /// Unpacked, and no plan yet.
    Bundle,
    Plan,
    Csv,
    Pods,
    OlmV1,
    /// It has been deleted, and does not go.
    Deletion,
}

/// Every field is always present, so that programs need not ask.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    pub stage: Stage,
    /// Whether it may end with nobody's help, as a slow registry or a full cluster may.
    pub may_pass: bool,
    pub subscriptions: BTreeSet<Id>,
    /// Those that are not at fault, and wait because OLM treats a namespace as one.
    pub held_up: BTreeSet<Id>,
    /// The ClusterExtensions that it is about, by name.
    pub extensions: BTreeSet<String>,
    pub catalog: Option<Id>,
    pub jobs: Vec<JobFacts>,
    pub install_plan: Option<Id>,
    pub csv: Option<Id>,
    /// The version that stays in place until this one runs.
    pub replaces: Option<Id>,
    pub pods: BTreeSet<Id>,
    pub container: Option<String>,
    pub image: Option<String>,
    pub nodes: Vec<NodeFacts>,
    /// Those that select the pod, where they may be to blame.
    pub network_policies: Option<Vec<String>>,
    pub evidence: Option<Evidence>,
    /// The last lines of a container that crashed.
    pub log: Vec<String>,
    #[serde(rename = "flaws")]
    pub check_findings: Vec<CheckFinding>,
    /// Sentences on who else has a part in it.
    pub related: Vec<String>,
    /// Whether it leaves the state of its installs as it is.
    #[serde(skip)]
    pub is_remark: bool,
    /// They become the finding's `fix`.
    #[serde(skip)]
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Evidence {
    pub source: &'static str,
    /// Such as `pod olm/NAME`.
    pub object: String,
    pub text: String,
}

#[derive(Debug, Serialize)]
pub struct NodeFacts {
    pub name: String,
    pub architecture: Option<String>,
    pub kernel: Option<String>,
    pub runtime: Option<String>,
}

/// How far the unpacking of a bundle has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Progress {
    Complete,
    Running,
    /// Running for longer than it should.
    Stuck,
    Failed,
    /// No Job or pod is seen, and nothing tells how it ended.
    #[default]
    Gone,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct JobFacts {
    pub namespace: String,
    pub name: String,
    pub config_map: String,
    /// False where only its pods, its events or its ConfigMap were found.
    pub seen: bool,
    pub state: Progress,
    pub reason: Option<String>,
    pub since: Option<String>,
    pub age_seconds: Option<u64>,
    pub bundle_image: Option<String>,
    pub operator: Option<String>,
    pub csv: Option<String>,
    pub catalog: Option<String>,
    pub subscriptions: Vec<Id>,
}

impl Finding {
    pub fn new(code: Code, stage: Stage, message: impl Display, fix: impl Into<Vec<Step>>) -> Self {
        let facts = Facts { stage, steps: fix.into(), ..Facts::default() };
        let (message, fix) = (message.to_string(), Vec::new());
        Self { severity: code.severity, code, message, fix, file: None, line: None, facts }
    }

    pub fn waited_on_by<'a>(mut self, subscriptions: impl IntoIterator<Item = &'a Id>) -> Self {
        self.facts.subscriptions.extend(subscriptions.into_iter().cloned());
        self
    }

    /// With what the status of an object says as its evidence.
    pub fn quoting(mut self, kind: &str, id: impl Display, reason: &Reason) -> Self {
        let parts = [reason.code.as_str(), &reason.message];
        let evidence = Evidence::new("status", format!("{kind} {id}"), &parts);
        self.facts.evidence = if evidence.text.is_empty() { None } else { Some(evidence) };
        self
    }

    pub fn may_pass(mut self, may_pass: bool) -> Self {
        self.facts.may_pass = may_pass;
        self
    }

    pub fn only_warning_if(self, is_mild: bool) -> Self {
        Self { severity: if is_mild { Severity::Warning } else { self.severity }, ..self }
    }
}

impl Evidence {
    pub fn new(source: &'static str, object: String, parts: &[&str]) -> Self {
        let parts: Vec<_> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
        let text = parts.join(": ").split_whitespace().collect::<Vec<_>>().join(" ");
        Self { source, object, text: shortened(&text, MAX_EVIDENCE_BYTES).into_owned() }
    }
}

impl NodeFacts {
    pub fn new(name: &str, cluster: &Snapshot) -> Self {
        let node = cluster.nodes().named(name).found();
        Self {
            name: name.to_owned(),
            architecture: node.and_then(|node| node.architecture.clone()),
            kernel: node.and_then(|node| node.kernel.clone()),
            runtime: node.and_then(|node| node.runtime.clone()),
        }
    }
}
