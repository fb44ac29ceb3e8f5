//! Judges one bundle as the successor of what runs: by `check`'s rules, by those for two bundles
//! with the cluster's own CRDs in place of the old ones, and by what only a cluster can tell.

use std::path::PathBuf;

use super::crds::Crds;
use super::{namespace, neighbours, objects};
use crate::base::failure::{Exit, Failure};
use crate::check::Assessed;
use crate::cluster::objects::Manager;
use crate::olm::field::Located;
use crate::olm::outline::Outline;
use crate::olm::resolver::Candidate;
use crate::olm::target::{Olm, Target, Unpacker};
use crate::report::codes::{Severity, check, upgrades as codes};
use crate::upgrades::bundles::{self as two_bundles, Profile};
use crate::upgrades::cluster::bundles::{self, Fetched, Origin};
use crate::upgrades::cluster::forecast::named;
use crate::upgrades::cluster::install::Install;
use crate::upgrades::cluster::judgement::{GAINED_RIGHTS, Judgement, is_about_the_cluster};
use crate::upgrades::cluster::survey::Survey;

/// With nothing `running`, it is a first install.
pub fn judge(
    survey: &Survey,
    install: &Install,
    running: Option<Candidate>,
    next: Candidate,
) -> Result<Judgement, Failure> {
    let (mut judgement, olm) = (Judgement::default(), install.olm());
    let fetched = bundles::fetch(survey, next)?;
    let unpacker = unpacker(survey, install, next, &fetched);
    let target = Target { olm, unpacker, ..survey.target };
    let cluster = survey.cluster.as_ref().map(|own| own.read_only_in(&install.id.namespace));
    let new = fetched.assess(next, target, cluster)?;
    let (after, origin) = (Profile::read(&fetched.opened, olm)?, fetched.origin);
    drop(fetched);
    adopt_errors(&new, origin, next, install, &mut judgement)?;

    let (mut old, before) = match running
        .map(|running| (running, read_running(survey, running, target)))
    {
        None => (nothing(), Some(Profile::default())),
        Some((_, Ok((outline, profile)))) => (outline, Some(profile)),
        Some((running, Err(Failure { cause, fix, .. }))) => {
            let message = format!(
                "only the CRDs and Deployments of {} were compared, and not its rights or other \
                 objects: {cause}",
                named(running)
            );
            judgement.findings.push(codes::PARTLY_JUDGED.finding(message, fix));
            judgement.leave_out(GAINED_RIGHTS);
            (from_cluster(survey, install, running, &new.outline), None)
        }
    };
    let crds =
        Crds::read(survey, install, &mut old, &new.outline, before.is_none(), &mut judgement)?;
    objects::read(survey, install, next, &mut old, &new.outline, &mut judgement);
    if olm == Olm::Classic {
        namespace::judge_group(survey, install, next, &mut old, &new.outline, &mut judgement);
        if running.is_some() {
            namespace::judge_condition(survey, install, &mut judgement);
        }
    }
    let mut findings = new.upgrade_from(&old, &crds.stored_versions(&old));
    crds.judge_resources(survey, install, [&old, &new.outline], &mut findings, &mut judgement);
    for mut finding in findings {
        if origin != Origin::Image && origin != Origin::ConfigMap {
            (finding.file, finding.line) = (None, None);
        }
        let is_for_admin = crds.is_about_stored_versions(&finding);
        judgement.adopt(finding, is_for_admin);
    }
    neighbours::judge(survey, install, next, [&old, &new.outline], &crds, &mut judgement);

    match two_bundles::list_changes(
        before.as_ref().map(|before| [before, &after]),
        [&old, &new.outline],
    ) {
        Ok(changes) => judgement.changes = changes,
        Err(finding) => judgement.adopt(finding.in_bundle(&next.bundle.name), true),
    }
    namespace::judge_account(survey, install, &mut judgement);
    Ok(judgement)
}

