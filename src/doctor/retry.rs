//! The commands that make OLM try again.

use super::kubectl::{Kubectl, remark};
use super::objects::{Id, UNPACK_LABEL};
use super::rules::{STALE_FAILURE, UNKNOWN_CAUSE};
use super::table::{Table, distinct};
use super::trouble::Trouble;
use super::unpack::Unpack;

const RETRY_ANNOTATION: &str = "operatorframework.io/bundle-unpack-min-retry-interval=5m";

pub fn steps(trouble: &Trouble, kubectl: &Kubectl) -> Vec<String> {
    let unpacks = || trouble.unpacks.iter();
    let delete = |kind: &str, names: Vec<&str>| {
        let verb = format!("delete --ignore-not-found {kind}");
        unpacks().next().map(|first| kubectl.run_in(first.namespace, &verb, &names))
    };
    let mut lines = vec![remark("To make OLM try again:")];
    lines.extend(delete("job", unpacks().flat_map(|unpack| job_names(unpack)).collect()));
    if !trouble.cause.needs_configmap {
        lines.extend(delete("configmap", unpacks().map(|unpack| unpack.name).collect()));
    }
    let mut plans = Table::default();
    for &plan in unpacks().flat_map(|unpack| &unpack.install.failed_plans) {
        plans.insert(plan.clone(), plan);
    }
    lines.extend(plans.values().map(|plan| delete_plan(plan, kubectl)));
    lines.extend(retry_by_itself(trouble, kubectl));
    lines
}

/// OLM then clears the Subscription's reference to it, and resolves anew.
pub fn delete_plan(plan: &Id, kubectl: &Kubectl) -> String {
    kubectl.run_in(&plan.namespace, "delete installplan", &[&plan.name])
}

fn job_names<'a>(unpack: &Unpack<'a>) -> Vec<&'a str> {
    distinct(unpack.jobs.iter().map(|job| job.id.name.as_str()).chain([unpack.job_name()]))
}

/// Only releases that label their Jobs know the annotation, and those that let them expire do
/// without it.
fn retry_by_itself(trouble: &Trouble, kubectl: &Kubectl) -> Vec<String> {
    let mut jobs = trouble.unpacks.iter().filter_map(|unpack| unpack.job());
    let may_pass = [STALE_FAILURE, UNKNOWN_CAUSE].contains(&trouble.cause.code);
    if !jobs.any(|job| {
        job.has_failed()
            && (may_pass || (!job.expires && job.template.labels.contains_key(UNPACK_LABEL)))
    }) {
        return Vec::new();
    }
    let subscriptions = trouble.unpacks.iter().flat_map(|unpack| &unpack.install.subscriptions);
    let namespaces = distinct(subscriptions.map(|it| it.id.namespace.as_str()));
    let verb = format!("annotate --overwrite operatorgroup --all {RETRY_ANNOTATION}");
    let mut lines = vec![remark("To make OLM 0.26 or later retry by itself from now on:")];
    lines.extend(namespaces.iter().map(|namespace| kubectl.run_in(namespace, &verb, &[])));
    if namespaces.is_empty() {
        lines.push(format!("# in the namespace of the Subscription, kubectl {verb}"));
    }
    lines
}
