//! The objects that were read, each cut down to the fields that a diagnosis needs.
//!
//! Fields are kept by name and never dropped by name, so no new field can carry a secret along.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::kinds::Kind;
use super::objects::{
    ALONGSIDE_PREFIX, ANNOTATIONS, COMPONENT_PREFIX, ConfigMap, Fields, Id, MANAGER_ANNOTATIONS,
    MANAGER_LABELS, PROPERTIES_ANNOTATION, PodTemplate, UNPACK_LABEL, saved_args,
};
use crate::base::credentials::masked;
use crate::olm::unpacker::OPT_OUT;

const METADATA: &str = "name namespace uid creationTimestamp deletionTimestamp finalizers \
    ownerReferences.kind ownerReferences.name ownerReferences.uid";
/// All that are read of anything but a pod, which a selector may pick by any label.
const LABELS: [&str; 4] = [UNPACK_LABEL, OPT_OUT.0, "kubernetes.io/os", "kubernetes.io/arch"];

/// Each object as one line of JSON. Only PackageManifests share a name.
#[derive(Default)]
pub struct Recorder {
    pub(super) lines: BTreeMap<(Kind, Id), BTreeSet<String>>,
}

impl Recorder {
    pub(super) fn add(&mut self, kind: Kind, object: &Json) {
        let row = kind.row();
        let version = row.api.split_once('/').map_or("", |(_, version)| version);
        let mut kept = json!({"apiVersion": version, "kind": row.name});
        kept["metadata"] = metadata(kind, &object["metadata"]);
        copy_all(object, &mut kept, row.saved_fields);
        mask(&mut kept);
        if let Some((failure, fields)) = ConfigMap::last_failure(object).zip(kept.as_object_mut()) {
            failure.apply_to(fields);
        }
        let lines = self.lines.entry((kind, Id::from_metadata(object))).or_default();
        if kind != Kind::PackageManifest {
            lines.clear();
        }
        lines.insert(kept.to_string());
    }
}

fn metadata(kind: Kind, whole: &Json) -> Json {
    let mut kept = json!({});
    copy_all(whole, &mut kept, METADATA);
    for field in ["annotations", "labels"] {
        for (key, value) in whole[field].as_object().into_iter().flatten() {
            if is_read(kind, field, key) {
                kept[field][key] = value.clone();
            }
        }
    }
    if kind == Kind::Pod {
        copy(whole, &mut kept, "labels");
    }
    kept
}

fn is_read(kind: Kind, field: &str, key: &str) -> bool {
    let is_crd = kind == Kind::CustomResourceDefinition;
    if field == "labels" {
        return LABELS.contains(&key)
            || MANAGER_LABELS.contains(&key)
            || (is_crd && key.starts_with(COMPONENT_PREFIX));
    }
    ANNOTATIONS.contains(&key)
        || MANAGER_ANNOTATIONS.contains(&key)
        || (is_crd && key.starts_with(ALONGSIDE_PREFIX))
        || (kind == Kind::ClusterServiceVersion && key == PROPERTIES_ANNOTATION)
}

fn copy_all(from: &Json, to: &mut Json, paths: &str) {
    for path in paths.split_whitespace() {
        copy(from, to, path);
    }
}

fn copy(from: &Json, to: &mut Json, path: &str) {
    if let Json::Array(items) = from {
        if to.is_null() {
            *to = vec![json!({}); items.len()].into();
        }
        for (from, to) in items.iter().zip(to.as_array_mut().into_iter().flatten()) {
            if from.is_object() {
                copy(from, to, path);
            }
        }
        return;
    }
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    let key = step.trim_end_matches(":pod").trim_end_matches(":key");
    let value = &from[key];
    match step {
        _ if value.is_null() => {}
        "spec:pod" => to[key] = pod_spec(from),
        _ if step.ends_with(":key") => to[key] = json!({}),
        _ if rest.is_empty() => to[key] = value.clone(),
        _ => copy(value, &mut to[key], rest),
    }
}

fn pod_spec(pod: &Json) -> Json {
    let mut kept = json!({});
    for field in ["nodeName", "serviceAccountName"] {
        if let Some(value) = pod["spec"].get(field) {
            kept[field] = value.clone();
        }
    }
    for list in ["initContainers", "containers"] {
        if let Some(containers) = pod["spec"][list].as_array() {
            kept[list] = containers.iter().map(container).collect();
        }
    }
    // An unpack pod with no `pull` container names its bundle in a variable alone.
    let template = PodTemplate::new(pod);
    if template.configmap.is_some()
        && template.image_of("pull").is_none()
        && let Some((image, first)) = template.bundle_image.zip(kept.pointer_mut("/containers/0"))
    {
        first["env"] = json!([{"name": "CONTAINER_IMAGE", "value": image}]);
    }
    kept
}

fn container(whole: &Json) -> Json {
    json!({"name": whole.str("/name"), "image": whole.str("/image"), "args": saved_args(whole)})
}

pub(super) fn mask(value: &mut Json) {
    if let Json::String(text) = value {
        *text = masked(text).into_owned();
    }
    for item in value.as_array_mut().into_iter().flatten() {
        mask(item);
    }
    for (_, field) in value.as_object_mut().into_iter().flatten() {
        mask(field);
    }
}
