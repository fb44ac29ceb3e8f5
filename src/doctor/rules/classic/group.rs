//! A namespace needs exactly one OperatorGroup. Without that OLM does nothing, and says nothing.

use std::cmp::Reverse;

use serde_json::json;

use crate::base::text::listed;
use crate::cluster::objects::{Id, InstalledCsv, OLM_OPERATOR, OperatorGroup};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{CSV, Change, Command, Step, Watched, choice, comment, look};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::controller;
use crate::report::codes::doctor as codes;

pub const FAULTY: Rule = Rule {
    scope: Scope::Namespace(evaluate),
    precedence: Precedence::OperatorGroup,
    yields_to: &[],
};

/// Where OLM and OpenShift put the operators that watch all namespaces.
const GLOBAL_NAMESPACES: [&str; 2] = ["operators", "openshift-operators"];

const CHOOSE_MODE: &str = "Create one that suits the install modes of its operators. To watch this \
    namespace alone:";
const NONE_SUITS: &str = "Neither of these suits all its operators: move those with another \
    install mode to a namespace of their own.";
const CHECK_FIRST: &str = "The dump holds no OperatorGroup for it, and may lack them. Make sure \
    that this lists none, since a second one stops every operator there:";
const KEEP_ONE: &str =
    "Keep one, which is usually the oldest, and delete the rest. The newest comes first:";
const CREATE_ACCOUNT: &str = "Create it and give it the rights to install, or take \
    serviceAccountName out of the OperatorGroup:";
const SUBSCRIBE_ELSEWHERE: &str = "You may subscribe in a namespace whose OperatorGroup suits it. \
    Then delete this Subscription, and:";

fn evaluate<'s>(namespace: &Namespace<'s>) -> Option<Outcome<'s>> {
    let waiting = namespace.installs_at(Stage::Resolution);
    if waiting.is_empty() {
        return None;
    }
    let fault = fault(namespace, is_suspected(namespace, &waiting))?;
    Some(Cause::explaining(waiting, fault).into())
}

/// kubectl's dump of a cluster with no OperatorGroup looks like one that leaves them out. But the
/// catalog operator gives a Subscription its status and then stops only for lack of one.
fn is_suspected(namespace: &Namespace, waiting: &[&Subscribed]) -> bool {
    let (cluster, coverage) = (namespace.context.cluster, namespace.context.coverage);
    let is_silent = |install: &&Subscribed| {
        let subscription = install.subscription;
        let error = subscription.condition("ResolutionFailed");
        subscription.has_status
            && error.is_none_or(|error| error.mentions(&["peratorGroup"]))
            && cluster.catalogs().get(&subscription.catalog).found().is_some()
    };
    let has_none_running = namespace.csvs().all(|csv| !csv.has_succeeded());
    let is_whole_dump = !coverage.is_live() && coverage.failures.is_empty();
    is_whole_dump
        && namespace.groups().is_empty()
        && has_none_running
        && waiting.iter().any(is_silent)
}

/// `is_suspected` where OLM behaves as if it found none, so that not seeing one is enough.
pub fn fault(namespace: &Namespace, is_suspected: bool) -> Option<Finding> {
    let is_known = namespace.context.cluster.groups().gap(namespace.name).is_none();
    match namespace.groups()[..] {
        [] => (is_suspected || is_known).then(|| none(namespace, is_known)),
        [group] => invalid(namespace, group, is_suspected),
        _ => Some(several(namespace)),
    }
}

fn none(namespace: &Namespace, is_known: bool) -> Finding {
    let name = namespace.name;
    let create = |watched| Step::Change(Change::CreateGroup { namespace: name.into(), watched });
    let (own, all) = (create(Watched::OwnNamespace), create(Watched::AllNamespaces));
    let mut fix = Vec::new();
    if !is_known {
        fix.extend([comment(CHECK_FIRST), look::get("operatorgroups", name)]);
    }
    let modes = install_modes(namespace);
    let suitable = modes.as_ref().and_then(|modes| suitable_mode(name, modes));
    if modes.is_some_and(|modes| modes.len() > 1) && suitable.is_none() {
        fix.push(comment(NONE_SUITS));
    }
    fix.extend(match suitable {
        Some(Watched::OwnNamespace) => {
            vec![comment("Create one, with which its operators watch this namespace:"), own]
        }
        Some(Watched::AllNamespaces) => {
            vec![comment("Create one, with which its operators watch all namespaces:"), all]
        }
        None => choice::offer([comment(CHOOSE_MODE), own, comment("Or to watch all:"), all]),
    });
    let fix = namespace.then_wake(fix);
    let message =
        format!("namespace {name} has no OperatorGroup, and OLM installs nothing without one");
    let fix = if is_known { fix } else { choice::offer(fix) };
    Finding::new(codes::NO_OPERATOR_GROUP, Stage::OperatorGroup, message, fix)
}

/// Of each operator of the namespace, if they were all seen.
fn install_modes<'s>(namespace: &Namespace<'s>) -> Option<Vec<&'s Vec<String>>> {
    let mut modes: Vec<_> = namespace.csvs().map(|csv| &csv.spec.install_modes).collect();
    for install in namespace.installs.iter().filter(|install| install.csv.is_none()) {
        modes.push(modes_in_catalog(namespace, install)?);
    }
    Some(modes)
}

