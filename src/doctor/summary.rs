//! The state of each install, what was examined, and what could not be.

use std::collections::BTreeMap;

use serde::Serialize;

use super::adoption::Adoption;
use super::context::Context;
use super::finding::{Finding, JobFacts, Stage};
use super::install::Install;
use super::stages::{self, Verdicts};
use crate::cluster::Kind;
use crate::report::codes::Code;
use crate::report::codes::doctor::APPROVAL_NEEDED;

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
    pub state: State,
    /// `None` once it is installed.
    pub stage: Option<Stage>,
    /// That of the finding which explains it.
    pub code: Option<Code>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum State {
    #[serde(rename = "installed")]
    Installed,
    #[serde(rename = "in progress")]
    InProgress,
    #[serde(rename = "waiting for approval")]
    WaitingForApproval,
    #[serde(rename = "stuck")]
    Stuck,
}

impl Summary {
    pub(super) fn of(context: &Context, verdicts: &Verdicts) -> Self {
        let (snapshot, coverage) = (context.snapshot, &context.snapshot.coverage);
        let chosen = context.installs.iter().filter(|it| coverage.choice.has_subscription(it.id()));
        let extensions = stages::chosen_extensions(snapshot).map(|extension| {
            let finding = stages::judge_extension(context, extension);
            let stage = (!extension.is_done).then_some(Stage::OlmV1);
            InstallLine {
                namespace: extension.namespace.clone(),
                name: extension.name.clone(),
                operator: extension.package.clone(),
                version: extension.version.clone(),
                csv: None,
                state: state(stage, finding.as_ref()),
                stage: finding.as_ref().map(|it| it.facts.stage).or(stage),
                code: finding.map(|it| it.code),
            }
        });
        Self {
            source: snapshot.source.clone(),
            namespace: coverage.choice.namespace.clone(),
            subscriptions: chosen.map(|install| line(install, verdicts)).collect(),
            extensions: extensions.collect(),
            cpb: context.adoption.clone(),
            examined: Kind::all().map(|kind| (kind, coverage.count(kind))).collect(),
            unseen: coverage.unseen.clone(),
            jobs: verdicts.unpacks.iter().map(|unpack| unpack.facts()).collect(),
        }
    }

    pub fn installs(&self) -> impl Iterator<Item = &InstallLine> + Clone {
        self.subscriptions.iter().chain(&self.extensions)
    }
}

fn line(install: &Install, verdicts: &Verdicts) -> InstallLine {
    let subscription = install.subscription;
    let finding = verdicts.finding_of(install.id());
    let stage = verdicts.under_way.get(install.id()).copied().or(install.stage);
    // By convention, a CSV is named PACKAGE.vVERSION.
    let in_name =
        || Some(subscription.target()?.split_once('.')?.1.trim_start_matches('v').to_owned());
    InstallLine {
        namespace: subscription.id.namespace.clone(),
        name: subscription.id.name.clone(),
        operator: subscription.package.clone(),
        version: install.csv.and_then(|csv| csv.spec.version.clone()).or_else(in_name),
        csv: subscription.target().map(str::to_owned),
        state: state(stage, finding),
        stage: finding.map(|it| it.facts.stage).or(stage),
        code: finding.map(|it| it.code),
    }
}

fn state(stage: Option<Stage>, finding: Option<&Finding>) -> State {
    match (finding, stage) {
        (Some(finding), _) if finding.code == APPROVAL_NEEDED => State::WaitingForApproval,
        (Some(_), _) => State::Stuck,
        (None, Some(_)) => State::InProgress,
        (None, None) => State::Installed,
    }
}
