//! An InstallPlan awaits approval, has failed, or tries one step again and again.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::json;

use super::group;
use super::namespace::Namespace;
use crate::base::text::listed;
use crate::cluster::objects::{InstallPlan, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::install::Install;
use crate::report::codes::doctor as codes;

/// OLM tries a step for a minute before it gives up, except where rights are lacking.
const TIME_TO_RETRY: Duration = Duration::from_secs(75);

type Rule = fn(&Namespace, &InstallPlan, &Reason) -> Option<Finding>;

/// Trying again cures none of these, so they hold from the first try.
const RULES: &[Rule] =
    &[operator_group, account_rights, unsupported_kind, absent_api, crd_conflict];

pub fn findings(namespace: &Namespace) -> Vec<Finding> {
    let mut by_plan = BTreeMap::<_, (&InstallPlan, Vec<&Install>)>::new();
    for install in namespace.installs.iter().filter(|it| it.stage == Some(Stage::Plan)) {
        if let Some(plan) = install.plan.as_deref() {
            by_plan.entry(&plan.id).or_insert((plan, Vec::new())).1.push(install);
        }
    }
    let judge = |(plan, installs): (&InstallPlan, Vec<&Install>)| {
        let mut finding =
            approval(namespace, plan).or_else(|| failure(namespace, plan, &installs))?;
        finding.facts.install_plan = Some(plan.id.clone());
        Some(finding.waited_on_by(installs.iter().map(|it| it.id())))
    };
    by_plan.into_values().filter_map(judge).collect()
}

fn approval(namespace: &Namespace, plan: &InstallPlan) -> Option<Finding> {
    plan.awaits_approval().then(|| {
        let manual = namespace.installs.iter().filter(|it| it.subscription.is_manual);
        let why = match listed(manual.map(|it| it.id()), 5).as_str() {
            "" => "a Subscription was Manual when it was made".to_owned(),
            names => format!(
                "the Subscription {names} is Manual, which makes every plan of its namespace so"
            ),
        };
        let message = format!(
            "the InstallPlan {} for {} awaits approval: {why}",
            plan.id,
            listed(&plan.csvs, 5)
        );
        let approve = namespace.context.kubectl.patch(
            "installplan",
            &plan.id,
            &json!({"spec": {"approved": true}}),
        );
        Finding::new(
            codes::APPROVAL_NEEDED,
            Stage::Plan,
            message,
            [remark("To approve it:"), approve],
        )
    })
}

fn failure(namespace: &Namespace, plan: &InstallPlan, installs: &[&Install]) -> Option<Finding> {
    let unwritten = installs.iter().find_map(|it| it.subscription.plan_write_failure());
    let no_words = Reason::default();
    let error = plan.error.as_ref().or(unwritten.filter(|_| plan.phase.is_empty()));
    let error = error.or(plan.has_failed().then_some(&no_words))?;
    let finding = RULES.iter().find_map(|rule| rule(namespace, plan, error)).or_else(|| {
        let is_lasting =
            error.says(&[" is invalid", " is forbidden", "denied the request", "too large"]);
        (plan.has_failed() || is_lasting || namespace.context.has_lasted(plan.moved, TIME_TO_RETRY))
            .then(|| {
                let fix = [vec![remark("Mend what the evidence names.")], retry(namespace, plan)]
                    .concat();
                Finding::new(codes::PLAN_FAILED, Stage::Plan, stopped(plan), fix)
                    .may_pass(!plan.has_failed() && !is_lasting)
            })
    })?;
    Some(finding.quoting("InstallPlan", &plan.id, error))
}

/// "the InstallPlan NAME failed at KIND NAME"
fn stopped(plan: &InstallPlan) -> String {
    let step = plan.next_step();
    let step = step.map_or_else(String::new, |it| format!(" at {} {}", it.kind, it.name));
    format!(
        "the InstallPlan {} {}{step}",
        plan.id,
        if plan.has_failed() { "failed" } else { "keeps failing" }
    )
}

/// Deleting a failed plan would bring no new one while its CSV exists, and deleting the CSV of an
/// upgrade would orphan the one that runs. So the plan is set going again where it stopped.
fn retry(namespace: &Namespace, plan: &InstallPlan) -> Vec<String> {
    if !plan.has_failed() {
        return vec![remark("OLM is still trying, and goes on by itself once that is done.")];
    }
    let change = json!({"status": {"phase": "Installing", "startTime": null, "message": null, "conditions": null}});
    vec![
        remark("Then let the plan go on from the step that failed:"),
        namespace.context.kubectl.patch("installplan --subresource=status", &plan.id, &change),
    ]
}

fn operator_group(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let is_about_group = error.says(&["operator group", "operatorgroup="]);
    let mut finding = group::fault(namespace, error.says(&["no operator group found"]))
        .filter(|_| is_about_group)?;
    finding.fix.extend(plan.has_failed().then(|| retry(namespace, plan)).into_iter().flatten());
    Some(finding)
}

fn account_rights(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let prefix = format!("\"system:serviceaccount:{}:", namespace.name);
    let account = error.message.split_once(&prefix)?.1.split('"').next()?;
    let is_olms_own =
        namespace.groups().first().is_some_and(|it| it.account.as_deref() != Some(account));
    (error.says(&["forbidden"]) && !is_olms_own).then(|| {
        let kubectl = namespace.context.kubectl;
        let mut fix = vec![
            remark("Give that account the right that the evidence names. It needs every right that the operator asks for too."),
            remark("Or let OLM install with its own rights:"),
        ];
        let unscope = json!({"spec": {"serviceAccountName": null}});
        fix.extend(namespace.groups().iter().map(|it| choice(kubectl.patch("operatorgroup", &it.id, &unscope))));
        let message = format!("{}: that is forbidden to service account {account}, as which the OperatorGroup installs", stopped(plan));
        Finding::new(codes::OPERATOR_GROUP_ACCOUNT, Stage::OperatorGroup, message, [fix, retry(namespace, plan)].concat())
    })
}

fn unsupported_kind(_: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let step = plan.steps.iter().find(|it| it.status == "UnsupportedResource");
    (step.is_some() || error.says(&["contains invalid data"])).then(|| {
        let kind = step.map_or("a kind in the bundle".to_owned(), |it| format!("the kind {}", it.kind));
        let fix = [
            remark("Its author has to take that out of the bundle, and let the operator create it: cpb check lists every such object."),
            remark("Then subscribe to the mended version."),
        ];
        Finding::new(codes::PLAN_UNSUPPORTED_KIND, Stage::Plan, format!("{}: OLM does not install {kind}", stopped(plan)), fix)
    })
}

fn absent_api(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let words = [
        "not found on the cluster",
        "could not find the requested resource",
        "no matches for kind",
    ];
    let named =
        error.message.split_once("GroupVersionKind ").and_then(|it| it.1.split_once(" not found"));
    let api = named.map_or("its API", |it| it.0);
    // A CRD of the same plan takes a moment to be served.
    let group = format!(".{}", api.split('/').next().unwrap_or_default());
    let is_coming = !plan.has_failed() && plan.steps.iter().any(|it| it.name.ends_with(&group));
    (error.says(&words) && !is_coming).then(|| {
        let fix = if group.ends_with(".k8s.io") && api.contains("beta") || group == ".policy" {
            vec![remark("Kubernetes has removed that API. Subscribe to a version of the operator that does not use it.")]
        } else {
            [vec![remark("Install what provides that API.")], retry(namespace, plan)].concat()
        };
        Finding::new(codes::PLAN_API_ABSENT, Stage::Plan, format!("{}: the cluster does not serve {api}", stopped(plan)), fix)
    })
}

fn crd_conflict(namespace: &Namespace, plan: &InstallPlan, error: &Reason) -> Option<Finding> {
    let is_about_resources = error.says(&["validating existing CR"]);
    // OLM begins with the same words where it could not even list them.
    let (why, advice) = if is_about_resources && error.says(&["conversion webhook for"]) {
        (
            "the resources that exist cannot be read, since the CRD's conversion webhook fails",
            "Bring back the webhook that the evidence names, which is usually the operator. Delete no resource.",
        )
    } else if is_about_resources {
        (
            "a resource that exists does not fit the CRD's new schema",
            "Correct or delete the resource that the evidence names, and any like it. The running version stays until then.",
        )
    } else if error.says(&["risk of data loss", "status.storedVersions"]) {
        (
            "the new CRD drops a version in which resources may be stored",
            "Write each resource anew in the current version, then take the old one out of status.storedVersions of the CRD.",
        )
    } else {
        return None;
    };
    let fix = [vec![remark(advice)], retry(namespace, plan)].concat();
    Some(Finding::new(codes::CRD_CONFLICT, Stage::Plan, format!("{}: {why}", stopped(plan)), fix))
}
