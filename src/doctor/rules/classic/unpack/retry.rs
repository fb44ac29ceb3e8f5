//! The commands that make OLM unpack again.

use std::collections::BTreeSet;

use crate::cluster::objects::RETRY_ANNOTATION;
use crate::doctor::finding::Progress;
use crate::doctor::fix::{Kubectl, comment, commented_out};
use crate::doctor::unpack::Unpack;
use crate::report::codes::Code;
use crate::report::codes::doctor::API_FORBIDDEN;

const STILL_RUNNING: &str =
    "The Job is still running, and tries again by itself. If it fails first, run cpb doctor again.";
const DELETE_JOBS: &str = "Once the cause is gone, make OLM try again. The pods go with the Job: \
    cpb doctor --save FILE keeps what they say.";
const NOBODY_WAITS: &str =
    "No Subscription was seen waiting. If one does, annotate it with any new value to wake OLM.";
const RETRY_BY_ITSELF: &str =
    "To have OLM retry by itself from now on, in the namespace of the Subscription:";

/// `unpacks` are in one namespace. A running Job is left alone, and so is the ConfigMap, which
/// holds the record of the failure.
pub fn steps(unpacks: &[&Unpack], code: Code, kubectl: &Kubectl) -> Vec<String> {
    let failed: Vec<_> =
        unpacks.iter().filter(|unpack| unpack.progress >= Progress::Failed).collect();
    let Some(first) = failed.first() else { return vec![comment(STILL_RUNNING)] };
    let (mut jobs, mut plans, mut waiting) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    let mut can_retry = false;
    for unpack in &failed {
        for job in unpack.jobs.iter().filter(|job| job.has_failed()) {
            jobs.insert(job.id.name.as_str());
            // Releases that label their Jobs know the annotation. One whose Jobs expire needs none.
            can_retry |= job.is_labelled && !job.expires;
        }
        // A dump may hold a Job's pods and not the Job.
        if unpack.jobs.is_empty() && !unpack.pods.is_empty() {
            jobs.insert(unpack.job_name());
        }
        plans.extend(&unpack.owners.failed_plans);
        waiting.extend(unpack.waiting());
    }
    let delete = |kind: &str, names: Vec<&str>| {
        kubectl.run_in(first.namespace, &format!("delete --ignore-not-found {kind}"), &names)
    };
    let mut fix = Vec::new();
    if !jobs.is_empty() {
        fix.extend([comment(DELETE_JOBS), delete("job", jobs.into_iter().collect())]);
    }
    // OLM recreates the Role and its binding with the ConfigMap.
    if code == API_FORBIDDEN {
        fix.push(delete("configmap", failed.iter().map(|unpack| unpack.name).collect()));
    }
    fix.extend(plans.iter().map(|plan| kubectl.run_on("delete installplan", plan)));
    if fix.is_empty() {
        fix.push(comment("To make OLM try again:"));
    }
    let namespaces: BTreeSet<_> = waiting.iter().map(|id| &id.namespace).collect();
    fix.extend(kubectl.wake(waiting));
    if namespaces.is_empty() {
        fix.push(comment(NOBODY_WAITS));
    }
    if can_retry {
        let verb = format!("annotate --overwrite operatorgroup --all {RETRY_ANNOTATION}=5m");
        fix.push(comment(RETRY_BY_ITSELF));
        fix.extend(namespaces.iter().map(|name| commented_out(kubectl.run_in(name, &verb, &[]))));
        if namespaces.is_empty() {
            fix.push(commented_out(kubectl.run(&verb, &[])));
        }
    }
    fix
}
