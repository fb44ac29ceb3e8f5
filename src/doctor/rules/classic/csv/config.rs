//! A Subscription's `spec.config` overrides the bundle's Deployments, and may be what breaks them.

use super::case::CsvCase;
use crate::base::text::listed;
use crate::cluster::objects::{Reason, Subscription};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, Step, choice, comment};
use crate::report::codes::doctor as codes;

/// Each field, and how the API server names the part of a Deployment that it ends up in.
const PATHS: [(&str, &str); 10] = [
    ("resources", ".resources."),
    ("env", ".env["),
    ("envFrom", ".envFrom"),
    ("volumeMounts", ".volumeMounts["),
    ("volumes", ".volumes["),
    // A mount needs a volume of its name.
    ("volumes", ".volumeMounts["),
    ("tolerations", ".tolerations["),
    ("nodeSelector", ".nodeSelector"),
    ("affinity", ".affinity."),
    ("annotations", "metadata.annotations"),
];

pub const AFTER_CHANGE: &str = "OLM brings a change of spec.config to a Deployment that is not \
    ready late, or never. After one, have it install the CSV again:";

fn correct(subscription: &Subscription) -> Vec<Step> {
    let advice = comment("Correct it there:");
    vec![advice, choice::edit(SUBSCRIPTION, &subscription.id)]
}

/// "spec.config.FIELD", of those that the Subscription sets.
fn set_fields(subscription: &Subscription, suspects: &[&str]) -> Option<String> {
    let fields = subscription.config_fields.iter().filter(|own| suspects.contains(&own.as_str()));
    let describe = |field: &String| match field.as_str() {
        "nodeSelector" => format!("spec.config.{field} ({})", subscription.node_selector),
        _ => format!("spec.config.{field}"),
    };
    let names = listed(fields.map(describe), PATHS.len());
    if names.is_empty() { None } else { Some(names) }
}

pub fn invalid_deployment(case: &CsvCase, reason: &Reason) -> Option<Finding> {
    let subscription = case.installs.first()?.subscription;
    let named = PATHS
        .iter()
        .filter(|(_, path)| reason.mentions(&["Deployment"]) && reason.mentions(&[path]));
    let fields = set_fields(subscription, &Vec::from_iter(named.map(|&(field, _)| field)))?;
    let id = &subscription.id;
    let why = format!(": {fields} of the Subscription {id} makes its Deployment invalid");
    Some(case.failure(reason, Stage::Csv, &why, correct(subscription)))
}

/// Adds to a finding on a pod the setting that may cause it. Returns whether there is one.
pub fn blame_for_pod(case: &CsvCase, finding: &mut Finding) -> bool {
    let Some(subscription) = case.installs.first().map(|install| install.subscription) else {
        return false;
    };
    let evidence = finding.facts.evidence.as_ref().map_or("", |evidence| &evidence.text);
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| evidence.contains(phrase));
    let mut references = subscription.config_references.iter();
    let is_referenced =
        references.any(|name| evidence.split(['"', ' ', '/']).any(|word| word == name));
    let suspects: &[&str] = match finding.code {
        _ if is_referenced => &["env", "envFrom", "volumes"],
        codes::OUT_OF_MEMORY | codes::STORAGE_LIMIT | codes::POD_QUOTA => &["resources"],
        codes::POD_UNSCHEDULABLE if mentions(&["Insufficient"]) => &["resources"],
        codes::POD_UNSCHEDULABLE if mentions(&["selector", "affinity"]) => {
            &["nodeSelector", "affinity"]
        }
        codes::POD_REFUSED if mentions(&[" usage per ", "limit to request ratio"]) => {
            &["resources"]
        }
        codes::POD_SECURITY if mentions(&["hostPath", "volume type"]) => &["volumes"],
        _ => &[],
    };
    let Some(fields) = set_fields(subscription, suspects) else { return false };
    finding.message += &format!("; the Subscription {} sets that in {fields}", subscription.id);
    let others = std::mem::replace(&mut finding.facts.steps, correct(subscription));
    finding.facts.steps.extend(case.install_again(AFTER_CHANGE));
    // They would send the admin to the same field, or to the author.
    if matches!(finding.code, codes::POD_CANNOT_START | codes::POD_QUOTA) {
        finding.facts.steps.push(comment("If it is right as it is:"));
        finding.facts.steps.extend(others);
    }
    true
}
