//! Writes what is kept of a package as blobs again, so that reading them gives the same model.

use serde_json::{Value as Json, json};

use super::model::{BUNDLE, Bundle, CHANNEL, Deprecation, Entry, PACKAGE, Package};
use super::requirement::{Api, Requirement};

impl Package {
    /// They have no manifests.
    pub fn to_blobs(&self) -> Vec<Json> {
        let mut blobs = Vec::new();
        let mut add = |schema: &str, name: &str, key: &str, value: Json, image: &str| {
            let mut blob = json!({"schema": schema, "package": self.name});
            for (key, value) in [("name", name.into()), ("image", image.into()), (key, value)] {
                if value != "" {
                    blob[key] = value;
                }
            }
            blobs.push(blob);
        };
        add(PACKAGE, &self.name, "defaultChannel", self.default_channel.as_str().into(), "");
        for channel in &self.channels {
            add(CHANNEL, &channel.name, "entries", channel.entries.iter().map(entry).collect(), "");
        }
        for bundle in &self.bundles {
            add(BUNDLE, &bundle.name, "properties", properties(&self.name, bundle), &bundle.image);
        }
        let deprecations = self.deprecations.iter().map(deprecation).collect();
        add("olm.deprecations", "", "entries", deprecations, "");
        blobs
    }
}

fn entry(Entry { name, replaces, skips, skip_range, .. }: &Entry) -> Json {
    json!({"name": name, "replaces": replaces, "skips": skips, "skipRange": skip_range})
}

fn deprecation(Deprecation { schema, name, message }: &Deprecation) -> Json {
    json!({"reference": {"schema": schema, "name": name}, "message": message})
}

fn properties(package: &str, bundle: &Bundle) -> Json {
    let mut properties = Vec::new();
    let mut add =
        |type_: &str, value: Json| properties.push(json!({"type": type_, "value": value}));
    let version = bundle.version.as_ref().map(ToString::to_string).unwrap_or_default();
    add(PACKAGE, json!({"packageName": package, "version": version}));
    for own in &bundle.apis {
        add("olm.gvk", api(own));
    }
    for label in &bundle.labels {
        add("olm.label", json!({"label": label}));
    }
    for (requirement, _) in &bundle.requirements {
        match requirement {
            Requirement::Label(label) => add("olm.label.required", json!({"label": label})),
            _ => add("olm.constraint", constraint(requirement)),
        }
    }
    if bundle.is_prohibited {
        add("olm.deprecated", json!({}));
    }
    if let Some(version) = &bundle.max_openshift_version {
        add("olm.maxOpenShiftVersion", version.as_str().into());
    }
    properties.into()
}

fn api(Api { group, version, kind }: &Api) -> Json {
    json!({"group": group, "version": version, "kind": kind})
}

fn constraint(requirement: &Requirement) -> Json {
    let compound =
        |parts: &[_]| json!({"constraints": Json::from_iter(parts.iter().map(constraint))});
    let (kind, value) = match requirement {
        Requirement::Package { name, range } => {
            ("package", json!({"packageName": name, "versionRange": range}))
        }
        Requirement::Api(required) => ("gvk", api(required)),
        Requirement::All(parts) => ("all", compound(parts)),
        Requirement::Any(parts) => ("any", compound(parts)),
        Requirement::Not(parts) => ("not", compound(parts)),
        Requirement::Label(_) | Requirement::Unknown => ("cel", json!({})),
    };
    json!({kind: value})
}
