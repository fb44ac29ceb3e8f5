//! Reads a ConfigMap, changes it and writes it back; after a conflict, from the start.
//! Both of its names have to be [valid](super::is_valid_name).

use serde_json::{Map, Value as Json};

use super::client::{Body, JSON};
use super::protobuf::{self, Message};
use super::{Client, Error, Retry};
use crate::net::http::Method;
use crate::olm::configmap::{Content, Value};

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
        content: &Content,
    ) -> Result<(), Error> {
        let accept = format!("{},{JSON}", protobuf::MEDIA_TYPE);
        self.rewrite(namespace, name, retry, &accept, |current| {
            in_protobuf(current, content)
                .or_else(|| in_json(current, |configmap| content.apply_to(configmap)))
        })
    }

    pub fn fetch_configmap(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
    ) -> Result<Json, Error> {
        let path = format!("/api/v1/namespaces/{namespace}/configmaps/{name}");
        let body = retry.run(|timeouts| self.exchange(Method::GET, &path, JSON, None, timeouts))?;
        let object = serde_json::from_slice::<Json>(&body).ok();
        (object.filter(|object| object["kind"] == "ConfigMap"))
            .ok_or_else(|| Error::Unexpected { server: self.server(), expected: "a ConfigMap" })
    }

    pub fn update_configmap(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        change: impl Fn(&mut Map<String, Json>),
    ) -> Result<(), Error> {
        self.rewrite(namespace, name, retry, JSON, |current| in_json(current, &change))
    }

    fn rewrite(
        &self,
        namespace: &str,
        name: &str,
        retry: &Retry,
        accept: &str,
        changed: impl Fn(&[u8]) -> Option<Body>,
    ) -> Result<(), Error> {
        let path = format!("/api/v1/namespaces/{namespace}/configmaps/{name}");
        retry.run(|timeouts| {
            let current = self.exchange(Method::GET, &path, accept, None, timeouts)?;
            let unexpected = |expected| Error::Unexpected { server: self.server(), expected };
            let body = changed(&current).ok_or_else(|| unexpected("a ConfigMap"))?;
            let answer = self.exchange(Method::PUT, &path, METADATA_ONLY, Some(&body), timeouts)?;
            // A sign-in page or a gateway says 200 too, and has stored nothing.
            let is_stored = is_stored_configmap(&answer, name);
            is_stored.then_some(()).ok_or_else(|| unexpected("the ConfigMap that it was to store"))
        })
    }
}

/// The ConfigMap in a body, whole or as its metadata alone.
fn parse(body: &[u8]) -> Option<Map<String, Json>> {
    let object: Map<_, _> = serde_json::from_slice(body).ok()?;
    let is_other_kind = |kind: &Json| kind != "ConfigMap" && kind != "PartialObjectMetadata";
    let is_configmap =
        object.get("metadata")?.is_object() && !object.get("kind").is_some_and(is_other_kind);
    is_configmap.then_some(object)
}

fn is_stored_configmap(answer: &[u8], name: &str) -> bool {
    parse(answer).is_some_and(|configmap| {
        let metadata = &configmap["metadata"];
        metadata["resourceVersion"].is_string() && metadata.get("name").is_none_or(|it| it == name)
    })
}

fn in_json(current: &[u8], change: impl Fn(&mut Map<String, Json>)) -> Option<Body> {
    let mut configmap = parse(current)?;
    change(&mut configmap);
    Some(Body { media_type: JSON, bytes: serde_json::to_vec(&configmap).ok()? })
}

fn in_protobuf(current: &[u8], content: &Content) -> Option<Body> {
    let (envelope, configmap) = Message::of_body(current)?;
    let mut metadata = Message::parse(configmap.get(METADATA)?)?.without(&[ANNOTATIONS]);
    for (key, text) in &content.annotations {
        protobuf::append_entry(&mut metadata, ANNOTATIONS, key, text.as_bytes());
    }
    let mut object = configmap.without(&[METADATA, DATA, BINARY_DATA]);
    protobuf::append(&mut object, METADATA, &metadata);
    for (key, value) in &content.values {
        let field = if matches!(value, Value::Text(_)) { DATA } else { BINARY_DATA };
        protobuf::append_entry(&mut object, field, key, &value.stored());
    }
    Some(Body { media_type: protobuf::MEDIA_TYPE, bytes: envelope.to_body(&object) })
}
