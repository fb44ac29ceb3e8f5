//! Gathers the attempts that failed alike, so that each cause is reported once.

use std::collections::{BTreeMap, BTreeSet};

use super::{api, attempts, bundle, job, retry};
use crate::base::text::counted;
use crate::cluster::objects::{Id, JobState};
use crate::doctor::context::Context;
use crate::doctor::finding::{Evidence, Finding, NodeFacts, Stage};
use crate::doctor::rules::pod::{self, Case, Clue, Explanation, Origin, PodCause};
use crate::doctor::unpack::Unpack;

type UnpackRule = fn(&Case, &Unpack, &Clue) -> Option<PodCause>;

/// They come before those for any pod. The first that matches any clue wins.
const RULES: &[UnpackRule] = &[
    bundle::too_large,
    bundle::unwritable_volume,
    bundle::bad,
    api::no_token,
    api::webhook_down,
    api::untrusted,
    api::proxy,
    api::forbidden,
    api::unreachable,
    api::refused,
];

/// A cause that some clue spells out.
pub fn stated_cause<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Explanation<'a>> {
    let own = RULES.iter().find_map(|rule| case.apply(|case, clue| rule(case, unpack, clue)));
    own.or_else(|| pod::stated_cause(case))
}

pub struct FailedAttempts<'a> {
    cause: PodCause,
    container: Option<String>,
    image: Option<String>,
    evidence: Option<Evidence>,
    unpacks: Vec<&'a Unpack<'a>>,
    pods: BTreeSet<Id>,
    nodes: BTreeSet<String>,
}

pub fn all<'a>(context: &Context, unpack: &'a Unpack) -> Vec<FailedAttempts<'a>> {
    let attempts = attempts::all(context, unpack);
    let cases = || attempts.iter().map(|attempt| attempts::case(context, unpack, attempt));
    let (mut failures, mut unexplained) = (Vec::<FailedAttempts>::new(), Vec::new());
    // Of the pods that ended alike, the log of only one may have been read.
    let mut by_ending = BTreeMap::new();
    for case in cases() {
        match (stated_cause(&case, unpack), failures.last_mut()) {
            (None, _) => unexplained.push(case),
            (Some(found), Some(last)) if last.is_like(&case, &found) => last.add(&case),
            (Some(found), _) => {
                by_ending.entry(case.attempt.ending()).or_insert(failures.len());
                failures.push(FailedAttempts::new(unpack, &case, found));
            }
        }
    }
    let with =
        |wanted: fn(&Clue) -> bool| cases().find(|case| case.attempt.clues.iter().any(wanted));
    if failures.is_empty()
        && let telling = with(|clue| clue.is_output()).or(with(|clue| clue.container.is_some()))
        && let Some(case) = telling.or(cases().next())
        && let Some(found) = job::last_resort(&case, unpack)
    {
        by_ending.insert(case.attempt.ending(), 0);
        failures.push(FailedAttempts::new(unpack, &case, found));
    }
    for case in unexplained.iter().filter(|case| case.attempt.ending().is_some()) {
        if let Some(&index) = by_ending.get(&case.attempt.ending()) {
            failures[index].add(case);
        } else if let Some(found) = case.apply(pod::image_known_for_amd64) {
            by_ending.insert(case.attempt.ending(), failures.len());
            failures.push(FailedAttempts::new(unpack, case, found));
        }
    }
    failures
}

impl<'a> FailedAttempts<'a> {
    fn new<'c>(unpack: &'a Unpack, case: &Case<'c>, (cause, clue): Explanation<'c>) -> Self {
        let mut failure = Self {
            cause,
            container: clue.and_then(|clue| case.container(clue)).map(str::to_owned),
            image: clue.and_then(|clue| case.image(clue)).map(str::to_owned),
            evidence: evidence(unpack, case, clue),
            unpacks: vec![unpack],
            pods: BTreeSet::new(),
            nodes: BTreeSet::new(),
        };
        failure.add(case);
        failure
    }

    fn is_like<'c>(&self, case: &Case<'c>, (cause, clue): &Explanation<'c>) -> bool {
        cause.message == self.cause.message
            && clue.and_then(|clue| case.container(clue)) == self.container.as_deref()
    }

    pub fn likeness(&self) -> (&'a str, Option<String>, String) {
        (self.unpacks[0].namespace, self.container.clone(), self.cause.message.clone())
    }

    fn add(&mut self, case: &Case) {
        self.pods.extend(case.pod());
        self.nodes.extend(case.attempt.node.map(str::to_owned));
    }

    /// `other` is of one unpack, and those of an unpack come one after the other.
    pub fn merge(&mut self, other: Self) {
        if self.unpacks.last().is_none_or(|last| last.name != other.unpacks[0].name) {
            self.unpacks.extend(other.unpacks);
        }
        self.pods.extend(other.pods);
        self.nodes.extend(other.nodes);
    }

    pub fn into_finding(self, context: &Context) -> Finding {
        let PodCause { code, message, mut fix, may_pass, policies } = self.cause;
        fix.extend(retry::steps(&self.unpacks, code, context.kubectl));
        let unpacks = || self.unpacks.iter().copied();
        let is_retried =
            unpacks().filter_map(Unpack::job).all(|job| job.expires || !job.has_failed());
        let mut finding = Finding::new(code, Stage::Unpack, message, fix)
            .waited_on_by(unpacks().flat_map(Unpack::waiting))
            .may_pass(may_pass && is_retried)
            .only_warning_if(unpacks().all(|unpack| unpack.owners.is_outdated));
        let facts = &mut finding.facts;
        facts.jobs = unpacks().map(Unpack::facts).collect();
        facts.nodes = self.nodes.iter().map(|name| NodeFacts::new(name, context.objects)).collect();
        (facts.pods, facts.container, facts.image) = (self.pods, self.container, self.image);
        (facts.evidence, facts.network_policies) = (self.evidence, policies);
        finding
    }
}

fn evidence(unpack: &Unpack, case: &Case, clue: Option<&Clue>) -> Option<Evidence> {
    let job = format!("Job {}/{}", unpack.namespace, unpack.job_name());
    if let Some(clue) = clue {
        let object = match (clue.origin, case.pod()) {
            (Origin::Annotation, _) => format!("ConfigMap {}/{}", unpack.namespace, unpack.name),
            (_, Some(pod)) => format!("pod {pod}"),
            (_, None) => job,
        };
        return Some(pod::evidence(clue, case.attempt, object));
    }
    if let Some(pods) = unpack.pods_made_in_loop() {
        let text = format!("{} made, and no end of a Job", counted(pods as usize, "pod"));
        return Some(Evidence::new("event", job, &["SuccessfulCreate", &text]));
    }
    let (source, reason) = match unpack.job().map(|job| &job.state) {
        Some(JobState::Failed(reason)) => ("status", reason),
        Some(_) => return None,
        None => ("event", &unpack.ending()?.reason),
    };
    Some(Evidence::new(source, job, &[&reason.code, &reason.message]))
}
