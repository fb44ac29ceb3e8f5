//! The failures of a CSV that OLM's own message explains, or leads to.

use serde_json::json;

use super::case::CsvCase;
use super::config;
use crate::base::text::listed;
use crate::cluster::objects::{CsvApi, Manager, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{Change, FOR_THE_AUTHOR, Step, choice, comment, look};
use crate::doctor::rules::classic::{group, leave};
use crate::doctor::rules::obstacle;

const ADD_APIS: &str = "Add the APIs to that annotation, or install under another OperatorGroup. \
    Or let OLM keep the list:";
const DELETE_DEPLOYMENT: &str =
    "Delete the Deployment. OLM recreates it, and the operator is down until then:";
const FOREIGN_DEPLOYMENT: &str = "Install the operator in another namespace. Or, if OLM is to take \
    over, uninstall the other with its own tool, keeping its CRDs, or delete its Deployment:";
const GRANT_RIGHT: &str = "Grant the right, or lift the rule, that the evidence names.";
const CHECK_WEBHOOKS: &str =
    "Fix the error quoted above. A webhook left by an earlier install may be in the way:";

/// Those that no retry cures.
pub fn lasting(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, .. } = case;
    let reason = csv.failure.as_ref()?;
    let found = |stage, why: &str, fix| Some(case.failure(reason, stage, why, fix));
    match reason.code.as_str() {
        "UnsupportedOperatorGroup" => {
            let modes = csv.spec.install_modes.join(", ");
            let why = format!(", since its install modes are only: {modes}");
            found(Stage::OperatorGroup, &why, group::other_mode(namespace, csv, case.before))
        }
        "NoOperatorGroup" | "TooManyOperatorGroups" | "NoTargetNamespaces" => {
            let fault = group::fault(namespace, reason.code == "NoOperatorGroup")?;
            found(Stage::OperatorGroup, &format!(": {}", fault.message), fault.facts.steps)
        }
        "CannotModifyStaticOperatorGroupProvidedAPIs" => {
            let apis = listed(csv.apis.iter().map(CsvApi::key), 10);
            let why = format!(
                ": its OperatorGroup has spec.staticProvidedAPIs, and its annotation \
                 olm.providedAPIs does not agree with the CSV's {apis}"
            );
            let (mut fix, free) =
                (vec![comment(ADD_APIS)], json!({"spec": {"staticProvidedAPIs": false}}));
            fix.extend(
                namespace.groups().iter().map(|own| choice::patch("operatorgroup", &own.id, &free)),
            );
            found(Stage::OperatorGroup, &why, fix)
        }
        _ if let Some(obstacle) = obstacle::find(namespace.context, &reason.message) => {
            let may_pass = reason.mentions(&["no endpoints", "dial tcp"]) && !case.has_settled();
            let fix = then_retry(case, reason, obstacle.fix);
            Some(found(Stage::Csv, &format!(": {}", obstacle.why), fix)?.may_pass(may_pass))
        }
        _ if reason.mentions(&["spec.selector"]) && reason.mentions(&["immutable"]) => {
            other_selector(case, reason)
        }
        "InvalidWebhookDescription" => for_author(case, ": OLM refuses one of its webhooks"),
        _ if reason.mentions(&["conversion webhook"]) => {
            for_author(case, ": OLM refuses its conversion webhook")
        }
        "InvalidInstallStrategy" | "InvalidInstallModes" => for_author(case, ""),
        _ if reason.mentions(&[" is invalid"]) => config::invalid_deployment(case, reason)
            .or_else(|| for_author(case, ": the API server refuses what it defines")),
        _ if reason.mentions(&[" is forbidden"]) => {
            let fix = then_retry(case, reason, vec![comment(GRANT_RIGHT)]);
            found(Stage::Csv, ": OLM may not create its parts", fix)
        }
        _ => None,
    }
}

