//! The plan is complete, and no rule for CSVs speaks of the one that it made.

use serde_json::json;

use super::{MOMENT, unknown};
use crate::cluster::Kind;
use crate::cluster::objects::InstalledCsv;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, comment};
use crate::doctor::install::{STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Judge, Outcome, Precedence, Rule};
use crate::report::codes::doctor as codes;

pub const STALLED: Rule = Rule {
    reads: &[Kind::Pod],
    judge: Judge::Subscription(judge),
    precedence: Precedence::StalledCsv,
    yields_to: &[],
};

fn judge<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let finding = match (install.stage?, install.csv) {
        (Stage::Csv, Some(csv)) => replaced(namespace, install, csv)?,
        (Stage::Csv, None) => missing(namespace, install)?,
        _ => return None,
    };
    Some(Cause::explaining([install], finding).into())
}

/// OLM waits for ever for a CSV that its plan has made and somebody has deleted.
fn missing(namespace: &Namespace, install: &Subscribed) -> Option<Finding> {
    let (context, subscription) = (namespace.context, install.subscription);
    let (id, plan) = (namespace.id(subscription.target()?), install.plan.as_deref());
    let has_noticed = subscription.state == "UpgradePending"
        && subscription.installed_csv == subscription.current_csv;
    let moved = subscription.updated.max(subscription.woken).max(plan.and_then(|plan| plan.moved));
    let is_absent = context.coverage.has_all(Kind::ClusterServiceVersion, namespace.name)
        && context.has_lasted(moved, MOMENT);
    if !has_noticed && !is_absent {
        return None;
    }
    // In an upgrade it goes back to the version before, which would otherwise be an orphan.
    let package = id.name.split('.').next();
    let mut replaced = namespace.csvs().filter(|csv| csv.phase == "Replacing");
    let before = replaced.find(|csv| csv.id.name.split('.').next() == package);
    let before = before.map(|csv| &csv.id.name);
    let forgotten = json!({"status": {
        "installPlanRef": null, "installplan": null, "state": null,
        "currentCSV": before, "installedCSV": before,
    }});
    // OLM ties a dependency to the plan that this names, and then resolves nothing beside it.
    let untied = json!({"metadata": {"annotations": {"olm.generated-by": null}}});
    let status = format!("{SUBSCRIPTION} --subresource=status");
    let mut fix = vec![
        comment("Make the Subscription forget it, so that OLM plans it again:"),
        context.kubectl.patch(SUBSCRIPTION, install.id(), &untied),
        context.kubectl.patch(&status, install.id(), &forgotten),
    ];
    fix.extend(context.kubectl.wake([install.id()]));
    let message = format!("the CSV {id} is gone, and OLM waits for it since its plan is complete");
    let mut finding = Finding::new(codes::CSV_MISSING, Stage::Csv, message, fix);
    finding.facts.install_plan = plan.map(|plan| plan.id.clone());
    Some(finding)
}

/// The rules for CSVs pass over one that has a successor. It should not stay for ever.
fn replaced(namespace: &Namespace, install: &Subscribed, csv: &InstalledCsv) -> Option<Finding> {
    let is_old = |csv: &InstalledCsv| {
        namespace.context.has_lasted(csv.changed.max(csv.created), STUCK_AFTER)
    };
    if csv.is_running() || !namespace.csvs().all(is_old) {
        return None;
    }
    let what = format!("the CSV {} has been {} for minutes", csv.id, csv.phase);
    Some(unknown(namespace, install, Stage::Csv, &what).quoting("CSV", &csv.id, &csv.reason))
}
