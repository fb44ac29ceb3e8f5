//! The ClusterServiceVersion exists, and its operator does not run.

mod case;
mod config;
mod conflict;
mod deletion;
mod failure;
mod requirements;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{leave, olm};
use crate::cluster::objects::{InstalledCsv, OLM_OPERATOR};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, comment};
use crate::doctor::install::{Install, STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::operator;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::controller;
use crate::doctor::rules::pod::Owner;
use crate::doctor::rules::rollout::{self, Rollout};
use crate::report::codes::doctor as codes;
use case::{CsvCase, TIME_TO_SETTLE};

pub const NOT_SUCCEEDED: Rule = Rule {
    scope: Scope::ObjectsOfNamespace(evaluate),
    precedence: Precedence::Csv,
    yields_to: &[],
};

const OVERRULE: &str = "The upgrade goes on by itself once the operator allows it. To overrule the \
    operator, at your own risk:";
const TAKE_BACK: &str = "If the upgrade is not to be tried again, have OLM take the CSV up again:";

type CsvRule = fn(&CsvCase) -> Option<Finding>;

/// The first that matches wins.
const RULES: &[CsvRule] = &[
    conflict::finding,
    failure::lasting,
    held,
    requirements::unmet,
    requirements::of_predecessor,
    failure::webhook,
    pods,
    failure::api_service,
    failure::other,
    abandoned,
    stalled,
];
/// OLM does not look at the pods of a CSV that has succeeded.
const AFTER_SUCCESS: &[CsvRule] = &[pods, no_pods];

fn evaluate<'s>(namespace: &Namespace<'s>) -> Vec<Outcome<'s>> {
    let context = namespace.context;
    // A CSV waits for the rest of its plan, and the one before it for its successor. Once that
    // runs, the old one has to go: OLM resolves nothing in the namespace while it is there.
    let (mut waiting, mut successors) = (BTreeSet::new(), BTreeMap::new());
    for csv in namespace.csvs() {
        let Some(replaced) = csv.replaces() else { continue };
        if csv.has_succeeded() && context.has_lasted(csv.changed, STUCK_AFTER) {
            successors.entry(replaced).or_insert(csv);
        } else {
            waiting.insert(replaced);
        }
    }
    let mut owners = BTreeMap::<&str, Vec<&Subscribed>>::new();
    for install in namespace.installs {
        let names = [&install.subscription.current_csv, &install.subscription.installed_csv];
        let names = BTreeSet::from_iter(names.into_iter().flatten().map(String::as_str));
        if let Some(plan) = install.plan.as_deref()
            && install.is_at(Stage::Plan)
            && !plan.awaits_approval()
        {
            waiting.extend(names.into_iter().chain(plan.csvs.iter().map(String::as_str)));
        } else {
            for name in names {
                owners.entry(name).or_default().push(install);
            }
        }
    }

    let mut outcomes = Vec::new();
    for csv in namespace.csvs() {
        let rules = match (&csv.deletion, csv.has_succeeded()) {
            (Some(_), _) => &[deletion::finding as CsvRule],
            _ if waiting.contains(csv.id.name.as_str()) => continue,
            (_, true) if operator::has_ready_pods(context.cluster, csv) == Ok(false) => {
                AFTER_SUCCESS
            }
            (_, true) => continue,
            (_, false) => RULES,
        };
        let before = csv.replaces().and_then(|name| namespace.csv(name).found());
        let versions = [Some(csv), before, successors.get(csv.id.name.as_str()).copied()];
        let installs = versions.iter().flatten().find_map(|csv| owners.get(csv.id.name.as_str()));
        let installs = installs.map_or(&[][..], Vec::as_slice);
        let case = CsvCase { namespace, csv, before, installs };
        if let Some(finding) = rules.iter().find_map(|rule| rule(&case)) {
            outcomes.push(cause(namespace, csv, &case, finding).into());
        }
    }
    outcomes
}

fn cause<'s>(
    namespace: &Namespace<'s>,
    csv: &InstalledCsv,
    case: &CsvCase,
    mut finding: Finding,
) -> Cause<'s> {
    finding.facts.csv = Some(csv.id.clone());
    finding.facts.replaces = case.before.map(|before| before.id.clone());
    let mut cause = Cause::fault(finding.waited_on_by(case.installs.iter().map(|own| own.id())));
    cause.may_stop.extend(namespace.context.unsubscribed(&csv.id).map(Install::Csv));
    // The resolver still counts it, and installs no other version beside it.
    if csv.deletion.is_some() { cause.holding_up(namespace.installs_without_plan()) } else { cause }
}