fn suitable_mode(namespace: &str, modes: &[&Vec<String>]) -> Option<Watched> {
    let all_support = |mode: &str| modes.iter().all(|modes| modes.iter().any(|own| own == mode));
    match (all_support("OwnNamespace"), all_support("AllNamespaces")) {
        (_, true) if GLOBAL_NAMESPACES.contains(&namespace) => Some(Watched::AllNamespaces),
        (true, _) => Some(Watched::OwnNamespace),
        (_, true) => Some(Watched::AllNamespaces),
        _ => None,
    }
}

/// The package server has only those of the head of a channel.
fn modes_in_catalog<'s>(
    namespace: &Namespace<'s>,
    install: &Subscribed,
) -> Option<&'s Vec<String>> {
    let subscription = install.subscription;
    let channel = namespace.context.offer(install)?.channel(subscription.channel.as_deref())?;
    let is_head = subscription.starting_csv.as_ref().is_none_or(|name| *name == channel.head);
    is_head.then_some(&channel.install_modes)
}

fn several(namespace: &Namespace) -> Finding {
    let mut groups = namespace.groups();
    let (name, count) = (namespace.name, groups.len());
    let names = listed(groups.iter().map(|group| &group.id.name), 10);
    let message =
        format!("namespace {name} has {count} OperatorGroups ({names}), and OLM needs exactly one");
    let mut fix = vec![comment(KEEP_ONE)];
    groups.sort_by_key(|group| Reverse(group.created));
    for group in groups {
        fix.push(choice::delete("operatorgroup", &group.id));
    }
    let fix = namespace.then_wake(fix);
    Finding::new(codes::SEVERAL_OPERATOR_GROUPS, Stage::OperatorGroup, message, fix)
}

fn invalid(namespace: &Namespace, group: &OperatorGroup, is_suspected: bool) -> Option<Finding> {
    let id = &group.id;
    let finding = |code, message, mut fix: Vec<Step>| {
        fix.push(choice::edit("operatorgroup", id));
        let mut fix = namespace.then_wake(fix);
        // OLM does not look at it again for a namespace's new label, or for a new account.
        fix.push(Step::Change(Change::Wake("operatorgroup", id.clone())));
        Some(Finding::new(code, Stage::OperatorGroup, message, fix))
    };
    if let Some((name, value)) = group.durations.iter().find(|(_, value)| !is_go_duration(value)) {
        let message =
            format!("the OperatorGroup {id} has {value:?} for {name}, which is not a duration");
        let fix = [comment("Give it a value such as 10m:"), choice::edit("operatorgroup", id)];
        let (code, fix) = (codes::OPERATOR_GROUP_INVALID, namespace.then_wake(fix));
        return Some(Finding::new(code, Stage::OperatorGroup, message, fix));
    }
    // OLM writes no status where there would be nothing in it.
    let was_examined = group.has_status
        || (is_suspected && controller::outage(namespace.context, OLM_OPERATOR).is_none());
    if let Some(selector) = group.idle_selector.as_ref().filter(|_| was_examined) {
        let message =
            format!("the selector {selector} of the OperatorGroup {id} matches no namespace");
        let advice = comment("Label a namespace for it, or change the selector:");
        return finding(codes::OPERATOR_GROUP_INVALID, message, vec![advice]);
    }
    let account = group.account.as_ref()?;
    if !was_examined || group.has_found_account {
        return None;
    }
    let message = format!(
        "the OperatorGroup {id} installs as service account {account}, which does not exist"
    );
    let create =
        choice::run(Command::on("create", "serviceaccount", &Id::new(&id.namespace, account)));
    finding(codes::OPERATOR_GROUP_ACCOUNT, message, vec![comment(CREATE_ACCOUNT), create])
}

/// As `time.ParseDuration` reads it.
fn is_go_duration(text: &str) -> bool {
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    let mut units = text.split(is_numeric).filter(|unit| !unit.is_empty());
    text == "0"
        || (text.starts_with(is_numeric)
            && !text.ends_with(is_numeric)
            && units.all(|unit| ["ns", "us", "µs", "μs", "ms", "s", "m", "h"].contains(&unit)))
}

/// The ways out for an operator that does not support what its OperatorGroup selects.
pub fn other_mode(
    namespace: &Namespace,
    csv: &InstalledCsv,
    before: Option<&InstalledCsv>,
) -> Vec<Step> {
    let (advice, targets) = if csv.supports("OwnNamespace") {
        ("Or make the OperatorGroup select its own namespace:", json!([namespace.name]))
    } else if csv.supports("AllNamespaces") {
        ("Or make the OperatorGroup select all namespaces:", json!(null))
    } else {
        ("Or make the OperatorGroup select another namespace:", json!(["NAMESPACE"]))
    };
    let mut fix = vec![comment(SUBSCRIBE_ELSEWHERE), choice::delete(CSV, &csv.id)];
    // It would keep the operator's APIs from the other namespace.
    fix.extend(before.map(|old| choice::delete(CSV, &old.id)));
    // A change reaches every operator that shares the group.
    let mode = if csv.supports("OwnNamespace") { "OwnNamespace" } else { "AllNamespaces" };
    let mut others =
        namespace.csvs().filter(|other| other.id != csv.id && !other.is_being_replaced());
    let suits_others = others.all(|other| other.supports(mode));
    if let ([group], true) = (&namespace.groups()[..], suits_others) {
        let change = json!({"spec": {"targetNamespaces": targets, "selector": null}});
        fix.extend([comment(advice), choice::patch("operatorgroup", &group.id, &change)]);
    }
    fix
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_are_read_as_go_does() {
        assert!(["10m", "1h30m", "0", "1.5s", "-5m"].into_iter().all(super::is_go_duration));
        assert!(!["", "10", "10 m", "1d", "5min", "m"].into_iter().any(super::is_go_duration));
    }
}
