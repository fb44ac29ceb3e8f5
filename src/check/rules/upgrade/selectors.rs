//! A Deployment's selector, which cannot change even to one that picks the same pods.

use std::collections::BTreeMap;

use super::Upgrade;
use crate::check::findings::{Finding, brief};
use crate::report::codes::check as codes;

pub fn check(upgrade: &Upgrade, findings: &mut Vec<Finding>) {
    let mut before = BTreeMap::new();
    for (deployment, selector) in &upgrade.old.selectors {
        before.insert(deployment.as_str(), selector.value.as_str());
    }
    for (deployment, selector) in &upgrade.new.selectors {
        let was = before.get(deployment.as_str()).copied().unwrap_or_default();
        // No Deployment is ever created with an empty one.
        if was.is_empty() || was == selector.value {
            continue;
        }
        let message = upgrade.fails(format_args!(
            "the selector of the Deployment {deployment} cannot be changed, but goes from {} to {}",
            brief(was),
            brief(&selector.value)
        ));
        let fix = "keep the old selector, or give the Deployment a new name";
        let finding = selector.place.finding(codes::UPGRADE_CHANGES_SELECTOR, message, fix);
        findings.push(finding.in_file(&upgrade.new.csv_file));
    }
}
