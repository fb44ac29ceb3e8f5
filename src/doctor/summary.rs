//! The report: the findings, the state of each install, and what was examined.

use std::collections::BTreeMap;

use serde::Serialize;

use super::adoption::Adoption;
use super::blame::Blame;
use super::context::Context;
use super::finding::{Facts, Finding, JobFacts, Stage};
use super::fix::Kubectl;
use super::install::{Install, Standing, Subscribed};
use super::unpack::Unpack;
use super::{dependency, operator, rules, script, unseen};
use crate::cluster::objects::{InstalledCsv, version_in};
use crate::cluster::{Kind, Snapshot};
use crate::report;
use crate::report::codes::doctor::{APPROVAL_NEEDED, NOT_SEEN};
use crate::report::codes::{Code, Severity};

pub type Report = report::Report<Summary, Facts>;

#[derive(Serialize)]
pub struct Summary {
    pub source: String,
    /// The one that was chosen.
    pub namespace: Option<String>,
    pub subscriptions: Vec<InstallLine>,
    /// The ClusterExtensions of OLM v1.
    pub extensions: Vec<InstallLine>,
    /// The CSVs that have no Subscription.
    pub csvs: Vec<InstallLine>,
    pub cpb: Adoption,
    pub examined: BTreeMap<Kind, usize>,
    pub unseen: Vec<String>,
    pub jobs: Vec<JobFacts>,
}

#[derive(Serialize)]
pub struct InstallLine {
    pub namespace: String,
    pub name: String,
    pub operator: String,
    /// The one that was seen to run.
    pub version: Option<String>,
    /// The one that it has reached, or is on its way to.
    pub wanted: Option<String>,
    pub csv: Option<String>,
    pub state: InstallState,
    /// `None` once it is installed, or where it was not seen.
    pub stage: Option<Stage>,
    /// That of the finding which explains it.
    pub code: Option<Code>,
    #[serde(skip)]
    pub is_extension: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum InstallState {
    #[serde(rename = "installed")]
    Installed,
    #[serde(rename = "in progress")]
    InProgress,
    #[serde(rename = "waiting for approval")]
    WaitingForApproval,
    /// It would be stuck, but the user has asked not to be told of the cause.
    #[serde(rename = "ignored")]
    Ignored,
    #[serde(rename = "not-seen")]
    NotSeen,
    #[serde(rename = "stuck")]
    Stuck,
}

pub fn diagnose(cluster: &Snapshot, kubectl: &Kubectl) -> Report {
    let context = &Context::new(cluster);
    let (coverage, blame) = (context.coverage, rules::evaluate(context));
    let mut summary = Summary {
        source: cluster.source.clone(),
        namespace: coverage.choice.namespace.clone(),
        subscriptions: Vec::new(),
        extensions: Vec::new(),
        csvs: Vec::new(),
        cpb: context.adoption.clone(),
        examined: Kind::all().map(|kind| (kind, coverage.count(kind))).collect(),
        unseen: coverage.unseen.clone(),
        jobs: context.unpacks.iter().map(Unpack::facts).collect(),
    };
    for install in context.all_chosen() {
        let lines = match install {
            Install::Subscription(_) => &mut summary.subscriptions,
            Install::Extension(_) => &mut summary.extensions,
            Install::Csv(_) => &mut summary.csvs,
        };
        lines.push(line(cluster, install, &blame));
    }
    let mut findings = blame.findings;
    findings.extend(unseen::findings(context));
    for finding in &mut findings {
        finding.facts.related.extend(dependency::origins(context, &finding.facts));
        finding.fix = script::lines(context, &finding.facts, kubectl);
    }
    Report { summary, findings }
}

/// What keeps any command from a verdict on the cluster as a whole.
pub fn gaps(cluster: &Snapshot, kubectl: &Kubectl) -> Vec<Finding> {
    let context = &Context::new(cluster);
    let mut findings = unseen::findings(context);
    for finding in &mut findings {
        finding.fix = script::lines(context, &finding.facts, kubectl);
    }
    findings
}

impl Summary {
    /// For when the findings have been graded: an install is stuck only while an error says why.
    pub fn drop_ignored(&mut self, findings: &[Finding]) {
        let errors = findings.iter().filter(|finding| finding.severity == Severity::Error);
        let codes = Vec::from_iter(errors.map(|finding| Some(finding.code)));
        for line in self.subscriptions.iter_mut().chain(&mut self.extensions).chain(&mut self.csvs)
        {
            if line.state == InstallState::Stuck && !codes.contains(&line.code) {
                line.state = InstallState::Ignored;
            }
        }
    }

    /// Those that somebody has asked OLM for.
    pub fn installs(&self) -> impl Iterator<Item = &InstallLine> + Clone {
        self.subscriptions.iter().chain(&self.extensions)
    }
}

fn line(cluster: &Snapshot, install: Install, blame: &Blame) -> InstallLine {
    let (_, id) = install.key();
    let (state, stage, code) = match blame.explanation(install) {
        Some(finding) if finding.code == NOT_SEEN => (InstallState::NotSeen, None, Some(NOT_SEEN)),
        Some(finding) => {
            let state = match finding.severity {
                _ if finding.code == APPROVAL_NEEDED => InstallState::WaitingForApproval,
                Severity::Error => InstallState::Stuck,
                _ => InstallState::InProgress,
            };
            (state, Some(finding.facts.stage), Some(finding.code))
        }
        None => match (blame.on_its_way(install), install.standing()) {
            (None, Standing::Installed) => (InstallState::Installed, None, None),
            (stage, standing) => (InstallState::InProgress, stage.or(standing.stage()), None),
        },
    };
    let (operator, version, wanted, csv) = match install {
        Install::Subscription(install) => {
            let mut versions = [install.previous, install.csv];
            if install.csv.is_some_and(InstalledCsv::has_succeeded) {
                versions.reverse();
            }
            let running = versions.into_iter().flatten().find_map(|csv| running(cluster, csv));
            let subscription = install.subscription;
            (&*subscription.package, running, wanted(install), subscription.target())
        }
        Install::Extension(install) => {
            let [running, wanted] = [install.running(), install.wanted()];
            let package = &*install.extension.package;
            (package, running.map(str::to_owned), wanted.map(str::to_owned), None)
        }
        Install::Csv(install) => {
            let csv = install.csv;
            (csv.package(), running(cluster, csv), version(csv), Some(csv.id.name.as_str()))
        }
    };
    InstallLine {
        namespace: id.namespace.clone(),
        name: id.name.clone(),
        operator: operator.to_owned(),
        version,
        wanted,
        csv: csv.map(str::to_owned),
        state,
        stage,
        code,
        is_extension: matches!(install, Install::Extension(_)),
    }
}

fn running(cluster: &Snapshot, csv: &InstalledCsv) -> Option<String> {
    if operator::serves(cluster, csv) { version(csv) } else { None }
}

fn wanted(install: &Subscribed) -> Option<String> {
    match (install.offered_csv(), install.csv) {
        (Some(name), _) if install.is_installed() => version_in(name).map(str::to_owned),
        (_, Some(csv)) => version(csv),
        _ => version_in(install.subscription.target()?).map(str::to_owned),
    }
}

fn version(csv: &InstalledCsv) -> Option<String> {
    csv.spec.version.clone().or_else(|| version_in(&csv.id.name).map(str::to_owned))
}
