//! What the Job's own history shows, and what to say when nothing shows a cause.

use std::time::Duration;

use super::progress::Unpack;
use crate::doctor::finding::Progress;
use crate::doctor::fix::{choice, in_registry, remark, word};
use crate::doctor::pod::{Case, Cause, Origin, Verdict};
use crate::report::codes::doctor as codes;

/// How long Kubernetes keeps an event.
const EVENT_LIFE: Duration = Duration::from_secs(3600);

/// OLM deletes a Job whose spec is not the one that it asked for.
pub fn replaced_in_a_loop(case: &Case, unpack: &Unpack) -> Option<Cause> {
    unpack.pods_made_in_loop()?;
    let fix = [
        remark(
            "OLM deletes a Job that something has changed, as GKE Autopilot changes resource requests.",
        ),
        remark("Exempt the Jobs of this namespace from the webhook that does so:"),
        case.context.kubectl.run("get mutatingwebhookconfigurations", &[]),
    ];
    let message = format!(
        "the Job is created and deleted in a loop in {}, before it can end",
        unpack.namespace
    );
    Some(Cause::new(codes::JOB_LOOP, message, fix))
}

pub fn unexplained_attempt<'a>(case: &Case<'a>, unpack: &Unpack) -> Option<Verdict<'a>> {
    // One failure of a young Job may be chance, and the Job has more tries.
    let failures = unpack.pods.iter().filter(|pod| pod.phase == "Failed").count();
    if failures < 2 && !case.has_waited() {
        return None;
    }
    let clues = &case.attempt.clues;
    let ending =
        clues.iter().find(|clue| clue.container.is_some() && clue.origin == Origin::Status);
    let container =
        ending.or(clues.iter().find(|clue| clue.origin == Origin::Annotation))?.container?;
    let output = || clues.iter().filter(|clue| clue.is_output_of(container));
    let words = output().rfind(|clue| clue.says(&["error", "panic", "fatal"])).or(output().next());
    let clue = words.or(ending)?;

    let mut fix = Vec::new();
    if let Some(pod) = case.pod() {
        fix.push(remark("Read what the container says:"));
        fix.push(choice(match clue.exit_code {
            Some(_) => case.context.kubectl.logs(&pod, container),
            None => case.context.kubectl.run_on("describe pod", &pod),
        }));
    }
    let message = match (clue.exit_code, words) {
        (Some(code), None) => {
            fix.extend(rule_out_architecture(case, container));
            format!(
                "container {container} exited with code {code}, and no message or log of it was seen"
            )
        }
        (Some(code), Some(_)) => format!(
            "container {container} exited with code {code} on {}, in words that no rule knows",
            unpack.bundle()
        ),
        (None, _) => format!(
            "container {container} cannot start ({}), in words that no rule knows",
            clue.reason
        ),
    };
    Some((
        Cause::new(codes::UNKNOWN_CAUSE, format!("the cause is unknown: {message}"), fix)
            .that_may_pass(),
        Some(clue),
    ))
}

fn rule_out_architecture(case: &Case, container: &str) -> Vec<String> {
    let home = if container == "pull" { "util" } else { container };
    let image = case.template().and_then(|template| template.image_of(home));
    let Some((cpu, image)) = case.architecture().filter(|&cpu| cpu != "amd64").zip(image) else {
        return Vec::new();
    };
    vec![
        remark(
            "A program for another CPU ends in this way, with an exec format error in its log. To check the image:",
        ),
        choice(format!(
            "cpb audit --platform {} {}",
            word(format_args!("linux/{cpu}")),
            in_registry(image)
        )),
    ]
}

pub fn stale(case: &Case, unpack: &Unpack) -> Option<Cause> {
    if unpack.is_only_events()
        && unpack.progress == Progress::Failed
        && !unpack.owners.subscriptions.is_empty()
    {
        let message =
            "the Job failed and has been deleted, and OLM has not woken to make a new one";
        return Some(Cause::new(codes::STALE_FAILURE, message, []).that_may_pass());
    }
    let age = case.context.snapshot.coverage.age(Some(unpack.job()?.failed?));
    let message = "an old failed Job keeps OLM from trying again; its cause is unknown, since no \
                   pod or event is left to tell, and may be gone";
    (age > EVENT_LIFE).then(|| Cause::new(codes::STALE_FAILURE, message, []))
}

pub fn unexplained(case: &Case, unpack: &Unpack) -> Option<Cause> {
    let (message, fix) = match unpack.progress {
        Progress::Failed => (
            "the Job has failed",
            remark("Run cpb doctor again during the next try, while its pod is there."),
        ),
        Progress::Stuck => {
            ("the Job should have ended by now", case.command("describe job", &[unpack.job_name()]))
        }
        _ => return None,
    };
    let message = format!(
        "the cause is unknown: {message}, and no status, event or log that was seen tells why"
    );
    Some(Cause::new(codes::UNKNOWN_CAUSE, message, [fix]).that_may_pass())
}
