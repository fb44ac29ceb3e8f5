//! Asks classic OLM's resolver.
//!
//! OLM throttles its own requests, but resolves a whole namespace at once. So each question is a
//! Subscription in one namespace, and one InstallPlan, which nobody approves, answers them all.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::channel::{CHANNEL, Channel, Question, bundle_name, version};
use super::{Answers, FAILS, STAYS};
use crate::doctor::olm::api::{items, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::support::{EACH_SECOND, eventually};

pub fn ask(install: &Install<Classic>, questions: &[Question]) -> Answers {
    // It would install each ClusterServiceVersion, and has no part in resolving.
    install.in_namespace("olm").scale("olm-operator", 0);
    // A channel that does not resolve stops its namespace, and the others have to be asked again.
    let (risky, others): (Vec<_>, Vec<_>) =
        questions.iter().partition(|question| has_cycle(question.channel));
    let mut answers = Answers::new();
    for mut open in [risky, others] {
        while !open.is_empty() {
            let namespace = format!("round-{}", answers.len());
            answers.extend(ask_together(&install.in_namespace(&namespace), &open));
            open.retain(|question| !answers.contains_key(&question.package));
        }
    }
    answers
}

fn has_cycle(channel: &Channel) -> bool {
    let mut reached = Vec::from_iter(channel.listed());
    for _ in &channel.entries {
        let replaced = Vec::from_iter(reached.iter().filter_map(|entry| entry.replaces.as_ref()));
        reached = channel.listed().filter(|entry| replaced.contains(&&entry.label)).collect();
    }
    !reached.is_empty()
}

/// Answers all the questions, or else those that OLM fails on.
fn ask_together(install: &Install<Classic>, questions: &[&Question]) -> Answers {
    // With this one there is a plan even if all others stay, so that to stay is no matter of time.
    let channel = &Channel::chain(&["1.0.0", "2.0.0"]);
    let control = Question { package: "control".to_owned(), channel, running: "1.0.0" };
    let all = [questions, &[&control]].concat();

    install.api.create("Namespace", "", &install.namespace, json!({}));
    install.serve_entries("hub", &Vec::from_iter(all.iter().copied().flat_map(catalog)));
    for question in &all {
        subscribe(install, question);
    }
    // OLM resolves nothing in a namespace without one.
    install.create("OperatorGroup", "group", json!({}));
    let resolution = eventually(EACH_SECOND, || resolution(install));
    if resolution.is_err() {
        // OLM would try again and again.
        for question in &all {
            install.delete("subscriptions", &question.package);
        }
    }

    let mut answers = Answers::new();
    for Question { package, channel, .. } in questions {
        let answer = match &resolution {
            Ok(planned) => {
                let name = planned.iter().find(|name| name.starts_with(&format!("{package}.")));
                name.map_or(STAYS, |name| channel.label_of(package, name))
            }
            Err(failure) if failure.contains(&format!("of package \"{package}\"")) => FAILS,
            Err(_) => continue,
        };
        answers.insert(package.clone(), answer.to_owned());
    }
    assert!(!answers.is_empty(), "{resolution:?}");
    answers
}

/// Once OLM has resolved the namespace: the bundles of its plan, or its complaint.
fn resolution(install: &Install<Classic>) -> Result<Result<Vec<String>, String>, String> {
    if let Some(plan) = install.list("installplans").first() {
        let names = items(plan, "/spec/clusterServiceVersionNames").iter();
        return Ok(Ok(names.map(|name| text(name, "").to_owned()).collect()));
    }
    let control = install.get("subscriptions", "control");
    for condition in items(&control, "/status/conditions") {
        if condition["type"] == "ResolutionFailed" && condition["status"] == "True" {
            return Ok(Err(text(condition, "/message").to_owned()));
        }
    }
    Err(control.to_string())
}

/// A bundle with embedded objects and no image needs no unpack Job.
fn catalog(question: &Question) -> Vec<Value> {
    let mut blobs = question.channel.blobs(&question.package);
    for bundle in blobs.iter_mut().filter(|blob| blob["schema"] == "olm.bundle") {
        let csv = csv(text(bundle, "/name"), text(bundle, "/properties/0/value/version"));
        let data = BASE64_STANDARD.encode(csv.to_string());
        let object = json!({"type": "olm.bundle.object", "value": {"data": data}});
        bundle["properties"].as_array_mut().unwrap().push(object);
        bundle["image"] = json!("");
    }
    blobs
}

fn csv(name: &str, version: &str) -> Value {
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": name},
        "spec": {"displayName": name, "version": version, "install": {"strategy": "deployment"}},
    })
}

/// Leaves what OLM would have left after installing the running version.
fn subscribe(install: &Install<Classic>, Question { package, running, .. }: &Question) {
    let name = bundle_name(package, running);
    let identity = json!({"packageName": package, "version": version(running)});
    let properties = json!({"properties": [{"type": "olm.package", "value": identity}]});
    let mut csv = csv(&name, version(running));
    csv["metadata"]["annotations"] =
        json!({"operatorframework.io/properties": properties.to_string()});
    install.api.create("ClusterServiceVersion", &install.namespace, &name, csv);
    let settings = json!({"name": package, "channel": CHANNEL, "installPlanApproval": "Manual"});
    install.create_subscription(package, settings);
    let status = json!({
        "installedCSV": name,
        "currentCSV": name,
        "state": "AtLatestKnown",
        "lastUpdated": "2020-01-01T00:00:00Z",
    });
    install.patch("subscriptions", &format!("{package}/status"), json!({"status": status}));
}
