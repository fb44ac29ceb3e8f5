//! Fields that the API server does not let an upgrade change.

use super::Upgrade;
use crate::check::findings::{Finding, brief};
use crate::report::codes::check as codes;

pub fn check(Upgrade { old, new, .. }: &Upgrade, findings: &mut Vec<Finding>) {
    for (deployment, selector) in &new.selectors {
        let before = old.selectors.iter().find(|(name, _)| name == deployment);
        let Some((_, was)) = before.filter(|(_, was)| was.value != selector.value) else {
            continue;
        };
        let (name, from, to) = (&old.name, brief(&was.value), brief(&selector.value));
        let message = format!(
            "an upgrade from {name} fails: the selector of the Deployment {deployment} cannot be \
             changed, but goes from {from} to {to}"
        );
        let fix = "keep the old selector, or give the Deployment a new name";
        let finding = selector.place.finding(codes::UPGRADE_CHANGES_SELECTOR, message, fix);
        findings.push(finding.in_file(&new.csv_file));
    }
}
