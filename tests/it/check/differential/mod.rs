//! Changes each field of an operator in turn, and compares the offline verdict on each OLM with the
//! real API server's answers to what that OLM would send.
//!
//! To cover another part of a ClusterServiceVersion, add it to `PARTS` and its objects to `render`.

pub mod mutations;
pub mod render;
pub mod server;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::cluster::kubectl;
use crate::support::{PREFIX, Run, Sandbox, corpus};
use mutations::{Mutation, Mutator};
use render::{Olm, items};

const OPERATOR: &str = "tests/it/check/differential/operator.yaml";

/// What is changed, and the field below which `check` reports on it.
const PARTS: [(&str, &str); 2] = [
    ("/spec/install/spec/deployments/0", "spec.install.spec.deployments"),
    ("/metadata/annotations", "metadata.annotations"),
];

/// Parts of the errors that rest on something other than the validation of the objects sent.
const NOT_THE_SERVERS: [&str; 6] = [
    // The kubelet, and the Deployment's controller.
    "would never be ready",
    "would make no pod",
    // The admission plugin that the tests' cluster lacks.
    "ServiceAccount",
    // OLM's CRD, and OLM itself.
    "would refuse the ClusterServiceVersion",
    "is that of an earlier Deployment",
    // A catalog's grammar for images.
    "`opm validate`",
];
const CASES_OF_A_REAL_DEPLOYMENT: usize = 40;

struct Case {
    description: String,
    csv: String,
    /// For each OLM, as JSON.
    objects: [Vec<String>; 2],
}

impl Case {
    fn new(operator: &Value, mutation: &Mutation) -> Self {
        let csv = mutation.apply(operator);
        let objects = [Olm::Classic, Olm::V1].map(|olm| {
            let is_unnoticed = mutation.is_respelling() && olm == Olm::Classic;
            let csv = if is_unnoticed { operator } else { &csv };
            render::objects(csv, olm).iter().map(Value::to_string).collect()
        });
        let name = &operator["spec"]["install"]["spec"]["deployments"][0]["name"];
        Self { description: format!("{name} {mutation:?}"), csv: csv.to_string(), objects }
    }
}

#[test]
fn each_changed_field_gets_the_verdict_of_the_api_server() {
    let csv = read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(OPERATOR));
    let mut mutator = Mutator::new();
    let (mut originals, mut cases) = (BTreeSet::new(), Vec::new());
    for operator in operators(&csv) {
        originals.extend(render::objects(&operator, Olm::V1).iter().map(Value::to_string));
        for mutation in mutations(&mut mutator, &operator) {
            cases.push(Case::new(&operator, &mutation));
        }
    }
    assert_eq!(server::refusals(originals), BTreeMap::new());
    compare(&cases);
}

#[test]
#[ignore = "needs CPB_CORPUS"]
fn corpus_operators_get_the_verdict_of_the_api_server_when_a_field_is_changed() {
    let mut mutator = Mutator::new();
    let mut cases = Vec::new();
    for file in walkdir::WalkDir::new(corpus()).sort_by_file_name() {
        let path = file.unwrap().into_path();
        if !path.to_string_lossy().ends_with(".clusterserviceversion.yaml") {
            continue;
        }
        let mut csv = read(&path);
        // Their examples and descriptions would only slow each case down.
        csv["metadata"]["annotations"] = Value::Null;
        for operator in operators(&csv) {
            let all = mutations(&mut mutator, &operator);
            for mutation in mutator.random.choose_multiple(all, CASES_OF_A_REAL_DEPLOYMENT) {
                cases.push(Case::new(&operator, &mutation));
            }
        }
    }
    compare(&cases);
}

fn mutations(mutator: &mut Mutator, operator: &Value) -> Vec<Mutation> {
    PARTS.iter().flat_map(|(pointer, _)| mutator.mutations(operator, pointer)).collect()
}

pub fn read(path: &Path) -> Value {
    kubectl("patch --local --type merge --patch {} -o json -f").arg(path).run().succeeds().json()
}

