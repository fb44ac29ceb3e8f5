//! A CSV waits for something that it requires.

use std::time::Duration;

use super::namespace::Namespace;
use crate::base::text::listed;
use crate::cluster::objects::{InstalledCsv, Requirement};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::install::Install;
use crate::report::codes::doctor as codes;

/// OLM takes a while to see what the plan has just made.
const TIME_TO_SEE: Duration = Duration::from_secs(60);

pub fn finding(
    namespace: &Namespace,
    csv: &InstalledCsv,
    install: Option<&Install>,
) -> Option<Finding> {
    if csv.reason.code != "RequirementsNotMet" {
        return None;
    }
    let plan = install.and_then(|it| it.plan.as_deref());
    let steps = plan.map_or(&[][..], |it| &it.steps);
    let is_overdue = namespace
        .context
        .has_lasted(csv.unwell_since.max(plan.and_then(|it| it.moved)), TIME_TO_SEE);
    // What no step of the plan makes will not come by waiting.
    let is_not_coming = |it: &&Requirement| match it.kind.as_str() {
        "ServiceAccount" | "CustomResourceDefinition" => {
            it.is_absent && !steps.is_empty() && !steps.iter().any(|step| step.name == it.name)
        }
        "APIService" => false,
        _ => {
            let group = it.name.split_once('.').map_or("", |(_version, group)| group);
            group.is_empty() || !steps.iter().any(|step| step.name.ends_with(group))
        }
    };
    let unmet: Vec<_> = csv.unmet.iter().filter(|it| is_overdue || is_not_coming(it)).collect();
    if unmet.is_empty() {
        return None;
    }
    let describe = |it: &&Requirement| format!("{} {} ({})", it.kind, it.name, it.message);
    let message = format!(
        "the CSV {} is {}, since it lacks: {}",
        csv.id,
        csv.phase,
        listed(unmet.iter().map(describe), 10)
    );
    let mut fix: Vec<_> = unmet.iter().flat_map(|it| remedy(namespace, it)).collect();
    fix.dedup();
    fix.push(remark("OLM looks again by itself."));
    let code = if csv.phase == "Failed" { codes::CSV_FAILED } else { codes::REQUIREMENT_UNMET };
    Some(Finding::new(code, Stage::Csv, message, fix).quoting("CSV", &csv.id, &csv.reason))
}

fn remedy(namespace: &Namespace, requirement: &Requirement) -> Vec<String> {
    let (kubectl, name) = (namespace.context.kubectl, requirement.name.as_str());
    let advice = match requirement.kind.as_str() {
        "ServiceAccount" if requirement.is_absent => {
            return vec![
                remark(
                    "The plan made the service account and its roles, unless the bundle is wrong. Restore them, or subscribe anew:",
                ),
                choice(kubectl.run_in(namespace.name, "create serviceaccount", &[name])),
            ];
        }
        "ServiceAccount" if requirement.message.contains("owned by another") => {
            "Another CSV owns that service account. Remove that operator, or install this one in another namespace."
        }
        "ServiceAccount" => "Restore the Role or binding that grants that rule, or subscribe anew.",
        "CustomResourceDefinition" if requirement.is_absent => {
            "Install the operator that provides that CRD, in that version."
        }
        "CustomResourceDefinition" => {
            return vec![
                remark("See who else installed that CRD, and whether it is established:"),
                kubectl.run("describe customresourcedefinition", &[name]),
            ];
        }
        "ClusterServiceVersion" => {
            "Upgrade the cluster, or subscribe to an older version of the operator."
        }
        _ => {
            "Install what serves that API, or subscribe to a version of the operator that does without it."
        }
    };
    vec![remark(advice)]
}
