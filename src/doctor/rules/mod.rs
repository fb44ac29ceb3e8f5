//! The causes that `doctor` knows: one rule each, which looks at one clue.

mod admission;
mod api;
mod bundle;
mod job;
mod node;
mod pull;
mod start;

use std::fmt::Display;

pub use bundle::BAD_BUNDLE;
pub use job::{STALE_FAILURE, UNKNOWN_CAUSE};
pub use pull::lacks_platform;
pub use start::is_for_another_cpu;

use super::attempt::Attempt;
use super::clue::Clue;
use super::kubectl::Kubectl;
use super::objects::{Node, Template};
use super::snapshot::Snapshot;
use super::unpack::{Progress, Unpack};
use crate::finding::Code;

type Rule = fn(&Case, &Clue) -> Option<Cause>;

/// The first that matches any clue wins, so the specific come before the general.
const RULES: [Rule; 25] = [
    node::not_linux,
    node::gave_up_the_pod,
    start::out_of_memory,
    bundle::too_large,
    bundle::bad,
    start::wrong_architecture,
    start::no_threads,
    start::missing_program,
    pull::no_variant,
    pull::mirror,
    pull::certificate,
    pull::unauthorized,
    pull::not_found,
    pull::other,
    api::no_token,
    api::proxy,
    api::forbidden,
    api::unreachable,
    api::refused,
    admission::quota,
    admission::pod_security,
    admission::other,
    node::unschedulable,
    node::cannot_start_the_pod,
    pull::never_finished,
];

/// An attempt, and what a rule may need to know around it.
pub struct Case<'a> {
    pub snapshot: &'a Snapshot,
    pub unpack: &'a Unpack<'a>,
    pub attempt: &'a Attempt<'a>,
    pub kubectl: &'a Kubectl,
}

pub struct Cause {
    pub code: Code,
    /// Attempts that give the same sentence have failed alike, so it names no pod or Job.
    pub message: String,
    pub fix: Vec<String>,
    /// The NetworkPolicies that select the pod, where they may be to blame.
    pub policies: Option<Vec<String>>,
    /// The fix changes something that would be deleted with the ConfigMap.
    pub needs_configmap: bool,
}

impl Cause {
    fn new(code: Code, message: impl Display, fix: impl Into<Vec<String>>) -> Self {
        let (message, fix) = (message.to_string(), fix.into());
        Self { code, message, fix, policies: None, needs_configmap: false }
    }
}

/// A cause, and the clue that it rests on.
pub type Verdict<'a> = (Cause, Option<&'a Clue<'a>>);

impl<'a> Case<'a> {
    /// A cause that some clue spells out.
    pub fn stated_cause(&self) -> Option<Verdict<'a>> {
        RULES.into_iter().find_map(|rule| self.apply(rule))
    }

    /// A cause that follows from what is known of an image.
    pub fn inferred_cause(&self) -> Option<Verdict<'a>> {
        self.apply(start::image_known_for_amd64)
    }

    /// What can be said of the whole unpack, where no attempt states a cause.
    pub fn last_resort(&self) -> Option<Verdict<'a>> {
        let of_job = |cause| (cause, None);
        self.inferred_cause()
            .or_else(|| job::replaced_in_a_loop(self).map(of_job))
            .or_else(|| job::unexplained_attempt(self))
            .or_else(|| job::stale(self).or_else(|| job::unexplained(self)).map(of_job))
    }

    fn apply(&self, rule: Rule) -> Option<Verdict<'a>> {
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

    /// A webhook may have given the pod other images than its Job asks for.
    fn template(&self) -> Option<&'a Template> {
        let pod = self.unpack.pods.iter().find(|pod| self.attempt.pod == Some(&pod.id.name));
        pod.map(|pod| &pod.template).or(self.unpack.template())
    }

    fn node(&self) -> Option<&'a Node> {
        self.snapshot.node(self.attempt.node?)
    }

    fn architecture(&self) -> Option<&'a str> {
        self.node()?.architecture.as_deref()
    }

    fn bundle(&self) -> String {
        self.unpack
            .bundle_image()
            .map_or("the bundle".into(), |image| format!("the bundle {image}"))
    }

    /// Some obstacles are ordinary for a few seconds.
    fn has_had_its_time(&self) -> bool {
        matches!(self.unpack.progress, Progress::Stuck | Progress::Failed)
    }

    fn command(&self, verb: &str, names: &[&str]) -> String {
        self.kubectl.run_in(self.unpack.namespace, verb, names)
    }

    fn switch_to_cpb(&self) -> Vec<String> {
        self.kubectl.switch_to_cpb(self.snapshot, self.unpack.namespace)
    }
}
