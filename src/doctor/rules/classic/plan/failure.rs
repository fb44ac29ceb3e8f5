//! A step of a plan fails.

use std::time::Duration;

use serde_json::json;

use crate::base::text::listed;
use crate::cluster::objects::{InstallPlan, PlanStep, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{
    Change, Command, FIX_QUOTED_ERROR, FOR_THE_AUTHOR, Step, choice, comment,
};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rules::classic::{group, leave, sharing};
use crate::doctor::rules::obstacle;
use crate::report::codes::Code;
use crate::report::codes::doctor as codes;

/// OLM tries a step for a minute before it gives up, except where rights are lacking.
const TIME_TO_RETRY: Duration = Duration::from_secs(75);

const GRANT_RIGHT: &str = "Give that account the right that the evidence names. It needs every \
    right that the operator asks for too.";
const REMOVE_KIND: &str = "Its author has to take that out of the bundle, and let the operator \
    create it: cpb check lists every such object.";
const API_REMOVED: &str =
    "Kubernetes has removed that API. Only a version of the operator without it can install.";
const CORRECT_RESOURCES: &str = "Correct or delete the resource that the evidence names, and any \
    like it. The running version stays until then.";
const MIGRATE_STORAGE: &str = "Rewrite each resource in the current version, then take the old one \
    out of status.storedVersions of the CRD.";
const SHARED_CRD: &str = "Another install uses that CRD, and may need the version or the schema \
    that it has now. If so, install a version that agrees with it, and skip the rest.";
const REPLACE_OBJECT: &str = "An object of that name exists, and the field cannot be changed. If \
    nothing else needs it, delete it, and OLM makes the new one:";

struct PlanCase<'a> {
    namespace: &'a Namespace<'a>,
    plan: &'a InstallPlan,
    installs: &'a [&'a Subscribed<'a>],
    error: &'a Reason,
}

/// The first that matches wins. Trying again cures none but the last, so they hold at once.
const RULES: &[fn(&PlanCase) -> Option<Finding>] = &[
    operator_group,
    account_rights,
    account_token,
    deleted_bundle,
    unsupported_kind,
    third_party,
    refused_crd,
    absent_api,
    crd_conflict,
    invalid_object,
    other,
];

pub fn finding(
    namespace: &Namespace,
    plan: &InstallPlan,
    installs: &[&Subscribed],
) -> Option<Finding> {
    let unwritten = installs.iter().find_map(|install| install.subscription.plan_write_failure());
    let error = match (&plan.error, unwritten) {
        (Some(error), _) => error,
        (None, Some(error)) if plan.phase.is_empty() => error,
        _ if plan.has_failed() => &Reason::default(),
        _ => return unusable_crd(namespace, plan),
    };
    let case = PlanCase { namespace, plan, installs, error };
    let finding = RULES.iter().find_map(|rule| rule(&case))?;
    Some(finding.quoting("InstallPlan", &plan.id, error))
}

impl PlanCase<'_> {
    /// "the InstallPlan NAME failed at KIND NAME: WHY"
    fn finding(&self, code: Code, why: &str, fix: impl Into<Vec<Step>>) -> Finding {
        let verb = if self.plan.has_failed() { "failed" } else { "keeps failing" };
        let mut message = format!("the InstallPlan {} {verb}", self.plan.id);
        if let Some(PlanStep { kind, name, .. }) = self.plan.next_step() {
            message += &format!(" at {kind} {name}");
        }
        if !why.is_empty() {
            message += &format!(": {why}");
        }
        Finding::new(code, Stage::Plan, message, fix)
    }

    /// Deleting a failed plan would bring no new one while its CSV exists, and deleting the CSV of
    /// an upgrade would orphan the one that runs. So the plan is set going again where it stopped.
    fn then_retry(&self, fix: impl Into<Vec<Step>>) -> Vec<Step> {
        let mut fix = fix.into();
        if self.plan.has_failed() {
            fix.push(comment("Then let the plan go on from the step that failed:"));
            fix.push(Step::Change(Change::Resume(self.plan.id.clone())));
        } else {
            fix.push(comment("OLM is still trying, and goes on by itself once that is done."));
        }
        fix
    }

    /// For a step that no retry gets past.
    fn fault_of_bundle(&self, code: Code, why: &str, advice: &'static str) -> Finding {
        let mut finding = self.finding(code, why, [comment(advice)]);
        leave::offer(self.namespace.context, &mut finding, self.installs, self.failed_csv());
        finding
    }

    fn fault_of_account(&self, why: &str, fix: Vec<Step>) -> Finding {
        let mut finding = self.finding(codes::OPERATOR_GROUP_ACCOUNT, why, self.then_retry(fix));
        finding.facts.stage = Stage::OperatorGroup;
        finding
    }

    fn failed_csv(&self) -> &str {
        self.plan.next_step().map_or("", |step| &step.csv)
    }
}

