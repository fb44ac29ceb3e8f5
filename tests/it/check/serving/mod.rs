//! Changes each field of webhooks, APIServices and other objects in turn, and compares the offline
//! verdict with the real API server's answers to what OLM would send.

mod render;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::{Value, json};

use super::differential::mutations::Mutator;
use super::differential::render::{Olm, items};
use super::differential::{read, server};
use crate::support::{PREFIX, Sandbox};

/// The starts of the errors that are OLM's own, or those of its CRD.
const OF_CLASSIC: [&str; 3] = [
    "OLM would fail the ClusterServiceVersion",
    "the ClusterServiceVersion would stay ",
    "the API server would refuse the ClusterServiceVersion",
];
const OF_V1: [&str; 1] = ["OLM v1 would refuse the bundle"];
/// The range of a node port is checked when it is allocated, and so not in a dry run.
const OF_THE_ALLOCATOR: &str = "the API server would refuse the Service: spec.ports[0].nodePort is";

/// Parts of the refusals that `check` may leave to a cluster, if it says so.
const LEFT_TO_CLUSTER: [&str; 4] =
    ["failed to allocate", "not configured", "validate the schema", "anyOf"];

/// Each with a mistake, or with what only looks like one.
#[rustfmt::skip]
const PATTERNS: &[&str] = &[
    "(a", "a)", "[a", "[]", "[]]", "[^]a]", "[a-Z]", "[a-]", r"[\w-.]", r"[a-\d]", r"[\.-_]", "*a",
    "a|*", "(*)", "^*", "a**", "a*?", "a*+", "a{2}{3}", "a{2}?", "{1}", "a{,1}", "a{01}{1}",
    "a{1000}", "a{1,1001}", "a{2,1}", "a{1,}", "(?i)a", "(?i:a)*", "(?x)a", "(?>a)", "(?!a)",
    "(?<=a)", "(?P<n>a)", "(?<n>a)", "[(?=]", r"\(?=", r"\1", r"\12", r"\0", r"\A\ba\z", r"a\Z",
    r"[\b]", r"\h", r"\_\/\-", r"\u00e9", r"\x{1234}", r"\x41+", r"\p{L}+\pN", r"\Q(\E", r"\Q(",
    r"a\", r"\é", "[é-ü]", "[[:alpha:]-]", "[[:a]",
];

struct Case {
    description: String,
    manifests: Vec<Value>,
    /// What OLM would send for them, as JSON.
    sent: Vec<String>,
}

#[test]
fn webhooks_and_api_services_get_the_verdict_of_the_api_server() {
    let (mut csv, crd) = (fixture("webhooks"), crd_with(&json!({"type": "string"})));
    for olm in [Olm::Classic, Olm::V1] {
        if olm == Olm::V1 {
            csv["spec"]["apiservicedefinitions"]["owned"].take();
        }
        let case = |description, csv: Value| {
            let sent = render::objects(&csv, &crd, olm).iter().map(Value::to_string).collect();
            Case { description, manifests: vec![csv, crd.clone()], sent }
        };
        let mut cases = vec![case("unchanged".to_owned(), csv.clone())];
        let mut mutator = Mutator::new();
        for pointer in ["/spec/webhookdefinitions", "/spec/apiservicedefinitions/owned"] {
            for (description, changed) in mutated(&mut mutator, &csv, pointer) {
                cases.push(case(description, changed));
            }
        }
        compare(olm, &cases, 1);
    }
}

#[test]
fn other_objects_get_the_verdict_of_the_api_server() {
    let objects = items(&fixture("objects")["spec"]).to_vec();
    let mut cases: Vec<_> = objects.iter().map(|object| beside_csv("unchanged", object)).collect();
    let mut mutator = Mutator::new();
    for object in &objects {
        let mut changes = Vec::new();
        for field in object.as_object().unwrap().keys() {
            if field != "apiVersion" && field != "kind" {
                changes.extend(mutated(&mut mutator, object, &format!("/{field}")));
            }
        }
        for donor in objects.iter().filter(|other| other["kind"] == object["kind"]) {
            changes.extend(grafted(object, donor, "/spec"));
        }
        changes.retain(|(_, changed)| !gets_no_answer(changed));
        cases.extend(changes.iter().map(|(change, changed)| beside_csv(change, changed)));
    }
    compare(Olm::Classic, &cases, objects.len());
}

#[test]
fn schemas_get_the_verdict_of_the_api_server() {
    const PROPERTY: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/a";
    let crds: Vec<_> = items(&fixture("schemas")["spec"]).iter().map(crd_with).collect();
    let mut cases: Vec<_> = crds.iter().map(|crd| beside_csv("unchanged", crd)).collect();
    let mut mutator = Mutator::new();
    for crd in &crds {
        let mut changes = mutated(&mut mutator, crd, PROPERTY);
        for donor in &crds {
            changes.extend(grafted(crd, donor, PROPERTY));
        }
        for (change, changed) in changes {
            let schema = changed.pointer(PROPERTY).unwrap_or(&Value::Null);
            cases.push(beside_csv(&format!("{change} gives {schema}"), &changed));
        }
    }
    for pattern in PATTERNS {
        cases.push(beside_csv(pattern, &crd_with(&json!({"type": "string", "pattern": pattern}))));
    }
    compare(Olm::Classic, &cases, crds.len());
}

fn fixture(name: &str) -> Value {
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/it/check/serving/{name}.yaml")))
}

/// The API server's handler panics on selectable fields with no schema.
fn gets_no_answer(object: &Value) -> bool {
    items(&object["spec"]["versions"]).iter().any(|version| {
        !version["selectableFields"].is_null() && version["schema"]["openAPIV3Schema"].is_null()
    })
}

fn crd_with(property: &Value) -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "others.example.com"},
        "spec": {
            "group": "example.com",
            "scope": "Namespaced",
            "names": {"plural": "others", "kind": "Other"},
            "versions": [{
                "name": "v1",
                "served": true,
                "storage": true,
                "schema": {"openAPIV3Schema": {"type": "object", "properties": {"a": property}}},
            }],
        },
    })
}

