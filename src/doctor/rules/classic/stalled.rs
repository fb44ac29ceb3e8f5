//! An install has not moved for longer than it should, and no rule of its stage knows why.

use std::time::{Duration, SystemTime};

use super::resolution::{absent_catalog, called_missing};
use super::{group, leave, olm};
use crate::cluster::objects::{InstallPlan, InstalledCsv, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{self, FIX_QUOTED_ERROR, FOR_THE_AUTHOR, choice, comment};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::unpack::the_bundle;
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::{Severity, doctor as codes};

pub const UNRESOLVED: Rule = Rule {
    scope: Scope::Namespace(|namespace| {
        Some(unresolved(namespace)?.holding_up(namespace.installs_without_plan()).into())
    }),
    precedence: Precedence::Unresolved,
    yields_to: ON_ITS_WAY,
};

pub const NO_JOB: Rule =
    Rule { scope: Scope::Namespace(no_job), precedence: Precedence::NoJob, yields_to: ON_ITS_WAY };

pub const UNWRITTEN_PLAN: Rule = Rule {
    scope: Scope::Namespace(unwritten_plan),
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

pub const PLAN: Rule = Rule {
    scope: Scope::Subscription(stalled_plan),
    precedence: Precedence::StalledPlan,
    yields_to: &[],
};

pub const CSV: Rule = Rule {
    scope: Scope::Subscription(stalled_csv),
    precedence: Precedence::StalledCsv,
    yields_to: &[],
};

/// For a step that takes OLM a second.
const MOMENT: Duration = Duration::from_secs(30);

/// No install is stalled before its plan while a bundle of its namespace is on its way.
const ON_ITS_WAY: &[Precedence] = &[Precedence::JobRunning, Precedence::Unpacked];

const CORRECT_CATALOG: &str = "The catalog's maintainer has to point that entry at the right \
    image, under a new name. Then let the Subscription go on from the CSV that is there:";
const FAILED_PLAN: &str = "a failed InstallPlan keeps OLM from trying again; its cause is unknown, \
    since no failed Job was seen";
pub const JOB_DELETED: &str =
    "the Job failed and has been deleted, and OLM has not woken to make a new one";

/// OLM has made neither a Job nor a plan, and gives no error.
fn unresolved<'s>(namespace: &Namespace<'s>) -> Option<Cause<'s>> {
    let (context, installs) = (namespace.context, namespace.installs_at(Stage::Resolution));
    let first = installs.first()?.subscription;
    let (name, catalogs) = (format!("the Subscription {}", first.id), &first.catalog.namespace);
    if !first.has_status
        && context.may_have_lasted(first.created, MOMENT)
        && let Some(finding) = olm::no_status(context, CATALOG_OPERATOR, &name, catalogs)
    {
        return Some(Cause::explaining(installs, finding));
    }
    // Old releases tell of a missing catalog in this condition alone.
    for &install in &installs {
        if let Some(reason) = called_missing(install.subscription)
            && let Some(finding) = absent_catalog(namespace, install.subscription)
        {
            let finding = finding.quoting("Subscription", install.id(), reason);
            return Some(Cause::explaining([install], finding));
        }
    }
    if !context.has_lasted(last_asked(namespace, &installs), STUCK_AFTER) {
        return None;
    }
    let what = format!("OLM has made neither a Job nor a plan for {name}");
    let finding = unknown(namespace, installs[0], Stage::Resolution, &what);
    Some(Cause::explaining(installs, finding))
}

/// A Subscription waits for a bundle, and no Job accounts for that.
fn no_job<'s>(namespace: &Namespace<'s>) -> Option<Outcome<'s>> {
    let (context, installs) = (namespace.context, namespace.installs_at(Stage::Unpack));
    let first = installs.first()?;
    let planned = first.plan.as_ref().and_then(|plan| plan.created);
    let since = last_asked(namespace, &installs).max(planned);
    let failed = installs.iter().find(|install| install.subscription.unpack_failure().is_some());
    if !context.has_lasted(if failed.is_some() { namespace.woken() } else { since }, MOMENT) {
        return None;
    }
    // OLM stops at a fault of the OperatorGroup before it looks at any Job.
    let fault = group::fault(namespace, false);
    let mut finding = fault.unwrap_or_else(|| without_job(namespace, failed.unwrap_or(first)));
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
    let mut retry = fix::wake([install.id()]);
    retry.insert(0, comment("To make OLM try again:"));
    let finding = if subscription.bundle_refusal().is_some() {
        let message = "the bundle was unpacked, but OLM cannot install what it holds";
        Finding::new(codes::BAD_BUNDLE, Stage::Unpack, message, [comment(FOR_THE_AUTHOR)])
    } else if let Some(plan) = install.plan.as_deref().filter(|plan| plan.has_failed()) {
        retry.splice(1..1, leave::delete_plan(context, &plan.id));
        Finding::new(codes::STALE_FAILURE, Stage::Unpack, FAILED_PLAN, retry)
    } else if context.cluster.jobs().gap(&subscription.catalog.namespace).is_none() {
        Finding::new(codes::STALE_FAILURE, Stage::Unpack, JOB_DELETED, retry).may_pass(true)
    } else {
        let what = "OLM says that unpacking has failed, but no failed Job was seen";
        return unknown(namespace, install, Stage::Unpack, what);
    };
    finding.quoting("Subscription", install.id(), reason)
}

/// Where OLM cannot write the plan of an upgrade, all else looks installed.
fn unwritten_plan<'s>(namespace: &Namespace<'s>) -> Option<Outcome<'s>> {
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

