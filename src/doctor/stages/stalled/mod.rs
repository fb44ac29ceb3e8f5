//! An install has not moved for longer than it should, and no rule of its stage knows why.

mod csv;
mod unpack;

use std::time::{Duration, SystemTime};

pub use unpack::without_job;

use super::namespace::Namespace;
use super::verdicts::Verdicts;
use super::{catalog, olm};
use crate::cluster::objects::Reason;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::install::Install;
use crate::doctor::pod::PATIENCE;
use crate::olm::unpacker::CATALOG_OPERATOR;
use crate::report::codes::doctor as codes;

/// For a step that takes OLM a second.
const MOMENT: Duration = Duration::from_secs(30);

/// Before the plan there is one a namespace, since OLM gives all its Subscriptions the same conditions.
pub fn findings(namespace: &Namespace, verdicts: &Verdicts) -> Vec<Finding> {
    let is_moving = namespace.installs.iter().any(|it| verdicts.under_way.contains_key(it.id()));
    let at = |stage| -> Vec<_> {
        let open = namespace
            .installs
            .iter()
            .filter(|it| it.stage == Some(stage) && verdicts.is_unexplained(it));
        open.filter(|it| !(is_moving && it.has_no_plan_yet())).collect()
    };
    let early = unpack::finding(namespace, &at(Stage::Unpack))
        .or_else(|| unresolved(namespace, &at(Stage::Resolution)))
        .or_else(|| unwritten(namespace, verdicts).filter(|_| !is_moving));
    let planned = at(Stage::Plan).into_iter().filter_map(|it| planning(namespace, it));
    let last = at(Stage::Csv).into_iter().filter_map(|it| match it.csv {
        Some(csv) => csv::replaced(namespace, it, csv),
        None => csv::missing(namespace, it),
    });
    early.into_iter().chain(planned).chain(last).collect()
}

fn unknown(namespace: &Namespace, installs: &[&Install], stage: Stage, what: &str) -> Finding {
    let subscription = installs[0].subscription;
    let mut fix = vec![
        remark("See what the catalog operator says of it:"),
        choice(namespace.context.olm_logs(CATALOG_OPERATOR, &subscription.catalog.namespace)),
        remark("To make OLM try again:"),
    ];
    fix.extend(namespace.context.kubectl.wake([&subscription.id]));
    let finding =
        Finding::new(codes::UNKNOWN_CAUSE, stage, format!("the cause is unknown: {what}"), fix);
    let words =
        subscription.conditions.iter().filter(|it| !it.0.ends_with("Deprecated")).map(|it| &it.1);
    let state = Reason { code: subscription.state.clone(), message: String::new() };
    let words =
        subscription.unpack_failure().or(words.max_by_key(|it| it.message.len())).unwrap_or(&state);
    finding
        .quoting("Subscription", &subscription.id, words)
        .may_pass(true)
        .waited_on_by(installs.iter().map(|it| it.id()))
}

/// When anything last happened that should have made OLM resolve the namespace.
fn last_asked(namespace: &Namespace, installs: &[&Install]) -> Option<SystemTime> {
    let catalogs = installs
        .iter()
        .filter_map(|it| namespace.context.snapshot.catalogs.get(&it.subscription.catalog));
    let catalogs = catalogs.map(|it| it.created.max(it.connected.filter(|_| it.is_ready())));
    let groups = namespace.groups().into_iter().map(|it| it.created);
    let oldest = installs.iter().map(|it| it.subscription.created).min().flatten();
    let woken = namespace.installs.iter().map(|it| it.subscription.woken);
    catalogs.chain(groups).chain(woken).chain([oldest]).max().flatten()
}

fn unresolved(namespace: &Namespace, installs: &[&Install]) -> Option<Finding> {
    let (context, first) = (namespace.context, installs.first()?.subscription);
    let ids = || installs.iter().map(|it| it.id());
    if !first.has_status
        && context.may_have_lasted(first.created, MOMENT)
        && let Some(finding) = olm::silence(
            context,
            CATALOG_OPERATOR,
            &format!("the Subscription {}", first.id),
            &first.catalog.namespace,
        )
    {
        return Some(finding.waited_on_by(ids()));
    }
    let since = last_asked(namespace, installs);
    // Old releases tell of a missing catalog in this condition alone.
    for subscription in installs.iter().map(|it| it.subscription) {
        let words = subscription.condition("CatalogSourcesUnhealthy");
        if let Some(words) = words.filter(|it| it.says(&[" missing", "at least one catalogsource"]))
            && let Some(finding) = catalog::absent(namespace, subscription)
        {
            return Some(
                finding
                    .quoting("Subscription", &subscription.id, words)
                    .waited_on_by([&subscription.id]),
            );
        }
    }
    context.has_lasted(since, PATIENCE).then(|| {
        let what =
            format!("OLM has made neither a Job nor a plan for the Subscription {}", first.id);
        unknown(namespace, installs, Stage::Resolution, &what)
    })
}

/// Where OLM cannot write the plan of an upgrade, all else looks installed.
fn unwritten(namespace: &Namespace, verdicts: &Verdicts) -> Option<Finding> {
    let first = namespace.installs.first()?;
    let words = first.subscription.plan_write_failure()?;
    // After a try that went well, the condition stays until the old CSV is gone.
    let is_quiet = |it: &Install| {
        it.is_installed()
            && verdicts.place_of(it.id()).is_none()
            && namespace.context.has_lasted(it.csv.and_then(|csv| csv.changed), PATIENCE)
    };
    namespace.installs.iter().all(is_quiet).then(|| {
        let message =
            format!("OLM cannot write the InstallPlan of an upgrade in {}", namespace.name);
        let fix = [vec![remark("Mend what the evidence names.")], namespace.then_wake()].concat();
        Finding::new(codes::PLAN_FAILED, Stage::Plan, message, fix)
            .quoting("Subscription", first.id(), words)
            .may_pass(true)
            .waited_on_by(namespace.installs.iter().map(Install::id))
    })
}

fn planning(namespace: &Namespace, install: &Install) -> Option<Finding> {
    let (context, subscription) = (namespace.context, install.subscription);
    let moved = subscription.updated.max(subscription.asked());
    let Some(plan) = install.plan.as_deref() else {
        let what = format!(
            "the InstallPlan {} of the Subscription {} was not seen",
            subscription.plan.as_ref()?,
            install.id()
        );
        return context
            .has_lasted(moved, PATIENCE)
            .then(|| unknown(namespace, &[install], Stage::Plan, &what));
    };
    // Nothing records when a plan was approved, so the moment after that looks old.
    let is_just_approved = plan.is_approved
        && plan.phase == "RequiresApproval"
        && context.snapshot.coverage.read_at.is_some();
    (context.has_lasted(plan.moved.max(moved), PATIENCE) && !is_just_approved).then(|| {
        let step = plan.next_step();
        let step = step.map_or_else(String::new, |it| {
            format!(", where {} {} is {}", it.kind, it.name, it.status)
        });
        let what = format!("the InstallPlan {} has not moved for minutes{step}", plan.id);
        let mut finding = unknown(namespace, &[install], Stage::Plan, &what);
        finding.facts.install_plan = Some(plan.id.clone());
        finding
    })
}
