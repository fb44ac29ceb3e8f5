//! What the Job's own history shows, and what to say when nothing shows a cause.

use std::time::Duration;

use crate::cluster::objects::{Id, JobState};
use crate::doctor::finding::{Finding, Progress};
use crate::doctor::fix::{Step, choice, comment, docker_uri, look};
use crate::doctor::rules::classic::stalled::JOB_DELETED;
use crate::doctor::rules::pod::{self, Case, Explanation, Origin};
use crate::doctor::unpack::{Unpack, the_bundle};
use crate::report::codes::doctor as codes;

/// How long Kubernetes keeps an event.
const EVENT_TTL: Duration = Duration::from_secs(3600);

const JOB_MUTATED: &str =
    "OLM deletes a Job that something has changed, as GKE Autopilot changes resource requests.";
const MAYBE_OTHER_CPU: &str = "A program for another CPU ends in this way, with an exec format \
    error in its log. To check the image:";
const OLD_JOB: &str = "an old failed Job keeps OLM from trying again; its cause is unknown, since \
    no pod or event is left to tell, and may be gone";

/// What can be said of the whole unpack, where no attempt states a cause.
pub fn last_resort<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Explanation<'a>> {
    let without_clue = |cause| (cause, None);
    case.apply(pod::image_known_for_amd64)
        .or_else(|| replaced_in_a_loop(case, unpack).map(without_clue))
        .or_else(|| unexplained_attempt(case, unpack))
        .or_else(|| stale(case, unpack).or_else(|| unexplained(case, unpack)).map(without_clue))
}

/// OLM deletes a Job whose spec is not the one that it asked for.
fn replaced_in_a_loop(case: &Case, unpack: &Unpack) -> Option<Finding> {
    unpack.pods_made_in_loop()?;
    let fix = [
        comment(JOB_MUTATED),
        comment("Exempt the Jobs of this namespace from the webhook that does so:"),
        look::get("mutatingwebhookconfigurations", ""),
    ];
    let namespace = case.namespace;
    let message =
        format!("the Job is created and deleted in a loop in {namespace}, before it can end");
    Some(case.cause(codes::JOB_LOOP, message, fix))
}

fn unexplained_attempt<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Explanation<'a>> {
    // One failure of a young Job may be chance, and the Job has more tries.
    let failures = unpack.pods.iter().filter(|pod| pod.phase == "Failed").count();
    if failures < 2 && !case.has_waited() {
        return None;
    }
    let clues = || case.attempt.clues.iter();
    let ending = clues().find(|clue| clue.container.is_some() && clue.origin == Origin::Status);
    let container = ending.or(clues().find(|clue| clue.origin == Origin::Annotation))?.container?;
    let output = || clues().filter(|clue| clue.is_output_of(container));
    let error = output().rfind(|clue| clue.mentions(&["error", "panic", "fatal"]));
    let said = error.or(output().next());
    let clue = said.or(ending)?;

    let mut fix = Vec::new();
    if let Some(pod) = case.pod() {
        fix.push(comment("Read what the container says:"));
        fix.push(match clue.exit_code {
            Some(_) => look::logs(&pod, container),
            None => look::describe("pod", &pod),
        });
    }
    let what = match (clue.exit_code, said) {
        (Some(code), None) => {
            fix.extend(rule_out_architecture(case, container));
            format!("exited with code {code}, and no message or log of it was seen")
        }
        (Some(code), Some(_)) => {
            let bundle = the_bundle(unpack.bundle_image());
            format!("exited with code {code} on {bundle}, with a message that no rule knows")
        }
        (None, _) => format!("cannot start ({}), with a message that no rule knows", clue.reason),
    };
    let message = format!("the cause is unknown: container {container} {what}");
    Some((case.cause(codes::UNKNOWN_CAUSE, message, fix).may_pass(true), Some(clue)))
}

fn rule_out_architecture(case: &Case, container: &str) -> Vec<Step> {
    let home = if container == "pull" { "util" } else { container };
    match (case.architecture(), case.template.and_then(|template| template.image_of(home))) {
        (Some(cpu), Some(image)) if cpu != "amd64" => {
            vec![comment(MAYBE_OTHER_CPU), pod::audit(case, image)]
        }
        _ => Vec::new(),
    }
}

fn stale(case: &Case, unpack: &Unpack) -> Option<Finding> {
    if unpack.is_only_events()
        && unpack.progress == Progress::Failed
        && !unpack.owners.subscriptions.is_empty()
    {
        return Some(case.cause(codes::STALE_FAILURE, JOB_DELETED, []).may_pass(true));
    }
    let age = case.context.coverage.min_age(Some(unpack.job()?.failed?));
    (age > EVENT_TTL).then(|| case.cause(codes::STALE_FAILURE, OLD_JOB, []))
}

/// Kubernetes deletes the pod at the deadline, and with it the reason why that never ran.
fn timed_out(case: &Case, unpack: &Unpack) -> Option<Finding> {
    let (JobState::Failed(reason), image) = (&unpack.job()?.state, unpack.bundle_image()?) else {
        return None;
    };
    if reason.code != "DeadlineExceeded" || !unpack.pods.is_empty() {
        return None;
    }
    let message = "the cause is unknown: the Job's pod did not finish in time, and is gone; most \
        often the bundle's image cannot be pulled, or else the pod finds no node";
    let inspect = choice::other(format!("skopeo inspect --raw {}", docker_uri(image)));
    let fix =
        [comment("Check that the nodes can get the image, from their mirror if any:"), inspect];
    Some(case.cause(codes::UNKNOWN_CAUSE, message, fix).may_pass(true))
}

fn unexplained(case: &Case, unpack: &Unpack) -> Option<Finding> {
    if let Some(finding) = timed_out(case, unpack) {
        return Some(finding);
    }
    let again = comment("Run cpb doctor again during the next try, while its pod is there.");
    let describe = look::describe("job", &Id::new(case.namespace, unpack.job_name()));
    let (what, fix) = match unpack.progress {
        Progress::Failed => ("the Job has failed", again),
        Progress::Stuck => ("the Job should have ended by now", describe),
        _ => return None,
    };
    let message = format!(
        "the cause is unknown: {what}, and no status, event or log that was seen tells why"
    );
    Some(case.cause(codes::UNKNOWN_CAUSE, message, [fix]).may_pass(true))
}
