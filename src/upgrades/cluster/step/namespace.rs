//! What an install's own namespace has to say about a step.

use crate::cluster::objects::{Fields, OperatorGroup};
use crate::net::kube::Collection;
use crate::olm::csv::ALL_NAMESPACES;
use crate::olm::outline::Outline;
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::report::codes::{doctor, upgrades as codes};
use crate::upgrades::bundles::Change;
use crate::upgrades::cluster::forecast::named;
use crate::upgrades::cluster::install::{Install, Owner};
use crate::upgrades::cluster::judgement::Judgement;
use crate::upgrades::cluster::survey::Survey;

/// Where the group is known, the modes of `old` no longer matter.
pub fn judge_group(
    survey: &Survey,
    install: &Install,
    next: Candidate,
    old: &mut Outline,
    new: &Outline,
    judgement: &mut Judgement,
) {
    let (groups, namespace) = (survey.snapshot.groups(), &install.id.namespace);
    let group = match Vec::from_iter(groups.seen_in(namespace))[..] {
        [group] if !group.targets.is_empty() => group,
        ref seen @ ([] | [_, _, ..]) if !seen.is_empty() || groups.gap(namespace).is_none() => {
            let code = if seen.is_empty() {
                doctor::NO_OPERATOR_GROUP
            } else {
                doctor::SEVERAL_OPERATOR_GROUPS
            };
            let message =
                format!("OLM needs one OperatorGroup in {namespace}, which has {}", seen.len());
            return judgement.findings.push(code.finding(message, "`cpb doctor` has the fix"));
        }
        _ => return judgement.leave_out("the OperatorGroup"),
    };
    old.install_modes = None;
    let Some(supported) = &new.install_modes else { return };
    if let Some(mode) = needed_modes(group).iter().find(|mode| !supported.contains(mode)) {
        let message = format!(
            "the OperatorGroup {} needs the install mode {mode}, which {} does not support",
            group.id,
            named(next)
        );
        let fix = format!(
            "stay at this version, or change the group to a mode that all its operators support; \
             the new version has: {}",
            supported.join(", ")
        );
        judgement.findings.push(codes::UPGRADE_DROPS_INSTALL_MODE.finding(message, fix));
    }
}

fn needed_modes(OperatorGroup { id, targets, .. }: &OperatorGroup) -> &'static [&'static str] {
    match (&targets[..], targets.contains(&id.namespace)) {
        ([only], _) if only.is_empty() => &[ALL_NAMESPACES],
        ([_], true) => &["OwnNamespace"],
        ([_], false) => &["SingleNamespace"],
        (_, true) => &["MultiNamespace", "OwnNamespace"],
        (_, false) => &["MultiNamespace"],
    }
}

/// The running operator may ask not to be replaced, which an admin can override.
pub fn judge_condition(survey: &Survey, install: &Install, judgement: &mut Judgement) {
    let Some(csv) = install.csv else { return };
    let (api_version, plural) = ("operators.coreos.com/v2", "operatorconditions");
    let collection = Collection { api_version, plural, namespace: Some(&csv.id.namespace) };
    let Ok(found) = survey.details.object(&collection, "OperatorCondition", &csv.id.name) else {
        return judgement.leave_out("OperatorConditions");
    };
    let object = found.unwrap_or_default();
    let [overridden, own] = ["/spec/overrides", "/status/conditions"]
        .map(|list| object.entry(list, "type", "Upgradeable"));
    let refusal = overridden.map_or(own.filter(|own| own["status"] == "False"), |condition| {
        (condition["status"] != "True").then_some(condition)
    });
    if let Some(condition) = refusal {
        let message = format!(
            "the OperatorCondition {} says that it must not be upgraded: {}",
            csv.id,
            brief(&condition.text("/message"))
        );
        let fix = "wait until it allows that; the new version stays Pending until then";
        judgement.findings.push(doctor::UPGRADE_HELD.finding(message, fix));
    }
}

/// An account can grant only the rights that it has. To ask for those is more than to read.
pub fn judge_account(survey: &Survey, install: &Install, judgement: &mut Judgement) {
    let mut groups = survey.snapshot.groups().seen_in(&install.id.namespace);
    let account = match install.owner {
        Owner::Extension(extension) => extension.service_account.as_ref(),
        _ => groups.find_map(|group| group.account.as_ref()),
    };
    let Some(account) = account else { return };
    judgement.leave_out("the rights of installing ServiceAccounts");
    if judgement.changes.iter().any(Change::gains_a_right) {
        let message = format!(
            "the new version gains rights, and whether the ServiceAccount {account}, which \
             installs it, may grant those was not judged"
        );
        let fix = "compare its roles with the rights that `cpb upgrades NAME` lists";
        judgement.findings.push(codes::PARTLY_JUDGED.finding(message, fix));
    }
}
