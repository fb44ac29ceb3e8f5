//! `cpb doctor`, on states that are written here as OLM and the kubelet would leave them.

mod ablation;
mod absence;
mod adoption;
mod annotation;
mod causes;
mod credentials;
mod damage;
mod dumps;
mod edited;
mod extensions;
mod history;
mod in_pod;
mod limits;
mod live;
pub mod load;
pub mod olm;
mod parties;
mod refusals;
mod reports;
mod saving;
mod sign_in;
mod stages;
pub mod state;
mod unseen;
mod unstarted;
mod waiting;

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

fn list(objects: &[Value]) -> String {
    format!("{:#}\n", json!({"apiVersion": "v1", "items": objects, "kind": "List"}))
}

/// Runs `doctor` on a dump of these objects.
fn examine(objects: &[Value], flags: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.write("dump.json", list(objects));
    sandbox.run(&format!("cpb doctor --from dump.json {flags}"))
}

fn codes(outcome: &Outcome) -> Vec<String> {
    let report = outcome.json();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding["code"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn sole_finding(outcome: Outcome, code: &str) -> Value {
    assert_eq!(codes(&outcome), [code], "{}", outcome.stdout);
    outcome.exits(1).json()["findings"][0].take()
}

#[track_caller]
fn diagnosis(objects: &[Value], code: &str) -> Value {
    sole_finding(examine(objects, "-o json"), code)
}

#[track_caller]
fn assert_healthy(objects: &[Value]) {
    let outcome = examine(objects, "-o json");
    assert!(codes(&outcome).is_empty(), "{}", outcome.stdout);
    outcome.succeeds();
}

#[track_caller]
fn assert_contains(text: &Value, expected: &str) {
    assert!(text.as_str().is_some_and(|text| text.contains(expected)), "no {expected:?} in {text}");
}
