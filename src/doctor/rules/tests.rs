//! What has to hold for every rule, on the dumps that were recorded of a live OLM.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::*;
use crate::cluster::{Choice, Part, Recorder, Snapshot};
use crate::doctor::fix::Kubectl;
use crate::doctor::install::Install;
use crate::doctor::rule::Outcome;

/// Each dump on its own, and all of them as one cluster.
fn snapshots() -> Vec<Snapshot> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let dumps = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        let empty = Snapshot::new(Choice::default(), Some(Recorder::default()));
        empty.with_dumps(&[path]).unwrap()
    };
    dumps.chain([folder]).map(read).collect()
}

fn only(kinds: &BTreeSet<Kind>, snapshot: &Snapshot) -> Snapshot {
    let mut items = Vec::new();
    for &kind in kinds {
        items.extend(snapshot.recorded(kind).map(|id| (Part::Object(kind), id.clone())));
    }
    items.extend(snapshot.logs.keys().map(|id| (Part::Log, id.clone())));
    items.extend(snapshot.check_findings.keys().map(|id| (Part::Check, id.clone())));
    snapshot.reopened(&items.iter().collect(), &snapshot.coverage)
}

fn timeless(mut finding: crate::doctor::finding::Finding) -> Json {
    for job in &mut finding.facts.jobs {
        job.age_seconds = None;
    }
    json!(finding)
}

fn outcomes(rule: &'static Rule, snapshot: &Snapshot) -> Vec<Json> {
    let kubectl = Kubectl::default();
    let context = Context::new(snapshot, &kubectl);
    let keys =
        |installs: Vec<Install>| json!(Vec::from_iter(installs.into_iter().map(Install::key)));
    let answers = rule.ask(&context, &Namespace::chosen(&context));
    let described = answers.into_iter().map(|answer| match answer.outcome {
        Outcome::Cause(cause) => json!([timeless(cause.finding), keys(cause.may_stop)]),
        Outcome::OnItsWay(install, stage) => json!([install.key(), stage]),
        Outcome::HeldUp { installs, others, .. } => json!([keys(installs), keys(others)]),
    });
    described.collect()
}

#[test]
fn no_rule_reads_a_kind_that_it_has_not_declared() {
    for snapshot in snapshots() {
        for rule in RULES {
            let shared = install::KINDS.into_iter().chain(adoption::KINDS);
            let declared = shared.chain(rule.reads.iter().copied()).collect();
            assert_eq!(
                outcomes(rule, &only(&declared, &snapshot)),
                outcomes(rule, &snapshot),
                "{:?} on {}",
                rule.precedence,
                snapshot.source
            );
        }
    }
}

#[test]
fn every_kind_is_read_by_some_rule() {
    assert_eq!(kinds_read(), Kind::all().collect());
}

#[test]
fn the_order_of_the_rules_changes_no_finding() {
    let (kubectl, mut random) = (Kubectl::default(), fastrand::Rng::with_seed(1));
    for snapshot in snapshots() {
        let context = Context::new(&snapshot, &kubectl);
        let findings = |rules: &[&'static Rule]| -> Vec<_> {
            evaluate_with(rules, &context).findings.into_iter().map(timeless).collect()
        };
        let mut shuffled = RULES.to_vec();
        random.shuffle(&mut shuffled);
        assert_ne!(findings(RULES), [Json::Null; 0]);
        assert_eq!(findings(&shuffled), findings(RULES), "{}", snapshot.source);
    }
}

/// Otherwise the order of `RULES` would decide.
#[test]
fn a_rule_has_a_precedence_of_its_own_and_yields_to_no_weaker_one() {
    let precedences: BTreeSet<_> = RULES.iter().map(|rule| rule.precedence).collect();
    assert_eq!(precedences.len(), RULES.len());
    for rule in RULES {
        assert!(rule.yields_to.iter().all(|&other| other <= rule.precedence));
    }
}
