//! The ClusterServiceVersion exists, and does not succeed.

mod requirements;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::json;

use super::{group, olm};
use crate::cluster::Kind;
use crate::cluster::objects::{InstallPlan, InstalledCsv, OLM_OPERATOR, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{FOR_THE_AUTHOR, SUBSCRIPTION, comment, commented_out};
use crate::doctor::install::{Install, STUCK_AFTER, Subscribed};
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::operator::{self, Rollout};
use crate::report::codes::doctor as codes;

pub const NOT_SUCCEEDED: Rule = Rule {
    reads: &[Kind::OperatorGroup, Kind::PackageManifest, Kind::Pod, Kind::Event, Kind::Node],
    scope: Scope::ObjectsOfNamespace(evaluate),
    precedence: Precedence::Csv,
    yields_to: &[],
};

/// For the states that a healthy CSV passes through.
const TIME_TO_SETTLE: Duration = Duration::from_secs(60);

const ADD_APIS: &str = "Add its APIs to the annotation olm.providedAPIs of the OperatorGroup, or \
    install it under another.";
const SEPARATE_OWNERS: &str = "Remove one of the two, or give them OperatorGroups that share no \
    namespace. To find the other:";
const DELETE_DEPLOYMENT: &str =
    "Delete the Deployment. OLM recreates it, and the operator is down until then:";
const GRANT_RIGHT: &str = "Grant the right, or lift the rule, that the evidence names. If OLM then \
    does not go on, subscribe again.";
const OVERRULE: &str = "The upgrade goes on by itself once the operator allows it. To overrule the \
    operator, at your own risk:";
const CHECK_WEBHOOKS: &str =
    "Fix the error quoted above. A webhook left by an earlier install may be in the way:";

/// A CSV whose operator does not run.
struct CsvCase<'a> {
    namespace: &'a Namespace<'a>,
    csv: &'a InstalledCsv,
    plan: Option<&'a InstallPlan>,
    /// The one that it replaces.
    before: Option<&'a InstalledCsv>,
}

type CsvRule = fn(&CsvCase) -> Option<Finding>;

/// The first that matches wins.
const RULES: &[CsvRule] =
    &[failed_for_good, held, requirements::unmet, webhook, pods, failed, stalled];

fn evaluate<'s>(namespace: &Namespace<'s>) -> Vec<Outcome<'s>> {
    let context = namespace.context;
    // A CSV waits for the rest of its plan, and the one before it for its successor. Once that
    // runs, the old one has to go: OLM resolves nothing in the namespace while it is there.
    let (mut waiting, mut successors) = (BTreeSet::new(), BTreeMap::new());
    for csv in namespace.csvs() {
        let Some(replaced) = csv.replaces() else { continue };
        if csv.is_running() && context.has_lasted(csv.changed, STUCK_AFTER) {
            successors.entry(replaced).or_insert(csv);
        } else {
            waiting.insert(replaced);
        }
    }
    let mut owners = BTreeMap::<&str, Vec<&Subscribed>>::new();
    for install in namespace.installs {
        let names = [&install.subscription.current_csv, &install.subscription.installed_csv];
        let names = names.into_iter().flatten().map(String::as_str);
        if let Some(plan) = install.plan.as_deref()
            && install.is_at(Stage::Plan)
            && !plan.awaits_approval()
        {
            waiting.extend(names.chain(plan.csvs.iter().map(String::as_str)));
        } else {
            for name in names {
                owners.entry(name).or_default().push(install);
            }
        }
    }

    let mut outcomes = Vec::new();
    for csv in namespace.csvs() {
        if context.objects.runs(csv) || waiting.contains(csv.id.name.as_str()) {
            continue;
        }
        let before = csv.replaces().and_then(|name| namespace.csv(name));
        let versions = [Some(csv), before, successors.get(csv.id.name.as_str()).copied()];
        let installs = versions.iter().flatten().find_map(|csv| owners.get(csv.id.name.as_str()));
        let plan = installs.and_then(|installs| installs.first()?.plan.as_deref());
        let case = CsvCase { namespace, csv, before, plan };
        let rules: &[CsvRule] = if csv.is_running() { &[pods] } else { RULES };
        let Some(mut finding) = rules.iter().find_map(|rule| rule(&case)) else { continue };
        finding.facts.csv = Some(csv.id.clone());
        finding.facts.replaces = before.map(|before| before.id.clone());
        let cause = match installs {
            Some(own) => Cause::fault(finding.waited_on_by(own.iter().map(|install| install.id()))),
            None => Cause::explaining([Install::Csv(csv)], finding),
        };
        outcomes.push(cause.into());
    }
    outcomes
}

