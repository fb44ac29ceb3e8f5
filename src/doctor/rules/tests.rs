//! What has to hold for every rule, on the dumps that were recorded of a live OLM.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::*;
use crate::cluster::Snapshot;

/// Each dump on its own, and all of one release as one cluster.
fn snapshots() -> Vec<Snapshot> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let mut snapshots = Vec::new();
    for folder in ["", "0.25", "v1"] {
        let entries = fs::read_dir(top.join(folder)).unwrap().map(|entry| entry.unwrap().path());
        let dumps: Vec<_> = entries.filter(|path| path.is_file()).collect();
        for paths in dumps.chunks(1).chain([&dumps[..]]) {
            snapshots.push(Snapshot::default().with_dumps(paths).unwrap());
        }
    }
    snapshots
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
