//! The bundle is unpacked, or should be, and no plan comes. Only OLM's log would tell why.

use std::time::{Duration, SystemTime};

use super::stalled::without_job;
use crate::cluster::CheckFinding;
use crate::cluster::objects::{Id, Reason};
use crate::doctor::finding::{Finding, Stage};
use crate::doctor::fix::{self, choice, comment, docker_uri};
use crate::doctor::install::Subscribed;
use crate::doctor::namespace::Namespace;
use crate::doctor::rule::{Cause, Outcome, Precedence, Rule, Scope};
use crate::doctor::rules::obstacle;
use crate::doctor::unpack::{UnpackedBundle, the_bundle};
use crate::report::codes::doctor as codes;

pub const UNPACKED: Rule = Rule {
    scope: Scope::Subscription(unpacked),
    precedence: Precedence::Unpacked,
    yields_to: &[Precedence::JobRunning],
};

// The installs of a namespace wait for one plan, so one cause is reported for them all.
pub const BAD_BUNDLE: Rule = Rule {
    scope: Scope::Subscription(bad_bundle),
    precedence: Precedence::BadBundle,
    yields_to: &[Precedence::JobRunning, Precedence::BadBundle],
};

pub const NO_PLAN: Rule = Rule {
    scope: Scope::Subscription(no_plan),
    precedence: Precedence::NoPlan,
    yields_to: &[Precedence::JobRunning, Precedence::BadBundle, Precedence::NoPlan],
};

/// OLM looks at a Job every 5 seconds.
const TIME_TO_PLAN: Duration = Duration::from_secs(15);
/// As long again for each of many namespaces, on a busy cluster.
const MAX_TIME_TO_PLAN: Duration = Duration::from_secs(120);

const REPUBLISH: &str = "Its author has to fix it, and publish it again. If the image keeps its \
    name, then make OLM unpack it again:";
const READ_LOG: &str = "A bundle with no CSV, or with one that does not decode, ends so. Only this \
    log has the reason:";

fn unpacked<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    if namespace.context.bundles.has_failed_upgrade(install) {
        return Some(Outcome::OnItsWay(install.into(), Stage::Unpack));
    }
    let has_bundle = !candidates(namespace, install).is_empty();
    has_bundle.then_some(Outcome::OnItsWay(install.into(), Stage::Bundle))
}

fn bad_bundle<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let overdue = Overdue::find(namespace, install)?;
    let finding = overdue.candidates.iter().find_map(|bundle| {
        let errors = namespace.context.cluster.check_findings.get(&bundle.configmap())?;
        (!errors.is_empty()).then(|| overdue.refused(bundle, errors))
    })?;
    Some(Cause::explaining([install], finding).holding_up(namespace.installs_without_plan()).into())
}

fn no_plan<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Outcome<'s>> {
    let finding = if namespace.context.bundles.has_failed_upgrade(install) {
        without_job(namespace, install)
    } else {
        Overdue::find(namespace, install)?.unexplained()?
    };
    Some(Cause::explaining([install], finding).holding_up(namespace.installs_without_plan()).into())
}

/// The ConfigMaps whose content may tell why an install gets no plan.
pub fn bundles_to_check<'s>(namespace: &Namespace<'s>, install: &'s Subscribed<'s>) -> Vec<Id> {
    let Some(overdue) = Overdue::find(namespace, install) else { return Vec::new() };
    overdue.candidates.iter().map(UnpackedBundle::configmap).collect()
}

fn candidates<'s>(namespace: &Namespace<'s>, install: &Subscribed<'s>) -> Vec<UnpackedBundle<'s>> {
    let (bundles, subscription) = (&namespace.context.bundles, install.subscription);
    let was_resolved = install.is_at(Stage::Resolution)
        && subscription.has_status
        && subscription.condition("ResolutionFailed").is_none();
    let awaits_plan = was_resolved || install.may_wait_for_bundle();
    if !awaits_plan || install.is_unseen() || bundles.has_failed_upgrade(install) {
        return Vec::new();
    }
    bundles.candidates(install)
}