fn beside_csv(change: &str, object: &Value) -> Case {
    let csv = json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "operator"},
        "spec": {
            "version": "1.0.0",
            "installModes": [{"type": "AllNamespaces", "supported": true}],
            "install": {"strategy": "deployment", "spec": {"deployments": []}},
        },
    });
    Case {
        description: format!("{} {} {change}", object["kind"], object["metadata"]["name"]),
        manifests: vec![csv, object.clone()],
        sent: vec![object.to_string()],
    }
}

/// Whether a key in another letter case counts is up to OLM, and not to the API server.
fn mutated(mutator: &mut Mutator, object: &Value, pointer: &str) -> Vec<(String, Value)> {
    let mut mutations = mutator.mutations(object, pointer);
    mutations.retain(|mutation| !mutation.is_respelling());
    mutations.iter().map(|mutation| (format!("{mutation:?}"), mutation.apply(object))).collect()
}

/// `object` with one field of the donor's at a time, for fields that do not go together.
fn grafted(object: &Value, donor: &Value, pointer: &str) -> Vec<(String, Value)> {
    let mut changes = Vec::new();
    for (name, value) in donor.pointer(pointer).and_then(Value::as_object).into_iter().flatten() {
        let mut changed = object.clone();
        changed.pointer_mut(pointer).unwrap()[name] = value.clone();
        if changed != *object {
            changes.push((format!("{name}: {value}"), changed));
        }
    }
    changes
}

/// The first `valid` cases are unchanged.
fn compare(olm: Olm, cases: &[Case], valid: usize) {
    let refusals = server::refusals(cases.iter().flat_map(|case| case.sent.clone()).collect());
    let (verdicts, left_to_cluster) = errors(olm, cases);
    let olms_own = if olm == Olm::Classic { &OF_CLASSIC[..] } else { &OF_V1 };
    let is_false = |error: &&String| {
        let port = error.strip_prefix(OF_THE_ALLOCATOR).unwrap_or_default();
        port.trim().parse::<i64>().is_err() && !olms_own.iter().any(|own| error.starts_with(own))
    };
    let (mut differences, mut refused) = (Vec::new(), 0);
    for (index, case) in cases.iter().enumerate() {
        let errors = verdicts.get(&index).map_or(&[][..], Vec::as_slice);
        let refusal = case.sent.iter().find_map(|object| refusals.get(object));
        assert!(index >= valid || refusal.is_none() && errors.is_empty(), "{refusal:?} {errors:?}");
        let Some(refusal) = refusal else {
            if let Some(error) = errors.iter().find(is_false) {
                differences.push(format!("{}\n    false: {error}", case.description));
            }
            continue;
        };
        refused += 1;
        let is_left = left_to_cluster.contains(&index)
            && LEFT_TO_CLUSTER.iter().any(|part| refusal.contains(part));
        if errors.is_empty() && !is_left {
            differences.push(format!("{}\n    missed: {refusal}", case.description));
        }
    }
    println!("{olm:?}: {} cases, {refused} refused", cases.len());
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!((cases.len() / 4..cases.len() * 3 / 4).contains(&refused), "{refused} refused");
}

/// The messages by the index of the case, and the cases that have something left to a cluster.
fn errors(olm: Olm, cases: &[Case]) -> (BTreeMap<usize, Vec<String>>, BTreeSet<usize>) {
    let sandbox = Sandbox::new();
    for (index, case) in cases.iter().enumerate() {
        let annotations =
            format!("annotations: {{{PREFIX}package.v1: p{index}, {PREFIX}channels.v1: stable}}");
        sandbox.write(&format!("cases/{index}/metadata/annotations.yaml"), annotations);
        for (number, manifest) in case.manifests.iter().enumerate() {
            sandbox.write(&format!("cases/{index}/manifests/{number}.json"), manifest.to_string());
        }
    }
    let olm = if olm == Olm::Classic { "classic" } else { "v1" };
    let report =
        sandbox.run(&format!("cpb check cases --kube-version 1.34 --olm {olm} -o json")).json();
    assert_eq!(items(&report["bundles"]).len(), cases.len());
    let index = |entry: &Value| -> usize {
        entry["bundle"].as_str().unwrap().rsplit('/').next().unwrap().parse().unwrap()
    };
    let mut errors: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in items(&report["findings"]).iter().filter(|found| found["severity"] == "error") {
        let message = finding["message"].as_str().unwrap().to_owned();
        errors.entry(index(finding)).or_default().push(message);
    }
    let bundles = items(&report["bundles"]).iter();
    (errors, bundles.filter(|bundle| !items(&bundle["not_judged"]).is_empty()).map(index).collect())
}
