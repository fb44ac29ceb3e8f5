//! Subscriptions that wait on a bundle for which no Job accounts.

use super::kubectl::{Kubectl, remark};
use super::objects::{Id, Subscription};
use super::present::Draft;
use super::retry::delete_plan;
use super::rules::{BAD_BUNDLE, STALE_FAILURE, UNKNOWN_CAUSE};
use super::snapshot::Snapshot;
use super::table::{Table, distinct};
use super::trouble::Evidence;
use super::unpack::{Progress, Unpack};
use crate::finding::{Code, Finding};

const NO_JOB: Code = Code::warning("no-unpack-job");

/// One a namespace, since OLM gives all Subscriptions there the same conditions.
pub fn findings(
    subscriptions: &[&Subscription],
    unpacks: &[Unpack],
    snapshot: &Snapshot,
    kubectl: &Kubectl,
) -> Vec<Finding> {
    let is_accounted_for =
        |unpack: &&Unpack| ![Progress::Gone, Progress::Unpacked].contains(&unpack.progress);
    let accounted_for =
        unpacks.iter().filter(is_accounted_for).flat_map(|it| &it.install.subscriptions);
    let accounted_for = distinct(accounted_for.map(|it| it.id.namespace.as_str()));
    let mut by_namespace = Table::<Vec<_>>::default();
    for &it in subscriptions {
        if it.is_waiting && accounted_for.binary_search(&it.id.namespace.as_str()).is_err() {
            by_namespace.get_or_default(Id::new(&it.id.namespace, "")).push(it);
        }
    }
    by_namespace.values().map(|waiting| finding(waiting, snapshot, kubectl)).collect()
}

fn finding(waiting: &[&Subscription], snapshot: &Snapshot, kubectl: &Kubectl) -> Finding {
    let first = waiting.iter().find(|it| it.unpack_failure.is_some()).unwrap_or(&waiting[0]);
    let plan = snapshot.install_plans.values().find(|plan| {
        plan.has_failed
            && plan.id.namespace == first.id.namespace
            && first.install_plan.as_ref() == Some(&plan.id.name)
    });
    let look_further = vec![
        remark("Look for the Job, and for what the catalog operator says of it:"),
        kubectl.run_in(&first.catalog.namespace, "get jobs", &[]),
        kubectl.catalog_operator_logs(snapshot, &first.catalog.namespace),
    ];
    let mut draft = match (&first.unpack_failure, plan) {
        (Some(failure), _) if failure.code == "ErrorPreventedUnpacking" => {
            let fix = remark(
                "Its author has to mend what the evidence names: `cpb check` on the bundle lists every flaw.",
            );
            Draft::new(
                BAD_BUNDLE,
                "the bundle was unpacked, but OLM cannot install what it holds",
                vec![fix],
            )
        }
        (Some(_), Some(plan)) => {
            let message = "a failed InstallPlan keeps OLM from trying again; its cause is unknown, since no failed Job was seen";
            let fix = vec![remark("To make OLM try again:"), delete_plan(&plan.id, kubectl)];
            Draft::new(STALE_FAILURE, message, fix)
        }
        (Some(_), None) => {
            let message = "the cause is unknown: OLM says that unpacking has failed, but no failed Job was seen";
            Draft::new(UNKNOWN_CAUSE, message, look_further)
        }
        (None, _) => Draft::new(
            NO_JOB,
            "OLM waits for a bundle, but no Job was seen unpacking it",
            look_further,
        ),
    };
    draft.subscriptions(waiting.iter().copied());
    if let Some(failure) = &first.unpack_failure {
        let object = format!("Subscription {}", first.id);
        draft.evidence(&Evidence::new("status", object, &[&failure.code, &failure.message]));
    }
    draft.finish()
}
