//! Whether OLM v1 may take over an object that exists, and that no extension has made.

use serde_json::Value as Json;

use crate::check::findings::{Finding, brief};
use crate::cluster::objects::Manager;
use crate::olm::field::Place;
use crate::olm::install::{IN_EACH_NAMESPACE, text};
use crate::report::codes::{Severity, check as codes};

/// Helm takes over only what is marked for a release of the extension's name and namespace.
pub fn obstacle(current: &Json, namespace: &str, place: &Place) -> Option<Finding> {
    let (kind, name) = (text(&current["kind"]), text(&current["metadata"]["name"]));
    // An offline rule has reported these.
    if IN_EACH_NAMESPACE.contains(&(kind, name)) {
        return None;
    }
    let exists = format!("the {} {} exists", brief(kind), brief(name));
    let (severity, message) = match Manager::of(current) {
        Some(Manager::Helm(release)) if release.namespace == namespace => {
            let name = brief(&release.name);
            let outcome = "so OLM v1 takes it over only for an extension of that name";
            (Severity::Warning, format!("{exists} in the Helm release {name}, {outcome}"))
        }
        _ => (Severity::Error, format!("{exists}, and OLM v1 would not take it over")),
    };
    let fix = "find out who uses it. Helm takes over only what is labelled and annotated for the \
               extension's release, and deleting the extension then deletes it, a CRD with all its \
               custom resources";
    Some(place.finding(codes::REFUSED_BY_CLUSTER, message, fix).with_severity(severity))
}
