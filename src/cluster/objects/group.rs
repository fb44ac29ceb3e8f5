//! An OperatorGroup.

use std::time::SystemTime;

use serde_json::Value as Json;

use super::{Fields, Id, NO_GLOBAL_ANNOTATION, Object, RETRY_ANNOTATION, TIMEOUT_ANNOTATION};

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

impl Object for OperatorGroup {
    fn from_json(group: &Json) -> Option<Self> {
        let durations = [TIMEOUT_ANNOTATION, RETRY_ANNOTATION].into_iter();
        Some(Self {
            id: Id::from_metadata(group),
            created: group.created(),
            account: group.optional("/spec/serviceAccountName"),
            has_status: group["status"].is_object(),
            has_found_account: group.has("/status/serviceAccountRef")
                && group.condition("OperatorGroupServiceAccount", "True").is_none(),
            selects_nothing: group.has("/spec/selector")
                && group.list("/spec/targetNamespaces").is_empty()
                && group.list("/status/namespaces").is_empty(),
            excludes_global_catalogs: group["metadata"]["annotations"][NO_GLOBAL_ANNOTATION]
                == "true",
            durations: durations.filter_map(|name| Some((name, group.annotation(name)?))).collect(),
        })
    }
}
