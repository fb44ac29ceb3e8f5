//! What a rule for CSVs is given.

use std::time::Duration;

use serde_json::json;

use crate::cluster::objects::{InstallPlan, InstalledCsv, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV, CSV_STATUS, Step, choice, comment, look};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::report::codes::doctor as codes;

/// For the states that a healthy CSV passes through.
pub const TIME_TO_SETTLE: Duration = Duration::from_secs(60);

/// A CSV whose operator does not run.
pub struct CsvCase<'a> {
    pub namespace: &'a Namespace<'a>,
    pub csv: &'a InstalledCsv,
    /// The one that it replaces.
    pub before: Option<&'a InstalledCsv>,
    /// Those that wait for it: one, or none.
    pub installs: &'a [&'a Subscribed<'a>],
}

impl<'a> CsvCase<'a> {
    pub fn plan(&self) -> Option<&'a InstallPlan> {
        self.installs.first()?.plan.as_deref()
    }

    pub fn has_settled(&self) -> bool {
        self.namespace.context.has_lasted(self.csv.unhealthy_since, TIME_TO_SETTLE)
    }

    /// `why` begins with its own punctuation.
    pub fn failure(&self, reason: &Reason, stage: Stage, why: &str, fix: Vec<Step>) -> Finding {
        let (id, code) = (&self.csv.id, &reason.code);
        let message = format!("the CSV {id} failed with {code}{why}");
        Finding::new(codes::CSV_FAILED, stage, message, fix).quoting("CSV", id, reason)
    }

    /// OLM takes a `Pending` CSV through its whole install, unless the reason says not to retry.
    pub fn install_again(&self, advice: &'static str) -> [Step; 2] {
        let pending = json!({"status": {"phase": "Pending", "reason": "NeedsReinstall"}});
        [comment(advice), choice::patch(CSV_STATUS, &self.csv.id, &pending)]
    }

    pub fn look_closer(&self) -> Vec<Step> {
        vec![
            comment("Look at the CSV, and at the pods of the operator:"),
            look::describe(CSV, &self.csv.id),
            look::get("deployments,pods", self.namespace.name),
        ]
    }
}