/// Stock is the stricter of the two, so it passes nothing that would fail.
fn unpacker(survey: &Survey, install: &Install, next: Candidate, fetched: &Fetched) -> Unpacker {
    let is_needed = fetched.origin == Origin::Image && install.olm() == Olm::Classic;
    let of_cluster = || {
        let namespace = &survey.catalogs.all[next.catalog.filter(|_| is_needed)?].id.namespace;
        survey.cluster.as_ref()?.read_only_in(namespace).unpacker().ok()
    };
    survey.options.unpacker.or_else(of_cluster).unwrap_or(Unpacker::Stock)
}

/// Its warnings are its author's business.
fn adopt_errors(
    new: &Assessed,
    origin: Origin,
    next: Candidate,
    install: &Install,
    judgement: &mut Judgement,
) -> Result<(), Failure> {
    // OLM brings only what the catalog asks for.
    let comes_alone = next.bundle.requirements.is_empty()
        && install.plan.as_ref().is_none_or(|plan| plan.csvs.len() < 2);
    for finding in &new.findings {
        if finding.severity == Severity::Error {
            judgement.adopt(finding.clone(), is_about_the_cluster(finding.code));
        } else if finding.code == check::REQUIRED_API_ABSENT && comes_alone {
            judgement.adopt(finding.clone().with_severity(Severity::Error), true);
        } else if [check::NEEDS_API, check::NEEDS_CERT_MANAGER].contains(&finding.code) {
            judgement.leave_out("whether the cluster has the add-ons that a bundle needs");
        }
    }
    let fix = "make its image readable, or have the catalog embed all its objects";
    if !new.outline.is_complete && judgement.findings.is_empty() {
        return Err(Failure::new(Exit::BadInput, "only a part of it could be had", fix));
    }
    if origin == Origin::CsvAlone {
        let message = format!("of {}, only the ClusterServiceVersion could be had", named(next));
        judgement.findings.push(codes::PARTLY_JUDGED.finding(message, fix));
    } else if origin == Origin::Embedded
        && install.olm() == Olm::Classic
        && !next.bundle.image.is_empty()
    {
        judgement.leave_out("the unpacking of embedded bundles");
    }
    judgement.not_judged.extend(new.not_judged.iter().map(|&subject| subject.to_owned()));
    Ok(())
}

fn read_running(
    survey: &Survey,
    running: Candidate,
    target: Target,
) -> Result<(Outline, Profile), Failure> {
    let fetched = bundles::fetch(survey, running)?;
    // An extension's status has no properties.
    let listed =
        survey.catalogs.package_of(running).and_then(|own| own.bundle(&running.bundle.name));
    let running = Candidate { bundle: listed.unwrap_or(running.bundle), ..running };
    let outline = fetched.assess(running, target, None)?.outline;
    if !outline.is_complete {
        let fix = "make its image readable";
        return Err(Failure::new(Exit::BadInput, "only a part of its bundle could be had", fix));
    }
    Ok(((*outline).clone(), Profile::read(&fetched.opened, target.olm)?))
}

/// A first install may still find its objects there.
fn nothing() -> Outline {
    Outline { name: "what the cluster has".to_owned(), is_complete: true, ..Outline::default() }
}

/// As much as the cluster shows of a version whose bundle is gone.
fn from_cluster(survey: &Survey, install: &Install, running: Candidate, new: &Outline) -> Outline {
    let mut outline =
        install.csv.map(|csv| Outline::of_csv(&csv.spec, PathBuf::new())).unwrap_or_default();
    outline.name.clone_from(&running.bundle.name);
    let manager = Some(Manager::Extension(install.id.name.clone()));
    for deployment in survey.snapshot.deployments().seen_in(&install.id.namespace) {
        if install.olm() == Olm::V1 && deployment.manager == manager {
            let selector = Located::nowhere(deployment.selector.to_string());
            outline.selectors.push((deployment.id.name.clone(), selector));
        }
    }
    // A snapshot keeps only the labels of a selector, and none of its expressions.
    let has_expressions = |name: &String| {
        let mut own = new.selectors.iter().filter(|(own, _)| own == name);
        own.any(|(_, selector)| selector.value.split(',').any(|term| !term.contains('=')))
    };
    outline.selectors.retain(|(name, _)| !has_expressions(name));
    outline
}
