//! A ClusterExtension or a ClusterCatalog of OLM v1. Both tell their state in the same way.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, FromJson, Id, Reason};

/// Reasons of the condition `Progressing`.
const OBSTACLES: [&str; 4] =
    ["Retrying", "Blocked", "InvalidConfiguration", "ProgressDeadlineExceeded"];

pub struct Extension {
    /// Both kinds are cluster-scoped. The namespace is where an extension's operator runs.
    pub id: Id,
    pub package: String,
    pub version: Option<String>,
    /// Installed, serving, or turned off on purpose.
    pub is_done: bool,
    /// What keeps it from the state that is asked for.
    pub obstacle: Option<Reason>,
    /// Whatever else it says of why it is not done.
    pub reason: Option<Reason>,
    pub moved: Option<SystemTime>,
}

impl FromJson for Extension {
    fn from_json(object: &Json) -> Option<Self> {
        let conditions = || object.list("/status/conditions").iter();
        let goal = conditions().find(|found| matches!(found.str("/type"), "Installed" | "Serving"));
        let progress = object.entry("/status/conditions", "type", "Progressing");
        let obstacle = match progress {
            Some(progress) => OBSTACLES.contains(&progress.str("/reason")).then_some(progress),
            // Releases before 1.0 have a condition for each step.
            None => conditions().find(|step| step.str("/reason").ends_with("Failed")),
        };
        let changed = obstacle.or(progress).and_then(|latest| latest.time("/lastTransitionTime"));
        let reasons = [goal, progress].into_iter().flatten().map(Reason::new);
        let package = object.optional("/spec/source/catalog/packageName");
        Some(Self {
            id: Id::new(&object.text("/spec/namespace"), &object.text("/metadata/name")),
            package: package.unwrap_or_else(|| object.text("/spec/packageName")),
            version: object.optional("/status/install/bundle/version"),
            is_done: goal.is_some_and(|goal| goal["status"] == "True")
                || object.str("/spec/availabilityMode") == "Unavailable",
            obstacle: obstacle.map(Reason::new),
            reason: reasons.max_by_key(|reason| reason.message.len()),
            moved: changed.or(object.created()),
        })
    }
}
