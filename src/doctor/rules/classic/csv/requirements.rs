//! A CSV waits for something that it requires.

use std::time::Duration;

use serde_json::json;

use super::case::CsvCase;
use crate::base::text::listed;
use crate::cluster::objects::{Id, InstallPlan, PlanStep, Requirement};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV_STATUS, Change, FOR_THE_AUTHOR, Step, choice, comment, look};
use crate::doctor::rules::classic::{leave, sharing};
use crate::doctor::rules::obstacle;
use crate::report::codes::doctor as codes;

/// OLM takes a while to see what the plan has just made.
const TIME_TO_SEE: Duration = Duration::from_secs(60);
const CRD: &str = "CustomResourceDefinition";
const RBAC_KINDS: [&str; 4] = ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"];

const REPEAT_STEPS: &str = "It has been deleted or changed since the InstallPlan made it. Have the \
    plan take those steps again:";
const RESOURCES_GONE: &str =
    "The custom resources went with their CRD: restore them from a backup.";
const REINSTALL: &str = "It came with the bundle, whose InstallPlan is gone. Have OLM install the \
    operator again, which is down until then:";
const ACCOUNT_TAKEN: &str = "Remove that operator, or install this one in another namespace.";
const AGREE_ON_CRD: &str = "A CRD is one for the whole cluster, and the last to be installed wins. \
    Bring all that use it to versions that agree on it.";
const INSTALL_CRD: &str = "Install the operator that provides that CRD, in that version.";
const UPGRADE_CLUSTER: &str =
    "Upgrade the cluster, or subscribe to an older version of the operator.";
const INSTALL_API: &str = "Install what serves that API, or subscribe to a version of the operator \
    that does without it.";
const GIVE_WAY: &str = "To go on to the new version, which needs none of that, mark the old one as \
    being replaced:";

/// What is to be done about all the requirements of a CSV.
#[derive(Default)]
struct Remedy {
    /// The places of the steps of the plan that made what is lacking.
    repeated: Vec<usize>,
    steps: Vec<Step>,
    related: Vec<String>,
}

pub fn unmet(case: &CsvCase) -> Option<Finding> {
    let (csv, plan) = (case.csv, case.plan());
    // A plan that was not seen may have stopped halfway.
    if csv.reason.code != "RequirementsNotMet" || case.installs.iter().any(|own| own.is_unseen()) {
        return None;
    }
    let since = csv.unhealthy_since.max(plan.and_then(|plan| plan.moved));
    let is_overdue = case.namespace.context.has_lasted(since, TIME_TO_SEE);
    let (mut lacking, mut remedy) = (Vec::new(), Remedy::default());
    for requirement @ Requirement { kind, name, message, .. } in &csv.unmet {
        if is_overdue || !may_come(case, requirement) {
            lacking.push(format!("{kind} {name} ({message})"));
            remedy.add(case, requirement);
        }
    }
    if lacking.is_empty() {
        return None;
    }
    let Remedy { mut repeated, steps: advice, related } = remedy;
    let mut fix = Vec::new();
    repeated.sort_unstable();
    repeated.dedup();
    if let Some(plan) = plan.filter(|_| !repeated.is_empty()) {
        fix.extend([
            comment(REPEAT_STEPS),
            Step::Change(Change::Repeat(plan.id.clone(), repeated)),
        ]);
    }
    for step in advice {
        if !fix.contains(&step) {
            fix.push(step);
        }
    }
    fix.push(comment("OLM looks again by itself."));
    let message =
        format!("the CSV {} is {}, since it lacks: {}", csv.id, csv.phase, listed(lacking, 10));
    let code = if csv.phase == "Failed" { codes::CSV_FAILED } else { codes::REQUIREMENT_UNMET };
    let mut finding = Finding::new(code, Stage::Csv, message, fix);
    finding.facts.related = related;
    Some(finding.quoting("CSV", &csv.id, &csv.reason))
}

/// OLM installs a CSV only once the one before it is `Replacing`, and a CSV that lacks something
/// never gets there.
pub fn of_predecessor(case: &CsvCase) -> Option<Finding> {
    let (csv, old) = (case.csv, case.before?);
    let is_stuck = old.phase == "Pending" && old.reason.code == "RequirementsNotMet";
    if !is_stuck || csv.phase != "Pending" || !csv.unmet.is_empty() || !case.has_settled() {
        return None;
    }
    let lacking = listed(old.unmet.iter().map(|own| format!("{} {}", own.kind, own.name)), 10);
    let message = format!(
        "the CSV {} waits to replace {}, which OLM keeps Pending, since it lacks: {lacking}",
        csv.id, old.id.name
    );
    let replacing = json!({"status": {"phase": "Replacing"}});
    let fix = [comment(GIVE_WAY), choice::patch(CSV_STATUS, &old.id, &replacing)];
    let finding = Finding::new(codes::REQUIREMENT_UNMET, Stage::Csv, message, fix);
    Some(finding.quoting("CSV", &old.id, &old.reason))
}

