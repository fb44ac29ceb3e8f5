//! A pod that should keep running does not.

use std::time::Duration;

use serde_json::json;

use super::case::{Case, Owner};
use super::clue::{Clue, Origin};
use crate::doctor::finding::Finding;
use crate::doctor::fix::{Step, choice, comment, look};
use crate::report::codes::doctor as codes;

/// An operator may have to win an election and fill its caches.
const TIME_TO_BE_READY: Duration = Duration::from_secs(120);

const CREATE_SETTING: &str =
    "Create the Secret or ConfigMap that the evidence names. The pod then starts by itself.";
const SPEED_UP_CATALOG: &str = "It answers too slowly. Give it more CPU and memory, or a catalog \
    image with a prebuilt cache:";
const REBUILD_CACHE: &str = "Its maintainer has to build the image again, with opm serve \
    --cache-only as the last step. Until then, OLM 0.26 and later can serve the files without it:";

fn look_closer(case: &Case, clue: &Clue, advice: &'static str) -> Vec<Step> {
    let mut fix = vec![comment(advice)];
    if let Some(pod) = case.pod() {
        fix.push(look::describe("pod", &pod));
        fix.extend(clue.container.map(|container| look::logs(&pod, container)));
    }
    fix
}

/// A Secret, a ConfigMap or a key that the pod refers to.
pub fn missing_setting(case: &Case, clue: &Clue) -> Option<Finding> {
    let is_needed = clue.is(&["CreateContainerConfigError"])
        || (clue.is(&["FailedMount"]) && case.has_waited());
    let phrases = ["not found", "couldn't find key", "non-existent"];
    if !is_needed || case.is_unpack() || !clue.mentions(&phrases) {
        return None;
    }
    let message = format!("{} needs a Secret or a ConfigMap that is not there", case.the_pod());
    let cause = case.cause(codes::POD_CANNOT_START, message, [comment(CREATE_SETTING)]);
    Some(cause.may_pass(!case.has_waited()))
}

/// `opm serve` refuses a cache that was built of other files, or by another release of it.
pub fn stale_cache(case: &Case, clue: &Clue) -> Option<Finding> {
    let Owner::Catalog(name) = case.owner else { return None };
    if !clue.mentions(&["integrity check failed", "cache directory has unexpected contents"]) {
        return None;
    }
    let content = json!({"catalogDir": "/configs", "cacheDir": null});
    let change = json!({"spec": {"grpcPodConfig": {"extractContent": content}}});
    let fix = [comment(REBUILD_CACHE), choice::patch("catalogsource", &case.beside(name), &change)];
    Some(case.cause(codes::POD_CRASHING, "the cache in its image does not match its files", fix))
}

pub fn killed_by_probe(case: &Case, clue: &Clue) -> Option<Finding> {
    let probe =
        ["liveness probe", "startup probe"].into_iter().find(|name| clue.mentions(&[name]))?;
    // Every start fails a few probes. Only the kubelet's verdict, or a loop, makes them the cause.
    let clues = || case.attempt.clues.iter();
    let is_kill =
        |other: &Clue| other.is(&["Killing"]) || matches!(other.exit_code, Some(137 | 143));
    let was_killed = clues().any(is_kill) || (probe == "liveness probe" && case.attempt.is_looping);
    let is_better = |other: &Clue| other.is(&["Unhealthy"]) && other.mentions(&[probe]);
    let is_best = clue.is(&["Unhealthy"]) || (clue.is(&["Killing"]) && !clues().any(is_better));
    if !was_killed || !is_best {
        return None;
    }
    let advice = match case.owner {
        Owner::Catalog(_) => SPEED_UP_CATALOG,
        _ => "It answers too slowly, or not at all. Its log may tell which:",
    };
    let message = format!("{} fails its {probe}, and is restarted for that", case.the_pod());
    let cause = case.cause(codes::PROBE_FAILED, message, look_closer(case, clue, advice));
    Some(cause.may_pass(!case.attempt.is_looping))
}

pub fn keeps_failing(case: &Case, clue: &Clue) -> Option<Finding> {
    if clue.origin != Origin::Status || case.is_unpack() {
        return None;
    }
    let container = format!("container {} of {}", clue.container?, case.the_pod());
    if clue.exit_code.is_none() && !case.attempt.is_looping {
        let message = format!("{container} cannot start ({})", clue.reason);
        let fix = look_closer(case, clue, "Fix the error quoted above. For more:");
        return case.has_waited().then(|| case.cause(codes::POD_CANNOT_START, message, fix));
    }
    // Many an operator exits once, because it came up before its certificate did.
    if !case.attempt.is_looping && !case.is_overdue() {
        return None;
    }
    let exit = clue.exit_code.map_or_else(String::new, |code| format!(", exit code {code}"));
    let message = format!("{container} keeps crashing (CrashLoopBackOff{exit})");
    let fix = look_closer(case, clue, "Fix the error in its log:");
    Some(case.cause(codes::POD_CRASHING, message, fix))
}

pub fn never_ready(case: &Case, clue: &Clue) -> Option<Finding> {
    if !clue.is(&["Unhealthy"]) || case.age < TIME_TO_BE_READY {
        return None;
    }
    let message = format!("{} runs, but fails its probe and so is not ready", case.the_pod());
    let fix = look_closer(case, clue, "Its log may tell what it waits for:");
    Some(case.cause(codes::PROBE_FAILED, message, fix).may_pass(true))
}
