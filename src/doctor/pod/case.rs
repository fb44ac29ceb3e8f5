//! What a rule is given, and what it gives back.

use std::fmt::Display;
use std::time::Duration;

use super::attempt::Attempt;
use super::clue::Clue;
use crate::cluster::objects::{Id, Node, Template};
use crate::doctor::context::Context;
use crate::report::codes::Code;

/// Half of the time that OLM gives a Job or a Deployment. Either takes seconds.
pub const PATIENCE: Duration = Duration::from_secs(300);
/// For what is ordinary at first, such as waiting for a node or for a Secret.
const SHORT_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// With the name of its CatalogSource.
    Unpack(Option<&'a str>, Release),
    Catalog(&'a str),
    Operator,
    Olm,
}

/// What a Job shows of the release of OLM that made it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    /// It has no `--opmImage`.
    Before0_19,
    /// It has no retry annotation, and may lack `--set-workload-user-id` and the time-out annotation.
    Before0_26,
    Later,
}

/// What some pods have in common.
pub struct Workload<'a> {
    pub owner: Owner<'a>,
    pub namespace: &'a str,
    pub template: Option<&'a Template>,
    /// How long it has been trying.
    pub age: Duration,
}

/// An attempt, and what a rule may need to know around it.
pub struct Case<'a> {
    pub context: &'a Context<'a>,
    pub workload: &'a Workload<'a>,
    pub attempt: &'a Attempt<'a>,
}

pub struct Cause {
    pub code: Code,
    /// Attempts that give the same sentence have failed alike, so it names no pod or Job.
    pub message: String,
    pub fix: Vec<String>,
    pub may_pass: bool,
    /// The NetworkPolicies that select the pod, where they may be to blame.
    pub policies: Option<Vec<String>>,
}

impl Cause {
    pub fn new(code: Code, message: impl Display, fix: impl Into<Vec<String>>) -> Self {
        let (message, fix) = (message.to_string(), fix.into());
        Self { code, message, fix, may_pass: false, policies: None }
    }

    pub fn that_may_pass(self) -> Self {
        Self { may_pass: true, ..self }
    }
}

/// A cause, and the clue that it rests on.
pub type Verdict<'a> = (Cause, Option<&'a Clue<'a>>);

impl<'a> Case<'a> {
    pub fn apply(&self, rule: impl Fn(&Self, &Clue<'a>) -> Option<Cause>) -> Option<Verdict<'a>> {
        self.attempt.clues.iter().find_map(|clue| Some((rule(self, clue)?, Some(clue))))
    }

    /// The image of the container that a clue is about.
    pub fn image(&self, clue: &Clue<'a>) -> Option<&'a str> {
        let quoted = || clue.text.split_once("image \"")?.1.split('"').next();
        clue.container.and_then(|name| self.template()?.image_of(name)).or_else(quoted)
    }

    /// An event need not name its container, but its image tells.
    pub fn container(&self, clue: &Clue<'a>) -> Option<&'a str> {
        clue.container.or_else(|| {
            let image = self.image(clue)?;
            self.template()?.images.iter().find(|it| it.1 == image).map(|it| it.0.as_str())
        })
    }

    /// Admission may have given the pod other images than its Job asks for.
    pub fn template(&self) -> Option<&'a Template> {
        self.attempt.template.or(self.workload.template)
    }

    pub fn pod(&self) -> Option<Id> {
        Some(Id::new(self.workload.namespace, self.attempt.pod?))
    }

    pub fn node(&self) -> Option<&'a Node> {
        self.context.snapshot.node(self.attempt.node?)
    }

    pub fn architecture(&self) -> Option<&'a str> {
        self.node()?.architecture.as_deref()
    }

    pub fn is_unpack(&self) -> bool {
        matches!(self.workload.owner, Owner::Unpack(..))
    }

    pub fn the_pod(&self) -> &'static str {
        match self.workload.owner {
            Owner::Unpack(..) => "the Job's pod",
            Owner::Operator => "the operator's pod",
            Owner::Catalog(_) | Owner::Olm => "its pod",
        }
    }

    pub fn has_waited(&self) -> bool {
        self.workload.age >= SHORT_PATIENCE
    }

    pub fn has_had_its_time(&self) -> bool {
        self.workload.age >= PATIENCE
    }

    pub fn command(&self, verb: &str, names: &[&str]) -> String {
        self.context.kubectl.run_in(self.workload.namespace, verb, names)
    }
}
