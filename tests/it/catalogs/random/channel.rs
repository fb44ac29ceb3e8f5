//! A channel under test: as a line of text, and as the catalogs of before and after.

use std::fmt;

use serde_json::{Value, json};

pub const CHANNEL: &str = "stable";
/// What follows this in a label tells a renamed bundle from the one that first had its version.
pub const RENAMED: char = '~';

/// Bundles go by a label, which is their version but for a renamed one.
#[derive(Clone, Default)]
pub struct Entry {
    pub label: String,
    pub replaces: Option<String>,
    pub skips: Vec<String>,
    pub skip_range: Option<String>,
    /// It has left the catalog, and users still run it.
    pub is_pruned: bool,
    /// By `olm.deprecations`.
    pub is_deprecated: bool,
    /// By the property `olm.deprecated`.
    pub is_withdrawn: bool,
}

#[derive(Clone)]
pub struct Channel {
    pub number: usize,
    pub entries: Vec<Entry>,
}

/// Which bundle follows `running`? It has a package of its own, so that one cluster can be asked
/// many questions about one channel.
pub struct Question<'c> {
    pub package: String,
    pub channel: &'c Channel,
    pub running: &'c str,
}

pub fn version(label: &str) -> &str {
    label.split(RENAMED).next().unwrap()
}

/// A ClusterServiceVersion's name cannot have a `+`.
pub fn bundle_name(package: &str, label: &str) -> String {
    format!("{package}.v{}", label.replace('+', "-build").replace(RENAMED, "-"))
}

pub fn to_file(blobs: &[Value]) -> String {
    blobs.iter().map(|blob| format!("{blob}\n")).collect()
}

impl Channel {
    /// Each replaces the one before it.
    pub fn chain(labels: &[&str]) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        for label in labels {
            let replaces = entries.last().map(|previous| previous.label.clone());
            entries.push(Entry { label: label.to_string(), replaces, ..Entry::default() });
        }
        Self { number: 0, entries }
    }

    /// What users may have installed from the catalog before this one.
    pub fn running(&self) -> Vec<&str> {
        let labels = self.entries.iter().map(|entry| entry.label.as_str());
        labels.filter(|label| !label.contains(RENAMED)).collect()
    }

    pub fn questions(&self) -> Vec<Question<'_>> {
        let mut questions = Vec::new();
        for (place, running) in self.running().into_iter().enumerate() {
            let package = format!("channel-{}-{place}", self.number);
            questions.push(Question { package, channel: self, running });
        }
        questions
    }

    #[track_caller]
    pub fn label_of(&self, package: &str, name: &str) -> &str {
        let mut labels = self.entries.iter().map(|entry| entry.label.as_str());
        let label = labels.find(|label| bundle_name(package, label) == name);
        label.unwrap_or_else(|| panic!("{name} is no bundle of {self}"))
    }

    pub fn listed(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_pruned)
    }

    /// The catalog of a package that has only this channel.
    pub fn blobs(&self, package: &str) -> Vec<Value> {
        let entries = Vec::from_iter(self.listed().map(|entry| entry.in_channel(package)));
        let mut blobs = vec![
            json!({"schema": "olm.package", "name": package, "defaultChannel": CHANNEL}),
            json!({
                "schema": "olm.channel",
                "package": package,
                "name": CHANNEL,
                "entries": entries,
            }),
        ];
        blobs.extend(self.listed().map(|entry| entry.bundle(package)));
        let mut notices = Vec::new();
        for entry in self.listed().filter(|entry| entry.is_deprecated) {
            let bundle =
                json!({"schema": "olm.bundle", "name": bundle_name(package, &entry.label)});
            notices.push(json!({"reference": bundle, "message": "It has a flaw."}));
        }
        if !notices.is_empty() {
            blobs.push(
                json!({"schema": "olm.deprecations", "package": package, "entries": notices}),
            );
        }
        blobs
    }
}

impl Entry {
    fn in_channel(&self, package: &str) -> Value {
        let name = |label: &String| bundle_name(package, label);
        let mut entry = json!({"name": name(&self.label)});
        if let Some(replaced) = &self.replaces {
            entry["replaces"] = json!(name(replaced));
        }
        if !self.skips.is_empty() {
            entry["skips"] = self.skips.iter().map(name).collect();
        }
        if let Some(range) = &self.skip_range {
            entry["skipRange"] = json!(range);
        }
        entry
    }

    fn bundle(&self, package: &str) -> Value {
        let name = bundle_name(package, &self.label);
        let identity = json!({"packageName": package, "version": version(&self.label)});
        let mut properties = vec![json!({"type": "olm.package", "value": identity})];
        if self.is_withdrawn {
            properties.push(json!({"type": "olm.deprecated", "value": {}}));
        }
        json!({
            "schema": "olm.bundle",
            "package": package,
            "name": name,
            "image": format!("registry.example/bundle:{name}"),
            "properties": properties,
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.label)?;
        if self.is_pruned {
            return write!(formatter, " pruned");
        }
        if let Some(replaced) = &self.replaces {
            write!(formatter, " replaces {replaced}")?;
        }
        if !self.skips.is_empty() {
            write!(formatter, " skips {}", self.skips.join(","))?;
        }
        if let Some(range) = &self.skip_range {
            write!(formatter, " [{range}]")?;
        }
        if self.is_deprecated {
            write!(formatter, " olm.deprecations")?;
        }
        if self.is_withdrawn {
            write!(formatter, " olm.deprecated")?;
        }
        Ok(())
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let entries = Vec::from_iter(self.entries.iter().map(Entry::to_string));
        write!(formatter, "{}: {}", self.number, entries.join("; "))
    }
}
