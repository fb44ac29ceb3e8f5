//! The real API server's answers to dry runs, over one connection.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::process::Command;

use serde_json::{Deserializer, Value};

use super::render;
use crate::support::cluster;

/// Privileged containers are off in the tests' cluster, and it has only the built-in classes.
const OF_THIS_CLUSTER: [&str; 2] = ["disallowed by cluster policy", "no PriorityClass with name"];

/// Why the server refuses an object or what is made of it, by the object's JSON.
pub fn refusals(objects: BTreeSet<String>) -> BTreeMap<String, String> {
    let mut refusals = BTreeMap::new();
    let mut dependants: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (object, answer) in objects.iter().zip(dry_runs(&objects)) {
        if answer["kind"] == "Status" {
            refusals.insert(object.clone(), answer["message"].as_str().unwrap().to_owned());
        } else if let Some(dependant) = render::dependant(&answer) {
            dependants.entry(dependant.to_string()).or_default().push(object.clone());
        }
    }
    if !dependants.is_empty() {
        for (dependant, refusal) in self::refusals(dependants.keys().cloned().collect()) {
            refusals
                .extend(dependants[&dependant].iter().map(|one| (one.clone(), refusal.clone())));
        }
    }
    refusals
}

/// Whether a cluster that is set up otherwise might accept the object.
pub fn is_of_this_cluster(refusal: &str) -> bool {
    OF_THIS_CLUSTER.iter().any(|cause| refusal.contains(cause))
}

fn collection(object: &Value) -> String {
    let (version, kind) =
        (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap());
    let root = if version == "v1" { "api" } else { "apis" };
    let is_global = kind.starts_with("Cluster")
        || kind.ends_with("WebhookConfiguration")
        || matches!(kind, "APIService" | "CustomResourceDefinition" | "PriorityClass");
    let scope = if is_global { "" } else { "namespaces/default/" };
    let plural = match kind {
        "NetworkPolicy" => "networkpolicies".to_owned(),
        "PriorityClass" => "priorityclasses".to_owned(),
        _ => format!("{}s", kind.to_lowercase()),
    };
    format!("{root}/{version}/{scope}{plural}")
}

fn dry_runs(objects: &BTreeSet<String>) -> Vec<Value> {
    let (server, token) = (cluster::text("server"), cluster::text("admin.token"));
    let authority = cluster::file("ca.crt");
    let mut config = String::new();
    for object in objects {
        let collection = collection(&serde_json::from_str(object).unwrap());
        let body = object.replace('\\', "\\\\").replace('"', "\\\"");
        writeln!(
            config,
            "next
             url = {server}/{collection}?dryRun=All&fieldValidation=Ignore&pretty=false
             cacert = {authority:?}
             noproxy = *
             oauth2-bearer = {token}
             header = Content-Type:application/json
             data-binary = \"{body}\""
        )
        .unwrap();
    }
    let mut curl = Command::new("curl");
    curl.args(["--disable", "--silent", "--show-error", "--config", "-"]);
    let answers = cluster::with_input(curl, config.trim_start_matches("next")).succeeds().stdout;
    let answers: Vec<_> =
        Deserializer::from_str(&answers).into_iter().map(Result::unwrap).collect();
    assert_eq!(answers.len(), objects.len());
    answers
}