impl CsvCase<'_> {
    fn has_settled(&self) -> bool {
        self.namespace.context.has_lasted(self.csv.unhealthy_since, TIME_TO_SETTLE)
    }

    fn failure(&self, reason: &Reason, stage: Stage, why: &str, fix: Vec<String>) -> Finding {
        let (id, code) = (&self.csv.id, &reason.code);
        let message = format!("unpacking went well: the CSV {id} failed with {code}{why}");
        Finding::new(codes::CSV_FAILED, stage, message, fix).quoting("CSV", id, reason)
    }

    fn look_closer(&self) -> Vec<String> {
        vec![
            comment("Look at the CSV, and at the pods of the operator:"),
            self.namespace.kubectl.run_on("describe clusterserviceversion", &self.csv.id),
            self.namespace.kubectl.run_in(self.namespace.name, "get deployments,pods", &[]),
        ]
    }
}

fn pods(case: &CsvCase) -> Option<Finding> {
    let (started, unhealthy_since) = (case.csv.created, case.csv.unhealthy_since);
    case.csv.selectors().find_map(|(name, selector)| {
        let deployment = case.namespace.id(name);
        let rollout = Rollout { deployment, selector, started, unhealthy_since };
        operator::finding(case.namespace.context, &rollout)
    })
}

/// The failures that OLM's own message explains.
fn failed_for_good(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, .. } = case;
    let (kubectl, reason) = (namespace.kubectl, csv.failure.as_ref()?);
    let found = |stage, why: &str, fix| Some(case.failure(reason, stage, why, fix));
    let for_author = |why| found(Stage::Csv, why, vec![comment(FOR_THE_AUTHOR)]);
    match reason.code.as_str() {
        "UnsupportedOperatorGroup" => {
            let modes = csv.spec.install_modes.join(", ");
            let why = format!(", since its install modes are only: {modes}");
            found(Stage::OperatorGroup, &why, group::other_mode(namespace, csv))
        }
        "NoOperatorGroup" | "TooManyOperatorGroups" | "NoTargetNamespaces" => {
            let fault = group::fault(namespace, reason.code == "NoOperatorGroup")?;
            found(Stage::OperatorGroup, &format!(": {}", fault.message), fault.fix)
        }
        "CannotModifyStaticOperatorGroupProvidedAPIs" => {
            let why = ": its OperatorGroup has a fixed list of APIs";
            found(Stage::OperatorGroup, why, vec![comment(ADD_APIS)])
        }
        "InterOperatorGroupOwnerConflict" | "OwnerConflict" => {
            let why = ": another install owns the same APIs for a namespace that it watches";
            let list = kubectl.run(&format!("get {SUBSCRIPTION},operatorgroups -A"), &[]);
            found(Stage::Csv, why, vec![comment(SEPARATE_OWNERS), list])
        }
        _ if reason.mentions(&["spec.selector"]) && reason.mentions(&["immutable"]) => {
            let name = reason.message.split('"').nth(1)?;
            let why =
                format!(": it changes the selector of the Deployment {name}, which is immutable");
            let delete = kubectl.run_on("delete deployment", &namespace.id(name));
            found(Stage::Csv, &why, vec![comment(DELETE_DEPLOYMENT), delete])
        }
        "InvalidWebhookDescription" => for_author(": OLM refuses one of its webhooks"),
        _ if reason.mentions(&["conversion webhook"]) => {
            for_author(": OLM refuses its conversion webhook")
        }
        "InvalidInstallStrategy" | "InvalidInstallModes" => for_author(""),
        _ if reason.mentions(&[" is invalid"]) => {
            for_author(": the API server refuses what it defines")
        }
        _ if reason.mentions(&[" is forbidden", "denied the request"]) => {
            found(Stage::Csv, ": OLM may not create its parts", vec![comment(GRANT_RIGHT)])
        }
        _ => None,
    }
}

