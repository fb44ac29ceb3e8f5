//! Public bundles, against what OLM's Go tools made of them.

use std::fs;

use ring::digest::{SHA256, digest};
use serde_json::{Map, Value};

use crate::support::cluster::{ConfigMap, decoded};
use crate::support::jail::run_job;
use crate::support::{Outcome, Run, Sandbox, corpus};

/// Each bundle's name and record, for the bundles that the Go tools gave this outcome.
pub fn recorded(outcome: &str) -> Vec<(String, Value)> {
    let all: Map<_, _> =
        serde_json::from_slice(&fs::read(corpus().join("expected.json")).unwrap()).unwrap();
    let chosen: Vec<_> =
        all.into_iter().filter(|(_, record)| record["outcome"] == outcome).collect();
    assert!(!chosen.is_empty(), "the corpus has no bundle that is {outcome}");
    chosen
}

pub fn unpack(name: &str) -> (Outcome, Value) {
    let (sandbox, configmap) = (Sandbox::new(), ConfigMap::create());
    let outcome =
        run_job(&sandbox, &corpus().join(name), &configmap, &configmap.grant_as_olm(), |jail| jail);
    (outcome, configmap.get())
}

pub fn digests(configmap: &Value) -> Value {
    let hex = |bytes: &[u8]| {
        digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect::<String>()
    };
    decoded(configmap).into_iter().map(|(key, bytes)| (key, hex(&bytes))).collect()
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn stored_bundles_match_the_go_tools() {
    for (name, record) in recorded("stored") {
        let (outcome, configmap) = unpack(&name);
        outcome.succeeds();
        assert_eq!(digests(&configmap), record["sha256"], "{name}");
        assert_eq!(configmap["metadata"]["annotations"], record["annotations"], "{name}");
    }
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn bundles_that_are_too_large_write_no_data_unless_fitted() {
    for (name, _) in recorded("too large") {
        let configmap = ConfigMap::create();
        let sandbox = Sandbox::new();
        let refused = configmap.extract(&sandbox, "-z --no-fit -m").arg(corpus().join(name)).run();
        refused.fails(5, &["it takes 1", "over the limit of 1048576", "largest files are"]);
        assert!(configmap.files().is_empty());
    }
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn the_broken_bundle_fails_with_file_and_line() {
    let line_in = |message: &str| {
        let after = message.split_once(" line ").expect(message).1;
        after.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse::<u32>().unwrap()
    };
    for (name, record) in recorded("failed") {
        let refused = unpack(&name).0.fails(4, &[".yaml, line ", "invalid YAML"]);
        // For some faults Go counts lines from 0.
        let theirs = line_in(record["message"].as_str().unwrap());
        assert!([theirs, theirs + 1].contains(&line_in(refused.last_line())), "{refused:?}");
    }
}
