//! An InstallPlan awaits approval, has failed, or tries one step again and again.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::group;
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::cluster::objects::{InstallPlan, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FIX_QUOTED_ERROR, comment, commented_out};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const NOT_COMPLETE: Rule = Rule {
    reads: &[Kind::OperatorGroup, Kind::PackageManifest],
    scope: Scope::ObjectsOfNamespace(evaluate),
    precedence: Precedence::Plan,
    yields_to: &[],
};

/// OLM tries a step for a minute before it gives up, except where rights are lacking.
const TIME_TO_RETRY: Duration = Duration::from_secs(75);

const GRANT_RIGHT: &str = "Give that account the right that the evidence names. It needs every \
    right that the operator asks for too.";
const REMOVE_KIND: &str = "Its author has to take that out of the bundle, and let the operator \
    create it: cpb check lists every such object.";
const API_REMOVED: &str = "Kubernetes has removed that API. Subscribe to a version of the operator \
    that does not use it.";
const RESTORE_WEBHOOK: &str = "Bring back the webhook that the evidence names, which is usually \
    the operator. Delete no resource.";
const CORRECT_RESOURCES: &str = "Correct or delete the resource that the evidence names, and any \
    like it. The running version stays until then.";
const MIGRATE_STORAGE: &str = "Rewrite each resource in the current version, then take the old one \
    out of status.storedVersions of the CRD.";

fn evaluate<'s>(namespace: &Namespace<'s>) -> Vec<Outcome<'s>> {
    let mut by_plan = BTreeMap::new();
    for install in namespace.installs_at(Stage::Plan) {
        if let Some(plan) = install.plan.as_deref() {
            let (_, installs) = by_plan.entry(&plan.id).or_insert((plan, Vec::new()));
            installs.push(install);
        }
    }
    let mut outcomes = Vec::new();
    for (plan, installs) in by_plan.into_values() {
        let finding = approval(namespace, plan).or_else(|| failure(namespace, plan, &installs));
        let Some(mut finding) = finding else { continue };
        finding.facts.install_plan = Some(plan.id.clone());
        let waiting = installs.into_iter().map(Subscribed::id);
        outcomes.push(Cause::fault(finding.waited_on_by(waiting)).into());
    }
    outcomes
}

fn approval(namespace: &Namespace, plan: &InstallPlan) -> Option<Finding> {
    if !plan.awaits_approval() {
        return None;
    }
    let manual = namespace.installs.iter().filter(|install| install.subscription.is_manual);
    let why = match listed(manual.map(Subscribed::id), 5).as_str() {
        "" => "a Subscription was Manual when it was made".to_owned(),
        ids => {
            format!("the Subscription {ids} is Manual, which makes every plan of its namespace so")
        }
    };
    let (id, csvs) = (&plan.id, listed(&plan.csvs, 5));
    let message = format!("the InstallPlan {id} for {csvs} awaits approval: {why}");
    let approved = json!({"spec": {"approved": true}});
    let fix = [comment("To approve it:"), namespace.kubectl.patch("installplan", id, &approved)];
    Some(Finding::new(codes::APPROVAL_NEEDED, Stage::Plan, message, fix))
}

fn failure(namespace: &Namespace, plan: &InstallPlan, installs: &[&Subscribed]) -> Option<Finding> {
    let unwritten = installs.iter().find_map(|install| install.subscription.plan_write_failure());
    let error = match (&plan.error, unwritten) {
        (Some(error), _) => error,
        (None, Some(error)) if plan.phase.is_empty() => error,
        _ if plan.has_failed() => &Reason::default(),
        _ => return None,
    };
    // Trying again cures none but the last, so they hold from the first try.
    let causes =
        [operator_group, account_rights, unsupported_kind, absent_api, crd_conflict, other];
    let finding = causes.iter().find_map(|cause| cause(namespace, plan, error))?;
    Some(finding.quoting("InstallPlan", &plan.id, error))
}

/// "the InstallPlan NAME failed at KIND NAME"
fn stopped(plan: &InstallPlan) -> String {
    let verb = if plan.has_failed() { "failed" } else { "keeps failing" };
    match plan.next_step() {
        Some(step) => format!("the InstallPlan {} {verb} at {} {}", plan.id, step.kind, step.name),
        None => format!("the InstallPlan {} {verb}", plan.id),
    }
}

/// Deleting a failed plan would bring no new one while its CSV exists, and deleting the CSV of an
/// upgrade would orphan the one that runs. So the plan is set going again where it stopped.
fn then_retry(namespace: &Namespace, plan: &InstallPlan, mut fix: Vec<String>) -> Vec<String> {
    if !plan.has_failed() {
        fix.push(comment("OLM is still trying, and goes on by itself once that is done."));
        return fix;
    }
    let change = json!({"status": {
        "phase": "Installing", "startTime": null, "message": null, "conditions": null,
    }});
    fix.push(comment("Then let the plan go on from the step that failed:"));
    fix.push(namespace.kubectl.patch("installplan --subresource=status", &plan.id, &change));
    fix
}

