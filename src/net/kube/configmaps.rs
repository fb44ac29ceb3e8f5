//! Reads a ConfigMap, changes it and writes it back; after a conflict, from the start.
//! Both of its names have to be [valid](super::is_valid_name).

use serde_json::{Map, Value as Json};

use super::client::{ApiRequest, Body, JSON};
use super::protobuf::{self, Message};
use super::{Client, Error, Retry};
use crate::net::http::Method;
use crate::olm::configmap::{DataValue, Payload};

/// Spares the server from sending back the data that it was just given.
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

// Field numbers of `ConfigMap` and of `ObjectMeta`.
const METADATA: u64 = 1;
const DATA: u64 = 2;
const BINARY_DATA: u64 = 3;
const ANNOTATIONS: u64 = 12;

impl Client {
    /// Uses protobuf where the server offers it: `docs/performance.md` shows what that saves.
    pub fn store(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        payload: &Payload,
    ) -> Result<(), Error> {
        let accept = format!("{},{JSON}", protobuf::MEDIA_TYPE);
        self.read_modify_write(namespace, name, retry, &accept, |current| {
            update_protobuf(current, payload)
                .or_else(|| update_json(current, |configmap| payload.apply_to(configmap)))
        })
    }

    pub fn fetch_configmap(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
    ) -> Result<Json, Error> {
        let object = self.get_json(&path(namespace, name), "a ConfigMap", retry)?;
        if object["kind"] == "ConfigMap" { Ok(object) } else { Err(self.unexpected("a ConfigMap")) }
    }

    pub fn update_configmap(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        change: impl Fn(&mut Map<String, Json>),
    ) -> Result<(), Error> {
        self.read_modify_write(namespace, name, retry, JSON, |current| {
            update_json(current, &change)
        })
    }

    fn read_modify_write(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        accept: &str,
        changed: impl Fn(&[u8]) -> Option<Body>,
    ) -> Result<(), Error> {
        let path = &path(namespace, name);
        retry.run(|timeouts| {
            let current = self.get(path, accept, timeouts)?;
            let body = Some(changed(&current).ok_or_else(|| self.unexpected("a ConfigMap"))?);
            let update = ApiRequest { method: Method::PUT, path, accept: METADATA_ONLY, body };
            // A login page or a gateway says 200 too, and has stored nothing.
            if !is_stored_configmap(&self.send(&update, timeouts)?.body, name) {
                return Err(self.unexpected("the ConfigMap that it was to store"));
            }
            Ok(())
        })
    }
}

fn path(namespace: &str, name: &str) -> String {
    format!("/api/v1/namespaces/{namespace}/configmaps/{name}")
}

/// The ConfigMap in a body, whole or as its metadata alone.
fn parse(body: &[u8]) -> Option<Map<String, Json>> {
    let object: Map<_, _> = serde_json::from_slice(body).ok()?;
    let is_other_kind = |kind: &Json| kind != "ConfigMap" && kind != "PartialObjectMetadata";
    let is_configmap =
        object.get("metadata")?.is_object() && !object.get("kind").is_some_and(is_other_kind);
    is_configmap.then_some(object)
}

fn is_stored_configmap(body: &[u8], name: &str) -> bool {
    let Some(configmap) = parse(body) else { return false };
    let metadata = &configmap["metadata"];
    metadata["resourceVersion"].is_string() && metadata.get("name").is_none_or(|own| own == name)
}

fn update_json(current: &[u8], change: impl Fn(&mut Map<String, Json>)) -> Option<Body> {
    let mut configmap = parse(current)?;
    change(&mut configmap);
    Some(Body { media_type: JSON, bytes: serde_json::to_vec(&configmap).ok()? })
}

fn update_protobuf(current: &[u8], payload: &Payload) -> Option<Body> {
    let (envelope, configmap) = Message::from_body(current)?;
    let mut metadata = Message::parse(configmap.get(METADATA)?)?.without(&[ANNOTATIONS]);
    for (key, text) in &payload.annotations {
        protobuf::append_entry(&mut metadata, ANNOTATIONS, key, text.as_bytes());
    }
    let mut object = configmap.without(&[METADATA, DATA, BINARY_DATA]);
    protobuf::append(&mut object, METADATA, &metadata);
    for (key, value) in &payload.values {
        let field = if matches!(value, DataValue::Text(_)) { DATA } else { BINARY_DATA };
        protobuf::append_entry(&mut object, field, key, &value.stored());
    }
    Some(Body { media_type: protobuf::MEDIA_TYPE, bytes: envelope.to_body(&object) })
}
