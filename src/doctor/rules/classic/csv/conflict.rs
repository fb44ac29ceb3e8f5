//! Another install owns an API of the CSV. OLM never says which.

use std::collections::BTreeSet;

use super::case::CsvCase;
use crate::base::text::listed;
use crate::cluster::objects::{CsvApi, Id, InstalledCsv, Manager};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, Step, choice, comment, look};

const SEPARATE: &str = "Remove one of the two, or give them OperatorGroups that share no \
    namespace. OLM then goes on by itself:";
const REMOVE_ONE: &str = "Remove one of the two, by deleting its Subscription and its CSV.";
const DELETE_LEFTOVER: &str =
    "Uninstall its owner. If that is gone already, delete the APIService that it has left:";

pub fn finding(case: &CsvCase) -> Option<Finding> {
    let reason = case.csv.failure.as_ref()?;
    let found = match reason.code.as_str() {
        "InterOperatorGroupOwnerConflict" => in_other_namespace(case).or_else(|| by_group(case)),
        "OwnerConflict" => in_own_namespace(case).or_else(|| of_api_service(case)),
        _ => return None,
    };
    let (why, fix) = found.unwrap_or_else(|| {
        let why = "another install, which was not seen, owns one of its APIs".to_owned();
        let list = look::get("clusterserviceversions,operatorgroups -A", "");
        (why, vec![comment("Remove one of the two. These show the other:"), list])
    });
    Some(case.failure(reason, Stage::Csv, &format!(": {why}"), fix))
}

/// As OLM counts them: a group always has its own namespace. `None` if they share none.
fn shared_namespaces(one: (&str, &[String]), other: (&str, &[String])) -> Option<String> {
    let [one, other] = [one, other].map(|(own, targets)| {
        let names = targets.iter().map(String::as_str).chain([own]);
        BTreeSet::from_iter(names)
    });
    let shared = match (one.contains(""), other.contains("")) {
        (true, true) => return Some("all namespaces".to_owned()),
        (true, false) => other,
        (false, true) => one,
        (false, false) => &one & &other,
    };
    if shared.is_empty() { None } else { Some(format!("namespace {}", listed(shared, 5))) }
}

fn describe(api: &CsvApi) -> String {
    format!("{} ({}/{})", api.kind, api.group, api.version)
}

fn edit_groups(case: &CsvCase, other: &str) -> Vec<Step> {
    let mut fix = vec![comment(SEPARATE)];
    for namespace in [case.namespace.name, other] {
        let groups = case.namespace.context.cluster.groups().seen_in(namespace);
        fix.extend(groups.map(|group| choice::edit("operatorgroup", &group.id)));
    }
    fix
}

fn in_other_namespace(case: &CsvCase) -> Option<(String, Vec<Step>)> {
    let (own, csvs) = (case.csv, case.namespace.context.cluster.csvs().search());
    let mut rivals = Vec::from_iter(csvs.filter(|other| other.id.namespace != own.id.namespace));
    // Several may have failed on the one that came first.
    rivals.sort_by_key(|other| other.failure.is_some());
    rivals.into_iter().find_map(|other| {
        let api = own.apis.iter().find(|api| other.apis.contains(api))?;
        let theirs = (other.id.namespace.as_str(), &other.targets[..]);
        let shared = shared_namespaces((&own.id.namespace, &own.targets), theirs)?;
        let why =
            format!("the CSV {} owns {} too, and both watch {shared}", other.id, describe(api));
        Some((why, edit_groups(case, &other.id.namespace)))
    })
}

/// A group with static APIs claims them with no CSV.
fn by_group(case: &CsvCase) -> Option<(String, Vec<Step>)> {
    let (own, groups) = (case.csv, case.namespace.context.cluster.groups().search());
    groups.filter(|group| group.id.namespace != own.id.namespace).find_map(|group| {
        let is_claimed = |api: &&CsvApi| group.provided_apis.contains(&api.key());
        let api = describe(own.apis.iter().find(is_claimed)?);
        let theirs = (group.id.namespace.as_str(), &group.targets[..]);
        let shared = shared_namespaces((&own.id.namespace, &own.targets), theirs)?;
        let why = format!(
            "the OperatorGroup {} claims {api} in its annotation olm.providedAPIs, and both watch \
             {shared}",
            group.id
        );
        Some((why, edit_groups(case, &group.id.namespace)))
    })
}

fn in_own_namespace(&CsvCase { namespace, csv, .. }: &CsvCase) -> Option<(String, Vec<Step>)> {
    let is_related = |other: &InstalledCsv| {
        other.id == csv.id
            || csv.replaces() == Some(&other.id.name)
            || other.replaces() == Some(&csv.id.name)
    };
    namespace.csvs().filter(|other| !is_related(other)).find_map(|other| {
        let api = csv.apis.iter().find(|api| other.owns(&api.name))?;
        let why =
            format!("the CSV {} owns {} too, and neither replaces the other", other.id, api.name);
        Some((why, vec![comment(REMOVE_ONE), look::get(SUBSCRIPTION, namespace.name)]))
    })
}

fn of_api_service(&CsvCase { namespace, csv, .. }: &CsvCase) -> Option<(String, Vec<Step>)> {
    csv.apis.iter().filter(|api| !api.is_crd).find_map(|api| {
        let existing = namespace.context.cluster.api_services().named(&api.name).found()?;
        let whose = match &existing.manager {
            Some(Manager::Csv(owner)) if *owner == csv.id => return None,
            Some(manager) => format!("belongs to {manager}"),
            None => "was not made by OLM".to_owned(),
        };
        let fix =
            vec![comment(DELETE_LEFTOVER), choice::delete("apiservice", &Id::new("", &api.name))];
        Some((format!("the APIService {} exists, and {whose}", api.name), fix))
    })
}
