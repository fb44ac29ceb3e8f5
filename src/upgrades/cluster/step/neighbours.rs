//! A cluster has each CRD once, so a step reaches the operators of other namespaces too.

use super::crds::Crds;
use super::objects;
use crate::cluster::objects::{InstalledCsv, Manager};
use crate::olm::catalog::Api;
use crate::olm::crd::Crd;
use crate::olm::kinds::CRD;
use crate::olm::outline::Outline;
use crate::olm::resolver::Candidate;
use crate::olm::target::Olm;
use crate::report::codes::{Severity, doctor, upgrades as codes};
use crate::upgrades::cluster::forecast::{Finding, named};
use crate::upgrades::cluster::install::Install;
use crate::upgrades::cluster::judgement::Judgement;
use crate::upgrades::cluster::survey::Survey;

pub fn judge(
    survey: &Survey,
    install: &Install,
    next: Candidate,
    [old, new]: [&Outline; 2],
    crds: &Crds,
    judgement: &mut Judgement,
) {
    let (csvs, is_classic) = (survey.snapshot.csvs(), install.olm() == Olm::Classic);
    if csvs.gap("").is_some() && !new.crds.is_empty() {
        judgement.leave_out("operators in other namespaces that share a CRD");
    }
    // The resolver has seen to those that it resolves together.
    let is_other = |csv: &&InstalledCsv| !is_classic || csv.id.namespace != install.id.namespace;
    for other in csvs.seen().filter(is_other).filter(|csv| !csv.is_being_replaced()) {
        let shared = new
            .crds
            .iter()
            .filter_map(|(_, crd)| sharing(other, next, old.crd(&crd.name).map(|own| &**own), crd));
        judgement.findings.extend(shared.min_by_key(|finding| finding.severity));
        if is_classic {
            judgement.findings.extend(rivalry(survey, install, other, next));
        }
    }
    for crd in crds.installed.iter().filter(|crd| new.crd(&crd.name).is_some()) {
        let name = &crd.name;
        match &crd.manager {
            Some(Manager::Extension(owner)) if is_classic => {
                let message = format!(
                    "{} writes the CRD {name}, which the ClusterExtension {owner} has",
                    named(next)
                );
                let finding =
                    codes::SHARED_CRD.finding(message, "run the operator under only one OLM");
                judgement.findings.push(finding.with_severity(Severity::Warning));
            }
            manager => {
                let conflict = objects::conflict(install, next, [CRD, name], manager.as_ref());
                judgement.findings.extend(conflict);
            }
        }
    }
}

fn sharing(other: &InstalledCsv, next: Candidate, old: Option<&Crd>, new: &Crd) -> Option<Finding> {
    let (id, name) = (&other.id, &new.name);
    let mut used = other.apis.iter().chain(&other.required_apis).filter(|api| api.name == *name);
    let serves = |crd: &Crd, version: &str| crd.version(version).is_some_and(|own| own.is_served);
    if let Some(api) = used
        .find(|api| !serves(new, &api.version) && old.is_none_or(|old| serves(old, &api.version)))
    {
        let message = format!(
            "{} no longer serves {} of the CRD {name}, which stops the operator {id}",
            named(next),
            api.version
        );
        let fix =
            "first bring that operator to a version that does not need it, or upgrade both at once";
        return Some(codes::SHARED_CRD.finding(message, fix));
    }
    let old = old.filter(|_| other.owns(name) && other.id.name != next.bundle.name)?;
    let is_changed =
        old.versions.len() != new.versions.len() || !old.changed_versions(new, |_| true).is_empty();
    let message = format!("{} changes the CRD {name} for the operator {id} too", named(next));
    let finding = codes::SHARED_CRD.finding(message, "keep both at the same version");
    is_changed.then(|| finding.with_severity(Severity::Warning))
}

/// Two operators that watch one namespace may not own the same API.
fn rivalry(
    survey: &Survey,
    install: &Install,
    other: &InstalledCsv,
    next: Candidate,
) -> Option<Finding> {
    let group = survey.snapshot.groups().seen_in(&install.id.namespace).next()?;
    let watches = |targets: &[String], home: &String, name: &String| {
        name == home || targets.iter().any(|target| target.is_empty() || target == name)
    };
    let mut theirs = other.targets.iter().chain([&other.id.namespace]);
    let overlaps =
        theirs.any(|name| name.is_empty() || watches(&group.targets, &group.id.namespace, name));
    let is_new =
        |api: &&Api| install.running.as_ref().is_none_or(|running| !running.apis.contains(api));
    let is_theirs = |api: &&Api| {
        other.apis.iter().any(|own| {
            (&own.group, &own.version, &own.kind) == (&api.group, &api.version, &api.kind)
        })
    };
    let api = next
        .bundle
        .apis
        .iter()
        .filter(is_new)
        .find(is_theirs)
        .filter(|_| overlaps && other.has_succeeded())?;
    let message = format!(
        "{} provides {api}, as {} does in a namespace that both watch",
        named(next),
        other.id
    );
    Some(
        doctor::PROVIDER_CONFLICT
            .finding(message, "give the two OperatorGroups targets that do not overlap"),
    )
}
