//! A namespace needs exactly one OperatorGroup. Without that OLM does nothing, and says nothing.

use std::cmp::Reverse;

use serde_json::json;

use crate::base::text::listed;
use crate::cluster::Kind;
use crate::cluster::objects::{InstalledCsv, OperatorGroup};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{comment, commented_out};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::report::codes::doctor as codes;

pub const FAULTY: Rule = Rule {
    reads: &[Kind::OperatorGroup, Kind::PackageManifest],
    scope: Scope::Namespace(evaluate),
    precedence: Precedence::OperatorGroup,
    yields_to: &[],
};

/// Where OLM and OpenShift put the operators that watch all namespaces.
const GLOBAL_NAMESPACES: [&str; 2] = ["operators", "openshift-operators"];

const CREATE_FOR_OWN: &str = "Create one, with which its operators watch this namespace (with an \
    empty spec, they watch all):";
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
    Some(Cause::explaining(waiting, fault(namespace, false)?).into())
}

/// `is_suspected` where OLM has said that it finds none, so that not seeing one is enough.
pub fn fault(namespace: &Namespace, is_suspected: bool) -> Option<Finding> {
    let saw_all = namespace.context.coverage.has_all(Kind::OperatorGroup, namespace.name);
    match namespace.groups()[..] {
        [] => (is_suspected || saw_all).then(|| none(namespace)),
        [group] => invalid(namespace, group),
        _ => Some(several(namespace)),
    }
}

fn none(namespace: &Namespace) -> Finding {
    let name = namespace.name;
    let in_catalog = namespace.installs.iter().filter_map(|install| modes(namespace, install));
    let modes: Vec<_> =
        namespace.csvs().map(|csv| &csv.spec.install_modes).chain(in_catalog).collect();
    let all_support = |mode: &str| modes.iter().all(|modes| modes.iter().any(|own| own == mode));
    let watches_all = all_support("AllNamespaces")
        && (GLOBAL_NAMESPACES.contains(&name) || !all_support("OwnNamespace"));
    let (advice, spec) = if watches_all {
        ("Create one, with which its operators watch all namespaces:", json!({}))
    } else {
        (CREATE_FOR_OWN, json!({"targetNamespaces": [name]}))
    };
    let group = json!({
        "apiVersion": "operators.coreos.com/v1",
        "kind": "OperatorGroup",
        "metadata": {"name": name, "namespace": name},
        "spec": spec,
    });
    let fix = namespace.then_wake([comment(advice), namespace.kubectl.create(&group)]);
    let message =
        format!("namespace {name} has no OperatorGroup, and OLM installs nothing without one");
    Finding::new(codes::NO_OPERATOR_GROUP, Stage::OperatorGroup, message, fix)
}

/// The install modes of the head of its channel.
fn modes<'s>(namespace: &Namespace<'s>, install: &Subscribed) -> Option<&'s Vec<String>> {
    let subscription = install.subscription;
    let package = namespace.context.objects.packages.get(&namespace.id(&subscription.package))?;
    let named =
        package.channels.iter().find(|own| subscription.channel.as_ref() == Some(&own.name));
    Some(&named.or(package.channels.first())?.install_modes)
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
        fix.push(commented_out(namespace.kubectl.run_on("delete operatorgroup", &group.id)));
    }
    let fix = namespace.then_wake(fix);
    Finding::new(codes::SEVERAL_OPERATOR_GROUPS, Stage::OperatorGroup, message, fix)
}

fn invalid(namespace: &Namespace, group: &OperatorGroup) -> Option<Finding> {
    let (id, kubectl) = (&group.id, namespace.kubectl);
    let finding = |code, message, mut fix: Vec<String>| {
        fix.push(commented_out(kubectl.run_on("edit operatorgroup", id)));
        Some(Finding::new(code, Stage::OperatorGroup, message, namespace.then_wake(fix)))
    };
    if let Some((name, value)) = group.durations.iter().find(|(_, value)| !is_go_duration(value)) {
        let message =
            format!("the OperatorGroup {id} has {value:?} for {name}, which is not a duration");
        let advice = comment("Give it a value such as 10m:");
        return finding(codes::OPERATOR_GROUP_INVALID, message, vec![advice]);
    }
    if group.has_status && group.selects_nothing {
        let message = format!("the selector of the OperatorGroup {id} matches no namespace");
        let advice = comment("Label a namespace for it, or change the selector:");
        return finding(codes::OPERATOR_GROUP_INVALID, message, vec![advice]);
    }
    let account = group.account.as_ref()?;
    if !group.has_status || group.has_found_account {
        return None;
    }
    let message = format!(
        "the OperatorGroup {id} installs as service account {account}, which does not exist"
    );
    let create = commented_out(kubectl.run_in(&id.namespace, "create serviceaccount", &[account]));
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
pub fn other_mode(namespace: &Namespace, csv: &InstalledCsv) -> Vec<String> {
    let kubectl = namespace.kubectl;
    let (selection, targets) = if csv.supports("OwnNamespace") {
        ("its own namespace", json!([namespace.name]))
    } else if csv.supports("AllNamespaces") {
        ("all namespaces", json!(null))
    } else {
        ("another namespace", json!(["NAMESPACE"]))
    };
    let mut fix = Vec::new();
    // A change would reach every operator that shares the group.
    if let ([group], 1) = (&namespace.groups()[..], namespace.csvs().count()) {
        let change = json!({"spec": {"targetNamespaces": targets, "selector": null}});
        let advice = comment("Choose. No other operator is installed here, so you may");
        fix.push(format!("{advice} make the OperatorGroup select {selection}:"));
        fix.push(commented_out(kubectl.patch("operatorgroup", &group.id, &change)));
    }
    fix.push(comment(SUBSCRIBE_ELSEWHERE));
    fix.push(commented_out(kubectl.run_on("delete clusterserviceversion", &csv.id)));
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
