//! Reads a ConfigMap, changes it and writes it back; after a conflict, from the start.
//! Both of its names have to be [valid](super::is_valid_name).

use serde_json::{Map, Value as Json};

use super::client::{Body, JSON};
use super::protobuf::{self, Message};
use super::{Client, Error, Retry};
use crate::configmap::{Content, Value};
use crate::http::Method;

/// Spares the server from sending back the data that it was just given.
const METADATA_ONLY: &str =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

// Field numbers of `ConfigMap` and of `ObjectMeta`.
const METADATA: u64 = 1;
const DATA: u64 = 2;
const BINARY_DATA: u64 = 3;
const ANNOTATIONS: u64 = 12;

impl Client {
    /// Uses protobuf where the server offers it, which halves the server's time for a large bundle.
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
        retry.run(|patience| {
            let current = self.exchange(Method::GET, &path, accept, None, patience)?;
            let unexpected =
                || Error::Unexpected { server: self.server(), expected: "a ConfigMap" };
            let body = changed(&current).ok_or_else(unexpected)?;
            self.exchange(Method::PUT, &path, METADATA_ONLY, Some(&body), patience).map(drop)
        })
    }
}

fn in_json(current: &[u8], change: impl Fn(&mut Map<String, Json>)) -> Option<Body> {
    let mut configmap: Map<_, _> = serde_json::from_slice(current).ok()?;
    configmap.get("metadata")?.as_object()?;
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
