//! The way on from a version that cannot be installed. OLM never leaves one by itself.

use serde_json::json;

use crate::cluster::objects::Id;
use crate::doctor::context::Context;
use crate::doctor::finding::Finding;
use crate::doctor::fix::{self, Change, FOR_THE_AUTHOR, SUBSCRIPTION, Step, choice, comment};
use crate::doctor::install::Subscribed;

const LEAVE_NOW: &str = "Leave the failed version, so that OLM takes the newer one. Custom \
    resources stay, but the operator may be down until then:";
const LEAVE_LATER: &str = "Once the catalog has a fixed version, leave this one. Custom resources \
    stay, but the operator may be down until OLM has installed that:";
const NO_EDGE: &str = "If OLM picks the failed version again, the catalog has no upgrade past it: \
    its maintainer has to add one.";
const WRITTEN_BACK: &str =
    "Then run cpb doctor again: OLM writes the old status back if it was resolving just then.";

/// The CSV that the catalog now offers in place of the one that an install aims at.
pub fn successor<'s>(context: &Context<'s>, install: &Subscribed<'s>) -> Option<&'s str> {
    install.offered_csv().or_else(|| {
        let channel = context.offer(install)?.channel(install.subscription.channel.as_deref())?;
        let is_other =
            !channel.head.is_empty() && install.subscription.target() != Some(&channel.head);
        is_other.then_some(channel.head.as_str())
    })
}

/// For a failure that only another version can cure. `installs` are those that have to be planned
/// again, and `failed` is the CSV at fault.
pub fn offer(context: &Context, finding: &mut Finding, installs: &[&Subscribed], failed: &str) {
    let at_fault = installs.iter().find(|install| install.subscription.target() == Some(failed));
    let successor = at_fault.or(installs.first()).and_then(|install| successor(context, install));
    if let Some(successor) = successor {
        finding.message += &format!("; the catalog now offers {successor}");
    }
    if installs.is_empty() {
        return;
    }
    let steps = &mut finding.facts.steps;
    if successor.is_some() {
        steps.retain(|step| *step != comment(FOR_THE_AUTHOR));
    }
    steps.push(comment(if successor.is_some() { LEAVE_NOW } else { LEAVE_LATER }));
    steps.extend(plan_again(installs));
    if installs.iter().any(|install| install.previous.is_some()) {
        steps.push(comment(NO_EDGE));
    }
}

/// Deleting a CSV deletes all that its plan has handed to it, so this is always the admin's choice.
pub fn plan_again(installs: &[&Subscribed]) -> Vec<Step> {
    let mut steps = Vec::new();
    for install in installs {
        steps.extend(install.csv.map(|csv| Step::Change(Change::DeleteCsv(csv.id.clone()))));
        if install.previous.is_none() && install.subscription.starting_csv.is_some() {
            let newest = json!({"spec": {"startingCSV": null}});
            steps.push(choice::patch(SUBSCRIPTION, install.id(), &newest));
        }
        steps.extend(rewind(install, install.previous.map(|csv| &csv.id)));
    }
    steps.extend(fix::wake(installs.iter().map(|install| install.id())));
    steps.push(comment(WRITTEN_BACK));
    choice::offer(steps)
}

/// Makes a Subscription forget its plan and its CSV, and go on from the CSV before, if any.
pub fn rewind(install: &Subscribed, previous: Option<&Id>) -> Vec<Step> {
    let (id, mut steps) = (install.id(), Vec::new());
    // OLM would tie a dependency to its old plan again, and then resolve nothing beside it.
    if install.subscription.generated_by.is_some() {
        steps.push(Step::Change(Change::Untie(id.clone())));
    }
    steps.push(Step::Change(Change::Rewind(id.clone(), previous.map(|csv| csv.name.clone()))));
    steps
}

/// OLM makes a new plan for the Subscriptions that waited for this one.
pub fn delete_plan(context: &Context, plan: &Id) -> Vec<Step> {
    let mut steps = Vec::new();
    for install in context.installs_in(&plan.namespace) {
        if install.subscription.generated_by.as_ref() == Some(&plan.name) {
            steps.push(Step::Change(Change::Untie(install.id().clone())));
        }
    }
    steps.push(Step::Change(Change::DeletePlan(plan.clone())));
    steps
}
