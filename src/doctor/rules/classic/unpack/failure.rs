//! The tries that were made at unpacking a bundle. Those that failed alike become one finding.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::{api, bundle, job, retry};
use crate::base::text::counted;
use crate::cluster::Kind;
use crate::cluster::objects::{Id, JobState};
use crate::doctor::context::Context;
use crate::doctor::finding::{Evidence, Finding, NodeFacts, Progress};
use crate::doctor::rules::pod::{
    self, Attempt, Case, Clue, Explanation, OlmRelease, Origin, Owner,
};
use crate::doctor::unpack::Unpack;

type UnpackRule = fn(&Case, &Unpack, &Clue) -> Option<Finding>;

/// They come before those for any pod. The first that matches any clue wins.
const RULES: &[UnpackRule] = &[
    bundle::too_large,
    bundle::unwritable_volume,
    bundle::bad,
    api::no_token,
    api::third_party,
    api::untrusted,
    api::proxy,
    api::forbidden,
    api::unreachable,
    api::refused,
];

/// A cause that some clue spells out.
fn stated_cause<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Explanation<'a>> {
    let own = RULES.iter().find_map(|rule| case.apply(|case, clue| rule(case, unpack, clue)));
    own.or_else(|| pod::stated_cause(case))
}

pub struct FailedAttempts<'a> {
    finding: Finding,
    unpacks: Vec<&'a Unpack<'a>>,
    nodes: BTreeSet<String>,
}

