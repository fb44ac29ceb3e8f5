//! A ConfigMap that a Job filled, read back as the files of a bundle.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::bufread::MultiGzDecoder;
use serde_json::{Map, Value as Json};

use super::{CONTENT_ENCODING, DataValue};
use crate::base::failure::{Exit, Failure};
use crate::base::tree::{Entry, Tree, over_limit, read_file};
use crate::base::{limits, text, yaml};
use crate::olm::bundle::{ANNOTATIONS, MANIFESTS, MANIFESTS_KEY, METADATA, PACKAGE_KEY, PREFIX};
use crate::olm::last_failure::LastFailure;

/// Each key is a file in `/manifests`, and the annotations are `/metadata/annotations.yaml`.
pub struct StoredBundle {
    /// With their lengths. They stay compressed until they are read.
    files: BTreeMap<PathBuf, (DataValue, u64)>,
}

/// The ConfigMap that `kubectl get` wrote to `path`. One that an author wrote is just a manifest.
pub fn saved_in(path: &Path) -> Option<Json> {
    let bytes = read_file(path, limits::MAX_SAVED_CONFIGMAP_BYTES).ok()?;
    let text = text::decode(&bytes).ok().filter(|text| text.contains("ConfigMap"))?;
    let mut object = yaml::read_bounded_value(&text, limits::MAX_DUMP_OBJECT_VALUES).ok()?;
    if let Some([only]) =
        object.get_mut("items").and_then(Json::as_array_mut).map(Vec::as_mut_slice)
    {
        object = only.take();
    }
    let metadata = &object["metadata"];
    let is_olms = metadata["annotations"][PACKAGE_KEY].is_string()
        || metadata["ownerReferences"][0]["kind"] == "CatalogSource";
    (object["kind"] == "ConfigMap" && is_olms).then_some(object)
}

impl StoredBundle {
    pub fn new(configmap: &Json) -> Result<Self, Failure> {
        let name = configmap["metadata"]["name"].as_str().unwrap_or_default();
        let annotations = &configmap["metadata"]["annotations"];
        let (encoding_key, gzip) = CONTENT_ENCODING;
        let is_gzip = annotations[encoding_key] == gzip;
        let mut files = BTreeMap::new();
        let mut total_bytes = 0;
        for field in ["data", "binaryData"] {
            for (key, stored) in configmap[field].as_object().into_iter().flatten() {
                let (value, bytes) = decode(key, stored, field == "data", is_gzip)
                    .map_err(|error| damaged(name, key, error))?;
                total_bytes += bytes;
                if bytes > limits::MAX_FILE_BYTES || total_bytes > limits::MAX_BUNDLE_BYTES {
                    return Err(too_large(name, key));
                }
                files.insert(Path::new("/").join(MANIFESTS).join(key), (value, bytes));
            }
        }
        if files.is_empty() {
            return Err(empty(name, configmap));
        }
        Ok(Self::with_annotations(files, annotations))
    }

    /// Each manifest has its file's name.
    pub fn from_manifests(manifests: impl Iterator<Item = (String, Vec<u8>)>) -> Self {
        let mut files = BTreeMap::new();
        for (name, content) in manifests {
            let length = content.len() as u64;
            let path = Path::new("/").join(MANIFESTS).join(name);
            files.insert(path, (DataValue::Binary(content), length));
        }
        Self::with_annotations(files, &Json::Null)
    }

    fn with_annotations(
        mut files: BTreeMap<PathBuf, (DataValue, u64)>,
        annotations: &Json,
    ) -> Self {
        let text = annotations_file(annotations);
        let (path, length) = (Path::new("/").join(METADATA).join(ANNOTATIONS), text.len() as u64);
        files.insert(path, (DataValue::Text(text), length));
        Self { files }
    }

    fn below(&self, directory: &Path) -> impl Iterator<Item = &Path> {
        let later = self.files.range(directory.to_owned()..).map(|(path, _)| path.as_path());
        later.take_while(move |path| path.starts_with(directory))
    }
}

