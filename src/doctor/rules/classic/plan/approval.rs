//! A plan awaits approval. It is one for a whole namespace, and may do more than was asked for.

use crate::base::text::listed;
use crate::cluster::objects::InstallPlan;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Change, Step, comment};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::overwrite;
use crate::doctor::rules::classic::sharing;
use crate::report::codes::doctor as codes;

const JUDGE_FIRST: &str =
    "cpb upgrades tells whether it would work, and what it changes. To approve it:";
const INSTALL_APART: &str = "OLM cannot carry out a part of a plan. To leave one operator as it \
    is, install the other in a namespace of its own.";

pub fn finding(namespace: &Namespace, plan: &InstallPlan) -> Option<Finding> {
    if !plan.awaits_approval() {
        return None;
    }
    let manual = namespace.installs.iter().filter(|install| install.subscription.is_manual);
    let why = match listed(manual.map(Subscribed::id), 5).as_str() {
        "" => "a Subscription was Manual when it was made".to_owned(),
        ids if namespace.installs.len() == 1 => format!("the Subscription {ids} is Manual"),
        ids => {
            format!("the Subscription {ids} is Manual, which makes every plan of its namespace so")
        }
    };
    let (mut changes, mut upgrades) = (Vec::new(), 0);
    for csv in &plan.csvs {
        match namespace.context.replaced_by(plan, csv) {
            Some(running) => {
                changes.insert(upgrades, format!("upgrades {running} to {csv}"));
                upgrades += 1;
            }
            None => changes.push(format!("installs {csv}")),
        }
    }
    let (id, changes) = (&plan.id, listed(changes, 10));
    let message = format!("the InstallPlan {id} awaits approval, since {why}; it {changes}");
    let mut fix = vec![comment(JUDGE_FIRST), Step::Change(Change::Approve(id.clone()))];
    if upgrades > 0 && plan.csvs.len() > 1 {
        fix.push(comment(INSTALL_APART));
    }
    let mut finding = Finding::new(codes::APPROVAL_NEEDED, Stage::Plan, message, fix);
    // An upgrade rewrites what the version before has made.
    if upgrades == 0 {
        finding.facts.related = overwrites(namespace, plan);
    }
    Some(finding)
}

fn overwrites(&Namespace { context, name, .. }: &Namespace, plan: &InstallPlan) -> Vec<String> {
    let (existing, unseen): (Vec<_>, _) =
        overwrite::of_plan(context, plan).into_iter().partition(|object| object.exists);
    let mut lines = Vec::new();
    for (objects, verb) in [(&existing, "it overwrites"), (&unseen, "it writes, and may overwrite")]
    {
        let names = objects.iter().map(|own| format!("{} {}", own.step.kind, own.step.name));
        if !objects.is_empty() {
            lines.push(format!("{verb}: {}", listed(names, 10)));
        }
    }
    let crds = existing.iter().filter(|object| object.step.kind == "CustomResourceDefinition");
    lines.extend(crds.filter_map(|crd| sharing::other_owners(context, &crd.step.name, name)));
    lines
}