/// An install whose plan should have been made by now.
struct Overdue<'n, 's> {
    namespace: &'n Namespace<'s>,
    install: &'s Subscribed<'s>,
    /// Never empty. The likeliest comes first.
    candidates: Vec<UnpackedBundle<'s>>,
    since: Option<SystemTime>,
    /// What OLM says, if it has tried and failed.
    error: Option<&'s Reason>,
}

impl<'n, 's> Overdue<'n, 's> {
    fn find(namespace: &'n Namespace<'s>, install: &'s Subscribed<'s>) -> Option<Self> {
        let (candidates, subscription) = (candidates(namespace, install), install.subscription);
        let unpacked = candidates.first()?.since;
        let group = namespace.groups().iter().filter_map(|group| group.created).max();
        let since = unpacked.max(subscription.asked()).max(group);
        let error = subscription.bundle_refusal().or(subscription.plan_write_failure());
        let is_overdue = error.is_some() || namespace.context.may_have_lasted(since, TIME_TO_PLAN);
        is_overdue.then_some(Self { namespace, install, candidates, since, error })
    }

    fn refused(&self, bundle: &UnpackedBundle, errors: &[CheckFinding]) -> Finding {
        let mut fix = vec![comment(REPUBLISH)];
        fix.extend(bundle.job.map(|job| choice::delete("job", &Id::new(bundle.namespace, job))));
        fix.push(choice::delete("configmap", &bundle.configmap()));
        fix.extend(choice::offer(fix::wake([self.install.id()])));
        let why = errors.first().map_or_else(String::new, |error| format!(": {}", error.message));
        let name = the_bundle(bundle.image);
        let message = format!("{name} was unpacked, but OLM makes no plan of it{why}");
        let mut finding = Finding::new(codes::BAD_BUNDLE, Stage::Bundle, message, fix);
        finding.facts.check_findings = errors.to_vec();
        self.with_facts(finding, bundle)
    }

    fn unexplained(&self) -> Option<Finding> {
        let (context, bundle) = (self.namespace.context, self.candidates.first()?);
        if self.install.subscription.bundle_refusal().is_some() {
            return Some(self.refused(bundle, &[]));
        }
        if let Some(obstacle) = self.error.and_then(|own| obstacle::find(context, &own.message)) {
            let (name, fix) = (the_bundle(bundle.image), self.namespace.then_wake(obstacle.fix));
            let message = format!("OLM cannot write the InstallPlan of {name}: {}", obstacle.why);
            let finding = Finding::new(codes::NO_INSTALL_PLAN, Stage::Bundle, message, fix);
            return Some(self.with_facts(finding, bundle));
        }
        let is_sure = self.error.is_some() || context.has_lasted(self.since, MAX_TIME_TO_PLAN);
        if !is_sure && (context.coverage.is_live() || !self.install.may_wait_for_bundle()) {
            return None;
        }
        let mut fix = vec![comment(READ_LOG), context.catalog_operator_logs(bundle.namespace)];
        if let Some(image) = bundle.image {
            fix.push(choice::other(format!("cpb check {}", docker_uri(image))));
        }
        let name = the_bundle(bundle.image);
        let mut message = format!("{name} was unpacked, and OLM has made no InstallPlan of it");
        if !is_sure {
            message += "; that takes seconds, and the dump does not tell how long it had";
        }
        let fix = choice::offer(self.namespace.then_wake(fix));
        let finding = Finding::new(codes::NO_INSTALL_PLAN, Stage::Bundle, message, fix);
        let finding = finding.only_warning_if(!is_sure).may_pass(self.error.is_none());
        Some(self.with_facts(finding, bundle))
    }

    fn with_facts(&self, mut finding: Finding, bundle: &UnpackedBundle) -> Finding {
        finding.facts.image = bundle.image.map(str::to_owned);
        finding.quoting("Subscription", self.install.id(), self.error.unwrap_or(&Reason::default()))
    }
}