/// What no step of the plan makes will not come by waiting, nor will what has been there.
fn may_come(case: &CsvCase, requirement: &Requirement) -> bool {
    let Requirement { kind, name, is_absent, message } = requirement;
    let steps = case.plan().map_or(&[][..], |plan| &plan.steps);
    let is_planned = steps.is_empty() || steps.iter().any(|step| step.name == *name);
    match kind.as_str() {
        // The cluster is older than its minKubeVersion.
        "ClusterServiceVersion" => message.contains("discovery error"),
        CRD if *is_absent => {
            let crd = case.namespace.context.cluster.crds().named(name);
            let version =
                case.csv.apis.iter().find(|api| api.name == *name).map(|api| &api.version);
            let is_lacking = crd.is_absent()
                || crd
                    .found()
                    .zip(version)
                    .is_some_and(|(crd, own)| !crd.served_versions.contains(own));
            is_planned && !(is_lacking && case.plan().is_some_and(InstallPlan::is_complete))
        }
        "ServiceAccount" | CRD => !is_absent || is_planned,
        // Only another CSV of the plan can bring one.
        "APIService" => !case.csv.owns(name) && case.plan().is_none_or(|plan| plan.csvs.len() > 1),
        _ => {
            let group = name.split_once('.').map_or("", |(_version, group)| group);
            !group.is_empty() && steps.iter().any(|step| step.name.ends_with(group))
        }
    }
}

impl Remedy {
    fn add(&mut self, case: &CsvCase, requirement: &Requirement) {
        let (context, name) = (case.namespace.context, requirement.name.as_str());
        let advice = match requirement.kind.as_str() {
            "ServiceAccount" if requirement.message.contains("owned by another") => {
                let owner = account_owner(case, name);
                // OLM hands it over from the version before, once all else is there.
                if case.csv.unmet.len() > 1 && owner.is_some() && owner == case.csv.replaces() {
                    return;
                }
                self.related.extend(owner.map(|csv| {
                    format!(
                        "the service account {name} came with the CSV {}",
                        case.namespace.id(csv)
                    )
                }));
                ACCOUNT_TAKEN
            }
            "ServiceAccount" if requirement.is_absent => {
                return self
                    .restore(case, |step| step.kind == "ServiceAccount" && step.name == name);
            }
            "ServiceAccount" => {
                return self.restore(case, |step| RBAC_KINDS.contains(&&*step.kind));
            }
            CRD if requirement.message.contains("is not present") && case.csv.owns(name) => {
                self.restore(case, |step| step.kind == CRD && step.name == name);
                if self.repeated.is_empty() {
                    return;
                }
                RESOURCES_GONE
            }
            CRD if let Some(obstacle) = obstacle::unusable_crd(context, name) => {
                self.related.push(obstacle.why);
                return self.steps.extend(obstacle.fix);
            }
            CRD => return self.foreign_crd(case, requirement),
            "ClusterServiceVersion" => UPGRADE_CLUSTER,
            "APIService" if case.csv.owns(name) => FOR_THE_AUTHOR,
            "APIService" if let Some(obstacle) = obstacle::unavailable_api(context, name) => {
                self.related.push(obstacle.why);
                INSTALL_API
            }
            _ => INSTALL_API,
        };
        self.steps.push(comment(advice));
    }

    /// For what the CSV's own bundle brings, by the steps that `is_lacking` picks.
    fn restore(&mut self, case: &CsvCase, is_lacking: impl Fn(&PlanStep) -> bool) {
        let Some(plan) = case.plan().filter(|plan| !plan.steps.is_empty()) else {
            if case.installs.is_empty() {
                self.steps.push(comment("Apply it from the operator's bundle."));
            } else {
                self.steps.push(comment(REINSTALL));
                self.steps.extend(leave::plan_again(case.installs));
            }
            return;
        };
        let earlier = self.repeated.len();
        for (place, step) in plan.steps.iter().enumerate() {
            if is_lacking(step) && (step.csv.is_empty() || step.csv == case.csv.id.name) {
                self.repeated.push(place);
            }
        }
        if self.repeated.len() == earlier {
            self.steps.push(comment("The bundle lacks it: create it, and tell the author."));
        }
    }

    /// One that somebody else has to bring, or has overwritten.
    fn foreign_crd(&mut self, case: &CsvCase, Requirement { name, message, .. }: &Requirement) {
        let others = sharing::other_owners(case.namespace.context, name, case.namespace.name);
        let providers = case.namespace.csvs().filter(|csv| csv.id != case.csv.id && csv.owns(name));
        for provider in providers {
            self.related.push(format!("the CSV {} owns the CRD {name}", provider.id));
        }
        if message.contains("is not present") {
            self.steps.push(comment(INSTALL_CRD));
        } else if others.is_some() {
            self.steps.push(comment(AGREE_ON_CRD));
        } else {
            self.steps.push(comment("See which versions that CRD serves, and who has changed it:"));
            self.steps.push(look::describe(obstacle::CRD, &Id::new("", name)));
        }
        self.related.extend(others);
    }
}

/// Only the plans tell which CSV has made a service account.
fn account_owner<'a>(
    &CsvCase { namespace, csv, .. }: &CsvCase<'a>,
    account: &str,
) -> Option<&'a str> {
    let plans = namespace.context.cluster.plans().seen_in(namespace.name);
    let mut steps = plans.flat_map(|plan| &plan.steps);
    let step = steps.find(|step| {
        let is_other = step.csv != csv.id.name && namespace.csv(&step.csv).found().is_some();
        step.kind == "ServiceAccount" && step.name == account && is_other
    })?;
    Some(&step.csv)
}
