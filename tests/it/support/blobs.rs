//! The blobs of small file-based catalogs.

use serde_json::{Value, json};

pub struct Package(pub Vec<Value>);

impl Package {
    /// A channel's entries are separated by `; `. Each is a version, then `r:` what it replaces,
    /// `s:` what it skips, and last `range:` its `skipRange`. The first channel is the default.
    pub fn new(name: &str, channels: &[(&str, &str)]) -> Self {
        let bundle = |version: &str| format!("{name}.v{version}");
        let package =
            json!({"schema": "olm.package", "name": name, "defaultChannel": channels[0].0});
        let (mut blobs, mut versions) = (vec![package], Vec::new());
        for (channel, text) in channels {
            let mut entries = Vec::new();
            for entry in text.split("; ") {
                let (words, range) = entry.split_once(" range:").unwrap_or((entry, ""));
                let after = |key| words.split(' ').filter_map(move |word| word.strip_prefix(key));
                let version = words.split(' ').next().unwrap();
                entries.push(json!({
                    "name": bundle(version),
                    "replaces": after("r:").map(bundle).collect::<String>(),
                    "skips": after("s:").map(bundle).collect::<Vec<_>>(),
                    "skipRange": range,
                }));
                if !versions.contains(&version) {
                    versions.push(version);
                }
            }
            blobs.push(json!({
                "schema": "olm.channel",
                "package": name,
                "name": channel,
                "entries": entries,
            }));
        }
        for version in versions {
            let value = json!({"packageName": name, "version": version});
            blobs.push(json!({
                "schema": "olm.bundle",
                "package": name,
                "name": bundle(version),
                "image": format!("registry.example/{name}:v{version}"),
                "properties": [{"type": "olm.package", "value": value}],
            }));
        }
        Self(blobs)
    }

    /// Gives the bundle of that version another property.
    pub fn with(mut self, version: &str, kind: &str, value: Value) -> Self {
        let mut bundles = self.0.iter_mut();
        let bundle = bundles.find(|blob| blob["properties"][0]["value"]["version"] == version);
        let properties = bundle.unwrap()["properties"].as_array_mut().unwrap();
        properties.push(json!({"type": kind, "value": value}));
        self
    }

    /// As `opm render` writes it.
    pub fn json(&self) -> String {
        self.0.iter().map(|blob| format!("{blob:#}\n")).collect()
    }
}