fn held(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, .. } = case;
    let is_early = csv.reason.mentions(&["is outdated"]) && !case.has_settled();
    if csv.reason.code != "OperatorConditionNotUpgradeable" || is_early {
        return None;
    }
    let (id, running) = (&csv.id, csv.replaces().unwrap_or("NAME"));
    let change = json!({"spec": {"overrides": [
        {"type": "Upgradeable", "status": "True", "reason": "Overridden", "message": "by the admin"}
    ]}});
    let patch = namespace.kubectl.patch("operatorcondition", &namespace.id(running), &change);
    let message = format!(
        "the upgrade to {id} is held: the running {running} says in its OperatorCondition that it \
         is not upgradeable"
    );
    let fix = [comment(OVERRULE), commented_out(patch)];
    let finding = Finding::new(codes::UPGRADE_HELD, Stage::Csv, message, fix);
    Some(finding.quoting("CSV", id, &csv.reason).may_pass(true))
}

/// OLM keeps such a CSV at `InstallReady`.
fn webhook(case: &CsvCase) -> Option<Finding> {
    if !case.csv.reason.mentions(&["Webhook install failed"]) || !case.has_settled() {
        return None;
    }
    let fix = vec![comment(CHECK_WEBHOOKS), case.namespace.kubectl.list_webhooks()];
    Some(case.failure(&case.csv.reason, Stage::Csv, ": OLM cannot install its webhooks", fix))
}

fn failed(case: &CsvCase) -> Option<Finding> {
    // OLM calls a CSV failed whenever its pod is replaced, and whenever it loses a race.
    const TRANSIENT: [&str; 3] = ["ComponentUnhealthy", "RequirementsNotMet", "NoTargetNamespaces"];
    let reason = case.csv.failure.as_ref()?;
    let is_transient = reason.is_race() || TRANSIENT.contains(&reason.code.as_str());
    if is_transient && !case.has_settled() {
        return None;
    }
    Some(case.failure(reason, Stage::Csv, "", case.look_closer()).may_pass(true))
}

fn stalled(case: &CsvCase) -> Option<Finding> {
    let &CsvCase { namespace, csv, before, .. } = case;
    let (context, id) = (namespace.context, &csv.id);
    if csv.phase.is_empty()
        && context.may_have_lasted(csv.created, TIME_TO_SETTLE)
        && let Some(finding) = olm::no_status(context, OLM_OPERATOR, &format!("the CSV {id}"), "")
    {
        return Some(finding);
    }
    // While OLM is down, a CSV that does not move is no news.
    let is_overdue = context.has_lasted(csv.unhealthy_since, STUCK_AFTER);
    if !is_overdue || olm::outage(context, OLM_OPERATOR).is_some() {
        return None;
    }
    let state = if csv.is_deleted {
        "is being deleted, and a finalizer holds it".to_owned()
    } else if let Some(old) = before.filter(|old| !old.is_being_replaced() && !old.is_running()) {
        format!("waits to replace {}, which is {} ({})", old.id.name, old.phase, old.reason.code)
    } else if csv.phase.is_empty() {
        "has had no status for minutes".to_owned()
    } else {
        format!("has been {} for minutes", csv.phase)
    };
    let message = format!("the cause is unknown: the CSV {id} {state}");
    let finding = Finding::new(codes::UNKNOWN_CAUSE, Stage::Csv, message, case.look_closer());
    Some(finding.quoting("CSV", id, &csv.reason).may_pass(true))
}