/// The InstallPlan was not seen, or does not move.
fn stalled_plan<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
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

/// The plan is complete, and no rule for CSVs speaks of the one that it made.
fn stalled_csv<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let finding = match (install.standing.stage()?, install.csv) {
        (Stage::Csv, Some(csv)) => old_csv(namespace, install, csv)?,
        (Stage::Csv, None) => missing_csv(namespace, install)?,
        _ => return None,
    };
    Some(Cause::explaining([install], finding).into())
}

/// OLM waits for ever for a CSV that its plan has made and somebody has deleted.
fn missing_csv(namespace: &Namespace, install: &Subscribed) -> Option<Finding> {
    let (context, subscription) = (namespace.context, install.subscription);
    let (id, plan) = (namespace.id(subscription.target()?), install.plan.as_deref());
    let moved = subscription.updated.max(subscription.woken).max(plan.and_then(|plan| plan.moved));
    if !subscription.misses_csv() && !context.has_lasted(moved, MOMENT) {
        return None;
    }
    if let Some(finding) = plan.and_then(|plan| misnamed_bundle(namespace, install, plan)) {
        return Some(finding);
    }
    // In an upgrade it goes back to the version before, which would otherwise be an orphan.
    let package = id.name.split('.').next();
    let mut replaced = namespace.csvs().filter(|csv| csv.phase == "Replacing");
    let before = replaced.find(|csv| csv.id.name.split('.').next() == package).or(install.previous);
    let mut fix = vec![comment("Make the Subscription forget it, so that OLM plans it again:")];
    fix.extend(leave::rewind(install, before.map(|csv| &csv.id)));
    fix.extend(fix::wake([install.id()]));
    let message = format!("the CSV {id} is gone, and OLM waits for it, as its plan is complete");
    let mut finding = Finding::new(codes::CSV_MISSING, Stage::Csv, message, fix);
    finding.facts.install_plan = plan.map(|plan| plan.id.clone());
    Some(finding)
}

/// OLM waits for the name in the catalog, and has installed the one in the image.
fn misnamed_bundle(
    namespace: &Namespace,
    install: &Subscribed,
    plan: &InstallPlan,
) -> Option<Finding> {
    let target = install.subscription.target()?;
    let mut csvs = plan.steps.iter().filter(|step| step.kind == "ClusterServiceVersion");
    let bundle = plan.bundle(target).filter(|_| csvs.clone().all(|step| step.name != target))?;
    let made = &csvs.find(|step| plan.bundle(&step.name).is_none())?.name;
    let message = format!(
        "the catalog calls {} {target}, but its CSV is {made}, so OLM waits for ever",
        the_bundle(Some(&bundle.image))
    );
    let mut fix = vec![comment(CORRECT_CATALOG)];
    let kept = namespace.csv(made).found().or(install.previous).map(|csv| &csv.id);
    fix.extend(choice::offer([leave::rewind(install, kept), fix::wake([install.id()])].concat()));
    let mut finding = Finding::new(codes::BAD_BUNDLE, Stage::Csv, message, fix);
    finding.facts.install_plan = Some(plan.id.clone());
    Some(finding)
}

/// The rules for CSVs pass over one that has a successor. It should not stay for ever.
fn old_csv(namespace: &Namespace, install: &Subscribed, csv: &InstalledCsv) -> Option<Finding> {
    let context = namespace.context;
    let is_old = |csv: &InstalledCsv| context.has_lasted(csv.changed.max(csv.created), STUCK_AFTER);
    if csv.has_succeeded() || !namespace.csvs().all(is_old) {
        return None;
    }
    let what = format!("the CSV {} has been {} for minutes", csv.id, csv.phase);
    Some(unknown(namespace, install, Stage::Csv, &what).quoting("CSV", &csv.id, &csv.reason))
}

fn unknown(namespace: &Namespace, install: &Subscribed, stage: Stage, what: &str) -> Finding {
    let (context, subscription) = (namespace.context, install.subscription);
    let mut fix = vec![
        comment("See what the catalog operator says of it:"),
        context.catalog_operator_logs(&subscription.catalog.namespace),
        comment("To make OLM try again:"),
    ];
    fix.extend(choice::offer(fix::wake([install.id()])));
    let telling = subscription.conditions.iter().filter(|(kind, _)| !kind.ends_with("Deprecated"));
    let longest = telling.map(|(_, reason)| reason).max_by_key(|reason| reason.message.len());
    let state = Reason { code: subscription.state.clone(), message: String::new() };
    let reason = subscription.unpack_failure().or(longest).unwrap_or(&state);
    let message = format!("the cause is unknown: {what}");
    let finding = Finding::new(codes::UNKNOWN_CAUSE, stage, message, fix);
    finding.quoting("Subscription", install.id(), reason).may_pass(true)
}

/// When anything last happened that should have made OLM resolve the namespace.
fn last_asked(namespace: &Namespace, installs: &[&Subscribed]) -> Option<SystemTime> {
    let oldest = installs.iter().map(|install| install.subscription.created).min().flatten();
    let mut latest = oldest.max(namespace.woken());
    for group in namespace.groups() {
        latest = latest.max(group.created);
    }
    let catalogs = namespace.context.cluster.catalogs();
    for install in installs {
        let Some(catalog) = catalogs.get(&install.subscription.catalog).found() else { continue };
        let connected = if catalog.is_ready() { catalog.connected } else { None };
        latest = latest.max(catalog.created).max(connected);
    }
    latest
}
