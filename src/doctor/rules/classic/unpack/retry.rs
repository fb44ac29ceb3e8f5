//! The commands that make OLM unpack again.

use std::collections::BTreeSet;

use crate::cluster::objects::RETRY_ANNOTATION;
use crate::doctor::context::Context;
use crate::doctor::finding::Progress;
use crate::doctor::fix::{self, Change, Command, Step, choice, comment};
use crate::doctor::rules::classic::leave;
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
pub fn steps(context: &Context, unpacks: &[&Unpack], code: Code) -> Vec<Step> {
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
    let (namespace, mut fix) = (first.namespace.to_owned(), Vec::new());
    if !jobs.is_empty() {
        let names = jobs.into_iter().map(str::to_owned).collect();
        fix.push(comment(DELETE_JOBS));
        fix.push(Step::Change(Change::DeleteJobs { namespace: namespace.clone(), names }));
    }
    // OLM recreates the Role and its binding with the ConfigMap.
    if code == API_FORBIDDEN {
        let names = failed.iter().map(|unpack| unpack.name.to_owned()).collect();
        fix.push(Step::Change(Change::DeleteBundles { namespace, names }));
    }
    for plan in plans {
        fix.extend(leave::delete_plan(context, plan));
    }
    if fix.is_empty() && !waiting.is_empty() {
        fix.push(comment("To make OLM try again:"));
    }
    let namespaces: BTreeSet<_> = waiting.iter().map(|id| &id.namespace).collect();
    fix.extend(fix::wake(waiting));
    if namespaces.is_empty() {
        fix.push(comment(NOBODY_WAITS));
    }
    if can_retry {
        let verb = format!("annotate --overwrite operatorgroup --all {RETRY_ANNOTATION}=5m");
        fix.push(comment(RETRY_BY_ITSELF));
        let annotate = |namespace: &str| choice::run(Command::kubectl(namespace, &verb));
        fix.extend(namespaces.iter().map(|name| annotate(name)));
        if namespaces.is_empty() {
            fix.push(annotate(""));
        }
    }
    fix
}
