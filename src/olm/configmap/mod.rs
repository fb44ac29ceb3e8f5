//! The ConfigMap that OLM loads a bundle from.

mod keys;
mod stored;

use std::borrow::Cow;
use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value as Json};

pub use keys::stock_key;
pub use stored::{StoredBundle, saved_in};

use super::bundle::{ANNOTATIONS, Bundle, File};

/// What the API server allows for the sum of all values.
pub const DATA_LIMIT: u64 = 1 << 20;

pub const SOURCE_IMAGE: &str = "olm.sourceImage";
pub const CONTENT_ENCODING: (&str, &str) = ("olm.contentEncoding", "gzip+base64");
/// The keys whose values are not their files' bytes, separated by commas.
pub const REENCODED: &str = "cpb.reencoded";

pub fn stored_files<'b>(bundle: &'b Bundle) -> Vec<&'b File> {
    bundle.files.iter().filter(|file| file.name() != ANNOTATIONS).collect()
}

/// The files that are stored, each with its key.
pub fn keyed_files<'b>(bundle: &'b Bundle) -> Vec<(&'b File, String)> {
    let files = stored_files(bundle);
    let keys = keys::assign(&files.iter().map(|file| file.name()).collect::<Vec<_>>());
    files.into_iter().zip(keys).collect()
}

/// The same in the order in which OLM decodes them, which is by key.
pub fn load_order<'b>(bundle: &'b Bundle) -> Vec<(&'b File, String)> {
    let mut files = keyed_files(bundle);
    files.sort_by(|(_, one), (_, other)| one.cmp(other));
    files
}

/// What gzip of this length takes in the ConfigMap.
pub fn stored_bytes_of_gzip(length: usize) -> u64 {
    length.div_ceil(3) as u64 * 4
}

#[derive(Debug, Clone)]
pub enum DataValue {
    /// Goes into `data`.
    Text(String),
    /// Goes into `binaryData` as it is.
    Binary(Vec<u8>),
    /// Goes into `binaryData` as base64, which is how OLM expects gzip.
    Gzip(Vec<u8>),
}

impl DataValue {
    /// What the API server counts against its limit.
    pub fn stored_bytes(&self) -> u64 {
        match self {
            Self::Text(text) => text.len() as u64,
            Self::Binary(bytes) => bytes.len() as u64,
            Self::Gzip(bytes) => stored_bytes_of_gzip(bytes.len()),
        }
    }

    pub fn stored(&self) -> Cow<'_, [u8]> {
        match self {
            Self::Text(text) => text.as_bytes().into(),
            Self::Binary(bytes) => bytes.into(),
            Self::Gzip(bytes) => BASE64_STANDARD.encode(bytes).into_bytes().into(),
        }
    }
}

/// The parts of a ConfigMap that are ours to replace.
#[derive(Debug, Default)]
pub struct Payload {
    pub annotations: BTreeMap<&'static str, String>,
    pub values: BTreeMap<String, DataValue>,
}

impl Payload {
    /// Replaces the annotations and all data of `configmap`, and keeps every other field.
    pub fn apply_to(&self, configmap: &mut Map<String, Json>) {
        let annotations = self.annotations.iter().map(|(&key, text)| (key, text.as_str()));
        if let Some(Json::Object(metadata)) = configmap.get_mut("metadata") {
            metadata.insert("annotations".to_owned(), annotations.collect());
        }
        configmap.remove("data");
        configmap.remove("binaryData");
        for (key, value) in &self.values {
            let (field, text) = match value {
                DataValue::Text(text) => ("data", text.clone()),
                _ => ("binaryData", BASE64_STANDARD.encode(value.stored())),
            };
            configmap.entry(field).or_insert(Json::Null)[key] = text.into();
        }
    }

    /// A new ConfigMap that holds this payload.
    pub fn to_object(&self, namespace: &str, name: &str) -> Map<String, Json> {
        let mut configmap = Map::from_iter([
            ("apiVersion".to_owned(), "v1".into()),
            ("kind".to_owned(), "ConfigMap".into()),
            ("metadata".to_owned(), Json::from_iter([("name", name), ("namespace", namespace)])),
        ]);
        self.apply_to(&mut configmap);
        configmap
    }
}
