//! What a bundle requires of other operators, wherever it says so.

use crate::base::yaml;
use crate::olm::csv::{Csv, Required};
use crate::olm::field::Field;
use crate::upgrades::bundles::change::Topic;
use crate::upgrades::bundles::inventory::Inventory;

/// In this list, unlike among the properties, `olm.package` and `olm.gvk` are requirements.
pub const DEPENDENCIES: &str = "dependencies";

pub fn of_csv(csv: &Csv, spec: &Field, inventory: &mut Inventory) {
    for crd in spec.get("customresourcedefinitions.required").items() {
        add_api(Required::crd(&crd), inventory);
    }
    for list in ["apiservicedefinitions.required", "nativeAPIs"] {
        for api in spec.get(list).items() {
            add_api(Required::native(&api), inventory);
        }
    }
    if let Some(version) = &csv.min_kube_version {
        inventory.add(Topic::Dependency, "Kubernetes", &format!(">={}", version.value));
    }
    if let Some(json) = &csv.properties
        && let Some((Ok(document), _)) = yaml::parse_json(json.value.as_bytes())
    {
        of_list("properties", &Field::root(document.root()), inventory);
    }
}

/// `key` is the list's name.
pub fn of_list(key: &str, list: &Field, inventory: &mut Inventory) {
    for entry in list.items() {
        let value = entry.get("value");
        let mut add_package = |range_key| {
            let name = format!("the package {}", value.get("packageName").name());
            inventory.add(Topic::Dependency, &name, value.get(range_key).text());
        };
        match (entry.get("type").text(), key) {
            ("olm.package", DEPENDENCIES) => add_package("version"),
            ("olm.package.required", _) => add_package("versionRange"),
            ("olm.gvk", DEPENDENCIES) | ("olm.gvk.required", _) => {
                add_api(Required::native(&value), inventory);
            }
            ("olm.label.required", _) => {
                let name = format!("the label {}", value.get("label").name());
                inventory.add(Topic::Dependency, &name, "");
            }
            ("olm.constraint", _) => {
                let json = serde_json::to_string(&value.value).unwrap_or_default();
                inventory.add(Topic::Dependency, "a constraint", &json);
            }
            // It keeps the cluster from upgrading further.
            ("olm.maxOpenShiftVersion", _) => {
                let release = value.value.as_written().unwrap_or_default();
                inventory.add(Topic::Dependency, "OpenShift", &format!("<={release}"));
            }
            _ => {}
        }
    }
}

fn add_api(Required { api_version, kind }: Required, inventory: &mut Inventory) {
    inventory.add(Topic::Dependency, &format!("the API {kind}"), &api_version);
}
