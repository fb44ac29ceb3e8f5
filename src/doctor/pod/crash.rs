//! A pod that should keep running does not.

use std::time::Duration;

use super::case::{Case, Cause, Owner};
use super::clue::{Clue, Origin};
use crate::doctor::fix::remark;
use crate::report::codes::doctor as codes;

/// An operator may have to win an election and fill its caches.
const TIME_TO_BE_READY: Duration = Duration::from_secs(120);

fn look_closer(case: &Case, clue: &Clue) -> Vec<String> {
    let (Some(pod), kubectl) = (case.pod(), case.context.kubectl) else { return Vec::new() };
    let logs = clue.container.map(|container| kubectl.logs(&pod, container));
    [kubectl.run_on("describe pod", &pod)].into_iter().chain(logs).collect()
}

/// A Secret, a ConfigMap or a key that the pod refers to.
pub fn missing_setting(case: &Case, clue: &Clue) -> Option<Cause> {
    let is_needed = clue.is(&["CreateContainerConfigError"])
        || (clue.is(&["FailedMount"]) && case.has_waited());
    (is_needed && !case.is_unpack() && clue.says(&["not found", "couldn't find key", "non-existent"])).then(|| {
        let fix = [remark("Create the Secret or ConfigMap that the evidence names. The pod then starts by itself.")];
        let message = format!("{} needs a Secret or a ConfigMap that is not there", case.the_pod());
        Cause { may_pass: !case.has_waited(), ..Cause::new(codes::POD_CANNOT_START, message, fix) }
    })
}

pub fn killed_by_probe(case: &Case, clue: &Clue) -> Option<Cause> {
    let probe =
        ["liveness", "startup"].into_iter().find(|name| clue.says(&[&format!("{name} probe")]))?;
    // Every start fails a few probes. Only the kubelet's verdict, or a loop, makes them the cause.
    let clues = || case.attempt.clues.iter();
    let was_killed = clues().any(|it| it.is(&["Killing"]))
        || (probe == "liveness" && case.attempt.is_looping)
        || clues().any(|it| matches!(it.exit_code, Some(137 | 143)));
    let is_better =
        |other: &Clue| other.is(&["Unhealthy"]) && other.says(&[&format!("{probe} probe")]);
    let is_best = clue.is(&["Unhealthy"]) || (clue.is(&["Killing"]) && !clues().any(is_better));
    (was_killed && is_best).then(|| {
        let advice = match case.workload.owner {
            Owner::Catalog(_) => "It answers too slowly. Give it more CPU and memory, or a catalog image with a prebuilt cache:",
            _ => "It answers too slowly, or not at all. Its log may tell which:",
        };
        let fix = [vec![remark(advice)], look_closer(case, clue)].concat();
        let message = format!("{} fails its {probe} probe, and is restarted for that", case.the_pod());
        Cause { may_pass: !case.attempt.is_looping, ..Cause::new(codes::PROBE_FAILED, message, fix) }
    })
}

pub fn keeps_failing(case: &Case, clue: &Clue) -> Option<Cause> {
    let container =
        clue.container.filter(|_| clue.origin == Origin::Status && !case.is_unpack())?;
    let with_advice = |advice| [vec![remark(advice)], look_closer(case, clue)].concat();
    if clue.exit_code.is_none() && !case.attempt.is_looping {
        let message =
            format!("container {container} of {} cannot start ({})", case.the_pod(), clue.reason);
        let fix = with_advice("Mend what the evidence names. For more:");
        return case.has_waited().then(|| Cause::new(codes::POD_CANNOT_START, message, fix));
    }
    // Many an operator exits once, because it came up before its certificate did.
    (case.attempt.is_looping || case.has_had_its_time()).then(|| {
        let exit = clue.exit_code.map_or_else(String::new, |code| format!(", exit code {code}"));
        let message = format!(
            "container {container} of {} keeps crashing (CrashLoopBackOff{exit})",
            case.the_pod()
        );
        Cause::new(codes::POD_CRASHING, message, with_advice("Mend what its log names:"))
    })
}

pub fn never_ready(case: &Case, clue: &Clue) -> Option<Cause> {
    (clue.is(&["Unhealthy"]) && case.workload.age >= TIME_TO_BE_READY).then(|| {
        let fix = [vec![remark("Its log may tell what it waits for:")], look_closer(case, clue)];
        let message = format!("{} runs, but fails its probe and so is not ready", case.the_pod());
        Cause::new(codes::PROBE_FAILED, message, fix.concat()).that_may_pass()
    })
}
