//! An install by a Subscription.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::catalog::{CHANNEL, Catalog};
use super::trial::{Ending, Installer, look_at_pods};
use crate::doctor::olm::api::{Api, Resource, items, text};
use crate::doctor::olm::classic::Classic;
use crate::doctor::olm::install::Install;
use crate::support::cluster;

/// How often a ClusterServiceVersion may start to install before it is going round in circles.
const MAX_ATTEMPTS: usize = 2;

impl Installer for Classic {
    const NAME: &str = "classic";

    /// A copy of each ClusterServiceVersion in each namespace would take most of the time.
    fn prepare(api: &Api) {
        let config = json!({"spec": {"features": {"disableCopiedCSVs": true}}});
        api.change("PATCH", &Resource::named("olmconfigs").path("", "cluster"), config);
    }

    fn begin(install: &Install<Self>, catalog: &Catalog) {
        let targets = target_namespaces(&install.namespace, catalog.csv());
        install.create("OperatorGroup", "group", json!({"targetNamespaces": targets}));
        Self::serve(install, &catalog.entries(&install.image(1)));
        let settings = json!({"name": catalog.package(), "channel": CHANNEL});
        install.create_subscription(&install.name, settings);
    }

    fn serve(install: &Install<Self>, entries: &[Value]) {
        install.serve_entries("hub", entries);
    }

    fn look(install: &Install<Self>, catalog: &Catalog) -> Ending {
        let name = catalog.name();
        let is_own =
            |plan: &Value| items(plan, "/spec/clusterServiceVersionNames").contains(&json!(name));
        let Some(plan) = install.list("installplans").into_iter().rfind(is_own) else {
            return before_plan(install);
        };
        match text(&plan, "/status/phase") {
            "Complete" => {}
            "Failed" => return Ending::Failed(plan_failure(&plan)),
            phase => {
                let message = text(&plan, "/status/message");
                return Ending::Unfinished(format!("InstallPlan {phase} {message}"));
            }
        }
        let csv = install.get("clusterserviceversions", name);
        if let Some(reason) = failure(&csv) {
            return Ending::Failed(format!("ClusterServiceVersion: {reason}"));
        }
        let (phase, message) = (text(&csv, "/status/phase"), text(&csv, "/status/message"));
        match look_at_pods(install) {
            Ending::Installed if phase != "Succeeded" => {
                Ending::Unfinished(format!("ClusterServiceVersion {phase}: {message}"))
            }
            ending => ending,
        }
    }

    fn remove(install: &Install<Self>) {
        for resource in ["subscriptions", "installplans", "clusterserviceversions", "jobs"] {
            install.delete(resource, "?propagationPolicy=Background");
        }
        install.withdraw("hub");
        install.delete("operatorgroups", "group");
    }
}

/// For a mode that the operator supports. No namespace stands for all.
fn target_namespaces<'n>(own: &'n str, csv: &Value) -> Vec<&'n str> {
    let supports = |wanted: &str| {
        let mut modes = items(csv, "/spec/installModes").iter();
        modes.any(|mode| mode["type"] == wanted && mode["supported"] == true)
    };
    if supports("OwnNamespace") {
        vec![own]
    } else if supports("AllNamespaces") {
        vec![]
    } else if supports("SingleNamespace") {
        vec!["default"]
    } else {
        vec!["default", "kube-public"]
    }
}

fn before_plan(install: &Install<Classic>) -> Ending {
    for condition in items(&install.get("subscriptions", &install.name), "/status/conditions") {
        if text(condition, "/type").ends_with("Failed") && condition["status"] == "True" {
            return Ending::Failed(format!("Subscription: {}", text(condition, "/message")));
        }
    }
    // The Subscription tells of this only after the Job's last attempt.
    for pod in install.list("pods") {
        let message = text(&pod, "/status/containerStatuses/0/state/terminated/message");
        if !message.is_empty() {
            return Ending::Failed(format!("unpack Job: {message}"));
        }
    }
    // No object tells of this.
    let start = format!(r#"/{}\" failed: bundle unpacking failed"#, install.namespace);
    for line in cluster::text("catalog.log").lines() {
        if line.contains(&start) && line.contains("failed to turn bundle into steps") {
            return Ending::Failed(format!("the catalog operator's log: {line}"));
        }
    }
    Ending::Unfinished("the Subscription has no InstallPlan".to_owned())
}

fn plan_failure(plan: &Value) -> String {
    let mut reason = format!("InstallPlan: {}", text(plan, "/status/conditions/0/message"));
    for step in items(plan, "/status/plan") {
        if step["status"] == "UnsupportedResource" {
            reason += &format!("; UnsupportedResource {}", text(step, "/resource/kind"));
        }
    }
    reason
}

fn failure(csv: &Value) -> Option<String> {
    let (status, history) = (&csv["status"], items(csv, "/status/conditions"));
    if status["phase"] == "Succeeded" {
        return None;
    }
    if status["reason"] == "RequirementsNotMet" {
        let requirements = items(status, "/requirementStatus").iter();
        let unmet = requirements.filter(|requirement| requirement["status"] != "Present");
        let line =
            |unmet| ["/name", "/status", "/message"].map(|field| text(unmet, field)).join(" ");
        return Some(Vec::from_iter(unmet.map(line)).join("; "));
    }
    // OLM starts again after most failures, so the present phase tells little.
    let attempts = history.iter().filter(|step| step["phase"] == "InstallReady").count();
    if status["phase"] != "Failed" && attempts <= MAX_ATTEMPTS {
        return None;
    }
    let setbacks = history.iter().filter(|step| is_setback(step));
    let messages = BTreeSet::from_iter(setbacks.map(|step| text(step, "/message")));
    Some(Vec::from_iter(messages).join("; "))
}

fn is_setback(step: &Value) -> bool {
    !matches!(
        text(step, "/reason"),
        "RequirementsUnknown" | "RequirementsNotMet" | "AllRequirementsMet" | "InstallSucceeded"
    )
}
