//! The images, webhooks, APIServices and install modes of a ClusterServiceVersion.

use crate::base::text::listed;
use crate::olm::csv::Csv;
use crate::olm::field::Field;
use crate::upgrades::bundles::change::Topic;
use crate::upgrades::bundles::inventory::Inventory;

/// By convention, an operator learns its operands' images from such variables.
const IMAGE_VARIABLE: &str = "RELATED_IMAGE_";

pub fn inventory(csv: &Csv, spec: &Field) -> Inventory {
    let mut inventory = Inventory::default();
    for deployment in &csv.deployments {
        for container in &deployment.pod.containers {
            add_image(&container.image.reference, &mut inventory);
            for variable in &container.env {
                if variable.name.starts_with(IMAGE_VARIABLE) {
                    add_image(&variable.value, &mut inventory);
                }
            }
        }
    }
    for image in &csv.related_images {
        add_image(&image.reference, &mut inventory);
    }
    for webhook in spec.get("webhookdefinitions").items() {
        add_webhook(&webhook, &mut inventory);
    }
    for api in spec.get("apiservicedefinitions.owned").items() {
        let name = format!("{}.{}", api.get("version").name(), api.get("group").name());
        inventory.add(Topic::ApiService, &name, "");
    }
    for mode in &csv.install_modes {
        inventory.add(Topic::InstallMode, mode, "");
    }
    inventory
}

/// By its repository, so that a new tag is a change and not a new image.
fn add_image(reference: &str, inventory: &mut Inventory) {
    let name_start = reference.rfind('/').unwrap_or_default();
    let length = reference[name_start..].find([':', '@']).map(|length| name_start + length);
    let (repository, version) = reference.split_at(length.unwrap_or(reference.len()));
    if !repository.is_empty() {
        inventory.add(Topic::Image, repository, version.get(1..).unwrap_or("latest"));
    }
}

fn add_webhook(webhook: &Field, inventory: &mut Inventory) {
    let flavour = match webhook.get("type").text() {
        "ConversionWebhook" => {
            for crd in webhook.get("conversionCRDs").texts() {
                inventory.add(Topic::Webhook, &format!("the conversion of {crd}"), "");
            }
            return;
        }
        "MutatingAdmissionWebhook" => "mutates",
        _ => "validates",
    };
    let mut rules = Vec::new();
    for rule in webhook.get("rules").items() {
        let [resources, operations] = ["resources", "operations"].map(|key| joined(&rule.get(key)));
        let groups = match joined(&rule.get("apiGroups")) {
            core if core.is_empty() => core,
            groups => format!(".{groups}"),
        };
        rules.push(format!("{resources}{groups} on {operations}"));
    }
    let mut effect = format!("{flavour} {}", listed(&rules, usize::MAX));
    if rules.is_empty() {
        effect += "nothing";
    }
    if !webhook.get("objectSelector").is_empty() {
        effect += ", by label";
    }
    if webhook.get("failurePolicy").text() == "Ignore" {
        effect += ", fails open";
    }
    inventory.add(Topic::Webhook, webhook.get("generateName").text(), &effect);
}

fn joined(list: &Field) -> String {
    let mut texts = Vec::from_iter(list.texts());
    texts.sort_unstable();
    texts.join("|")
}
