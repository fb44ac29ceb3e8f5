//! An OperatorGroup.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, NO_GLOBAL_ANNOTATION, RETRY_ANNOTATION, TIMEOUT_ANNOTATION};

#[derive(Debug)]
pub struct OperatorGroup {
    pub id: Id,
    pub created: Option<SystemTime>,
    /// The service account with whose rights OLM installs, where it is not OLM's own.
    pub account: Option<String>,
    pub has_status: bool,
    pub has_found_account: bool,
    pub selects_nothing: bool,
    pub excludes_global_catalogs: bool,
    /// The name and the value of each annotation that has to be a duration.
    pub durations: Vec<(&'static str, String)>,
}

impl OperatorGroup {
    pub fn of(group: &Json) -> Self {
        let duration = |name| Some((name, group.annotation(name)?));
        Self {
            id: Id::of(group),
            created: group.time("/metadata/creationTimestamp"),
            account: group.optional("/spec/serviceAccountName"),
            has_status: group["status"].is_object(),
            has_found_account: !group.at("/status/serviceAccountRef").is_null()
                && group.condition("OperatorGroupServiceAccount", "True").is_none(),
            selects_nothing: !group.at("/spec/selector").is_null()
                && group.list("/spec/targetNamespaces").is_empty()
                && group.list("/status/namespaces").is_empty(),
            excludes_global_catalogs: group
                .annotation(NO_GLOBAL_ANNOTATION)
                .is_some_and(|value| value == "true"),
            durations: [TIMEOUT_ANNOTATION, RETRY_ANNOTATION]
                .into_iter()
                .filter_map(duration)
                .collect(),
        }
    }
}