fn operator_group(case: &PlanCase) -> Option<Finding> {
    if !case.error.mentions(&["operator group", "operatorgroup="]) {
        return None;
    }
    let is_suspected = case.error.mentions(&["no operator group found"]);
    let mut finding = group::fault(case.namespace, is_suspected)?;
    if case.plan.has_failed() {
        finding.facts.steps = case.then_retry(finding.facts.steps);
    } else {
        // OLM drops a plan from its queue after eight tries.
        finding.facts.steps.push(Step::Change(Change::Wake("installplan", case.plan.id.clone())));
    }
    Some(finding)
}

fn account_rights(case: &PlanCase) -> Option<Finding> {
    let prefix = format!("\"system:serviceaccount:{}:", case.namespace.name);
    let (_, rest) = case.error.message.split_once(&prefix)?;
    let (account, groups) = (rest.split('"').next()?, case.namespace.groups());
    let is_olms_own = groups.first().is_some_and(|group| group.account.as_deref() != Some(account));
    if is_olms_own || !case.error.mentions(&["forbidden"]) {
        return None;
    }
    let mut fix = vec![comment(GRANT_RIGHT), comment("Or let OLM install with its own rights:")];
    let unscope = json!({"spec": {"serviceAccountName": null}});
    fix.extend(groups.iter().map(|group| choice::patch("operatorgroup", &group.id, &unscope)));
    let why = format!(
        "that is forbidden to service account {account}, as which the OperatorGroup installs"
    );
    Some(case.fault_of_account(&why, fix))
}

/// Old releases act as the account by a token in a Secret, which Kubernetes no longer makes.
fn account_token(case: &PlanCase) -> Option<Finding> {
    let (_, rest) = case.error.message.split_once("does not have any API secret sa=")?;
    let (namespace, account) = rest.split([' ', ',']).next()?.split_once('/')?;
    let secret = json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": {
            "name": format!("{account}-token"),
            "namespace": namespace,
            "annotations": {"kubernetes.io/service-account.name": account},
        },
    });
    let advice = comment("Update OLM, or give the account a token, which never expires:");
    let why = format!(
        "service account {account}, as which the OperatorGroup installs, has no token Secret"
    );
    let fix = vec![advice, choice::apply(&secret)];
    Some(case.fault_of_account(&why, fix))
}

/// A step names a ConfigMap, which goes with its CatalogSource. Only a resolution unpacks again.
fn deleted_bundle(case: &PlanCase) -> Option<Finding> {
    let says = |phrases: [&str; 2]| phrases.iter().all(|phrase| case.error.mentions(&[phrase]));
    // It is empty for a moment when OLM makes it again.
    if !says(["finding unpacked bundle configmap", "not found"])
        && !says(["calculating steps for ref", "unexpected end of JSON input"])
    {
        return None;
    }
    let fix = if has_all_bundles(case) {
        case.then_retry([comment("OLM has unpacked it again since.")])
    } else if case.installs.iter().all(|install| install.csv.is_none()) {
        let mut fix = vec![comment("Delete the plan, so that OLM unpacks and plans again:")];
        fix.extend(leave::delete_plan(case.namespace.context, &case.plan.id));
        case.namespace.then_wake(fix)
    } else {
        let advice =
            comment("Have OLM unpack and plan again. The operator may be down until then:");
        [vec![advice], leave::plan_again(case.installs)].concat()
    };
    Some(case.finding(codes::PLAN_FAILED, "the ConfigMap of its bundle has been deleted", fix))
}

fn has_all_bundles(&PlanCase { namespace, plan, .. }: &PlanCase) -> bool {
    !plan.bundles.is_empty()
        && plan.bundles.iter().all(|bundle| {
            let mut stored =
                namespace.context.cluster.configmaps().seen_in(&bundle.catalog.namespace);
            stored.any(|own| {
                own.package.is_some() && own.bundle_image.as_ref() == Some(&bundle.image)
            })
        })
}

fn unsupported_kind(case: &PlanCase) -> Option<Finding> {
    let why = match case.plan.steps.iter().find(|step| step.status == "UnsupportedResource") {
        Some(step) => &format!("OLM does not install the kind {}", step.kind),
        None if case.error.mentions(&["contains invalid data"]) => {
            "OLM does not install a kind in the bundle"
        }
        None => return None,
    };
    Some(case.fault_of_bundle(codes::PLAN_UNSUPPORTED_KIND, why, REMOVE_KIND))
}

fn third_party(case: &PlanCase) -> Option<Finding> {
    let obstacle = obstacle::find(case.namespace.context, &case.error.message)?;
    let is_about_crd = case.error.mentions(&["conversion webhook for"]);
    let code = if is_about_crd { codes::CRD_CONFLICT } else { codes::PLAN_FAILED };
    // A webhook is down for a moment whenever its own operator is replaced.
    let may_pass = !case.plan.has_failed() && case.error.mentions(&["no endpoints", "dial tcp"]);
    Some(case.finding(code, &obstacle.why, case.then_retry(obstacle.fix)).may_pass(may_pass))
}

