//! The plan is complete, and no rule for CSVs speaks of the one that it made.

use serde_json::json;

use super::{MOMENT, unknown};
use crate::cluster::Kind;
use crate::cluster::objects::InstalledCsv;
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, remark};
use crate::doctor::install::Install;
use crate::doctor::pod::PATIENCE;
use crate::doctor::stages::namespace::Namespace;
use crate::report::codes::doctor as codes;

/// OLM waits for ever for a CSV that its plan has made and somebody has deleted.
pub fn missing(namespace: &Namespace, install: &Install) -> Option<Finding> {
    let (context, subscription, plan) =
        (namespace.context, install.subscription, install.plan.as_deref());
    let id = namespace.id(subscription.target()?);
    let has_noticed = subscription.state == "UpgradePending"
        && subscription.installed_csv == subscription.current_csv;
    let moved = subscription.updated.max(subscription.woken).max(plan.and_then(|it| it.moved));
    let is_absent = context.snapshot.coverage.has_all(Kind::ClusterServiceVersion, namespace.name)
        && context.has_lasted(moved, MOMENT);
    (has_noticed || is_absent).then(|| {
        // In an upgrade it goes back to the version before, which would otherwise be an orphan.
        let is_before = |it: &&InstalledCsv| {
            it.phase == "Replacing" && it.id.name.split('.').next() == id.name.split('.').next()
        };
        let before = namespace.csvs().find(is_before).map(|it| it.id.name.as_str());
        let forgotten = json!({"status": {
            "installPlanRef": null, "installplan": null, "currentCSV": before, "installedCSV": before, "state": null,
        }});
        // OLM ties a dependency to the plan that this names, and then resolves nothing beside it.
        let untied = json!({"metadata": {"annotations": {"olm.generated-by": null}}});
        let kind = format!("{SUBSCRIPTION} --subresource=status");
        let mut fix = vec![
            remark("Make the Subscription forget it, so that OLM plans it anew:"),
            context.kubectl.patch(SUBSCRIPTION, install.id(), &untied),
            context.kubectl.patch(&kind, install.id(), &forgotten),
        ];
        fix.extend(context.kubectl.wake([install.id()]));
        let message =
            format!("the CSV {id} is gone, and OLM waits for it since its plan is complete");
        let mut finding =
            Finding::new(codes::CSV_MISSING, Stage::Csv, message, fix).waited_on_by([install.id()]);
        finding.facts.install_plan = plan.map(|it| it.id.clone());
        finding
    })
}

/// The rules for CSVs pass over one that has a successor. It should not stay for ever.
pub fn replaced(namespace: &Namespace, install: &Install, csv: &InstalledCsv) -> Option<Finding> {
    let is_old =
        |it: &InstalledCsv| namespace.context.has_lasted(it.changed.max(it.created), PATIENCE);
    (!csv.is_running() && namespace.csvs().all(is_old)).then(|| {
        let what = format!("the CSV {} has been {} for minutes", csv.id, csv.phase);
        unknown(namespace, &[install], Stage::Csv, &what).quoting("CSV", &csv.id, &csv.reason)
    })
}
