//! A Subscription waits for a bundle, and no Job accounts for that.

use super::{MOMENT, ON_ITS_WAY, last_asked, unknown};
use crate::cluster::Kind;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FOR_THE_AUTHOR, comment};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Judge, Outcome, Precedence, Rule};
use crate::doctor::rules::classic::group;
use crate::report::codes::Severity;
use crate::report::codes::doctor as codes;

pub const NO_JOB: Rule = Rule {
    reads: &[Kind::CatalogSource, Kind::OperatorGroup, Kind::PackageManifest, Kind::Pod],
    judge: Judge::Namespace(judge),
    precedence: Precedence::NoJob,
    yields_to: ON_ITS_WAY,
};

const FAILED_PLAN: &str = "a failed InstallPlan keeps OLM from trying again; its cause is unknown, \
    since no failed Job was seen";
pub const JOB_DELETED: &str =
    "the Job failed and has been deleted, and OLM has not woken to make a new one";

fn judge<'s>(namespace: &Namespace<'s>) -> Option<Outcome<'s>> {
    let (context, installs) = (namespace.context, namespace.installs_at(Stage::Unpack));
    let first = installs.first()?;
    let planned = first.plan.as_ref().and_then(|plan| plan.created);
    let since = last_asked(namespace, &installs).max(planned);
    let failed = installs.iter().find(|install| install.subscription.unpack_failure().is_some());
    if !context.has_lasted(if failed.is_some() { namespace.woken() } else { since }, MOMENT) {
        return None;
    }
    // OLM stops at a fault of the OperatorGroup before it looks at any Job.
    let mut finding = match group::fault(namespace, false) {
        Some(fault) if context.coverage.count(Kind::CatalogSource) > 0 => fault,
        _ => without_job(namespace, failed.unwrap_or(first)),
    };
    if since.is_some() && context.has_lasted(since, STUCK_AFTER) {
        finding.severity = Severity::Error;
    }
    Some(Cause::explaining(installs, finding).holding_up(namespace.installs_without_plan()).into())
}

/// For an install that says it waits for a bundle, of whose Job there is no trace.
pub fn without_job(namespace: &Namespace, install: &Subscribed) -> Finding {
    let (context, subscription) = (namespace.context, install.subscription);
    let Some(reason) = subscription.unpack_failure() else {
        let code = codes::NO_UNPACK_JOB;
        let message = "OLM waits for a bundle, but no Job was seen unpacking it".to_owned();
        let finding = unknown(namespace, install, Stage::Unpack, "");
        return Finding { code, severity: code.severity, message, ..finding };
    };
    let mut retry = context.kubectl.wake([install.id()]);
    retry.insert(0, comment("To make OLM try again:"));
    let finding = if subscription.bundle_refusal().is_some() {
        let message = "the bundle was unpacked, but OLM cannot install what it holds";
        Finding::new(codes::BAD_BUNDLE, Stage::Unpack, message, [comment(FOR_THE_AUTHOR)])
    } else if let Some(plan) = install.plan.as_deref().filter(|plan| plan.has_failed()) {
        retry.insert(1, context.kubectl.run_on("delete installplan", &plan.id));
        Finding::new(codes::STALE_FAILURE, Stage::Unpack, FAILED_PLAN, retry)
    } else if context.coverage.has_all(Kind::Job, &subscription.catalog.namespace) {
        Finding::new(codes::STALE_FAILURE, Stage::Unpack, JOB_DELETED, retry).may_pass(true)
    } else {
        let what = "OLM says that unpacking has failed, but no failed Job was seen";
        return unknown(namespace, install, Stage::Unpack, what);
    };
    finding.quoting("Subscription", install.id(), reason)
}
