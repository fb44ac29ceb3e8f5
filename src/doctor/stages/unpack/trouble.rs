//! Gathers the attempts that failed alike, so that each cause is reported once.

use std::collections::{BTreeMap, BTreeSet};

use super::progress::Unpack;
use super::{retry, rules};
use crate::base::text::counted;
use crate::cluster::objects::{Id, JobState};
use crate::doctor::context::Context;
use crate::doctor::finding::{Evidence, Finding, NodeFacts, Stage};
use crate::doctor::pod::{self, Attempt, Case, Cause, Clue, Origin, Verdict};

pub struct Trouble<'a> {
    cause: Cause,
    container: Option<String>,
    image: Option<String>,
    evidence: Option<Evidence>,
    unpacks: Vec<&'a Unpack<'a>>,
    pods: BTreeSet<Id>,
    nodes: BTreeSet<String>,
}

pub fn of<'a>(unpack: &'a Unpack, context: &Context) -> Vec<Trouble<'a>> {
    let (attempts, workload) = (unpack.attempts(context.snapshot), unpack.workload());
    let case = |attempt| Case { context, workload: &workload, attempt };
    let mut troubles: Vec<(&Attempt, Trouble)> = Vec::new();
    let mut unexplained = Vec::new();
    for attempt in &attempts {
        let Some(verdict) = rules::stated_cause(&case(attempt), unpack) else {
            unexplained.push(attempt);
            continue;
        };
        match troubles.last_mut().filter(|(_, last)| last.is_like(&verdict, &case(attempt))) {
            Some((_, last)) => last.count_in(&case(attempt)),
            None => troubles.push((attempt, Trouble::new(unpack, &case(attempt), verdict))),
        }
    }
    let explain = |attempt, verdict| (attempt, Trouble::new(unpack, &case(attempt), verdict));
    if troubles.is_empty() {
        let is_ill = |attempt: &&Attempt| attempt.clues.iter().any(|clue| clue.container.is_some());
        let has_output = |attempt: &&Attempt| attempt.clues.iter().any(Clue::is_output);
        let telling = attempts.iter().find(has_output).or(attempts.iter().find(is_ill));
        if let Some(attempt) = telling.or(attempts.first()) {
            troubles
                .extend(rules::last_resort(&case(attempt), unpack).map(|it| explain(attempt, it)));
        }
    }
    // Of the pods that ended alike, the log of only one may have been read.
    let places = troubles.iter().enumerate().rev();
    let mut by_ending = BTreeMap::from_iter(places.map(|(place, it)| (it.0.ending(), place)));
    for attempt in unexplained.into_iter().filter(|attempt| attempt.ending().is_some()) {
        if let Some(&place) = by_ending.get(&attempt.ending()) {
            troubles[place].1.count_in(&case(attempt));
        } else if let Some(verdict) = rules::inferred_cause(&case(attempt)) {
            by_ending.insert(attempt.ending(), troubles.len());
            troubles.push(explain(attempt, verdict));
        }
    }
    troubles.into_iter().map(|(_, trouble)| trouble).collect()
}

impl<'a> Trouble<'a> {
    fn new<'c>(unpack: &'a Unpack, case: &Case<'c>, (cause, clue): Verdict<'c>) -> Self {
        let mut trouble = Self {
            cause,
            container: clue.and_then(|clue| case.container(clue)).map(str::to_owned),
            image: clue.and_then(|clue| case.image(clue)).map(str::to_owned),
            evidence: clue.map(|clue| of_clue(clue, case, unpack)).or_else(|| of_job(unpack)),
            unpacks: vec![unpack],
            pods: BTreeSet::new(),
            nodes: BTreeSet::new(),
        };
        trouble.count_in(case);
        trouble
    }

    fn is_like<'c>(&self, (cause, clue): &Verdict<'c>, case: &Case<'c>) -> bool {
        cause.message == self.cause.message
            && clue.and_then(|clue| case.container(clue)) == self.container.as_deref()
    }

    pub fn likeness(&self) -> (&'a str, Option<String>, String) {
        (self.unpacks[0].namespace, self.container.clone(), self.cause.message.clone())
    }

    fn count_in(&mut self, case: &Case) {
        self.pods.extend(case.pod());
        self.nodes.extend(case.attempt.node.map(str::to_owned));
    }

    /// `other` is of one unpack, and those of an unpack come one after the other.
    pub fn absorb(&mut self, other: Self) {
        if self.unpacks.last().is_none_or(|last| last.name != other.unpacks[0].name) {
            self.unpacks.extend(other.unpacks);
        }
        self.pods.extend(other.pods);
        self.nodes.extend(other.nodes);
    }

    pub fn into_finding(self, context: &Context) -> Finding {
        let Cause { code, message, fix, may_pass, policies } = self.cause;
        let fix = [fix, retry::steps(&self.unpacks, code, context.kubectl)].concat();
        let waiting = self.unpacks.iter().flat_map(|it| &it.owners.subscriptions);
        let mut finding = Finding::new(code, Stage::Unpack, message, fix)
            .waited_on_by(waiting.map(|it| &it.id))
            .may_pass(
                may_pass
                    && self
                        .unpacks
                        .iter()
                        .all(|it| it.job().is_none_or(|job| job.expires || !job.has_failed())),
            )
            .only_warning_if(self.unpacks.iter().all(|it| it.owners.is_outdated));
        let facts = &mut finding.facts;
        facts.jobs = self.unpacks.iter().map(|unpack| unpack.facts()).collect();
        facts.nodes = self.nodes.iter().map(|name| NodeFacts::of(name, context.snapshot)).collect();
        (facts.pods, facts.container, facts.image) = (self.pods, self.container, self.image);
        (facts.evidence, facts.network_policies) = (self.evidence, policies);
        finding
    }
}

fn of_clue(clue: &Clue, case: &Case, unpack: &Unpack) -> Evidence {
    let object = match (clue.origin, case.pod()) {
        (Origin::Annotation, _) => format!("ConfigMap {}/{}", unpack.namespace, unpack.name),
        (_, Some(pod)) => format!("pod {pod}"),
        (_, None) => format!("Job {}/{}", unpack.namespace, unpack.job_name()),
    };
    pod::evidence(clue, case.attempt, object)
}

fn of_job(unpack: &Unpack) -> Option<Evidence> {
    let object = format!("Job {}/{}", unpack.namespace, unpack.job_name());
    if let Some(pods) = unpack.pods_made_in_loop() {
        let text = format!("{} made, and no end of a Job", counted(pods as usize, "pod"));
        return Some(Evidence::new("event", object, &["SuccessfulCreate", &text]));
    }
    let (source, reason) = match unpack.job().map(|job| &job.state) {
        Some(JobState::Failed(reason)) => ("status", reason),
        Some(_) => return None,
        None => ("event", &unpack.ending()?.reason),
    };
    Some(Evidence::new(source, object, &[&reason.code, &reason.message]))
}
