//! The ClusterServiceVersion exists, and does not succeed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;

use super::namespace::Namespace;
use super::{group, olm, operator, requirements};
use crate::cluster::objects::{InstalledCsv, OLM_OPERATOR, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{SUBSCRIPTION, choice, remark};
use crate::doctor::install::Install;
use crate::doctor::pod::PATIENCE;
use crate::report::codes::doctor as codes;

/// For the states that a healthy CSV passes through.
const TIME_TO_SETTLE: Duration = Duration::from_secs(60);

pub fn findings(namespace: &Namespace, olm: &olm::Outages) -> Vec<Finding> {
    let context = namespace.context;
    // A CSV waits for the rest of its plan, and the one before it for its successor. Once that
    // runs, the old one has to go: OLM resolves nothing in the namespace while it is there.
    let (settled, young): (Vec<&InstalledCsv>, Vec<&InstalledCsv>) = namespace
        .csvs()
        .partition(|csv| csv.is_running() && context.has_lasted(csv.changed, PATIENCE));
    let mut excused = BTreeSet::from_iter(young.into_iter().filter_map(|csv| csv.replaces()));
    let mut owners = BTreeMap::<&str, Vec<&Install>>::new();
    for install in namespace.installs {
        let subscription = install.subscription;
        let names = [subscription.current_csv.as_deref(), subscription.installed_csv.as_deref()];
        match install.plan.as_deref().filter(|_| install.stage == Some(Stage::Plan)) {
            Some(plan) if !plan.awaits_approval() => excused
                .extend(plan.csvs.iter().map(String::as_str).chain(names.into_iter().flatten())),
            _ => names
                .into_iter()
                .flatten()
                .for_each(|name| owners.entry(name).or_default().push(install)),
        }
    }
    let open = namespace
        .csvs()
        .filter(|csv| !context.snapshot.runs(csv) && !excused.contains(csv.id.name.as_str()));
    let judge = |csv: &InstalledCsv| {
        let before = csv.replaces().and_then(|name| namespace.csv(name));
        let of = |csv: &InstalledCsv| owners.get(csv.id.name.as_str());
        let after = || settled.iter().copied().find(|it| it.replaces() == Some(&csv.id.name));
        let installs =
            of(csv).or_else(|| of(before?)).or_else(|| of(after()?)).map_or(&[][..], Vec::as_slice);
        let mut finding = cause(namespace, csv, before, installs.first().copied())?;
        finding.facts.csv = Some(csv.id.clone());
        finding.facts.replaces = before.map(|it| it.id.clone());
        Some(finding.waited_on_by(installs.iter().map(|it| it.id())))
    };
    // While OLM is down, a CSV that does not move is no news.
    open.filter_map(judge)
        .filter(|it| it.code != codes::UNKNOWN_CAUSE || !olm.stops_csvs())
        .collect()
}

fn cause(
    namespace: &Namespace,
    csv: &InstalledCsv,
    before: Option<&InstalledCsv>,
    install: Option<&Install>,
) -> Option<Finding> {
    if csv.is_running() {
        return operator::finding(namespace.context, csv);
    }
    let stated = csv.failure.as_ref().and_then(|words| failed_for_good(namespace, csv, words));
    stated
        .or_else(|| held(namespace, csv))
        .or_else(|| requirements::finding(namespace, csv, install))
        .or_else(|| webhook(namespace, csv))
        .or_else(|| operator::finding(namespace.context, csv))
        .or_else(|| failed(namespace, csv))
        .or_else(|| stalled(namespace, csv, before))
}

fn failure(
    csv: &InstalledCsv,
    words: &Reason,
    stage: Stage,
    why: &str,
    fix: Vec<String>,
) -> Finding {
    let message =
        format!("unpacking went well: the CSV {} failed with {}{why}", csv.id, words.code);
    Finding::new(codes::CSV_FAILED, stage, message, fix).quoting("CSV", &csv.id, words)
}

/// The failures that OLM's own words explain.
fn failed_for_good(namespace: &Namespace, csv: &InstalledCsv, words: &Reason) -> Option<Finding> {
    let kubectl = namespace.context.kubectl;
    let for_author = || {
        vec![remark(
            "Its author has to mend what the evidence names: cpb check on the bundle lists every flaw.",
        )]
    };
    let (stage, why, fix) = match words.code.as_str() {
        "UnsupportedOperatorGroup" => {
            let why = format!(
                ", since its install modes are only: {}",
                csv.spec.install_modes.join(", ")
            );
            (Stage::OperatorGroup, why, group::other_mode(namespace, csv))
        }
        "NoOperatorGroup" | "TooManyOperatorGroups" | "NoTargetNamespaces" => {
            let fault = group::fault(namespace, words.code == "NoOperatorGroup")?;
            (Stage::OperatorGroup, format!(": {}", fault.message), fault.fix)
        }
        "CannotModifyStaticOperatorGroupProvidedAPIs" => {
            let advice = remark(
                "Add its APIs to the annotation olm.providedAPIs of the OperatorGroup, or install it under another.",
            );
            (
                Stage::OperatorGroup,
                ": its OperatorGroup has a fixed list of APIs".into(),
                vec![advice],
            )
        }
        "InterOperatorGroupOwnerConflict" | "OwnerConflict" => {
            let advice = remark(
                "Remove one of the two, or give them OperatorGroups that share no namespace. To find the other:",
            );
            let list = kubectl.run(&format!("get {SUBSCRIPTION},operatorgroups -A"), &[]);
            (
                Stage::Csv,
                ": another install owns the same APIs for a namespace that it watches".into(),
                vec![advice, list],
            )
        }
        _ if words.says(&["spec.selector"]) && words.says(&["immutable"]) => {
            let name = words.message.split('"').nth(1)?;
            let fix = vec![
                remark(
                    "Delete the Deployment. OLM makes it anew, and the operator is down until then:",
                ),
                kubectl.run_on("delete deployment", &namespace.id(name)),
            ];
            (
                Stage::Csv,
                format!(": it changes the selector of the Deployment {name}, which is immutable"),
                fix,
            )
        }
        "InvalidWebhookDescription" => {
            (Stage::Csv, ": OLM refuses one of its webhooks".into(), for_author())
        }
        _ if words.says(&["conversion webhook"]) => {
            (Stage::Csv, ": OLM refuses its conversion webhook".into(), for_author())
        }
        "InvalidInstallStrategy" | "InvalidInstallModes" => {
            (Stage::Csv, String::new(), for_author())
        }
        _ if words.says(&[" is invalid"]) => {
            (Stage::Csv, ": the API server refuses what it defines".into(), for_author())
        }
        _ if words.says(&[" is forbidden", "denied the request"]) => {
            let advice = remark(
                "Grant the right, or lift the rule, that the evidence names. If OLM then does not go on, subscribe anew.",
            );
            (Stage::Csv, ": OLM may not create its parts".into(), vec![advice])
        }
        _ => return None,
    };
    Some(failure(csv, words, stage, &why, fix))
}

fn held(namespace: &Namespace, csv: &InstalledCsv) -> Option<Finding> {
    let context = namespace.context;
    let is_early =
        csv.reason.says(&["is outdated"]) && !context.has_lasted(csv.unwell_since, TIME_TO_SETTLE);
    (csv.reason.code == "OperatorConditionNotUpgradeable" && !is_early).then(|| {
        let running = csv.replaces().unwrap_or("NAME");
        let overrule = json!({"type": "Upgradeable", "status": "True", "reason": "Overridden", "message": "by the admin"});
        let fix = [
            remark("The upgrade goes on by itself once the operator allows it. To overrule the operator, at your own risk:"),
            choice(context.kubectl.patch("operatorcondition", &namespace.id(running), &json!({"spec": {"overrides": [overrule]}}))),
        ];
        let message = format!("the upgrade to {} is held: the running {running} says in its OperatorCondition that it is not upgradeable", csv.id);
        Finding::new(codes::UPGRADE_HELD, Stage::Csv, message, fix).quoting("CSV", &csv.id, &csv.reason).may_pass(true)
    })
}

/// OLM keeps such a CSV at `InstallReady`.
fn webhook(namespace: &Namespace, csv: &InstalledCsv) -> Option<Finding> {
    let is_lasting = namespace.context.has_lasted(csv.unwell_since, TIME_TO_SETTLE);
    (csv.reason.says(&["Webhook install failed"]) && is_lasting).then(|| {
        let list = namespace.context.kubectl.run("get validatingwebhookconfigurations,mutatingwebhookconfigurations", &[]);
        let fix = vec![remark("Mend what the evidence names. A webhook left by an earlier install may be in the way:"), list];
        failure(csv, &csv.reason, Stage::Csv, ": OLM cannot install its webhooks", fix)
    })
}

fn look_closer(namespace: &Namespace, csv: &InstalledCsv) -> Vec<String> {
    let kubectl = namespace.context.kubectl;
    vec![
        remark("Look at the CSV, and at the pods of the operator:"),
        kubectl.run_on("describe clusterserviceversion", &csv.id),
        kubectl.run_in(namespace.name, "get deployments,pods", &[]),
    ]
}

fn failed(namespace: &Namespace, csv: &InstalledCsv) -> Option<Finding> {
    let words = csv.failure.as_ref()?;
    // OLM calls a CSV failed whenever its pod is replaced, and whenever it loses a race.
    let is_brief = words.is_race()
        || matches!(
            words.code.as_str(),
            "ComponentUnhealthy" | "RequirementsNotMet" | "NoTargetNamespaces"
        );
    (!is_brief || namespace.context.has_lasted(csv.unwell_since, TIME_TO_SETTLE))
        .then(|| failure(csv, words, Stage::Csv, "", look_closer(namespace, csv)).may_pass(true))
}

fn stalled(
    namespace: &Namespace,
    csv: &InstalledCsv,
    before: Option<&InstalledCsv>,
) -> Option<Finding> {
    let (context, id) = (namespace.context, &csv.id);
    if csv.phase.is_empty()
        && context.may_have_lasted(csv.created, TIME_TO_SETTLE)
        && let Some(finding) = olm::silence(context, OLM_OPERATOR, &format!("the CSV {id}"), "")
    {
        return Some(finding);
    }
    context.has_lasted(csv.unwell_since, PATIENCE).then(|| {
        let state = match before.filter(|it| !it.is_on_its_way_out() && !it.is_running()) {
            _ if csv.is_deleted => "is being deleted, and a finalizer holds it".to_owned(),
            Some(it) => format!(
                "waits to replace {}, which is {} ({})",
                it.id.name, it.phase, it.reason.code
            ),
            None if csv.phase.is_empty() => "has had no status for minutes".to_owned(),
            None => format!("has been {} for minutes", csv.phase),
        };
        let message = format!("the cause is unknown: the CSV {id} {state}");
        let finding =
            Finding::new(codes::UNKNOWN_CAUSE, Stage::Csv, message, look_closer(namespace, csv));
        finding.quoting("CSV", id, &csv.reason).may_pass(true)
    })
}
