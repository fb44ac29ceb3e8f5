//! The report: the findings, the state of each install, and what was examined.

use std::collections::BTreeMap;

use serde::Serialize;

use super::adoption::Adoption;
use super::blame::{Blame, Status};
use super::context::Context;
use super::finding::{Facts, JobFacts, Stage};
use super::fix::Kubectl;
use super::install::{Install, Subscribed};
use super::unpack::Unpack;
use super::{rules, unseen};
use crate::cluster::{Kind, Snapshot};
use crate::report;
use crate::report::codes::Code;
use crate::report::codes::doctor::APPROVAL_NEEDED;

pub type Report = report::Report<Summary, Facts>;

#[derive(Serialize)]
pub struct Summary {
    pub source: String,
    /// The one that was chosen.
    pub namespace: Option<String>,
    pub subscriptions: Vec<InstallLine>,
    /// The ClusterExtensions of OLM v1.
    pub extensions: Vec<InstallLine>,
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
    /// Of the CSV that is installed, or else on its way.
    pub version: Option<String>,
    pub csv: Option<String>,
    pub state: InstallState,
    /// `None` once it is installed.
    pub stage: Option<Stage>,
    /// That of the finding which explains it.
    pub code: Option<Code>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum InstallState {
    #[serde(rename = "installed")]
    Installed,
    #[serde(rename = "in progress")]
    InProgress,
    #[serde(rename = "waiting for approval")]
    WaitingForApproval,
    #[serde(rename = "stuck")]
    Stuck,
}

pub fn diagnose(snapshot: &Snapshot, kubectl: &Kubectl) -> Report {
    let context = &Context::new(snapshot, kubectl);
    let (coverage, mut blame) = (context.coverage, rules::evaluate(context));
    blame.findings.extend(unseen::findings(context, &blame));
    let subscriptions = context.chosen_installs().map(|install| subscription_line(install, &blame));
    let extensions = context.chosen_extensions().map(|extension| InstallLine {
        version: extension.version.clone(),
        ..line(Install::Extension(extension), &extension.package, &blame)
    });
    let summary = Summary {
        source: snapshot.source.clone(),
        namespace: coverage.choice.namespace.clone(),
        subscriptions: subscriptions.collect(),
        extensions: extensions.collect(),
        cpb: context.adoption.clone(),
        examined: Kind::all().map(|kind| (kind, coverage.count(kind))).collect(),
        unseen: coverage.unseen.clone(),
        jobs: context.unpacks.iter().map(Unpack::facts).collect(),
    };
    Report { summary, findings: blame.findings }
}

impl Summary {
    pub fn installs(&self) -> impl Iterator<Item = &InstallLine> + Clone {
        self.subscriptions.iter().chain(&self.extensions)
    }
}

fn subscription_line(install: &Subscribed, blame: &Blame) -> InstallLine {
    let target = install.subscription.target();
    // By convention, a CSV is named PACKAGE.vVERSION.
    let in_name = || Some(target?.split_once('.')?.1.trim_start_matches('v').to_owned());
    InstallLine {
        version: install.csv.and_then(|csv| csv.spec.version.clone()).or_else(in_name),
        csv: target.map(str::to_owned),
        ..line(install.into(), &install.subscription.package, blame)
    }
}

fn line(install: Install, package: &str, blame: &Blame) -> InstallLine {
    let ((_, id), Status { stage, code }) = (install.key(), blame.status(install));
    InstallLine {
        namespace: id.namespace.clone(),
        name: id.name.clone(),
        operator: package.to_owned(),
        version: None,
        csv: None,
        state: match (code, stage) {
            (Some(APPROVAL_NEEDED), _) => InstallState::WaitingForApproval,
            (Some(_), _) => InstallState::Stuck,
            (None, Some(_)) => InstallState::InProgress,
            (None, None) => InstallState::Installed,
        },
        stage,
        code,
    }
}