/// One for each Deployment, with nothing that does not bear on it.
fn operators(csv: &Value) -> Vec<Value> {
    let operator = |deployment: &Value| {
        let mut webhooks = items(&csv["spec"]["webhookdefinitions"]).to_vec();
        webhooks.retain(|webhook| webhook["deploymentName"] == deployment["name"]);
        json!({
            "apiVersion": "operators.coreos.com/v1alpha1",
            "kind": "ClusterServiceVersion",
            "metadata": {"name": "operator", "annotations": csv["metadata"]["annotations"]},
            "spec": {
                "version": "1.0.0",
                "installModes": [{"type": "AllNamespaces", "supported": true}],
                "install": {"strategy": "deployment", "spec": {"deployments": [deployment]}},
                "webhookdefinitions": webhooks,
            },
        })
    };
    items(&csv["spec"]["install"]["spec"]["deployments"]).iter().map(operator).collect()
}

fn compare(cases: &[Case]) {
    let sandbox = Sandbox::new();
    for (index, case) in cases.iter().enumerate() {
        let annotations =
            format!("annotations: {{{PREFIX}package.v1: p{index}, {PREFIX}channels.v1: stable}}");
        sandbox.write(&format!("cases/{index}/metadata/annotations.yaml"), annotations);
        sandbox.write(&format!("cases/{index}/manifests/csv.json"), &case.csv);
    }
    let refusals = server::refusals(cases.iter().flat_map(|case| case.objects.concat()).collect());
    let (mut differences, mut refused) = (Vec::new(), 0);
    for (side, olm) in ["classic", "v1"].into_iter().enumerate() {
        let line = format!("cpb check cases --kube-version 1.34 --olm {olm} -o json");
        let verdicts = verdicts(&sandbox.run(&line).json());
        assert_eq!(verdicts.len(), cases.len());
        for (case, verdict) in cases.iter().zip(verdicts.values()) {
            let refusal = case.objects[side].iter().find_map(|object| refusals.get(object));
            refused += usize::from(refusal.is_some());
            if let Some(difference) = verdict.difference(refusal) {
                differences.push(format!("{olm} {}\n    {difference}", case.description));
            }
        }
    }
    println!("{} cases on each OLM, {refused} refusals", cases.len());
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!((cases.len() / 4..cases.len() * 7 / 4).contains(&refused), "{refused} refusals");
}

#[derive(Default)]
struct Verdict {
    errors: Vec<String>,
    is_left_to_cluster: bool,
}

impl Verdict {
    fn difference(&self, refusal: Option<&String>) -> Option<String> {
        let Some(refusal) = refusal else {
            let is_excused =
                |error: &&String| NOT_THE_SERVERS.iter().any(|part| error.contains(part));
            return self
                .errors
                .iter()
                .find(|error| !is_excused(error))
                .map(|error| format!("false: {error}"));
        };
        let is_missed = self.errors.is_empty()
            && !self.is_left_to_cluster
            && !server::is_of_this_cluster(refusal);
        is_missed.then(|| format!("missed: {refusal}"))
    }
}

/// By the index of the case.
fn verdicts(report: &Value) -> BTreeMap<usize, Verdict> {
    let index = |entry: &Value| -> usize {
        entry["bundle"].as_str().unwrap().rsplit('/').next().unwrap().parse().unwrap()
    };
    let mut verdicts = BTreeMap::new();
    for bundle in items(&report["bundles"]) {
        let is_left_to_cluster = !items(&bundle["not_judged"]).is_empty();
        verdicts.insert(index(bundle), Verdict { errors: Vec::new(), is_left_to_cluster });
    }
    for finding in items(&report["findings"]) {
        let field = finding["field"].as_str().unwrap_or_default().to_lowercase();
        if finding["severity"] == "error" && PARTS.iter().any(|(_, part)| field.starts_with(part)) {
            let errors = &mut verdicts.get_mut(&index(finding)).unwrap().errors;
            errors.push(finding["message"].as_str().unwrap().to_owned());
        }
    }
    verdicts
}
