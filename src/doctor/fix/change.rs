//! Every change that a fix may make by itself.

use serde_json::json;

use super::command::Command;
use super::{CSV, SUBSCRIPTION};
use crate::cluster::objects::{GENERATED_ANNOTATION, Id, WAKE_ANNOTATION};

const PLAN_STATUS: &str = "installplan --subresource=status";

#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    /// Annotates an object of this resource, so that OLM looks at it now.
    Wake(&'static str, Id),
    /// Takes from a dependency's Subscription the name of the plan that has made it.
    Untie(Id),
    /// Clears a Subscription's status, so that OLM plans again from the CSV of this name.
    Rewind(Id, Option<String>),
    Approve(Id),
    /// Lets a failed plan go on from the step at which it stopped.
    Resume(Id),
    /// Has a complete plan take the steps at these places again.
    Repeat(Id, Vec<usize>),
    DeletePlan(Id),
    DeleteJobs {
        namespace: String,
        names: Vec<String>,
    },
    /// The ConfigMaps of bundles.
    DeleteBundles {
        namespace: String,
        names: Vec<String>,
    },
    DeleteCsv(Id),
    DeleteDeployment(Id),
    CreateGroup {
        namespace: String,
        watched: Watched,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Watched {
    OwnNamespace,
    AllNamespaces,
}

impl Change {
    pub fn command(&self) -> Command {
        match self {
            Self::Wake(resource, object) => wake(resource, object),
            Self::Untie(subscription) => {
                let untied = json!({"metadata": {"annotations": {GENERATED_ANNOTATION: null}}});
                Command::patch(SUBSCRIPTION, subscription, &untied)
            }
            Self::Rewind(subscription, csv) => {
                let rewound = json!({"status": {
                    "installPlanRef": null, "installplan": null, "state": null,
                    "currentCSV": csv, "installedCSV": csv,
                }});
                let status = format!("{SUBSCRIPTION} --subresource=status");
                Command::patch(&status, subscription, &rewound)
            }
            Self::Approve(plan) => {
                Command::patch("installplan", plan, &json!({"spec": {"approved": true}}))
            }
            Self::Resume(plan) => {
                let resumed = json!({"status": {
                    "phase": "Installing", "startTime": null, "message": null, "conditions": null,
                }});
                Command::patch(PLAN_STATUS, plan, &resumed)
            }
            Self::Repeat(plan, steps) => repeat(plan, steps),
            Self::DeletePlan(plan) => Command::on("delete", "installplan", plan),
            Self::DeleteJobs { namespace, names } => delete_all("job", namespace, names),
            Self::DeleteBundles { namespace, names } => delete_all("configmap", namespace, names),
            Self::DeleteCsv(csv) => Command::on("delete", CSV, csv),
            Self::DeleteDeployment(deployment) => Command::on("delete", "deployment", deployment),
            Self::CreateGroup { namespace, watched } => Command::apply(&json!({
                "apiVersion": "operators.coreos.com/v1",
                "kind": "OperatorGroup",
                "metadata": {"name": namespace, "namespace": namespace},
                "spec": match watched {
                    Watched::OwnNamespace => json!({"targetNamespaces": [namespace]}),
                    Watched::AllNamespaces => json!({}),
                },
            })),
        }
    }
}

fn wake(resource: &str, object: &Id) -> Command {
    let annotate = Command::on("annotate --overwrite", resource, object);
    annotate.words(&format!(r#"{WAKE_ANNOTATION}="$(date -u +%FT%TZ)""#))
}

/// OLM skips the steps that are done, and gives up a minute after the start time.
fn repeat(plan: &Id, steps: &[usize]) -> Command {
    let set = |path: &str, value| json!({"op": "add", "path": path, "value": value});
    let mut operations = Vec::new();
    for place in steps {
        operations.push(set(&format!("/status/plan/{place}/status"), json!("Unknown")));
    }
    operations.push(set("/status/startTime", json!(null)));
    operations.push(set("/status/phase", json!("Installing")));
    Command::patch(PLAN_STATUS, plan, &operations.into())
}

fn delete_all(resource: &str, namespace: &str, names: &[String]) -> Command {
    let delete = Command::kubectl(namespace, "delete --ignore-not-found").words(resource);
    names.iter().fold(delete, Command::value)
}