fn decode(key: &str, stored: &Json, is_text: bool, is_gzip: bool) -> io::Result<(DataValue, u64)> {
    if Path::new(key).file_name().is_none_or(|name| name != key) || key.contains('\0') {
        return Err(io::Error::other("it is not a file name"));
    }
    let text = stored.as_str().ok_or_else(|| io::Error::other("its value is not text"))?;
    // Go's decoder ignores line breaks.
    let from_base64 = |text: &[u8]| {
        let unbroken: Vec<_> =
            text.iter().copied().filter(|byte| !b"\r\n".contains(byte)).collect();
        BASE64_STANDARD.decode(unbroken).map_err(|_| io::Error::other("it is not base64"))
    };
    let value = match (is_text, is_gzip) {
        (true, _) => DataValue::Text(text.to_owned()),
        (false, false) => DataValue::Binary(from_base64(text.as_bytes())?),
        (false, true) => DataValue::Gzip(from_base64(&from_base64(text.as_bytes())?)?),
    };
    let length = io::copy(&mut content(&value).take(limits::MAX_FILE_BYTES + 1), &mut io::sink())?;
    Ok((value, length))
}

fn content(value: &DataValue) -> Box<dyn Read + '_> {
    match value {
        DataValue::Text(text) => Box::new(text.as_bytes()),
        DataValue::Binary(bytes) => Box::new(bytes.as_slice()),
        DataValue::Gzip(bytes) => Box::new(MultiGzDecoder::new(bytes.as_slice())),
    }
}

/// The Job stores an annotation that was missing as an empty one, and every manifest in one place.
fn annotations_file(annotations: &Json) -> String {
    let mut kept = annotations.as_object().cloned().unwrap_or_default();
    kept.retain(|key, value| key.starts_with(PREFIX) && value != "");
    kept.insert(MANIFESTS_KEY.to_owned(), format!("{MANIFESTS}/").into());
    yaml::to_block_style(&Map::from_iter([("annotations".to_owned(), kept.into())]))
}

fn damaged(name: &str, key: &str, error: io::Error) -> Failure {
    let cause = format!("the key {key} of ConfigMap {name} cannot be decoded: {error}");
    Failure::new(Exit::BadInput, cause, "save it again, whole, with `kubectl get -o yaml`")
}

fn too_large(name: &str, key: &str) -> Failure {
    let cause = format!(
        "with its key {key}, ConfigMap {name} is above the limit of {} bytes for one file or {} \
         for a bundle",
        limits::MAX_FILE_BYTES,
        limits::MAX_BUNDLE_BYTES
    );
    Failure::new(Exit::TooLarge, cause, "check that it is a bundle's ConfigMap")
}

fn empty(name: &str, configmap: &Json) -> Failure {
    let why = LastFailure::from_configmap(configmap)
        .map_or_else(String::new, |failure| format!("; its Job failed with: {}", failure.message));
    let cause = format!("ConfigMap {name} is empty, so no bundle has been unpacked into it{why}");
    Failure::new(Exit::BadInput, cause, "run `cpb doctor` to learn why")
}

impl Tree for StoredBundle {
    fn entry(&self, path: &Path) -> io::Result<Entry> {
        match self.files.get(path) {
            Some(&(_, bytes)) => Ok(Entry::File { bytes }),
            None if self.below(path).next().is_some() => Ok(Entry::Directory),
            None => Err(ErrorKind::NotFound.into()),
        }
    }

    fn list(&self, directory: &Path) -> io::Result<Vec<OsString>> {
        let first_step =
            |path: &Path| Some(path.strip_prefix(directory).ok()?.iter().next()?.into());
        let mut names: Vec<_> = self.below(directory).filter_map(first_step).collect();
        names.dedup();
        Ok(names)
    }

    fn read(&self, file: &Path, limit: u64) -> io::Result<Vec<u8>> {
        let (value, length) = self.files.get(file).ok_or(ErrorKind::NotFound)?;
        if *length > limit {
            return Err(over_limit(limit));
        }
        let mut bytes = Vec::with_capacity(*length as usize);
        content(value).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn find(&self, directory: &Path, name: &str) -> Vec<PathBuf> {
        self.below(directory).filter(|path| path.ends_with(name)).map(Path::to_owned).collect()
    }

    fn mode(&self, _: &Path) -> Option<u32> {
        None
    }
}