fn pods(case: &CsvCase) -> Option<Finding> {
    let (context, csv) = (case.namespace.context, case.csv);
    let (started, unhealthy_since) = (csv.created, csv.unhealthy_since);
    let mut deployments = csv.selectors();
    let mut finding = deployments.find_map(|(name, selector)| {
        if csv.idle_deployments.iter().any(|idle| idle == name) {
            return None;
        }
        let (owner, deployment) = (Owner::Operator, case.namespace.id(name));
        let rollout = Rollout { owner, deployment, selector, started, unhealthy_since };
        rollout::finding(context, &rollout)
    })?;
    let needs_config = [codes::OUT_OF_MEMORY, codes::STORAGE_LIMIT, codes::POD_UNSCHEDULABLE];
    let is_of_image = [codes::POD_CRASHING, codes::IMAGE_NOT_FOUND, codes::PROBE_FAILED];
    if config::blame_for_pod(case, &mut finding) {
        return Some(finding);
    }
    let is_corrected = case.installs.iter().any(|own| own.subscription.edited > unhealthy_since)
        && finding.code == codes::POD_CANNOT_START;
    if is_corrected || needs_config.contains(&finding.code) {
        finding.facts.steps.extend(case.install_again(config::AFTER_CHANGE));
    }
    if !csv.has_succeeded()
        && is_of_image.contains(&finding.code)
        && case.installs.iter().any(|install| leave::successor(context, install).is_some())
    {
        leave::offer(context, &mut finding, case.installs, &csv.id.name);
    }
    Some(finding)
}

fn no_pods(&CsvCase { namespace, csv, .. }: &CsvCase) -> Option<Finding> {
    let mut names = csv.selectors().map(|(name, _)| name);
    names.find_map(|name| rollout::last_resort(namespace.context, &namespace.id(name)))
}

fn held(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, .. } = case;
    let is_early = csv.reason.mentions(&["is outdated"]) && !case.has_settled();
    if csv.reason.code != "OperatorConditionNotUpgradeable" || is_early {
        return None;
    }
    let (id, running) = (&csv.id, csv.replaces().unwrap_or("NAME"));
    let change = json!({"spec": {"overrides": [
        {"type": "Upgradeable", "status": "True", "reason": "Overridden", "message": "by the admin"}
    ]}});
    let message = format!(
        "the upgrade to {id} is held: the running {running} says in its OperatorCondition that it \
         is not upgradeable"
    );
    let fix =
        [comment(OVERRULE), choice::patch("operatorcondition", &namespace.id(running), &change)];
    let finding = Finding::new(codes::UPGRADE_HELD, Stage::Csv, message, fix);
    Some(finding.quoting("CSV", id, &csv.reason).may_pass(true))
}

/// OLM marks a CSV as being replaced, and never takes that back.
fn abandoned(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, installs, .. } = case;
    let csvs = namespace.context.cluster.csvs().list(namespace.name).ok()?;
    let has_successor = csvs.iter().any(|other| other.replaces() == Some(&csv.id.name));
    let is_target = installs.iter().all(|own| own.subscription.target() == Some(&csv.id.name));
    let asked = installs.iter().map(|own| own.subscription.updated.max(own.subscription.woken));
    let since = asked.max().flatten().max(csv.changed);
    if csv.phase != "Replacing"
        || has_successor
        || !is_target
        || !namespace.context.has_lasted(since, TIME_TO_SETTLE)
    {
        return None;
    }
    let message = format!(
        "the CSV {} stays Replacing, though its successor is gone, and OLM no longer looks after \
         its operator",
        csv.id
    );
    let fix = case.install_again(TAKE_BACK);
    Some(Finding::new(codes::CSV_MISSING, Stage::Csv, message, fix).may_pass(true))
}

fn stalled(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, before, .. } = case;
    let (context, id) = (namespace.context, &csv.id);
    // The rule for a missing CSV speaks of the one that was to replace it.
    if csv.is_being_replaced() && case.installs.iter().any(|install| install.csv.is_none()) {
        return None;
    }
    let has_inputs = context.cluster.pods().gap(namespace.name).is_none()
        && case.installs.iter().all(|install| !install.is_unseen());
    if csv.phase.is_empty()
        && context.may_have_lasted(csv.created, TIME_TO_SETTLE)
        && let Some(finding) = olm::no_status(context, OLM_OPERATOR, &format!("the CSV {id}"), "")
    {
        return Some(finding);
    }
    // While OLM is down, a CSV that does not move is no news.
    let is_overdue = context.has_lasted(csv.unhealthy_since, STUCK_AFTER);
    if !has_inputs || !is_overdue || controller::outage(context, OLM_OPERATOR).is_some() {
        return None;
    }
    let state = if let Some(old) =
        before.filter(|old| !old.is_being_replaced() && !old.has_succeeded())
    {
        format!("waits to replace {}, which is {} ({})", old.id.name, old.phase, old.reason.code)
    } else if csv.phase.is_empty() {
        "has had no status for minutes".to_owned()
    } else {
        format!("has been {} for minutes", csv.phase)
    };
    let message = format!("the cause is unknown: the CSV {id} {state}");
    let finding = Finding::new(codes::UNKNOWN_CAUSE, Stage::Csv, message, case.look_closer());
    Some(finding.quoting("CSV", id, &csv.reason).may_pass(true))
}
