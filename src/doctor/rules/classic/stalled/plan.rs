//! An InstallPlan cannot be written, was not seen, or does not move.

use super::unknown;
use crate::cluster::Kind;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FIX_QUOTED_ERROR, comment};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Judge, Outcome, Precedence, Rule};
use crate::report::codes::doctor as codes;

pub const UNWRITTEN: Rule = Rule {
    reads: &[],
    judge: Judge::Namespace(unwritten),
    precedence: Precedence::UnwrittenPlan,
    // All that can have something to say of an operator that runs.
    yields_to: &[
        Precedence::JobRunning,
        Precedence::JobFailed,
        Precedence::Csv,
        Precedence::Resolution,
        Precedence::OtherResolverError,
        Precedence::Unpacked,
    ],
};

pub const STALLED: Rule = Rule {
    reads: &[Kind::Pod],
    judge: Judge::Subscription(stalled),
    precedence: Precedence::StalledPlan,
    yields_to: &[],
};

/// Where OLM cannot write the plan of an upgrade, all else looks installed.
fn unwritten<'s>(namespace: &Namespace<'s>) -> Option<Outcome<'s>> {
    let first = namespace.installs.first()?;
    let reason = first.subscription.plan_write_failure()?;
    // After a try that went well, the condition stays until the old CSV is gone.
    let has_settled = |install: &Subscribed| {
        let changed = install.csv.and_then(|csv| csv.changed);
        install.is_installed() && namespace.context.has_lasted(changed, STUCK_AFTER)
    };
    if !namespace.installs.iter().all(has_settled) {
        return None;
    }
    let message = format!("OLM cannot write the InstallPlan of an upgrade in {}", namespace.name);
    let fix = namespace.then_wake([comment(FIX_QUOTED_ERROR)]);
    let finding = Finding::new(codes::PLAN_FAILED, Stage::Plan, message, fix);
    let finding = finding.quoting("Subscription", first.id(), reason).may_pass(true);
    Some(Cause::explaining(namespace.installs, finding).into())
}

fn stalled<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let (context, subscription) = (namespace.context, install.subscription);
    let plan = install.plan.as_deref();
    let moved =
        subscription.updated.max(subscription.asked()).max(plan.and_then(|plan| plan.moved));
    if !install.is_at(Stage::Plan) || !context.has_lasted(moved, STUCK_AFTER) {
        return None;
    }
    let what = if let Some(plan) = plan {
        // Nothing records when a plan was approved, so the moment after that looks old.
        if plan.is_approved && plan.phase == "RequiresApproval" && context.coverage.is_live() {
            return None;
        }
        let mut what = format!("the InstallPlan {} has not moved for minutes", plan.id);
        if let Some(step) = plan.next_step() {
            what += &format!(", where {} {} is {}", step.kind, step.name, step.status);
        }
        what
    } else {
        let name = subscription.plan.as_ref()?;
        format!("the InstallPlan {name} of the Subscription {} was not seen", install.id())
    };
    let mut finding = unknown(namespace, install, Stage::Plan, &what);
    finding.facts.install_plan = plan.map(|plan| plan.id.clone());
    Some(Cause::explaining([install], finding).into())
}
