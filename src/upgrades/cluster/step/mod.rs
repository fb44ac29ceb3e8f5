//! Whether the next version of each install will work on this cluster.

mod bundle;
mod crds;
mod namespace;
mod neighbours;
mod objects;
mod plans;

pub use crds::names_on_cluster;

use super::forecast::{Forecast, State, named, v1_dependency, version_of};
use super::install::{Owner, has_stalled};
use super::judgement::{self, GAINED_RIGHTS, Judgement};
use super::survey::Survey;
use crate::cluster::objects::{Id, Subscription};
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::report::codes::{Severity, check as check_codes, doctor};
use crate::upgrades::bundles::{Action, Change, Topic};

/// `forecasts` are resolved together.
pub fn judge_all(survey: &Survey, forecasts: &mut [Forecast]) {
    for forecast in forecasts.iter_mut().filter(|forecast| forecast.is_planned) {
        judge(survey, forecast);
    }
    plans::hold_up_neighbours(forecasts);
    for forecast in forecasts.iter_mut().filter(|forecast| !forecast.is_planned) {
        judge(survey, forecast);
    }
    plans::share_failures(forecasts);
    // One such Subscription makes each plan of its namespace wait.
    let is_manual = forecasts.iter().any(
        |forecast| matches!(forecast.install.owner, Owner::Subscription(own) if own.is_manual),
    );
    for forecast in forecasts {
        heed_olm(survey, forecast);
        advise_to_hold(forecast, is_manual);
    }
}

fn judge(survey: &Survey, forecast: &mut Forecast) {
    let Some(&next) = forecast.path.first() else { return };
    let install = forecast.install;
    if let (Owner::Extension(_), Some(message)) = (install.owner, v1_dependency(next)) {
        let fix = "ask its author for a version with none";
        forecast.report(State::WouldFail, check_codes::V1_DEPENDENCY, message, fix);
    }
    let steps = [(forecast.running, next)].into_iter();
    for (running, new) in
        steps.chain(forecast.dependencies.clone().into_iter().map(|own| (None, own)))
    {
        let from = running.map_or("", |running| &running.bundle.name);
        let unpacker = survey.options.unpacker;
        let question = format!("step {:?} {} {from} {unpacker:?}", install.kind(), install.id);
        let mut judgement =
            Judgement::of(survey, &question, new, &|| bundle::judge(survey, install, running, new));
        if judgement.findings.iter().any(judgement::is_unread) {
            judgement.leave_out(GAINED_RIGHTS);
        }
        if !new.is(&next) {
            describe_dependency(survey, new, &mut judgement.changes);
        }
        add(forecast, judgement);
    }
}

fn add(forecast: &mut Forecast, judgement: Judgement) {
    let Judgement { findings, mut changes, not_judged } = judgement;
    for finding in findings {
        let state = match finding.severity {
            Severity::Error if judgement::is_unread(&finding) => State::NotSeen,
            Severity::Error => State::WouldFail,
            _ => State::UpToDate,
        };
        forecast.add(state, finding);
    }
    forecast.changes.append(&mut changes);
    forecast.not_judged.extend(not_judged);
}

/// Of an operator that is new, the rights are what an approval is about.
fn describe_dependency(survey: &Survey, dependency: Candidate, changes: &mut Vec<Change>) {
    let name = named(dependency);
    changes.retain(|change| matches!(change.topic, Topic::Right | Topic::Crd));
    for change in &mut *changes {
        let detail = change.detail.take().map(|detail| detail + ", ").unwrap_or_default();
        change.detail = Some(format!("{detail}of {name}"));
    }
    let mut install =
        Change::new(Topic::Dependency, Action::Added, format!("an install of {name}"));
    if let Some(number) = dependency.catalog {
        install.detail = Some(format!("from the catalog {}", survey.catalogs.all[number].id));
    }
    changes.push(install);
}

/// What OLM itself reports outweighs a forecast that has found nothing.
fn heed_olm(survey: &Survey, forecast: &mut Forecast) {
    let install = forecast.install;
    if let Some(csv) =
        install.csv.filter(|csv| !forecast.is_planned && has_stalled(survey.snapshot, csv))
    {
        let message = format!("the ClusterServiceVersion {} is {}", csv.id.name, csv.phase);
        forecast.warn(doctor::CSV_FAILED, message, "`cpb doctor` tells why");
    }
    // A ClusterServiceVersion may succeed though a later step of its plan has failed.
    if let Owner::Subscription(Subscription { id, plan: Some(name), .. }) = install.owner
        && let Some(plan) = survey.snapshot.plans().get(&Id::new(&id.namespace, name)).found()
        && plan.has_failed()
        && install.plan.is_none()
    {
        let message = format!("its InstallPlan {name} has failed, so it may lack some objects");
        forecast.warn(doctor::PLAN_FAILED, message, "`cpb doctor` tells why");
    }
    if let Some(plan) = install.plan.as_ref().filter(|_| forecast.state < State::WouldFail)
        && let Some(error) = &plan.error
    {
        let message =
            format!("the InstallPlan {} keeps failing: {}", plan.id, brief(&error.message));
        forecast.warn(doctor::PLAN_FAILED, message, "`cpb doctor` tells why");
    }
    let complaint = match install.owner {
        Owner::Subscription(own) if !forecast.is_planned && !forecast.path.is_empty() => {
            own.unpack_failure().or(own.condition("ResolutionFailed"))
        }
        Owner::Extension(own) => own.status.obstacle.as_ref(),
        _ => None,
    };
    let is_stood_in =
        forecast.catalog.is_some_and(|number| survey.catalogs.all[number].is_stood_in);
    if let Some(reason) = complaint.filter(|_| forecast.state <= State::NotSeen && !is_stood_in) {
        forecast.stuck(&format!("OLM says: {}", brief(&reason.message)));
    }
}

fn advise_to_hold(forecast: &mut Forecast, is_manual: bool) {
    let advice = match (forecast.install.owner, &forecast.install.plan, forecast.running) {
        (_, Some(plan), _) if forecast.is_planned && plan.awaits_approval() => {
            format!("do not approve the InstallPlan {} yet", plan.id)
        }
        _ if forecast.is_planned => return,
        (Owner::Subscription(_), _, Some(_)) if !is_manual => {
            "to hold it back, set the Subscription's installPlanApproval to Manual".to_owned()
        }
        (Owner::Extension(_), _, Some(running)) => {
            format!("to hold it back, set spec.source.catalog.version to {}", version_of(running))
        }
        _ => return,
    };
    if let Some((_, first)) =
        forecast.findings.iter_mut().find(|(state, _)| *state == State::WouldFail)
    {
        first.fix.insert(0, advice);
    }
}
