//! Whether the next version of each install will work on this cluster.

mod bundle;
mod crds;
mod namespace;
mod neighbours;

pub use crds::names_on_cluster;

use super::forecast::{Finding, Forecast, State, named, version_of};
use super::install::{Owner, has_stalled};
use super::judgement::{self, Judgement};
use super::survey::Survey;
use crate::check;
use crate::olm::resolver::Candidate;
use crate::olm::shown::brief;
use crate::report::codes::{Code, Severity, check as check_codes, doctor, upgrades as codes};
use crate::upgrades::bundles::{Action, Change, Topic};

/// These show only once the plan is complete.
const AFTER_THE_PLAN: [Code; 8] = [
    check_codes::UPGRADE_CHANGES_SELECTOR,
    check_codes::MISSING_SERVICE_ACCOUNT,
    check_codes::WILL_NOT_START,
    check_codes::NO_INSTALL_MODE,
    codes::UPGRADE_DROPS_INSTALL_MODE,
    codes::SHARED_CRD,
    doctor::PROVIDER_CONFLICT,
    doctor::UPGRADE_HELD,
];

/// `forecasts` are resolved together.
pub fn judge_all(survey: &Survey, forecasts: &mut [Forecast]) {
    for forecast in &mut *forecasts {
        judge(survey, forecast);
    }
    judge_plans(forecasts);
    for forecast in forecasts {
        heed_olm(survey, forecast);
        advise_to_hold(forecast);
    }
}

fn judge(survey: &Survey, forecast: &mut Forecast) {
    let Some(&next) = forecast.path.first() else { return };
    let install = forecast.install;
    if let (Owner::Extension(_), Some((required, _))) =
        (install.owner, next.bundle.dependency_for_v1())
    {
        let message =
            format!("{} requires {required}, and OLM v1 supports no dependencies", named(next));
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
        let judgement =
            Judgement::of(survey, &question, new, &|| bundle::judge(survey, install, running, new));
        add(forecast, judgement, (!new.is(&next)).then_some(new));
    }
}

fn add(forecast: &mut Forecast, judgement: Judgement, dependency: Option<Candidate>) {
    let Judgement { findings, mut changes, not_judged } = judgement;
    for finding in findings {
        let state = match finding.severity {
            Severity::Error if judgement::is_unread(&finding) => State::NotSeen,
            Severity::Error => State::WouldFail,
            _ => State::UpToDate,
        };
        forecast.add(state, finding);
    }
    if let Some(dependency) = dependency.map(named) {
        // Of an operator that is new, the rights are what an approval is about.
        changes.retain(|change| matches!(change.topic, Topic::Right | Topic::Crd));
        for change in &mut changes {
            let detail = change.detail.take().map(|detail| detail + ", ").unwrap_or_default();
            change.detail = Some(format!("{detail}of {dependency}"));
        }
        changes.push(Change::new(
            Topic::Dependency,
            Action::Added,
            format!("an install of {dependency}"),
        ));
    }
    forecast.changes.append(&mut changes);
    forecast.not_judged.extend(not_judged);
}

/// Classic OLM upgrades a namespace in one plan, which is approved whole and stops at a failure.
fn judge_plans(forecasts: &mut [Forecast]) {
    let plan_of = |forecast: &Forecast| match &forecast.install.plan {
        _ if forecast.path.is_empty() => None,
        Some(plan) if forecast.is_planned => Some(plan.id.name.clone()),
        _ => (!forecast.is_planned).then(String::new),
    };
    let mut failures = Vec::new();
    for forecast in &*forecasts {
        for (state, finding) in &forecast.findings {
            if let (State::WouldFail | State::NotSeen, Some(plan)) = (state, plan_of(forecast)) {
                let outcome = if *state == State::NotSeen || stops_the_plan(finding) {
                    *state
                } else {
                    State::UpToDate
                };
                failures.push((plan, outcome, named(forecast.path[0]), finding.code));
            }
        }
    }
    for forecast in forecasts.iter_mut().filter(|forecast| forecast.state < State::NotSeen) {
        let (plan, awaits_approval) = (plan_of(forecast), forecast.state == State::AwaitsApproval);
        let own = failures.iter().filter(|(own, ..)| Some(own) == plan.as_ref());
        let Some((_, state, other, code)) = own.max_by_key(|(_, state, ..)| *state) else {
            continue;
        };
        let (opening, code) = (format!("its plan also has {other}, which"), code.name);
        if *state == State::NotSeen {
            forecast
                .not_seen(format_args!("{opening} could not be judged"), "see the finding on that");
        } else if *state == State::WouldFail || awaits_approval {
            let message = format!("{opening} would fail ({code})");
            forecast
                .add(*state, codes::PLAN_WOULD_FAIL.finding(message, "mend that upgrade first"));
        }
    }
}

fn stops_the_plan(finding: &Finding) -> bool {
    !AFTER_THE_PLAN.contains(&finding.code)
        && check::may_stop_the_plan(finding.code, finding.facts.field.as_deref())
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

fn advise_to_hold(forecast: &mut Forecast) {
    let advice = match (forecast.install.owner, &forecast.install.plan, forecast.running) {
        (_, Some(plan), _) if forecast.is_planned && plan.awaits_approval() => {
            format!("do not approve the InstallPlan {} yet", plan.id)
        }
        _ if forecast.is_planned => return,
        (Owner::Subscription(own), _, Some(_)) if !own.is_manual => {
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
