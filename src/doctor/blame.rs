//! Chooses among the outcomes of all rules: which are reported, and which explains each install.

use std::collections::{BTreeMap, BTreeSet};

use super::context::Context;
use super::finding::{Finding, Stage};
use super::install::{Install, InstallKey};
use super::rule::{Answer, Cause, Outcome, Precedence};

pub struct Blame<'s> {
    pub findings: Vec<Finding>,
    /// The place among `findings` of the one that explains an install.
    explanations: BTreeMap<InstallKey<'s>, usize>,
    on_their_way: BTreeMap<InstallKey<'s>, Stage>,
}

impl<'s> Blame<'s> {
    pub fn assign(context: &'s Context, mut answers: Vec<Answer<'s>>) -> Self {
        answers.sort_by_key(|answer| answer.rule.precedence);
        let mut assignment = Assignment::default();
        for answer in answers {
            assignment.apply(context, answer);
        }
        let Assignment { mut findings, explained_by, on_their_way, .. } = assignment;
        let choice = &context.coverage.choice;
        if choice.has_names() {
            findings.retain(|_, Finding { facts, .. }| {
                facts.subscriptions.union(&facts.held_up).any(|id| choice.has_subscription(id))
                    || facts.extensions.iter().any(|name| choice.extensions.contains(name))
            });
        }
        let keys: Vec<_> = findings.keys().copied().collect();
        let mut explanations = BTreeMap::new();
        for (install, key) in explained_by {
            if let Ok(place) = keys.binary_search(&key) {
                explanations.insert(install, place);
            }
        }
        Self { findings: findings.into_values().collect(), explanations, on_their_way }
    }

    pub fn explanation(&self, install: Install) -> Option<&Finding> {
        self.findings.get(*self.explanations.get(&install.key())?)
    }

    /// The stage that it has reached, where a rule knows that better than the install itself.
    pub fn on_its_way(&self, install: Install) -> Option<Stage> {
        self.on_their_way.get(&install.key()).copied()
    }
}

/// Sorts findings as the report shows them: the cluster's, each namespace's, and then OLM v1's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey<'s> {
    is_v1: bool,
    namespace: Option<&'s str>,
    precedence: Precedence,
    serial: usize,
}

/// The outcomes that have been applied so far, strongest first.
#[derive(Default)]
struct Assignment<'s> {
    findings: BTreeMap<FindingKey<'s>, Finding>,
    explained_by: BTreeMap<InstallKey<'s>, FindingKey<'s>>,
    on_their_way: BTreeMap<InstallKey<'s>, Stage>,
    /// The rules that have accounted for a Subscription, by its namespace.
    applied: BTreeSet<(&'s str, Precedence)>,
}

impl<'s> Assignment<'s> {
    fn apply(&mut self, context: &'s Context, Answer { rule, namespace, outcome }: Answer<'s>) {
        if let Some(namespace) = namespace
            && rule.yields_to.iter().any(|&other| self.applied.contains(&(namespace, other)))
        {
            return;
        }
        let precedence = rule.precedence;
        let is_v1 = precedence.is_of_v1();
        let key = FindingKey { is_v1, namespace, precedence, serial: self.findings.len() };
        match outcome {
            Outcome::Cause(cause) => self.add_cause(context, key, *cause),
            Outcome::Remark(mut finding) => {
                finding.facts.is_remark = true;
                self.findings.insert(key, *finding);
            }
            Outcome::OnItsWay(install, stage) => {
                if !self.is_explained(install) {
                    self.on_their_way.insert(install.key(), stage);
                    self.mark_applied(install, precedence);
                }
            }
            Outcome::HeldUp { installs, others, up_to } => {
                let mut keys =
                    others.iter().filter_map(|other| self.explained_by.get(&other.key()));
                if let Some(&key) = keys.find(|key| self.findings[key].facts.stage <= up_to) {
                    self.hold_up(installs, key);
                }
            }
        }
    }

    fn add_cause(&mut self, context: &'s Context, key: FindingKey<'s>, cause: Cause<'s>) {
        let Cause { mut finding, mut may_stop, may_hold_up, stands_alone } = cause;
        may_stop.retain(|&install| !self.is_explained(install));
        if may_stop.is_empty() && !stands_alone {
            return;
        }
        let facts = &mut finding.facts;
        for install in may_stop {
            self.explain(install, key);
            match install {
                Install::Subscription(install) => {
                    facts.held_up.remove(install.id());
                    facts.subscriptions.insert(install.id().clone());
                }
                Install::Extension(own) => {
                    _ = facts.extensions.insert(own.extension.id.name.clone())
                }
                Install::Csv(install) => _ = facts.csv.get_or_insert(install.csv.id.clone()),
            }
        }
        // An operator runs on without its catalog. At later stages, an upgrade of it is stuck.
        let stops_upgrades = facts.stage > Stage::Catalog;
        let named = facts.subscriptions.union(&facts.held_up);
        for install in named.filter_map(|id| context.install(id)) {
            let is_stopped = stops_upgrades && facts.subscriptions.contains(install.id());
            let is_under_way = install.standing.stage().is_some();
            if (is_stopped || is_under_way) && !self.is_explained(install.into()) {
                self.explain(install.into(), key);
            }
        }
        self.findings.insert(key, finding);
        self.hold_up(may_hold_up, key);
    }

