//! What a rule for pods is given, and what it gives back.

use std::fmt::Display;
use std::time::Duration;

use super::attempt::Attempt;
use super::clue::Clue;
use crate::cluster::objects::{Id, Node, PodTemplate};
use crate::doctor::context::Context;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::Step;
use crate::doctor::install::STUCK_AFTER;
use crate::report::codes::Code;

/// For what is ordinary at first, such as waiting for a node or for a Secret.
const TIME_TO_START: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// With the name of its CatalogSource.
    Unpack(Option<&'a str>, OlmRelease),
    Catalog(&'a str),
    /// Of classic OLM.
    Operator,
    /// An operator of OLM v1, which has no Subscription to configure it.
    Extension,
    Olm,
}

/// What a Job shows of the release of OLM that made it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OlmRelease {
    /// It has no `--opmImage`.
    Before0_19,
    /// It has no retry annotation, and may lack `--set-workload-user-id` and the time-out's.
    Before0_26,
    Later,
}

/// An attempt, and what a rule may need to know around it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub context: &'a Context<'a>,
    pub attempt: &'a Attempt<'a>,
    pub owner: Owner<'a>,
    pub namespace: &'a str,
    /// Admission may have given the pod other images than its Job asks for, so the pod's is better.
    pub template: Option<&'a PodTemplate>,
    /// How long its owner has been trying.
    pub age: Duration,
}

/// A cause, and the clue that it rests on.
pub type Explanation<'a> = (Finding, Option<&'a Clue<'a>>);

impl<'a> Case<'a> {
    /// Attempts that give the same message have failed alike, so it names no pod or Job.
    pub fn cause(&self, code: Code, message: impl Display, fix: impl Into<Vec<Step>>) -> Finding {
        let stage = match self.owner {
            Owner::Unpack(..) => Stage::Unpack,
            Owner::Catalog(_) => Stage::Catalog,
            Owner::Operator | Owner::Extension => Stage::Pods,
            Owner::Olm => Stage::Olm,
        };
        Finding::new(code, stage, message, fix)
    }

    pub fn apply(&self, rule: impl Fn(&Self, &Clue) -> Option<Finding>) -> Option<Explanation<'a>> {
        self.attempt.clues.iter().find_map(|clue| Some((rule(self, clue)?, Some(clue))))
    }

    /// The image of the container that a clue is about.
    pub fn image(&self, clue: &Clue<'a>) -> Option<&'a str> {
        let quoted = || clue.text_after("image \"")?.split('"').next();
        clue.container.and_then(|name| self.template?.image_of(name)).or_else(quoted)
    }

    /// An event need not name its container, but its image tells.
    pub fn container(&self, clue: &Clue<'a>) -> Option<&'a str> {
        clue.container.or_else(|| {
            let wanted = self.image(clue)?;
            let (name, _) = self.template?.images.iter().find(|(_, image)| image == wanted)?;
            Some(name)
        })
    }

    pub fn pod(&self) -> Option<Id> {
        Some(Id::new(self.namespace, self.attempt.pod?))
    }

    pub fn node(&self) -> Option<&'a Node> {
        self.context.cluster.nodes().named(self.attempt.node?).found()
    }

    pub fn architecture(&self) -> Option<&'a str> {
        self.node()?.architecture.as_deref()
    }

    /// ", which is arm64"
    pub fn which_cpu(&self) -> String {
        self.architecture().map_or_else(String::new, |cpu| format!(", which is {cpu}"))
    }

    pub fn is_unpack(&self) -> bool {
        matches!(self.owner, Owner::Unpack(..))
    }

    pub fn the_pod(&self) -> &'static str {
        match self.owner {
            Owner::Unpack(..) => "the Job's pod",
            Owner::Operator | Owner::Extension => "the operator's pod",
            Owner::Catalog(_) | Owner::Olm => "its pod",
        }
    }

    pub fn has_waited(&self) -> bool {
        self.age >= TIME_TO_START
    }

    pub fn is_overdue(&self) -> bool {
        self.age >= STUCK_AFTER
    }

    /// An object in the pod's namespace.
    pub fn beside(&self, name: &str) -> Id {
        Id::new(self.namespace, name)
    }
}
