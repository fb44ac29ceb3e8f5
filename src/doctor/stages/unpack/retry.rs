//! The commands that make OLM unpack again.

use std::collections::BTreeSet;

use super::progress::Unpack;
use crate::cluster::objects::{Job, RETRY_ANNOTATION};
use crate::doctor::finding::Progress;
use crate::doctor::fix::{Kubectl, choice, remark};
use crate::report::codes::Code;
use crate::report::codes::doctor::API_FORBIDDEN;

/// `unpacks` are in one namespace. A running Job is left alone, and so is the ConfigMap, which holds
/// the record of the failure.
pub fn steps(unpacks: &[&Unpack], code: Code, kubectl: &Kubectl) -> Vec<String> {
    let failed: Vec<_> = unpacks.iter().filter(|it| it.progress >= Progress::Failed).collect();
    let Some(first) = failed.first() else {
        return vec![remark(
            "The Job is still running, and tries again by itself. If it fails first, run cpb doctor again.",
        )];
    };
    let jobs = || failed.iter().flat_map(|unpack| &unpack.jobs).filter(|job| job.has_failed());
    // A dump may hold a Job's pods and not the Job.
    let unseen = failed.iter().filter(|it| it.jobs.is_empty() && !it.pods.is_empty());
    let names =
        BTreeSet::from_iter(jobs().map(|job| &*job.id.name).chain(unseen.map(|it| it.job_name())));
    let delete = |kind: &str, names: Vec<&str>| {
        kubectl.run_in(first.namespace, &format!("delete --ignore-not-found {kind}"), &names)
    };
    let mut lines = Vec::new();
    if !names.is_empty() {
        lines.push(remark("Once the cause is gone, make OLM try again. The pods go with the Job: cpb doctor --save FILE keeps what they say."));
        lines.push(delete("job", names.into_iter().collect()));
    }
    // OLM makes the Role and its binding anew with the ConfigMap.
    if code == API_FORBIDDEN {
        lines.push(delete("configmap", failed.iter().map(|unpack| unpack.name).collect()));
    }
    let plans = BTreeSet::from_iter(failed.iter().flat_map(|it| &it.owners.failed_plans));
    lines.extend(plans.iter().map(|plan| kubectl.run_on("delete installplan", plan)));

    let waiting = || failed.iter().flat_map(|it| &it.owners.subscriptions).map(|it| &it.id);
    if lines.is_empty() {
        lines.push(remark("To make OLM try again:"));
    }
    lines.extend(kubectl.wake(waiting()));
    if waiting().next().is_none() {
        lines.push(remark("No Subscription was seen waiting. If one does, annotate it with any new value to wake OLM."));
    }
    // Releases that label their Jobs know the annotation. Those that let them expire do without it.
    if jobs().any(|job: &&Job| job.is_labelled && !job.expires) {
        let verb = format!("annotate --overwrite operatorgroup --all {RETRY_ANNOTATION}=5m");
        let namespaces = BTreeSet::from_iter(waiting().map(|id| &id.namespace));
        lines.push(remark(
            "To have OLM retry by itself from now on, in the namespace of the Subscription:",
        ));
        lines.extend(namespaces.iter().map(|name| choice(kubectl.run_in(name, &verb, &[]))));
        lines.extend(namespaces.is_empty().then(|| choice(kubectl.run(&verb, &[]))));
    }
    lines
}
