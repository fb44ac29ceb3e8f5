//! A catalog of one bundle, as the real `opm` makes it.

use std::env;
use std::path::Path;
use std::process::Command;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::doctor::olm::api::{items, merged, text};
use crate::support::{Run, Sandbox};

pub const CHANNEL: &str = "stable";
const DEPENDENCIES: [&str; 3] = ["olm.package.required", "olm.gvk.required", "olm.constraint"];

pub struct Catalog {
    /// The `olm.bundle`.
    entry: Value,
    /// The first document of each manifest.
    pub objects: Vec<Value>,
}

impl Catalog {
    /// Fails with what `opm render` or `opm validate` says.
    pub fn render(bundle: &Path) -> Result<Self, String> {
        let mut entry: Value = serde_json::from_str(&opm("render", bundle)?).unwrap();
        let objects = take_properties(&mut entry, &["olm.bundle.object"]);
        let decode = |property: &Value| {
            let json = BASE64_STANDARD.decode(text(property, "/value/data")).unwrap();
            serde_json::from_slice(&json).unwrap()
        };
        let catalog = Self { entry, objects: objects.iter().map(decode).collect() };
        let (folder, entries) = (Sandbox::new(), catalog.entries("registry.example/bundle:1"));
        folder.write("all.json", String::from_iter(entries.iter().map(Value::to_string)));
        opm("validate", &folder.path(""))?;
        Ok(catalog)
    }

    pub fn leave_out_dependencies(&mut self) {
        take_properties(&mut self.entry, &DEPENDENCIES);
    }

    pub fn package(&self) -> &str {
        text(&self.entry, "/package")
    }

    pub fn name(&self) -> &str {
        text(&self.entry, "/name")
    }

    pub fn csv(&self) -> &Value {
        self.objects.iter().find(|object| object["kind"] == "ClusterServiceVersion").unwrap()
    }

    /// The channel has the edges that the ClusterServiceVersion names.
    pub fn entries(&self, image: &str) -> [Value; 3] {
        let (package, spec) = (self.package(), &self.csv()["spec"]);
        let mut bundle = self.entry.clone();
        bundle["image"] = json!(image);
        let head =
            json!({"name": bundle["name"], "replaces": spec["replaces"], "skips": spec["skips"]});
        let channel = json!({"schema": "olm.channel", "package": package, "name": CHANNEL});
        [
            json!({"schema": "olm.package", "name": package, "defaultChannel": CHANNEL}),
            merged(channel, json!({"entries": [head]})),
            bundle,
        ]
    }
}

fn take_properties(entry: &mut Value, types: &[&str]) -> Vec<Value> {
    let properties = items(entry, "/properties").iter().cloned();
    let (taken, kept): (Vec<_>, Vec<_>) =
        properties.partition(|property| types.contains(&text(property, "/type")));
    entry["properties"] = json!(kept);
    taken
}

fn opm(command: &str, folder: &Path) -> Result<String, String> {
    let programs = env::var_os("CPB_OLM").expect("CPB_OLM names a folder with opm");
    let outcome = Command::new(Path::new(&programs).join("opm")).arg(command).arg(folder).run();
    match outcome.code {
        Some(0) => Ok(outcome.stdout),
        _ => Err(format!("opm {command}: {}", outcome.stderr)),
    }
}
