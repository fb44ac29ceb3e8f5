//! The signs that YAML was cut. Unlike JSON, it still parses after almost any of its lines.

use serde_json::Value as Json;

use super::Rejection;
use super::output::is_list;
use crate::cluster::kinds::Kind;
use crate::cluster::objects::Fields;

const PEM_END: &str = "-----";

/// An object from a server that has the first field has the second, which kubectl prints later.
const IMPLIED: [(Kind, &str, &str); 16] = [
    (Kind::Pod, "/metadata", "/status/phase"),
    (Kind::Job, "/metadata", "/status"),
    (Kind::Node, "/metadata", "/status/nodeInfo"),
    (Kind::Namespace, "/metadata", "/status"),
    (Kind::NetworkPolicy, "/metadata", "/spec/policyTypes"),
    (Kind::Deployment, "/metadata", "/status/observedGeneration"),
    (Kind::CatalogSource, "/metadata", "/spec/sourceType"),
    (Kind::OperatorGroup, "/status", "/status/lastUpdated"),
    (Kind::Subscription, "/metadata", "/spec/sourceNamespace"),
    (Kind::Subscription, "/status", "/status/lastUpdated"),
    (Kind::InstallPlan, "/metadata", "/spec/clusterServiceVersionNames"),
    (Kind::InstallPlan, "/status", "/status/phase"),
    (Kind::ClusterServiceVersion, "/metadata", "/spec/install/strategy"),
    (Kind::ClusterServiceVersion, "/status/conditions", "/status/phase"),
    (Kind::ClusterExtension, "/metadata", "/spec"),
    (Kind::ClusterCatalog, "/metadata", "/spec"),
];

/// kubectl prints `apiVersion` first, and a list's `kind` after its items.
pub fn lacks_kind(document: &Json, has_items: bool) -> bool {
    let has_version = document.get("apiVersion").is_some();
    has_version && if has_items { !is_list(document) } else { !document.has("/kind") }
}

/// Whether another output's `apiVersion` starts within the last line.
pub fn runs_into_next(text: &[u8]) -> bool {
    let line = last_line(text);
    let start = line.rsplit_once("apiVersion: ");
    start.is_some_and(|(cut, api)| !cut.is_empty() && !api.contains(' '))
}

/// Examines an object after which nothing shows that it is whole.
pub fn check_open_end(object: &Json, text: &[u8]) -> Result<(), Rejection> {
    if ["apiVersion", "kind", "metadata"].iter().all(|key| object.get(key).is_none()) {
        return Ok(());
    }
    if !matches!(text.last(), Some(b'\n' | b'}' | b']')) {
        return Err(Rejection::CutInLine);
    }
    let line = last_line(text);
    // kubectl prints `null`, `{}` or `[]` where there is nothing.
    let lacks_value = line.ends_with(':') && object.has("/metadata");
    let has_separator = line.ends_with("---") && !line.ends_with(PEM_END);
    let has_json = line == "}";
    if lacks_value || has_separator || has_json || runs_into_next(text) || lacks_fields(object) {
        return Err(Rejection::CutShort);
    }
    Ok(())
}

fn lacks_fields(object: &Json) -> bool {
    if !object.has("/kind") {
        return object.has("/apiVersion");
    }
    let Some(kind) = Kind::identify(object) else { return false };
    if !object.has("/metadata/name") {
        return !object.has("/spec");
    }
    if !object.has("/metadata/uid") {
        return object.has("/metadata/creationTimestamp") && ends_before(object, "/metadata/uid");
    }
    let had_status = object.entry("/metadata/managedFields", "subresource", "status").is_some();
    let is_broken = |&(holder, earlier, later): &(Kind, &str, &str)| {
        holder == kind && object.has(earlier) && ends_before(object, later)
    };
    (had_status && !object.has("/status")) || IMPLIED.iter().any(is_broken)
}

/// Whether nothing is there from this field on, in kubectl's order of keys. Somebody who removes a
/// field leaves what follows it.
fn ends_before(object: &Json, pointer: &str) -> bool {
    let mut holder = object;
    for key in pointer.split('/').skip(1) {
        match holder.as_object().and_then(|fields| fields.keys().max()) {
            Some(last) if last == key => holder = &holder[key],
            last => return last.is_some_and(|last| last.as_str() < key),
        }
    }
    false
}

fn last_line(text: &[u8]) -> String {
    let line = text.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    String::from_utf8_lossy(line).into_owned()
}
