//! Why a pod does not run, be it an unpack Job's, a catalog's, an operator's or OLM's own.
//!
//! Each try at running is an [`Attempt`] with clues. A rule looks at one clue for one cause.

mod admission;
mod attempt;
mod case;
mod clue;
mod crash;
mod node;
mod pull;
mod start;
mod switch;

use std::cmp::Reverse;
use std::time::SystemTime;

pub use attempt::Attempt;
pub use case::{Case, Cause, Owner, PATIENCE, Release, Verdict, Workload};
pub use clue::{Clue, Origin};
pub use start::image_known_for_amd64;
pub use switch::to_cpb;

use super::context::Context;
use super::finding::{Evidence, Finding, NodeFacts, Stage};
use crate::base::text::shortened;
use crate::cluster::objects::{About, Id, Pod, Reason, State};

type Rule = fn(&Case, &Clue) -> Option<Cause>;

/// The first that matches any clue wins, so the specific come before the general.
const RULES: &[Rule] = &[
    node::not_linux,
    start::storage_limit,
    node::gave_up_the_pod,
    node::disk_full,
    node::no_pause_image,
    start::out_of_memory,
    start::wrong_architecture,
    start::cpu_too_old,
    start::old_library,
    start::no_threads,
    start::missing_program,
    pull::no_variant,
    pull::signature,
    pull::certificate,
    pull::mirror,
    pull::unauthorized,
    pull::not_found,
    pull::other,
    admission::quota,
    admission::pod_security,
    admission::other,
    node::unschedulable,
    crash::missing_setting,
    node::cannot_start_the_pod,
    pull::never_finished,
    crash::killed_by_probe,
    crash::keeps_failing,
    crash::never_ready,
];

const LOG_LINES: usize = 10;
const LOG_LINE_BYTES: usize = 300;

/// A cause that some clue spells out.
pub fn stated_cause<'a>(case: &Case<'a>) -> Option<Verdict<'a>> {
    RULES.iter().find_map(|&rule| case.apply(rule))
}

/// What is wrong with the first of these long-running pods of which something can be said.
pub fn finding(context: &Context, owner: Owner, stage: Stage, pods: &[&Pod]) -> Option<Finding> {
    pods.iter().find_map(|pod| {
        let events = context.snapshot.events_about(pod.id.clone());
        let mut events: Vec<_> =
            events.filter(|it| it.kind == About::Pod && it.about == pod.id).collect();
        events.sort_by_key(|event| Reverse(event.last_seen));
        let attempt = Attempt::of_pod(pod, &events, context.snapshot);
        let since = pod.created.max(pod.ready_changed);
        let mut finding = judge(context, (owner, stage), &pod.id, since, &attempt, "pod")?;
        finding.facts.pods.insert(pod.id.clone());
        finding.facts.log = last_lines(pod, context);
        Some(finding)
    })
}

/// Why the API server will not make a pod for this object, which says so in these words.
pub fn refusal(
    context: &Context,
    whose: (Owner, Stage),
    (kind, maker): (&str, &Id),
    since: Option<SystemTime>,
    (origin, words): (Origin, &Reason),
) -> Option<Finding> {
    let clue = Clue { reason: "FailedCreate", ..Clue::new(origin, words) };
    judge(context, whose, maker, since, &Attempt { clues: vec![clue], ..Attempt::default() }, kind)
}

fn judge(
    context: &Context,
    (owner, stage): (Owner, Stage),
    id: &Id,
    since: Option<SystemTime>,
    attempt: &Attempt,
    kind: &str,
) -> Option<Finding> {
    let coverage = &context.snapshot.coverage;
    // Nothing ticks while a pod waits for a node, and catalogs and OLM itself are seldom new.
    let age = match owner {
        Owner::Catalog(_) | Owner::Olm if attempt.node.is_none() => coverage.greatest_age(since),
        _ => coverage.age(since),
    };
    let workload = Workload { owner, namespace: &id.namespace, template: None, age };
    let case = Case { context, workload: &workload, attempt };
    let (cause, clue) = stated_cause(&case)?;
    let mut finding =
        Finding::new(cause.code, stage, cause.message, cause.fix).may_pass(cause.may_pass);
    let facts = &mut finding.facts;
    facts.container = clue.and_then(|clue| case.container(clue)).map(str::to_owned);
    facts.image = clue.and_then(|clue| case.image(clue)).map(str::to_owned);
    facts.nodes.extend(attempt.node.map(|name| NodeFacts::of(name, context.snapshot)));
    facts.evidence = clue.map(|clue| evidence(clue, attempt, format!("{kind} {id}")));
    Some(finding)
}

/// `object` is what the clue is from, unless that is the node.
pub fn evidence(clue: &Clue, attempt: &Attempt, object: String) -> Evidence {
    let exit = clue.exit_code.map(|code| format!("exit code {code}"));
    let parts = match exit.as_deref() {
        Some(exit) if clue.text.is_empty() => [clue.reason, exit],
        Some(_) => ["", clue.text],
        None => [clue.reason, clue.text],
    };
    let node = attempt.node.filter(|_| clue.origin == Origin::Node);
    Evidence::new(clue.origin.name(), node.map_or(object, |name| format!("node {name}")), &parts)
}

fn last_lines(pod: &Pod, context: &Context) -> Vec<String> {
    let Some(State::Failed { reason, .. }) = pod.ill_container().map(|it| &it.state) else {
        return Vec::new();
    };
    let output = context.snapshot.logs.get(&pod.id).unwrap_or(&reason.message);
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    // Go prints why it died, and then a long trace.
    let is_reason = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    let start = lines.iter().rposition(is_reason).unwrap_or(lines.len().saturating_sub(LOG_LINES));
    let shown = lines[start..].iter().take(LOG_LINES);
    shown.map(|line| shortened(&line.replace('\t', "    "), LOG_LINE_BYTES).into_owned()).collect()
}
