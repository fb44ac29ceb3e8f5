//! A Subscription waits for a bundle, and no Job accounts for that.

use super::{MOMENT, last_asked, unknown};
use crate::cluster::Kind;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::remark;
use crate::doctor::install::Install;
use crate::doctor::pod::PATIENCE;
use crate::doctor::stages::group;
use crate::doctor::stages::namespace::Namespace;
use crate::report::codes::Severity;
use crate::report::codes::doctor as codes;

pub fn finding(namespace: &Namespace, installs: &[&Install]) -> Option<Finding> {
    let context = namespace.context;
    let since = last_asked(namespace, installs)
        .max(installs.first()?.plan.as_ref().and_then(|it| it.created));
    let has_failed = installs.iter().any(|it| it.subscription.unpack_failure().is_some());
    let woken = namespace.installs.iter().filter_map(|it| it.subscription.woken).max();
    let is_due = if has_failed {
        woken.is_none() || context.has_lasted(woken, MOMENT)
    } else {
        context.has_lasted(since, MOMENT)
    };
    if !is_due {
        return None;
    }
    // OLM stops at a fault of the OperatorGroup before it looks at any Job.
    let is_known = context.snapshot.coverage.count(Kind::CatalogSource) > 0;
    let fault = group::fault(namespace, false).filter(|_| is_known);
    let mut finding = fault
        .map(|it| it.waited_on_by(installs.iter().map(|it| it.id())))
        .unwrap_or_else(|| without_job(namespace, installs));
    if since.is_some() && context.has_lasted(since, PATIENCE) {
        finding.severity = Severity::Error;
    }
    Some(finding)
}

/// For installs that say they wait for a bundle, of whose Job there is no trace.
pub fn without_job(namespace: &Namespace, installs: &[&Install]) -> Finding {
    let (context, kubectl) = (namespace.context, namespace.context.kubectl);
    let first = installs
        .iter()
        .find(|it| it.subscription.unpack_failure().is_some())
        .unwrap_or(&installs[0]);
    let (subscription, wake) = (first.subscription, kubectl.wake([first.id()]));
    let again =
        |steps: Vec<String>| [vec![remark("To make OLM try again:")], steps, wake.clone()].concat();
    let coverage = &context.snapshot.coverage;
    let plan = first.plan.as_deref().filter(|it| it.has_failed());
    let Some(words) = subscription.unpack_failure() else {
        let message = "OLM waits for a bundle, but no Job was seen unpacking it".to_owned();
        let finding = unknown(namespace, installs, Stage::Unpack, "");
        return Finding {
            code: codes::NO_UNPACK_JOB,
            severity: codes::NO_UNPACK_JOB.severity,
            message,
            ..finding
        };
    };
    let (code, message, fix) = match plan {
        _ if words.code == "ErrorPreventedUnpacking" => {
            let advice = remark(
                "Its author has to mend what the evidence names: cpb check on the bundle lists every flaw.",
            );
            (
                codes::BAD_BUNDLE,
                "the bundle was unpacked, but OLM cannot install what it holds",
                vec![advice],
            )
        }
        Some(plan) => {
            let message = "a failed InstallPlan keeps OLM from trying again; its cause is unknown, since no failed Job was seen";
            (
                codes::STALE_FAILURE,
                message,
                again(vec![kubectl.run_on("delete installplan", &plan.id)]),
            )
        }
        None if coverage.has_all(Kind::Job, &subscription.catalog.namespace) => (
            codes::STALE_FAILURE,
            "the Job failed and has been deleted, and OLM has not woken to make a new one",
            again(Vec::new()),
        ),
        None => {
            return unknown(
                namespace,
                installs,
                Stage::Unpack,
                "OLM says that unpacking has failed, but no failed Job was seen",
            );
        }
    };
    let finding =
        Finding::new(code, Stage::Unpack, message, fix).quoting("Subscription", first.id(), words);
    finding
        .may_pass(code == codes::STALE_FAILURE && plan.is_none())
        .waited_on_by(installs.iter().map(|it| it.id()))
}
