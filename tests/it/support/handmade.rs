//! Tars and images assembled entry by entry, for what no tool would write on demand.

use std::io::Write;

use serde_json::{Value, json};
use tar::{EntryType, Header};

use super::{Sandbox, example_bundle, files_in};

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// A tar whose names are taken as they are, however bad.
pub struct Layer(tar::Builder<Vec<u8>>);

impl Layer {
    pub fn new() -> Self {
        Self(tar::Builder::new(Vec::new()))
    }

    /// With the example bundle below `prefix`.
    pub fn bundle(prefix: &str) -> Self {
        Self::new().with_bundle(prefix)
    }

    pub fn with_bundle(self, prefix: &str) -> Self {
        files_in(&example_bundle())
            .iter()
            .fold(self, |layer, (name, content)| layer.file(&format!("{prefix}{name}"), content))
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.entry(EntryType::Regular, name, "", 0o644, content.as_ref())
    }

    pub fn symlink(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Symlink, name, target, 0o777, &[])
    }

    pub fn hard_link(self, name: &str, target: &str) -> Self {
        self.entry(EntryType::Link, name, target, 0o644, &[])
    }

    pub fn entry(
        mut self,
        kind: EntryType,
        name: &str,
        target: &str,
        mode: u32,
        content: &[u8],
    ) -> Self {
        let records = [("path", name.as_bytes()), ("linkpath", target.as_bytes())];
        self.0
            .append_pax_extensions(records.into_iter().filter(|(_, value)| !value.is_empty()))
            .unwrap();
        self.0.append(&header(kind, mode, content.len() as u64), content).unwrap();
        self
    }

    pub fn tar(self) -> Vec<u8> {
        self.0.into_inner().unwrap()
    }
}

pub fn header(kind: EntryType, mode: u32, bytes: u64) -> Header {
    let mut header = Header::new_ustar();
    header.set_path("entry").unwrap();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_size(bytes);
    header.set_cksum();
    header
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn digest(bytes: &[u8]) -> String {
    let sum = ring::digest::digest(&ring::digest::SHA256, bytes);
    sum.as_ref().iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// An OCI layout in the sandbox's `layout/`. Each method returns the descriptor of what it wrote.
pub struct Handmade<'s>(pub &'s Sandbox);

impl Handmade<'_> {
    pub fn path_of(digest: &str) -> String {
        format!("layout/blobs/{}", digest.replace(':', "/"))
    }

    pub fn blob(&self, media_type: &str, bytes: impl AsRef<[u8]>) -> Value {
        let (digest, size) = (digest(bytes.as_ref()), bytes.as_ref().len());
        self.0.write(&Self::path_of(&digest), bytes);
        json!({"mediaType": media_type, "digest": digest, "size": size})
    }

    /// `process` is the `config` within the image's config.
    pub fn image(&self, arch: &str, process: Value, layers: &[Vec<u8>]) -> Value {
        let platform = json!({"os": "linux", "architecture": arch});
        let config = json!({"os": "linux", "architecture": arch, "config": process});
        let layer = |tar| self.blob("application/vnd.oci.image.layer.v1.tar", tar);
        let manifest = json!({
            "schemaVersion": 2,
            "config": self.blob("application/vnd.oci.image.config.v1+json", config.to_string()),
            "layers": layers.iter().map(layer).collect::<Value>(),
        });
        let mut descriptor = self.blob(MANIFEST, manifest.to_string());
        descriptor["platform"] = platform;
        descriptor
    }

    pub fn index(&self, entries: &[Value]) -> Value {
        self.blob(INDEX, json!({"schemaVersion": 2, "manifests": entries}).to_string())
    }

    /// Makes these the layout's entries.
    pub fn list(&self, entries: &[Value]) {
        self.0.write("layout/oci-layout", r#"{"imageLayoutVersion": "1.0.0"}"#);
        self.0.write(
            "layout/index.json",
            json!({"schemaVersion": 2, "manifests": entries}).to_string(),
        );
    }

    /// Makes the layout one image of these layers.
    pub fn stack(&self, layers: &[Vec<u8>]) {
        self.list(&[self.image("amd64", Value::Null, layers)]);
    }
}