fn operator_group(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    if !error.mentions(&["operator group", "operatorgroup="]) {
        return None;
    }
    let mut finding = group::fault(namespace, error.mentions(&["no operator group found"]))?;
    if plan.has_failed() {
        finding.fix = then_retry(namespace, plan, finding.fix);
    }
    Some(finding)
}

fn account_rights(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let prefix = format!("\"system:serviceaccount:{}:", namespace.name);
    let (_, rest) = error.message.split_once(&prefix)?;
    let (account, groups) = (rest.split('"').next()?, namespace.groups());
    let is_olms_own = groups.first().is_some_and(|group| group.account.as_deref() != Some(account));
    if is_olms_own || !error.mentions(&["forbidden"]) {
        return None;
    }
    let mut fix = vec![comment(GRANT_RIGHT), comment("Or let OLM install with its own rights:")];
    let unscope = json!({"spec": {"serviceAccountName": null}});
    for group in groups {
        fix.push(commented_out(namespace.kubectl.patch("operatorgroup", &group.id, &unscope)));
    }
    let message = format!(
        "{}: that is forbidden to service account {account}, as which the OperatorGroup installs",
        stopped(plan)
    );
    let fix = then_retry(namespace, plan, fix);
    Some(Finding::new(codes::OPERATOR_GROUP_ACCOUNT, Stage::OperatorGroup, message, fix))
}

fn unsupported_kind(_: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let kind = match plan.steps.iter().find(|step| step.status == "UnsupportedResource") {
        Some(step) => format!("the kind {}", step.kind),
        None if error.mentions(&["contains invalid data"]) => "a kind in the bundle".to_owned(),
        None => return None,
    };
    let message = format!("{}: OLM does not install {kind}", stopped(plan));
    let fix = [comment(REMOVE_KIND), comment("Then subscribe to the fixed version.")];
    Some(Finding::new(codes::PLAN_UNSUPPORTED_KIND, Stage::Plan, message, fix))
}

fn absent_api(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    const PHRASES: [&str; 3] = [
        "not found on the cluster",
        "could not find the requested resource",
        "no matches for kind",
    ];
    let (_, rest) = error.message.split_once("GroupVersionKind ").unwrap_or_default();
    let api = rest.split_once(" not found").map_or("its API", |(api, _)| api);
    // A CRD of the same plan takes a moment to be served.
    let group = format!(".{}", api.split('/').next().unwrap_or_default());
    let is_coming = !plan.has_failed() && plan.steps.iter().any(|step| step.name.ends_with(&group));
    if is_coming || !error.mentions(&PHRASES) {
        return None;
    }
    let fix = if (group.ends_with(".k8s.io") && api.contains("beta")) || group == ".policy" {
        vec![comment(API_REMOVED)]
    } else {
        then_retry(namespace, plan, vec![comment("Install what provides that API.")])
    };
    let message = format!("{}: the cluster does not serve {api}", stopped(plan));
    Some(Finding::new(codes::PLAN_API_ABSENT, Stage::Plan, message, fix))
}

fn crd_conflict(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let is_about_resources = error.mentions(&["validating existing CR"]);
    // OLM's message begins the same where it could not even list them.
    let (why, advice) = if is_about_resources && error.mentions(&["conversion webhook for"]) {
        let why =
            "the resources that exist cannot be read, since the CRD's conversion webhook fails";
        (why, RESTORE_WEBHOOK)
    } else if is_about_resources {
        ("a resource that exists does not fit the CRD's new schema", CORRECT_RESOURCES)
    } else if error.mentions(&["risk of data loss", "status.storedVersions"]) {
        ("the new CRD drops a version in which resources may be stored", MIGRATE_STORAGE)
    } else {
        return None;
    };
    let fix = then_retry(namespace, plan, vec![comment(advice)]);
    Some(Finding::new(codes::CRD_CONFLICT, Stage::Plan, format!("{}: {why}", stopped(plan)), fix))
}

fn other(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let is_lasting = plan.has_failed()
        || error.mentions(&[" is invalid", " is forbidden", "denied the request", "too large"]);
    if !is_lasting && !namespace.context.has_lasted(plan.moved, TIME_TO_RETRY) {
        return None;
    }
    let fix = then_retry(namespace, plan, vec![comment(FIX_QUOTED_ERROR)]);
    Some(Finding::new(codes::PLAN_FAILED, Stage::Plan, stopped(plan), fix).may_pass(!is_lasting))
}