fn then_retry(case: &CsvCase, reason: &Reason, mut fix: Vec<Step>) -> Vec<Step> {
    if reason.code == "InstallComponentFailedNoRetry" {
        fix.extend(case.install_again("Then have OLM try again, which it does not do by itself:"));
    } else {
        fix.push(comment("OLM tries again by itself."));
    }
    fix
}

fn for_author(case: &CsvCase, why: &str) -> Option<Finding> {
    let reason = case.csv.failure.as_ref()?;
    let mut finding = case.failure(reason, Stage::Csv, why, vec![comment(FOR_THE_AUTHOR)]);
    leave::offer(case.namespace.context, &mut finding, case.installs, &case.csv.id.name);
    Some(finding)
}

/// OLM updates whatever Deployment has the name, and a selector is immutable.
fn other_selector(case: &CsvCase, reason: &Reason) -> Option<Finding> {
    let id = case.namespace.id(reason.message.split('"').nth(1)?);
    let deployment = case.namespace.context.cluster.deployments().get(&id).found();
    let is_own = |manager: &Manager| {
        let mut versions = [Some(case.csv), case.before].into_iter().flatten();
        versions.any(|csv| *manager == Manager::Csv(csv.id.clone()))
    };
    let whose = match deployment.map(|deployment| &deployment.manager) {
        Some(Some(manager)) if !is_own(manager) => format!("belongs to {manager}"),
        Some(None) => "was not made by OLM".to_owned(),
        _ => {
            let name = &id.name;
            let why =
                format!(": it changes the selector of the Deployment {name}, which is immutable");
            let fix = vec![comment(DELETE_DEPLOYMENT), Step::Change(Change::DeleteDeployment(id))];
            return Some(case.failure(reason, Stage::Csv, &why, fix));
        }
    };
    let why =
        format!(": the Deployment {id} {whose}, and has another selector, which is immutable");
    let fix = vec![comment(FOREIGN_DEPLOYMENT), choice::delete("deployment", &id)];
    Some(case.failure(reason, Stage::Csv, &why, fix))
}

/// OLM keeps such a CSV at `InstallReady`.
pub fn webhook(case: &CsvCase) -> Option<Finding> {
    let reason = &case.csv.reason;
    if !reason.mentions(&["Webhook install failed"]) || !case.has_settled() {
        return None;
    }
    let (why, fix) = match obstacle::find(case.namespace.context, &reason.message) {
        Some(obstacle) => (format!(": {}", obstacle.why), obstacle.fix),
        None => {
            let all =
                look::get("validatingwebhookconfigurations,mutatingwebhookconfigurations", "");
            (": OLM cannot install its webhooks".to_owned(), vec![comment(CHECK_WEBHOOKS), all])
        }
    };
    Some(case.failure(reason, Stage::Csv, &why, fix))
}

/// OLM waits for an APIService of the CSV's own to be available.
pub fn api_service(case: &CsvCase) -> Option<Finding> {
    let (context, csv) = (case.namespace.context, case.csv);
    if !case.has_settled() {
        return None;
    }
    let mut apis = csv.apis.iter().filter(|api| !api.is_crd);
    let obstacle = apis.find_map(|api| obstacle::unavailable_api(context, &api.name))?;
    let reason = csv.failure.as_ref().unwrap_or(&csv.reason);
    let mut finding = case.failure(reason, Stage::Csv, "", case.look_closer()).may_pass(true);
    finding.message = format!("the CSV {} does not succeed: {}", csv.id, obstacle.why);
    Some(finding)
}

pub fn other(case: &CsvCase) -> Option<Finding> {
    // OLM calls a CSV failed whenever its pod is replaced, and whenever it loses a race.
    const TRANSIENT: [&str; 3] = ["ComponentUnhealthy", "RequirementsNotMet", "NoTargetNamespaces"];
    let reason = case.csv.failure.as_ref()?;
    let is_transient = reason.is_race() || TRANSIENT.contains(&reason.code.as_str());
    if is_transient && !case.has_settled() {
        return None;
    }
    Some(case.failure(reason, Stage::Csv, "", case.look_closer()).may_pass(true))
}
