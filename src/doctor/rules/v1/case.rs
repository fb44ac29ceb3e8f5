//! An extension with the error that OLM states of it, and what most fixes for one are made of.

use std::fmt::Display;

use serde_json::{Value as Json, json};

use super::{EXTENSION, global};
use crate::cluster::objects::{Extension, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Change, Step, choice, comment};
use crate::doctor::install::Extended;
use crate::report::codes::Code;

const WAKE: &str = "Then wake OLM, which otherwise waits for up to 17 minutes:";

#[derive(Clone, Copy)]
pub struct Case<'s> {
    pub context: &'s Context<'s>,
    pub install: &'s Extended<'s>,
    pub extension: &'s Extension,
    pub error: &'s Reason,
    pub stage: Stage,
}

impl<'s> Case<'s> {
    /// `why` is a clause that can follow a colon.
    pub fn finding(&self, code: Code, why: impl Display, fix: impl Into<Vec<Step>>) -> Finding {
        let name = self.install.name();
        let state = match (self.extension.version.as_deref(), self.install.wanted()) {
            (Some(version), Some(wanted)) if wanted != version => {
                format!("stays at {version}, and does not get to {wanted}")
            }
            (Some(version), _) => format!("stays at {version}, with no upgrade or repair"),
            (None, _) if self.install.deployments.is_empty() => "is not installed".to_owned(),
            (None, _) => "is stuck".to_owned(),
        };
        let message = format!("the ClusterExtension {name} {state}: {why}");
        Finding::new(code, self.stage, message, fix).quoting("ClusterExtension", name, self.error)
    }

    pub fn message(&self) -> &'s str {
        &self.error.message
    }

    pub fn patch(&self, spec: Json) -> Step {
        choice::patch(EXTENSION, &global(self.install.name()), &json!({"spec": spec}))
    }

    /// Of `spec.source.catalog`.
    pub fn patch_source(&self, source: Json) -> Step {
        self.patch(json!({"source": {"catalog": source}}))
    }

    pub fn edit(&self) -> Step {
        choice::edit(EXTENSION, &global(self.install.name()))
    }

    /// `script` says what goes with it.
    pub fn delete(&self) -> Step {
        choice::delete(EXTENSION, &global(self.install.name()))
    }

    /// The way around a bundle that cannot be installed.
    pub fn other_version(&self) -> [Step; 2] {
        let (advice, version) = match &self.extension.version {
            Some(version) => ("Or stay at the version that is installed:", version.as_str()),
            None => ("Or ask for another version:", "VERSION"),
        };
        [comment(advice), self.patch_source(json!({"version": version}))]
    }

    pub fn or_other_version(&self, steps: impl Into<Vec<Step>>) -> Vec<Step> {
        [steps.into(), self.other_version().into()].concat()
    }

    /// For after a change to anything that OLM does not watch.
    pub fn then_wake(&self, steps: impl Into<Vec<Step>>) -> Vec<Step> {
        let mut steps = steps.into();
        let wake = Change::Wake(EXTENSION, global(self.install.name()));
        steps.extend([comment(WAKE), Step::Change(wake)]);
        steps
    }
}
