//! A plan, or its status, is not there. OLM waits for it for ever.

use std::borrow::Cow;
use std::time::Duration;

use crate::cluster::objects::InstallPlan;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Change, Step, comment};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::classic::leave;
use crate::report::codes::doctor as codes;

pub const LOST: Rule =
    Rule { scope: Scope::Subscription(evaluate), precedence: Precedence::LostPlan, yields_to: &[] };

/// OLM writes a plan, its status and the Subscription's reference to it within a second.
const TIME_TO_WRITE: Duration = Duration::from_secs(45);

/// The catalog operator ended between the two writes, or a backup was restored without statuses.
pub fn status(namespace: &Namespace, plan: &InstallPlan) -> Option<Finding> {
    let context = namespace.context;
    let plan = context.cluster.plans().get(&plan.id).found()?;
    if !plan.lacks_status() || !context.has_lasted(plan.created, TIME_TO_WRITE) {
        return None;
    }
    let mut fix = vec![comment("Delete it, so that OLM makes a new one:")];
    fix.extend(leave::delete_plan(context, &plan.id));
    let message = format!("the InstallPlan {} has no status, and OLM skips such a plan", plan.id);
    Some(Finding::new(codes::PLAN_LOST, Stage::Plan, message, namespace.then_wake(fix)))
}

fn evaluate<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let (context, subscription, id) = (namespace.context, install.subscription, install.id());
    let moved = subscription.updated.max(subscription.asked());
    if !subscription.has_status || !context.has_lasted(moved, TIME_TO_WRITE) {
        return None;
    }
    let lookup = |name: &str| context.cluster.plans().get(&namespace.id(name));
    let (message, fix) = match (&subscription.plan, &subscription.generated_by) {
        // OLM would have referred to the plan at once, if it had found it.
        (None, Some(name)) if lookup(name).found().is_none() => {
            let message = format!(
                "OLM resolves nothing in {}: the annotation olm.generated-by of the Subscription \
                 {id} names the InstallPlan {name}, which is gone",
                namespace.name
            );
            (
                message,
                vec![comment("Remove the annotation:"), Step::Change(Change::Untie(id.clone()))],
            )
        }
        (Some(name), _) if lookup(name).is_absent() && is_waiting(install) => {
            let mut fix =
                vec![comment("Make the Subscription forget it, so that OLM plans again:")];
            fix.extend(leave::rewind(install, install.previous.map(|csv| &csv.id)));
            (format!("the Subscription {id} waits for the InstallPlan {name}, which is gone"), fix)
        }
        _ => return None,
    };
    let finding = Finding::new(codes::PLAN_LOST, Stage::Plan, message, namespace.then_wake(fix));
    Some(Cause::explaining([install], finding).holding_up(namespace.installs_without_plan()).into())
}

fn is_waiting(install: &Subscribed) -> bool {
    install.is_at(Stage::Plan) && !matches!(install.plan, Some(Cow::Borrowed(_)))
}
