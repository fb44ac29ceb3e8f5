//! An InstallPlan awaits approval, has failed, tries one step again and again, or is lost.

mod approval;
mod failure;
mod lost;

use std::collections::BTreeMap;

pub use lost::LOST;

use crate::doctor::finding::Stage;
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};

pub const NOT_COMPLETE: Rule = Rule {
    scope: Scope::ObjectsOfNamespace(evaluate),
    precedence: Precedence::Plan,
    yields_to: &[],
};

fn evaluate<'s>(namespace: &Namespace<'s>) -> Vec<Outcome<'s>> {
    let mut by_plan = BTreeMap::new();
    for install in namespace.installs_at(Stage::Plan) {
        if let Some(plan) = install.plan.as_deref() {
            let (_, installs) = by_plan.entry(&plan.id).or_insert((plan, Vec::new()));
            installs.push(install);
        }
    }
    let mut outcomes = Vec::new();
    for (plan, mut installs) in by_plan.into_values() {
        // A dependency does not refer to the plan that has made it until its CSV exists.
        installs.extend(namespace.installs_without_plan().filter(|install| {
            let subscription = install.subscription;
            subscription.plan.is_none() && subscription.generated_by.as_ref() == Some(&plan.id.name)
        }));
        let finding = approval::finding(namespace, plan)
            .or_else(|| failure::finding(namespace, plan, &installs))
            .or_else(|| lost::status(namespace, plan));
        let Some(mut finding) = finding else { continue };
        finding.facts.install_plan = Some(plan.id.clone());
        let waiting = installs.into_iter().map(Subscribed::id);
        outcomes.push(Cause::fault(finding.waited_on_by(waiting)).into());
    }
    outcomes
}
