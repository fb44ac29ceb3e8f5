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
pub mod switch;

use std::cmp::Reverse;
use std::time::SystemTime;

pub use attempt::Attempt;
pub use case::{Case, Explanation, OlmRelease, Owner};
pub use clue::{Clue, Origin};
pub use start::{audit, image_known_for_amd64};

use crate::base::text::shortened;
use crate::cluster::objects::{ContainerState, Id, Pod, Reason};
use crate::doctor::context::Context;
use crate::doctor::finding::{Evidence, Finding, NodeFacts};

type PodRule = fn(&Case, &Clue) -> Option<Finding>;

/// The first that matches any clue wins, so the specific come before the general.
const RULES: &[PodRule] = &[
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
    crash::stale_cache,
    crash::killed_by_probe,
    crash::keeps_failing,
    crash::never_ready,
];

const MAX_LOG_LINES: usize = 10;
const MAX_LOG_LINE_BYTES: usize = 300;

/// A cause that some clue spells out.
pub fn stated_cause<'a>(case: &Case<'a>) -> Option<Explanation<'a>> {
    RULES.iter().find_map(|&rule| case.apply(rule))
}

/// What is wrong with the first of these long-running pods of which something can be said.
pub fn finding(context: &Context, owner: Owner, pods: &[&Pod]) -> Option<Finding> {
    pods.iter().find_map(|pod| {
        let mut events = context.cluster.events().about_pod(&pod.id);
        events.sort_by_key(|event| Reverse(event.last_seen));
        let attempt = Attempt::from_pod(pod, &events, context.cluster);
        let since = pod.created.max(pod.ready_changed);
        let workload = Workload { owner, kind: "pod", id: &pod.id, since };
        let mut finding = workload.evaluate(context, &attempt)?;
        finding.facts.pods.insert(pod.id.clone());
        finding.facts.log = last_lines(pod, context);
        Some(finding)
    })
}

/// A pod, or an object that should make one.
pub struct Workload<'a> {
    pub owner: Owner<'a>,
    pub kind: &'a str,
    pub id: &'a Id,
    /// Since when it has been trying.
    pub since: Option<SystemTime>,
}

impl Workload<'_> {
    /// Why the API server will not make its pod, which the reason tells.
    pub fn refusal(self, context: &Context, origin: Origin, reason: &Reason) -> Option<Finding> {
        let clue = Clue::from_text(origin, "FailedCreate", &reason.message);
        self.evaluate(context, &Attempt::from_clues(vec![clue]))
    }

    fn evaluate(self, context: &Context, attempt: &Attempt) -> Option<Finding> {
        let (Self { owner, kind, id, since }, coverage) = (self, context.coverage);
        // Nothing ticks while a pod waits for a node, and catalogs and OLM itself are seldom new.
        let age = match owner {
            Owner::Catalog(_) | Owner::Olm if attempt.node.is_none() => coverage.max_age(since),
            _ => coverage.min_age(since),
        };
        let (namespace, template) = (&id.namespace, attempt.template);
        let case = Case { context, attempt, owner, namespace, template, age };
        let (mut finding, clue) = stated_cause(&case)?;
        let facts = &mut finding.facts;
        facts.nodes.extend(attempt.node.map(|name| NodeFacts::new(name, context.cluster)));
        if let Some(clue) = clue {
            facts.container = case.container(clue).map(str::to_owned);
            facts.image = case.image(clue).map(str::to_owned);
            facts.evidence = Some(evidence(clue, attempt, format!("{kind} {id}")));
        }
        Some(finding)
    }
}

/// `object` is what the clue is from, unless that is the node.
pub fn evidence(clue: &Clue, attempt: &Attempt, object: String) -> Evidence {
    let exit = clue.exit_code.map(|code| format!("exit code {code}"));
    let parts = match exit.as_deref() {
        Some(exit) if clue.text.is_empty() => [clue.reason, exit],
        Some(_) => ["", clue.text],
        None => [clue.reason, clue.text],
    };
    let object = match attempt.node {
        Some(node) if clue.origin == Origin::Node => format!("node {node}"),
        _ => object,
    };
    Evidence::new(clue.origin.name(), object, &parts)
}

fn last_lines(pod: &Pod, context: &Context) -> Vec<String> {
    let state = pod.unhealthy_container().map(|container| &container.state);
    let Some(ContainerState::Failed { reason, .. }) = state else { return Vec::new() };
    let output = context.cluster.logs.get(&pod.id).unwrap_or(&reason.message);
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    // Go prints why it died, and then a long trace.
    let is_reason = |line: &&str| line.starts_with("panic: ") || line.starts_with("fatal error: ");
    let start =
        lines.iter().rposition(is_reason).unwrap_or(lines.len().saturating_sub(MAX_LOG_LINES));
    let shown = lines[start..].iter().take(MAX_LOG_LINES).map(|line| line.replace('\t', "    "));
    shown.map(|line| shortened(&line, MAX_LOG_LINE_BYTES).into_owned()).collect()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::cluster::Snapshot;

    /// The code for an operator's pod of this age, of which an event says this.
    fn code_for(seconds: u64, reason: &str, message: &str) -> &'static str {
        let snapshot = Snapshot::default();
        let reason = Reason { code: reason.to_owned(), message: message.to_owned() };
        let case = Case {
            context: &Context::new(&snapshot),
            attempt: &Attempt::from_clues(vec![Clue::new(Origin::Event, &reason)]),
            owner: Owner::Operator,
            namespace: "apps",
            template: None,
            age: Duration::from_secs(seconds),
        };
        stated_cause(&case).map_or("", |(cause, _)| cause.code.name)
    }

    #[test]
    fn a_failed_pull_gets_its_most_specific_cause() {
        for (why, code) in [
            ("no match for platform in manifest: not found", "image-lacks-platform"),
            ("x509: unknown authority (mirrors also failed)", "image-certificate"),
            ("401 Unauthorized for /v2/a?ns=quay.io", "image-not-mirrored"),
            ("unauthorized: manifest unknown", "image-unauthorized"),
            ("manifest unknown", "image-not-found"),
            ("dial tcp: i/o timeout", "image-pull-failed"),
        ] {
            assert_eq!(code_for(0, "Failed", &format!("Failed to pull image \"a\": {why}")), code);
        }
    }

    #[test]
    fn what_is_ordinary_at_first_is_a_cause_only_once_it_lasts() {
        for (seconds, reason, message, code) in [
            (60, "FailedScheduling", "1 Insufficient cpu", "pod-unschedulable"),
            (60, "FailedMount", "secret \"tls\" not found", "pod-cannot-start"),
            (60, "FailedCreate", "error looking up service account", "pod-refused"),
            (120, "Unhealthy", "Readiness probe failed", "probe-failed"),
            (300, "Pulling", "Pulling image \"a\"", "image-pull-failed"),
        ] {
            assert_eq!(code_for(seconds - 1, reason, message), "");
            assert_eq!(code_for(seconds, reason, message), code);
        }
    }
}
