//! Gathers the attempts that failed alike, so that each cause is reported once.

use std::collections::BTreeSet;

use super::attempt::Attempt;
use super::clue::{Clue, Origin};
use super::kubectl::Kubectl;
use super::objects::{Id, JobState};
use super::rules::{Case, Cause, Verdict};
use super::snapshot::Snapshot;
use super::table::Table;
use super::unpack::Unpack;
use crate::text::{counted, shortened};

const MAX_EVIDENCE_BYTES: usize = 1000;

pub struct Trouble<'a> {
    pub cause: Cause,
    pub container: Option<String>,
    pub image: Option<String>,
    pub evidence: Option<Evidence>,
    pub unpacks: Vec<&'a Unpack<'a>>,
    /// Each as `NAMESPACE/NAME`.
    pub pods: BTreeSet<String>,
    pub nodes: BTreeSet<String>,
}

pub struct Evidence {
    pub source: &'static str,
    /// Such as `pod olm/NAME`.
    pub object: String,
    pub text: String,
}

pub fn find<'a>(unpacks: &'a [Unpack], snapshot: &Snapshot, kubectl: &Kubectl) -> Vec<Trouble<'a>> {
    let mut troubles: Vec<Trouble> = Vec::new();
    let mut places = Table::<Option<usize>>::default();
    for unpack in unpacks {
        for trouble in of_unpack(unpack, snapshot, kubectl) {
            let likeness = format!("{:?} {}", trouble.container, trouble.cause.message);
            let place = places.get_or_default(Id::new(unpack.namespace, &likeness));
            let place = *place.get_or_insert(troubles.len());
            match troubles.get_mut(place) {
                Some(earlier) => earlier.absorb(trouble),
                None => troubles.push(trouble),
            }
        }
    }
    troubles
}

fn of_unpack<'a>(unpack: &'a Unpack, snapshot: &Snapshot, kubectl: &Kubectl) -> Vec<Trouble<'a>> {
    let attempts = Attempt::all(unpack, snapshot);
    let case = |attempt| Case { snapshot, unpack, attempt, kubectl };
    let explain = |attempt, verdict| (attempt, Trouble::new(unpack, &case(attempt), verdict));
    let (mut explained, mut unexplained) = (Vec::new(), Vec::new());
    for attempt in &attempts {
        match case(attempt).stated_cause() {
            Some(verdict) => explained.push(explain(attempt, verdict)),
            None => unexplained.push(attempt),
        }
    }
    if explained.is_empty() {
        let is_ill = |attempt: &&Attempt| attempt.clues.iter().any(|clue| clue.container.is_some());
        let has_output = |attempt: &&Attempt| attempt.clues.iter().any(Clue::is_output);
        let telling = attempts.iter().find(has_output).or(attempts.iter().find(is_ill));
        if let Some(attempt) = telling.or(attempts.first()) {
            explained.extend(case(attempt).last_resort().map(|it| explain(attempt, it)));
        }
    }
    // Of the pods that ended alike, the log of only one may have been read.
    for attempt in unexplained.into_iter().filter(|attempt| attempt.ending().is_some()) {
        match explained.iter_mut().find(|(other, _)| other.ending() == attempt.ending()) {
            Some((_, trouble)) => trouble.count_in(attempt, unpack),
            None => explained.extend(case(attempt).inferred_cause().map(|it| explain(attempt, it))),
        }
    }
    explained.into_iter().map(|(_, trouble)| trouble).collect()
}

impl<'a> Trouble<'a> {
    fn new<'c>(unpack: &'a Unpack, case: &Case<'c>, (cause, clue): Verdict<'c>) -> Self {
        let mut trouble = Self {
            cause,
            container: clue.and_then(|clue| case.container(clue)).map(str::to_owned),
            image: clue.and_then(|clue| case.image(clue)).map(str::to_owned),
            evidence: match clue {
                Some(clue) => Some(Evidence::of_clue(clue, case.attempt, unpack)),
                None => Evidence::of_job(unpack),
            },
            unpacks: vec![unpack],
            pods: BTreeSet::new(),
            nodes: BTreeSet::new(),
        };
        trouble.count_in(case.attempt, unpack);
        trouble
    }

    fn count_in(&mut self, attempt: &Attempt, unpack: &Unpack) {
        self.pods.extend(attempt.pod.map(|name| format!("{}/{name}", unpack.namespace)));
        self.nodes.extend(attempt.node.map(str::to_owned));
    }

    fn absorb(&mut self, other: Self) {
        self.unpacks.extend(other.unpacks);
        self.unpacks.dedup_by_key(|unpack| unpack.name);
        self.pods.extend(other.pods);
        self.nodes.extend(other.nodes);
    }
}

impl Evidence {
    pub fn new(source: &'static str, object: String, parts: &[&str]) -> Self {
        let parts: Vec<_> = parts.iter().copied().filter(|part| !part.is_empty()).collect();
        let text = parts.join(": ").split_whitespace().collect::<Vec<_>>().join(" ");
        Self { source, object, text: shortened(&text, MAX_EVIDENCE_BYTES).into_owned() }
    }

    pub fn quoting(clue: &Clue, object: String) -> Self {
        let exit = clue.exit_code.map(|code| format!("exit code {code}"));
        let parts = match exit.as_deref() {
            Some(exit) if clue.text.is_empty() => [clue.reason, exit],
            Some(_) => ["", clue.text],
            None => [clue.reason, clue.text],
        };
        Self::new(clue.origin.name(), object, &parts)
    }

    fn of_clue(clue: &Clue, attempt: &Attempt, unpack: &Unpack) -> Self {
        let namespace = unpack.namespace;
        let object = match (clue.origin, attempt.pod) {
            (Origin::Node, _) => format!("node {}", attempt.node.unwrap_or_default()),
            (Origin::Annotation, _) => format!("ConfigMap {namespace}/{}", unpack.name),
            (_, Some(pod)) => format!("pod {namespace}/{pod}"),
            (_, None) => format!("Job {namespace}/{}", unpack.job_name()),
        };
        Self::quoting(clue, object)
    }

    fn of_job(unpack: &Unpack) -> Option<Self> {
        let object = format!("Job {}/{}", unpack.namespace, unpack.job_name());
        if let Some(pods) = unpack.pods_made_in_loop() {
            let text = format!("{} made, and no end of a Job", counted(pods as usize, "pod"));
            return Some(Self::new("event", object, &["SuccessfulCreate", &text]));
        }
        let (source, reason) = match unpack.job().map(|job| &job.state) {
            Some(JobState::Failed(reason)) => ("status", reason),
            Some(_) => return None,
            None => ("event", &unpack.ending()?.reason),
        };
        Some(Self::new(source, object, &[&reason.code, &reason.message]))
    }
}