pub fn all<'a>(context: &Context, unpack: &'a Unpack) -> Vec<FailedAttempts<'a>> {
    let attempts = attempts_at(context, unpack);
    let cases = || attempts.iter().map(|attempt| case_of(context, unpack, attempt));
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
    fn new<'c>(unpack: &'a Unpack, case: &Case<'c>, (mut finding, clue): Explanation<'c>) -> Self {
        finding.facts.container = clue.and_then(|clue| case.container(clue)).map(str::to_owned);
        finding.facts.image = clue.and_then(|clue| case.image(clue)).map(str::to_owned);
        finding.facts.evidence = evidence(unpack, case, clue);
        let mut failure = Self { finding, unpacks: vec![unpack], nodes: BTreeSet::new() };
        failure.add(case);
        failure
    }

    fn is_like<'c>(&self, case: &Case<'c>, (cause, clue): &Explanation<'c>) -> bool {
        cause.message == self.finding.message
            && clue.and_then(|clue| case.container(clue)) == self.finding.facts.container.as_deref()
    }

    pub fn likeness(&self) -> (&'a str, Option<String>, String) {
        let Finding { facts, message, .. } = &self.finding;
        (self.unpacks[0].namespace, facts.container.clone(), message.clone())
    }

    fn add(&mut self, case: &Case) {
        self.finding.facts.pods.extend(case.pod());
        self.nodes.extend(case.attempt.node.map(str::to_owned));
    }

    /// `other` is of one unpack, and those of an unpack come one after the other.
    pub fn merge(&mut self, other: Self) {
        if self.unpacks.last().is_none_or(|last| last.name != other.unpacks[0].name) {
            self.unpacks.extend(other.unpacks);
        }
        self.finding.facts.pods.extend(other.finding.facts.pods);
        self.nodes.extend(other.nodes);
    }

    pub fn into_finding(self, context: &Context) -> Finding {
        let Self { mut finding, unpacks, nodes } = self;
        finding.facts.steps.extend(retry::steps(context, &unpacks, finding.code));
        let mut jobs = unpacks.iter().filter_map(|unpack| unpack.job());
        let is_retried = jobs.all(|job| job.expires || !job.has_failed());
        let facts = &mut finding.facts;
        facts.may_pass &= is_retried;
        facts.jobs = unpacks.iter().map(|unpack| unpack.facts()).collect();
        facts.nodes = nodes.iter().map(|name| NodeFacts::new(name, context.cluster)).collect();
        let mut finding = finding.waited_on_by(unpacks.iter().flat_map(|unpack| unpack.waiting()));
        let has_seen_all = context.coverage.has_all(Kind::Subscription, "");
        let is_abandoned = has_seen_all && finding.facts.subscriptions.is_empty();
        if is_abandoned {
            finding.facts.related.push("no Subscription waits for it".to_owned());
        }
        finding.only_warning_if(is_abandoned || unpacks.iter().all(|own| own.owners.is_outdated))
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

/// The pods whose logs are worth reading: of those that ended alike for no known cause, one.
pub fn unexplained_pods(context: &Context) -> Vec<Id> {
    let mut pods = Vec::new();
    for unpack in &context.unpacks {
        let mut seen = BTreeSet::new();
        for attempt in &attempts_at(context, unpack) {
            let case = case_of(context, unpack, attempt);
            if let Some(ending) = attempt.ending()
                && seen.insert((ending, attempt.node))
                && stated_cause(&case, unpack).is_none()
            {
                pods.extend(case.pod());
            }
        }
    }
    pods
}

/// Each pod, present or gone; the Job, if it could make no pod; or a failure on record.
fn attempts_at<'s>(context: &Context<'s>, unpack: &Unpack<'s>) -> Vec<Attempt<'s>> {
    if unpack.progress == Progress::Complete {
        return Vec::new();
    }
    let mut events_by_pod = BTreeMap::<&Id, Vec<_>>::new();
    for &event in unpack.events.iter().filter(|event| !event.is_about_job()) {
        events_by_pod.entry(&event.about).or_default().push(event);
    }
    let mut attempts = Vec::new();
    for pod in unpack.pods.iter().filter(|pod| pod.phase != "Succeeded") {
        let events = events_by_pod.get(&pod.id).map_or(&[][..], Vec::as_slice);
        attempts.push(Attempt::from_pod(pod, events, context.cluster));
    }
    for (pod, events) in &events_by_pod {
        let is_gone = context.cluster.pods().get(pod).found().is_none();
        if is_gone && !unpack.predates_jobs(events[0].last_seen, None) {
            attempts.push(Attempt::from_events(pod, events));
        }
    }
    // The Job has made up for a pod that was taken from it.
    if unpack.pods.iter().any(|pod| !pod.has_ended() && !pod.is_disrupted) {
        attempts.retain(|attempt| !attempt.was_disrupted);
    }
    attempts.push(Attempt::from_clues(refusals(unpack)));
    // A Job that is there tells more, and may have got further since.
    if let Some(failure) = unpack.last_failure()
        && !unpack.predates_jobs(failure.time, None)
        && attempts.iter().all(|attempt| attempt.ending().is_none())
    {
        attempts.push(Attempt::from_clues(vec![Clue::from_record(failure)]));
    }
    attempts
}

fn refusals<'s>(unpack: &Unpack<'s>) -> Vec<Clue<'s>> {
    if unpack.pods.iter().any(|pod| pod.phase != "Failed") {
        return Vec::new();
    }
    let refusals = unpack.events.iter().copied().filter(|event| {
        event.is(&["FailedCreate"])
            && !unpack.predates_jobs(event.last_seen, event.about_uid.as_deref())
    });
    refusals.map(Clue::from_event).collect()
}

fn case_of<'s>(context: &'s Context, unpack: &Unpack<'s>, attempt: &'s Attempt) -> Case<'s> {
    let release = if unpack.template().is_some_and(|template| template.predates_gzip) {
        OlmRelease::Before0_19
    } else if unpack.job().is_some_and(|job| !job.is_labelled) {
        OlmRelease::Before0_26
    } else {
        OlmRelease::Later
    };
    Case {
        context,
        attempt,
        owner: Owner::Unpack(unpack.owners.catalog, release),
        namespace: unpack.namespace,
        template: attempt.template.or(unpack.template()),
        age: if unpack.progress == Progress::Failed { Duration::MAX } else { unpack.running_for },
    }
}