/// OLM lists the resources of a CRD that it finds, which fails for one that is not served.
fn refused_crd(case: &PlanCase) -> Option<Finding> {
    let step = case.plan.next_step().filter(|step| step.kind == "CustomResourceDefinition")?;
    let obstacle = obstacle::unusable_crd(case.namespace.context, &step.name)?;
    Some(case.finding(codes::CRD_CONFLICT, &obstacle.why, case.then_retry(obstacle.fix)))
}

fn absent_api(case: &PlanCase) -> Option<Finding> {
    const PHRASES: [&str; 3] = [
        "not found on the cluster",
        "could not find the requested resource",
        "no matches for kind",
    ];
    let &PlanCase { plan, error, .. } = case;
    let (_, rest) = error.message.split_once("GroupVersionKind ").unwrap_or_default();
    let api = rest.split_once(" not found").map_or("its API", |(api, _)| api);
    // A CRD of the same plan takes a moment to be served.
    let group = format!(".{}", api.split('/').next().unwrap_or_default());
    let is_coming = !plan.has_failed() && plan.steps.iter().any(|step| step.name.ends_with(&group));
    if is_coming || !error.mentions(&PHRASES) {
        return None;
    }
    let (code, why) = (codes::PLAN_API_ABSENT, format!("the cluster does not serve {api}"));
    if (group.ends_with(".k8s.io") && api.contains("beta")) || group == ".policy" {
        return Some(case.fault_of_bundle(code, &why, API_REMOVED));
    }
    Some(case.finding(code, &why, case.then_retry([comment("Install what provides that API.")])))
}

fn crd_conflict(case: &PlanCase) -> Option<Finding> {
    let (context, name) = (case.namespace.context, case.plan.next_step().map(|step| &step.name));
    let (mut why, advice) = if case.error.mentions(&["validating existing CR"]) {
        ("a resource that exists does not fit the CRD's new schema".to_owned(), CORRECT_RESOURCES)
    } else if case.error.mentions(&["risk of data loss", "status.storedVersions"]) {
        ("the new CRD drops a version in which resources may be stored".to_owned(), MIGRATE_STORAGE)
    } else {
        return None;
    };
    let crd = name.and_then(|name| context.cluster.crds().named(name).found());
    if let Some(crd) = crd.filter(|_| advice == MIGRATE_STORAGE) {
        why += &format!(" (stored: {})", listed(&crd.stored_versions, 10));
    }
    let mut finding = case.finding(codes::CRD_CONFLICT, &why, case.then_retry([comment(advice)]));
    let others = name.and_then(|name| sharing::other_owners(context, name, case.namespace.name));
    if others.is_some() {
        finding.facts.steps =
            choice::offer([comment(SHARED_CRD)].into_iter().chain(finding.facts.steps));
    }
    finding.facts.related.extend(others);
    Some(finding)
}

fn invalid_object(case: &PlanCase) -> Option<Finding> {
    const UNCHANGEABLE: [&str; 3] = ["is immutable", "may not change once set", "cannot change"];
    if !case.error.mentions(&[" is invalid", "too large", "cannot unmarshal"]) {
        return None;
    }
    // To delete a CRD would delete its resources.
    let step = case.plan.next_step().filter(|step| step.kind != "CustomResourceDefinition");
    let Some(step) = step.filter(|_| case.error.mentions(&UNCHANGEABLE)) else {
        let why = "the API server refuses what the bundle defines";
        return Some(case.fault_of_bundle(codes::PLAN_FAILED, why, FOR_THE_AUTHOR));
    };
    // It goes by itself if it belongs to the CSV that is being replaced.
    let delete = Command::kubectl(case.namespace.name, "delete --ignore-not-found");
    let delete = delete.value(step.kind.to_lowercase()).value(&step.name);
    let fix = case.then_retry([comment(REPLACE_OBJECT), choice::run(delete)]);
    Some(case.finding(codes::PLAN_FAILED, "it changes a field that is immutable", fix))
}

fn other(case: &PlanCase) -> Option<Finding> {
    let (context, plan) = (case.namespace.context, case.plan);
    let is_lasting = plan.has_failed() || case.error.mentions(&[" is forbidden"]);
    if !is_lasting && !context.has_lasted(plan.moved, TIME_TO_RETRY) {
        return None;
    }
    let mut finding = case.finding(codes::PLAN_FAILED, "", [comment(FIX_QUOTED_ERROR)]);
    let is_superseded = |install: &&Subscribed| leave::successor(context, install).is_some();
    if plan.has_failed() && case.installs.iter().any(is_superseded) {
        leave::offer(context, &mut finding, case.installs, case.failed_csv());
    } else {
        finding.facts.steps = case.then_retry(finding.facts.steps);
    }
    Some(finding.may_pass(!is_lasting))
}

/// OLM waits without a word for a CRD to be established.
fn unusable_crd(namespace: &Namespace, plan: &InstallPlan) -> Option<Finding> {
    let step = plan.next_step().filter(|step| step.status == "WaitingForApi")?;
    let obstacle = obstacle::unusable_crd(namespace.context, &step.name)?;
    let message = format!("the InstallPlan {} waits for ever: {}", plan.id, obstacle.why);
    Some(Finding::new(codes::CRD_CONFLICT, Stage::Plan, message, obstacle.fix))
}
