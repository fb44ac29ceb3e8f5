//! A ClusterExtension or a ClusterCatalog of OLM v1. Both tell their state in the same way.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Reason};

#[derive(Debug)]
pub struct Extension {
    pub name: String,
    /// Where an extension's operator runs.
    pub namespace: String,
    pub package: String,
    pub version: Option<String>,
    /// Installed, serving, or turned off on purpose.
    pub is_done: bool,
    /// What keeps it from the state that is asked for.
    pub obstacle: Option<Reason>,
    /// Whatever else it says of why it is not done.
    pub words: Option<Reason>,
    pub moved: Option<SystemTime>,
}

impl Extension {
    pub fn of(object: &Json) -> Self {
        let goals = ["Installed", "Serving"];
        let conditions = object.list("/status/conditions");
        let progress = object.entry("/status/conditions", "type", "Progressing");
        let obstacle = match progress {
            Some(it) => Some(it).filter(|it| {
                matches!(
                    it.str("/reason"),
                    "Retrying" | "Blocked" | "InvalidConfiguration" | "ProgressDeadlineExceeded"
                )
            }),
            // Releases before 1.0 have a condition for each step.
            None => conditions.iter().find(|it| it.str("/reason").ends_with("Failed")),
        };
        let goal = conditions.iter().find(|it| goals.contains(&it.str("/type")));
        let changed = obstacle.or(progress).and_then(|it| it.time("/lastTransitionTime"));
        Self {
            name: object.text("/metadata/name"),
            namespace: object.text("/spec/namespace"),
            package: (object.optional("/spec/source/catalog/packageName"))
                .unwrap_or_else(|| object.text("/spec/packageName")),
            version: object.optional("/status/install/bundle/version"),
            is_done: goal.is_some_and(|it| it["status"] == "True")
                || object.str("/spec/availabilityMode") == "Unavailable",
            obstacle: obstacle.map(Reason::of),
            words: [goal, progress]
                .into_iter()
                .flatten()
                .map(Reason::of)
                .max_by_key(|it| it.message.len()),
            moved: changed.or(object.time("/metadata/creationTimestamp")),
        }
    }
}
