//! A CSV waits for something that it requires.

use std::time::Duration;

use super::CsvCase;
use crate::base::text::listed;
use crate::cluster::objects::{InstallPlan, Requirement};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, commented_out};
use crate::doctor::namespace::Namespace;
use crate::report::codes::doctor as codes;

/// OLM takes a while to see what the plan has just made.
const TIME_TO_SEE: Duration = Duration::from_secs(60);

const RESTORE_ACCOUNT: &str = "The plan made the service account and its roles, unless the bundle \
    is wrong. Restore them, or subscribe again:";
const ACCOUNT_TAKEN: &str = "Another CSV owns that service account. Remove that operator, or \
    install this one in another namespace.";
const RESTORE_ROLE: &str = "Restore the Role or binding that grants that rule, or subscribe again.";
const INSTALL_CRD: &str = "Install the operator that provides that CRD, in that version.";
const UPGRADE_CLUSTER: &str =
    "Upgrade the cluster, or subscribe to an older version of the operator.";
const INSTALL_API: &str = "Install what serves that API, or subscribe to a version of the operator \
    that does without it.";

pub fn unmet(&CsvCase { namespace, csv, plan, .. }: &CsvCase) -> Option<Finding> {
    if csv.reason.code != "RequirementsNotMet" {
        return None;
    }
    let since = csv.unhealthy_since.max(plan.and_then(|plan| plan.moved));
    let is_overdue = namespace.context.has_lasted(since, TIME_TO_SEE);
    let (mut lacking, mut fix) = (Vec::new(), Vec::new());
    for requirement @ Requirement { kind, name, message, .. } in &csv.unmet {
        if is_overdue || !may_come(requirement, plan) {
            lacking.push(format!("{kind} {name} ({message})"));
            fix.extend(remedy(namespace, requirement));
        }
    }
    if lacking.is_empty() {
        return None;
    }
    fix.dedup();
    fix.push(comment("OLM looks again by itself."));
    let lacking = listed(lacking, 10);
    let message = format!("the CSV {} is {}, since it lacks: {lacking}", csv.id, csv.phase);
    let code = if csv.phase == "Failed" { codes::CSV_FAILED } else { codes::REQUIREMENT_UNMET };
    Some(Finding::new(code, Stage::Csv, message, fix).quoting("CSV", &csv.id, &csv.reason))
}

/// What no step of the plan makes will not come by waiting.
fn may_come(requirement: &Requirement, plan: Option<&InstallPlan>) -> bool {
    let Requirement { kind, name, is_absent, .. } = requirement;
    let steps = plan.map_or(&[][..], |plan| &plan.steps);
    match kind.as_str() {
        "ServiceAccount" | "CustomResourceDefinition" => {
            !is_absent || steps.is_empty() || steps.iter().any(|step| step.name == *name)
        }
        "APIService" => true,
        _ => {
            let group = name.split_once('.').map_or("", |(_version, group)| group);
            !group.is_empty() && steps.iter().any(|step| step.name.ends_with(group))
        }
    }
}

fn remedy(namespace: &Namespace, requirement: &Requirement) -> Vec<String> {
    let (kubectl, name) = (namespace.kubectl, requirement.name.as_str());
    match requirement.kind.as_str() {
        "ServiceAccount" if requirement.is_absent => vec![
            comment(RESTORE_ACCOUNT),
            commented_out(kubectl.run_in(namespace.name, "create serviceaccount", &[name])),
        ],
        "ServiceAccount" if requirement.message.contains("owned by another") => {
            vec![comment(ACCOUNT_TAKEN)]
        }
        "ServiceAccount" => vec![comment(RESTORE_ROLE)],
        "CustomResourceDefinition" if requirement.is_absent => vec![comment(INSTALL_CRD)],
        "CustomResourceDefinition" => vec![
            comment("See who else installed that CRD, and whether it is established:"),
            kubectl.run("describe customresourcedefinition", &[name]),
        ],
        "ClusterServiceVersion" => vec![comment(UPGRADE_CLUSTER)],
        _ => vec![comment(INSTALL_API)],
    }
}