    fn hold_up(&mut self, installs: Vec<Install<'s>>, key: FindingKey<'s>) {
        for install in installs {
            if self.is_explained(install) {
                continue;
            }
            self.explain(install, key);
            if let Some(finding) = self.findings.get_mut(&key) {
                finding.facts.held_up.extend(install.subscription_id().cloned());
                if let Install::Extension(install) = install {
                    finding.facts.extensions.insert(install.extension.id.name.clone());
                }
            }
        }
    }

    fn is_explained(&self, install: Install<'s>) -> bool {
        self.explained_by.contains_key(&install.key())
    }

    fn explain(&mut self, install: Install<'s>, key: FindingKey<'s>) {
        self.explained_by.insert(install.key(), key);
        self.mark_applied(install, key.precedence);
    }

    fn mark_applied(&mut self, install: Install<'s>, rule: Precedence) {
        if let Some(id) = install.subscription_id() {
            self.applied.insert((&id.namespace, rule));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cluster::objects::Id;
    use crate::cluster::{Kind, Snapshot};
    use crate::doctor::rule::{Rule, Scope};
    use crate::report::codes::Code;
    use crate::report::codes::doctor::{PLAN_FAILED, STALE_FAILURE, UNKNOWN_CAUSE};

    const STRONG: Rule = Rule {
        scope: Scope::Namespace(|_| None),
        precedence: Precedence::JobFailed,
        yields_to: &[],
    };
    const WEAK: Rule = Rule { precedence: Precedence::NoJob, ..STRONG };
    const YIELDING: Rule = Rule { yields_to: &[Precedence::JobFailed], ..WEAK };

    type Outcomes = for<'s> fn([Install<'s>; 2]) -> [(&'static Rule, Outcome<'s>); 2];

    /// Each finding with those that it stops and holds up, for the Subscriptions `a` and `b`.
    fn blamed(outcomes: Outcomes) -> Vec<String> {
        let mut snapshot = Snapshot::default();
        for name in ["a", "b"] {
            let object = json!({"metadata": {"namespace": "n", "name": name}});
            snapshot.add(Kind::Subscription, &object);
        }
        let context = Context::new(&snapshot);
        let answers = outcomes([0, 1].map(|index| Install::from(&context.installs[index])))
            .map(|(rule, outcome)| Answer { rule, namespace: Some("n"), outcome });
        let names = |ids: &BTreeSet<Id>| String::from_iter(ids.iter().map(|id| &*id.name));
        let describe = |Finding { code, facts, .. }: &Finding| {
            format!("{} [{}] [{}]", code.name, names(&facts.subscriptions), names(&facts.held_up))
        };
        Blame::assign(&context, answers.into()).findings.iter().map(describe).collect()
    }

    fn explaining<'s>(installs: &[Install<'s>], code: Code, stage: Stage) -> Outcome<'s> {
        Cause::explaining(installs.to_vec(), Finding::new(code, stage, "", [])).into()
    }

    #[test]
    fn a_weaker_cause_keeps_only_the_installs_that_no_stronger_one_explains() {
        let findings = blamed(|[a, b]| {
            [
                (&WEAK, explaining(&[a, b], UNKNOWN_CAUSE, Stage::Unpack)),
                (&STRONG, explaining(&[a], STALE_FAILURE, Stage::Unpack)),
            ]
        });
        assert_eq!(findings, ["stale-failure [a] []", "unknown-cause [b] []"]);
    }

    #[test]
    fn a_cause_that_explains_nothing_is_not_reported() {
        let findings = blamed(|[a, _]| {
            [
                (&WEAK, explaining(&[a], UNKNOWN_CAUSE, Stage::Unpack)),
                (&STRONG, explaining(&[a], STALE_FAILURE, Stage::Unpack)),
            ]
        });
        assert_eq!(findings, ["stale-failure [a] []"]);
    }

    #[test]
    fn a_rule_yields_to_progress_anywhere_in_the_namespace() {
        let findings = blamed(|[a, b]| {
            [
                (&YIELDING, explaining(&[b], UNKNOWN_CAUSE, Stage::Unpack)),
                (&STRONG, Outcome::OnItsWay(a, Stage::Unpack)),
            ]
        });
        assert_eq!(findings, [""; 0]);
    }

    #[test]
    fn a_neighbour_is_held_up_only_by_a_cause_that_is_early_enough() {
        fn held_up([a, b]: [Install; 2]) -> (&'static Rule, Outcome) {
            (&WEAK, Outcome::HeldUp { installs: vec![a, b], others: vec![a], up_to: Stage::Bundle })
        }
        let early = blamed(|both| {
            [held_up(both), (&STRONG, explaining(&both[..1], STALE_FAILURE, Stage::Unpack))]
        });
        let late = blamed(|both| {
            [held_up(both), (&STRONG, explaining(&both[..1], PLAN_FAILED, Stage::Plan))]
        });
        assert_eq!([early, late], [["stale-failure [a] [b]"], ["plan-failed [a] []"]]);
    }
}
