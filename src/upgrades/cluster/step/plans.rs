//! Classic OLM upgrades a namespace as a whole, so one install's failure reaches the others.

use crate::check;
use crate::olm::resolver::Candidate;
use crate::report::codes::{Code, check as check_codes, doctor, upgrades as codes};
use crate::upgrades::cluster::forecast::{Finding, Forecast, State, named};
use crate::upgrades::cluster::install::Install;

/// These show only once the plan is complete.
const AFTER_THE_PLAN: [Code; 9] = [
    check_codes::REQUIRED_API_ABSENT,
    check_codes::UPGRADE_CHANGES_SELECTOR,
    check_codes::MISSING_SERVICE_ACCOUNT,
    check_codes::WILL_NOT_START,
    check_codes::NO_INSTALL_MODE,
    codes::UPGRADE_DROPS_INSTALL_MODE,
    codes::SHARED_CRD,
    doctor::PROVIDER_CONFLICT,
    doctor::UPGRADE_HELD,
];

/// Until a new version has taken over, the old one has no Subscription. The resolver may neither
/// drop it nor keep both, and so finds no solution.
pub fn hold_up_neighbours(forecasts: &mut [Forecast]) {
    let is_halfway = |own: &&Forecast| own.install.is_taking_over && own.state >= State::WouldFail;
    let Some(id) = forecasts.iter().find(is_halfway).map(|own| own.install.id) else { return };
    for forecast in forecasts.iter_mut().filter(|own| !own.is_planned && !own.path.is_empty()) {
        forecast.path.clear();
        let message = format!(
            "OLM resolves nothing in the namespace {} while the upgrade of {id} is unfinished",
            id.namespace
        );
        forecast.strand(doctor::RESOLUTION_FAILED, message, "`cpb doctor` tells how to finish it");
    }
}

/// A plan is approved whole, and stops at its first failure.
pub fn share_failures(forecasts: &mut [Forecast]) {
    let mut failures = Vec::new();
    for forecast in &*forecasts {
        let Some(&next) = forecast.path.first() else { continue };
        for (state, finding) in &forecast.findings {
            let outcome = match state {
                State::WouldFail if !stops_the_plan(finding) => State::UpToDate,
                State::WouldFail | State::NotSeen => *state,
                _ => continue,
            };
            failures.push((forecast.install, next, outcome, finding.code));
        }
    }
    for forecast in forecasts.iter_mut().filter(|forecast| forecast.state < State::NotSeen) {
        let shared =
            failures.iter().filter(|(install, next, ..)| shares_plan(forecast, install, next));
        let Some(&(_, other, state, code)) = shared.max_by_key(|(_, _, state, _)| *state) else {
            continue;
        };
        let opening = format!("its plan also has {}, which", named(other));
        if state == State::NotSeen {
            let message = format!("{opening} could not be judged");
            forecast.not_seen(message, "see the finding on that");
        } else {
            let effect = if state == State::WouldFail {
                "the plan stops there, before or after this upgrade"
            } else {
                "that can hold up all later upgrades of the namespace"
            };
            let message = format!("{opening} would fail ({}); {effect}", code.name);
            forecast.report(state, codes::PLAN_WOULD_FAIL, message, "fix that upgrade first");
        }
    }
}

/// Each new plan has all bundles that are yet to be installed, though their Subscriptions go on
/// referring to an earlier one.
fn shares_plan(forecast: &Forecast, other: &Install, next: &Candidate) -> bool {
    if !forecast.is_planned {
        return !forecast.path.is_empty() && !other.is_taking_over;
    }
    forecast.install.plan.as_ref().is_some_and(|plan| {
        plan.csvs.contains(&next.bundle.name)
            || other.plan.as_ref().is_some_and(|theirs| theirs.id == plan.id)
    })
}

fn stops_the_plan(finding: &Finding) -> bool {
    !AFTER_THE_PLAN.contains(&finding.code)
        && check::may_stop_the_plan(finding.code, finding.facts.field.as_deref())
}
