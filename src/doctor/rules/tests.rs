//! What has to hold for every rule, on the dumps that were recorded of a live OLM.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::*;
use crate::cluster::Snapshot;

/// Each dump on its own, and all of them as one cluster.
fn snapshots() -> Vec<Snapshot> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let dumps = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| Snapshot::default().with_dumps(&[path]).unwrap();
    dumps.chain([folder]).map(read).collect()
}

fn timeless(mut finding: crate::doctor::finding::Finding) -> Json {
    for job in &mut finding.facts.jobs {
        job.age_seconds = None;
    }
    json!(finding)
}

#[test]
fn the_order_of_the_rules_changes_no_finding() {
    let mut random = fastrand::Rng::with_seed(1);
    for snapshot in snapshots() {
        let context = Context::new(&snapshot);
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
