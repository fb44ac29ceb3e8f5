//! A namespace needs exactly one OperatorGroup. Without that OLM does nothing, and says nothing.

use serde_json::json;

use super::namespace::Namespace;
use super::verdicts::Verdicts;
use crate::base::text::listed;
use crate::cluster::Kind;
use crate::cluster::objects::{InstalledCsv, OperatorGroup};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{choice, remark};
use crate::doctor::install::Install;
use crate::report::codes::doctor as codes;

/// Where OLM and OpenShift put the operators that watch all namespaces.
const GLOBAL_NAMESPACES: [&str; 2] = ["operators", "openshift-operators"];

/// For the installs that have not begun.
pub fn finding(namespace: &Namespace, verdicts: &Verdicts) -> Option<Finding> {
    let waiting = namespace.installs.iter().filter(|it| it.stage == Some(Stage::Resolution));
    let waiting: Vec<_> =
        waiting.filter(|it| verdicts.is_unexplained(it)).map(Install::id).collect();
    let finding = fault(namespace, false).filter(|_| !waiting.is_empty())?;
    Some(finding.waited_on_by(waiting))
}

/// `is_suspected` where OLM has said that it finds none, so that not seeing one is enough.
pub fn fault(namespace: &Namespace, is_suspected: bool) -> Option<Finding> {
    let coverage = &namespace.context.snapshot.coverage;
    match namespace.groups()[..] {
        [] => (is_suspected || coverage.has_all(Kind::OperatorGroup, namespace.name))
            .then(|| none(namespace)),
        [group] => invalid(namespace, group),
        ref groups => Some(several(namespace, groups)),
    }
}

fn none(namespace: &Namespace) -> Finding {
    let (context, name) = (namespace.context, namespace.name);
    let of_packages = namespace.installs.iter().filter_map(|install| {
        let subscription = install.subscription;
        let channels =
            &context.snapshot.packages.get(&namespace.id(&subscription.package))?.channels;
        let channel = channels.iter().find(|it| subscription.channel.as_ref() == Some(&it.0));
        Some(&channel.or(channels.first())?.1)
    });
    let modes: Vec<_> =
        namespace.csvs().map(|csv| &csv.spec.install_modes).chain(of_packages).collect();
    let all_support = |mode: &str| modes.iter().all(|modes| modes.iter().any(|it| it == mode));
    let watches_all = all_support("AllNamespaces")
        && (GLOBAL_NAMESPACES.contains(&name) || !all_support("OwnNamespace"));
    let (advice, spec) = if watches_all {
        ("Create one, with which its operators watch all namespaces:", json!({}))
    } else {
        (
            "Create one, with which its operators watch this namespace (with an empty spec, they watch all):",
            json!({"targetNamespaces": [name]}),
        )
    };
    let group = json!({
        "apiVersion": "operators.coreos.com/v1",
        "kind": "OperatorGroup",
        "metadata": {"name": name, "namespace": name},
        "spec": spec,
    });
    let fix =
        [vec![remark(advice), context.kubectl.create(&group)], namespace.then_wake()].concat();
    let message =
        format!("namespace {name} has no OperatorGroup, and OLM installs nothing without one");
    Finding::new(codes::NO_OPERATOR_GROUP, Stage::OperatorGroup, message, fix)
}

fn several(namespace: &Namespace, groups: &[&OperatorGroup]) -> Finding {
    let delete = |group: &&OperatorGroup| {
        choice(namespace.context.kubectl.run_on("delete operatorgroup", &group.id))
    };
    let mut fix = vec![remark(
        "Keep one, which is usually the oldest, and delete the rest. The newest comes first:",
    )];
    let mut by_age = groups.to_vec();
    by_age.sort_by_key(|group| std::cmp::Reverse(group.created));
    fix.extend(by_age.iter().map(delete).chain(namespace.then_wake()));
    let names = listed(groups.iter().map(|group| &group.id.name), 10);
    let message = format!(
        "namespace {} has {} OperatorGroups ({names}), and OLM needs exactly one",
        namespace.name,
        groups.len()
    );
    Finding::new(codes::SEVERAL_OPERATOR_GROUPS, Stage::OperatorGroup, message, fix)
}

fn invalid(namespace: &Namespace, group: &OperatorGroup) -> Option<Finding> {
    let (id, kubectl) = (&group.id, namespace.context.kubectl);
    let edit = choice(kubectl.run_on("edit operatorgroup", id));
    let (code, message, fix) = if let Some((name, value)) =
        group.durations.iter().find(|it| !is_go_duration(&it.1))
    {
        let message =
            format!("the OperatorGroup {id} has {value:?} for {name}, which is no duration");
        (codes::OPERATOR_GROUP_INVALID, message, vec![remark("Give it a value such as 10m:"), edit])
    } else if !group.has_status {
        return None;
    } else if group.selects_nothing {
        let message = format!("the selector of the OperatorGroup {id} matches no namespace");
        (
            codes::OPERATOR_GROUP_INVALID,
            message,
            vec![remark("Label a namespace for it, or change the selector:"), edit],
        )
    } else {
        let account = group.account.as_ref().filter(|_| !group.has_found_account)?;
        let message = format!(
            "the OperatorGroup {id} installs as service account {account}, which does not exist"
        );
        let create = choice(kubectl.run_in(&id.namespace, "create serviceaccount", &[account]));
        let advice = remark(
            "Create it and give it the rights to install, or take serviceAccountName out of the OperatorGroup:",
        );
        (codes::OPERATOR_GROUP_ACCOUNT, message, vec![advice, create, edit])
    };
    Some(Finding::new(code, Stage::OperatorGroup, message, [fix, namespace.then_wake()].concat()))
}

/// As `time.ParseDuration` reads it.
fn is_go_duration(text: &str) -> bool {
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let is_numeric = |it: char| it.is_ascii_digit() || it == '.';
    let mut units = text.split(is_numeric).filter(|unit| !unit.is_empty());
    text == "0"
        || (text.starts_with(is_numeric)
            && !text.ends_with(is_numeric)
            && units.all(|unit| ["ns", "us", "µs", "μs", "ms", "s", "m", "h"].contains(&unit)))
}

/// The ways out for an operator that does not support what its OperatorGroup selects.
pub fn other_mode(namespace: &Namespace, csv: &InstalledCsv) -> Vec<String> {
    let kubectl = namespace.context.kubectl;
    let (advice, targets) = match () {
        () if csv.supports("OwnNamespace") => {
            ("make the OperatorGroup select its own namespace:", json!([namespace.name]))
        }
        () if csv.supports("AllNamespaces") => {
            ("make the OperatorGroup select all namespaces:", json!(null))
        }
        () => ("make the OperatorGroup select another namespace:", json!(["NAMESPACE"])),
    };
    let mut fix = Vec::new();
    // A change would reach every operator that shares the group.
    if let ([group], 1) = (&namespace.groups()[..], namespace.csvs().count()) {
        let change = json!({"spec": {"targetNamespaces": targets, "selector": null}});
        fix.push(format!(
            "{} {advice}",
            remark("Choose. No other operator is installed here, so you may")
        ));
        fix.push(choice(kubectl.patch("operatorgroup", &group.id, &change)));
    }
    fix.push(remark("You may subscribe in a namespace whose OperatorGroup suits it. Then delete this Subscription, and:"));
    fix.push(choice(kubectl.run_on("delete clusterserviceversion", &csv.id)));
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
